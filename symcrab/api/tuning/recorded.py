"""Find what a fit is to match, in a saved run or in a table."""

from __future__ import annotations

import os
import re
import reprlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from symcrab.api.load import as_run
from symcrab.errors import InputError, suggest
from symcrab.formats.series import Series, Signal, read_series

if TYPE_CHECKING:
    import xarray as xr

# The variables that can be matched, each with the other ways to head its columns: {0} is a name and {1} an axis.
_ALIASES = {
    "q": ("{0}", "{0} angle", "angle {0}", "{0} position", "{0} q"),
    "u": ("{0}", "{0} rate", "{0} speed", "{0} velocity", "speed {0}", "velocity {0}", "{0} u"),
    "torque": ("{0}", "{0} torque", "{0} moment", "{0} force", "{0} effort"),
    "position": ("{0} {1}", "{1} {0}", "{0} position {1}"),
    "contact_force": ("{0} {1}", "{0} force {1}", "force {0} {1}", "{0} f {1}", "f {1} {0}", "{0} contact force {1}"),
    "center_of_mass": ("com {0}", "centre of mass {0}"),
    "states": ("{0}",),
    "outputs": ("{0}",),
    "inputs": ("{0}",),
    **dict.fromkeys(("loop_force", "loop_torque", "joint_force", "joint_torque", "multipliers"), ()),
}
_UNIT_LABELS = {"q": "coordinate_unit", "u": "speed_unit", "torque": "torque_unit"}


def signals_of(run: xr.Dataset) -> Iterator[Signal]:
    """Yield all that a run has to be matched, in the order of its variables' entries."""
    for variable, aliases in _ALIASES.items():
        if variable in run and run[variable].dims[:1] == ("time",):
            entries = list(product(*(run[dimension].values.tolist() for dimension in run[variable].dims[1:])))
            units = [run[variable].attrs.get("units")] * len(entries)
            if _UNIT_LABELS.get(variable) in run.coords and run[_UNIT_LABELS[variable]].size == len(entries):
                units = run[_UNIT_LABELS[variable]].values.ravel().tolist()
            for labels, unit in zip(entries, units, strict=True):
                name = variable + "".join(f"[{label}]" for label in labels)
                spellings = tuple(alias.format(*labels) for alias in aliases if alias.count("{") <= len(labels))
                yield Signal(name, variable, labels, {"SI": None, "1": ""}.get(unit, unit), spellings)  # type: ignore[arg-type]


def fits(pattern: str, signal: Signal, header: str) -> bool:
    """Tell whether a pattern, in which `*` stands for any text, names a column, its signal or its variable."""
    first, *others = (re.escape(piece) for piece in pattern.split("*"))
    ending = "".join(f"(?>.*?{piece})" for piece in others[:-1]) + "".join(f".*{piece}" for piece in others[-1:])
    texts = (header, signal.name, signal.variable, ".".join(signal.labels))
    return any(re.fullmatch(first + ending, text, re.DOTALL) for text in texts)


def recorded(data: object, signals: list[Signal], columns: Sequence[str] | None) -> tuple[Series, str]:
    """Return those of the `signals` that the data has and `columns` chooses, in order of time, and the data's name."""
    patterns = [columns] if isinstance(columns, str) else list(columns or ())
    is_path = isinstance(data, str | os.PathLike)
    shown, run = str(data) if is_path else "data", None

    def wanted(signal: Signal, header: str) -> bool:
        return not patterns or any(fits(str(pattern), signal, header) for pattern in patterns)

    with suppress(*([InputError] if is_path and not shown.lower().endswith(".nc") else [])):
        run = as_run(data)  # a table that is no whole run may still have a run's headers
    if run is not None:
        series = _of_run(run, [each for each in signals if wanted(each, each.name)], keep_zeros=bool(patterns))
    elif isinstance(data, str | os.PathLike):
        series = read_series(data, signals, wanted if patterns else None)
    else:
        raise InputError(f"data must be a run, or the path of a run or of a table, not {reprlib.repr(data)}")
    for pattern in patterns:
        if not any(fits(str(pattern), *each) for each in zip(series.signals, series.headers, strict=True)):
            raise InputError(f"{shown}: has no column {pattern!r}; {suggest(str(pattern), [s.name for s in signals])}")
    known = np.isfinite(series.values)
    if not known.any():
        raise InputError(
            f"{shown}: has no values of the model's coordinates, speeds, points or forces; check its names"
        )
    rows, kept = np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0))
    kept = np.array(sorted(kept, key=lambda at: signals.index(series.signals[at])))
    rows = rows[np.argsort(series.times[rows], kind="stable")]
    labels = [series.signals[at] for at in kept], [series.headers[at] for at in kept]
    return Series(series.times[rows], series.values[np.ix_(rows, kept)], *labels), shown


def _of_run(run: xr.Dataset, signals: list[Signal], keep_zeros: bool) -> Series:
    if "time" not in run.dims or not (run["time"].dtype.kind in "fiu" and (run["time"].values >= 0).all()):
        raise InputError("data: needs a dimension `time`, in seconds from the start of the motion")
    theirs = list(signals_of(run))
    variables = dict.fromkeys(signal.variable for signal in theirs)
    columns = [column for name in variables for column in run[name].values.reshape(run.sizes["time"], -1).T]
    values = {signal.name: column for signal, column in zip(theirs, columns, strict=True) if keep_zeros or column.any()}
    found = [signal for signal in signals if signal.name in values]
    table = np.array([values[signal.name] for signal in found], dtype=float).reshape(len(found), run.sizes["time"])
    return Series(run["time"].values.astype(float), table.T, found, [signal.name for signal in found])
