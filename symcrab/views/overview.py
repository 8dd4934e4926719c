"""One figure that shows how a run went."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from symcrab.api.load import checked_run
from symcrab.formats.files import check_destination, written_aside

if TYPE_CHECKING:
    import xarray as xr

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_LINES = 10  # as many as there are colours


def plot(run: xr.Dataset | str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Figure:
    """Draw a run, or the run in a file, and return the figure. With `out`, save it as PNG, SVG or PDF."""
    path = None if out is None else check_destination(out, FIGURE_SUFFIXES)
    data = checked_run(run)
    panels: list[Callable[[Axes, xr.Dataset], None]] = [_coordinates, _center_of_mass, _energy]
    if data["torque"].any():
        panels.insert(2, _torques)
    if "contact_force" in data and data["contact_force"].any():
        panels[:1] = [_footfalls, _heights, _ground_forces]

    # Names are text, whatever dollar signs they hold.
    with mpl.rc_context({"text.parse_math": False, "font.size": 9, "lines.linewidth": 1.1}):
        figure = Figure(figsize=(10, 0.6 + 1.9 * len(panels)), layout="constrained")
        figure.suptitle(f"{data.attrs['name']}: {data.attrs['scenario']}")
        rows = figure.subplots(len(panels), sharex=True)
        for axes, panel in zip(rows, panels, strict=True):
            panel(axes, data)
            axes.margins(x=0)
        rows[-1].set_xlabel("time (s)")
        if path:
            with written_aside(path) as aside:
                figure.savefig(aside, dpi=120)
    return figure


def _lines(axes: Axes, values: xr.DataArray, label: str, units: xr.DataArray | None = None) -> None:
    """Draw a line for each entry along the second dimension, or for those that vary most."""
    along = values.dims[1]
    shown = np.sort(np.argsort(-np.ptp(values.values, axis=0), kind="stable")[:_MOST_LINES])
    names = values[along].values[shown].tolist()
    if units is not None:
        each = units.values[shown].tolist()
        label = f"{label} ({each[0]})" if len(set(each)) == 1 else label
        names = names if len(set(each)) == 1 else [f"{name} ({unit})" for name, unit in zip(names, each, strict=True)]
    lines = axes.plot(values["time"].values, values.values[:, shown])
    title = f"{len(shown)} of {values.sizes[along]}" if len(shown) < values.sizes[along] else None
    columns = 1 + (len(shown) > 5)
    axes.legend(lines, names, title=title, loc="center left", bbox_to_anchor=(1, 0.5), ncols=columns, frameon=False)
    low, high = axes.get_ylim()
    if high - low < (least := 1e-6 * max(abs(low), abs(high), 1e-3)):  # rounding is not worth magnifying
        axes.set_ylim(low - 1e4 * least, high + 1e4 * least)
    axes.set_ylabel(label)
    axes.grid(alpha=0.3)


def _normal_forces(run: xr.Dataset) -> xr.DataArray:
    """Return the ground's push on the contacts that ever feel one."""
    normal = run["contact_force"].sel(axis="z")
    return normal.isel(contact=(normal > 0).any("time").values)


def _footfalls(axes: Axes, run: xr.Dataset) -> None:
    normal = _normal_forces(run)
    names = normal["contact"].values.tolist()
    for row, touching in enumerate((normal > 0).values.T):
        colour = f"C{row}" if len(names) <= _MOST_LINES else "C0"
        axes.fill_between(run["time"].values, row - 0.35, row + 0.35, where=touching, color=colour, linewidth=0.6)
    every = 1 + (len(names) - 1) // 20
    axes.set_yticks(range(0, len(names), every), names[::every], fontsize=9 if len(names) <= 12 else 6)
    axes.invert_yaxis()
    axes.set_ylabel("on the ground")


def _heights(axes: Axes, run: xr.Dataset) -> None:
    _lines(axes, run["position"].sel(axis="z", point=_normal_forces(run)["contact"].values), "height (m)")


def _ground_forces(axes: Axes, run: xr.Dataset) -> None:
    _lines(axes, _normal_forces(run), "normal force (N)")


def _coordinates(axes: Axes, run: xr.Dataset) -> None:
    _lines(axes, run["q"], "coordinate", run["coordinate_unit"])


def _center_of_mass(axes: Axes, run: xr.Dataset) -> None:
    _lines(axes, run["center_of_mass"], "centre of mass (m)")


def _torques(axes: Axes, run: xr.Dataset) -> None:
    _lines(axes, run["torque"], "actuator effort", run["torque_unit"])


def _energy(axes: Axes, run: xr.Dataset) -> None:
    _lines(axes, run["energy"] - run["energy"].isel(time=0, drop=True), "change of energy (J)")
