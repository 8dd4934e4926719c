"""The few figures that say how a run went."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from symcrab.api.load import checked_run, is_of_user
from symcrab.api.sampler import reaches
from symcrab.formats.results import stored_tables
from symcrab.model.schema import STANDARD_GRAVITY

if TYPE_CHECKING:
    import xarray as xr

# Below this distance [m], a cost per distance means nothing.
_STANDING_STILL = 1e-9


def summary(run: xr.Dataset | str | os.PathLike[str]) -> dict[str, Any]:
    """Return the figures of a run, or of a stretch of one, as plain numbers in SI units. See docs/results.md."""
    run = checked_run(run)
    settings, duration = stored_tables(run, "settings"), float(_change(run, "time"))
    whole = reaches(run, "start") and reaches(run, "end")
    return {
        "model": run.attrs["name"],
        "scenario": run.attrs["scenario"],
        "status": run.attrs["status"],
        "method": settings["method"],
        "step": settings["step"] if settings["method"] in ("implicit", "rk4") else None,
        "duration": duration,
        **(_of_equations(run) if is_of_user(run) else _of_mechanism(run, duration, whole)),
        "wall_time": run.encoding.get("wall_time") if whole else None,
    }


def _of_mechanism(run: xr.Dataset, duration: float, whole: bool) -> dict[str, Any]:
    distance = math.hypot(*_change(run, "center_of_mass")[:2]) if "center_of_mass" in run else 0.0
    weight = run.attrs["mass"] * math.hypot(*stored_tables(run, "model").get("gravity", [STANDARD_GRAVITY]))
    positive_work, energy = float(_change(run, "positive_work")), _by_label(run["term"], _change(run, "energy"))
    peaks = run["peak_torques"].values if whole else np.abs(run["torque"].values).max(axis=0)
    loaded = duration and "impulse" in run
    return {
        "distance": distance,
        "mean_speed": distance / duration if duration else 0.0,
        "mean_load": _by_label(run["contact"], _change(run, "impulse") / duration) if loaded else {},
        "peak_torque": float(peaks.max()),
        "peak_torques": _by_label(run["speed"], peaks),
        "work": energy["work"],
        "positive_work": positive_work,
        "dissipated": energy["dissipated"],
        "energy_residual": energy["residual"],
        "cost_of_transport": positive_work / (weight * distance) if weight and distance > _STANDING_STILL else None,
    }


def _of_equations(run: xr.Dataset) -> dict[str, Any]:
    """A user's own equations give none of a mechanism's figures, so the values at the end stand for the run."""
    unknown = ("distance", "mean_speed", "peak_torque", "work", "positive_work", "dissipated", "energy_residual")
    figures: dict[str, Any] = dict.fromkeys((*unknown, "cost_of_transport")) | {"mean_load": {}, "peak_torques": {}}
    for name in ("q", "outputs"):
        figures[f"final_{name}"] = _by_label(run[run[name].dims[1]], run[name].values[-1]) if name in run else {}
    return figures


def _change(run: xr.Dataset, name: str) -> Any:
    return run[name].values[-1] - run[name].values[0]


def _by_label(labels: xr.DataArray, values: Any) -> dict[str, float]:
    return dict(zip(labels.values.tolist(), values.tolist(), strict=True))
