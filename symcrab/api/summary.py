"""The few figures that say how a run went."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from symcrab.formats.results import stored_tables
from symcrab.model.schema import STANDARD_GRAVITY

if TYPE_CHECKING:
    import xarray as xr

# Below this distance [m], a cost per distance means nothing.
_STANDING_STILL = 1e-9


def summary(run: xr.Dataset) -> dict[str, Any]:
    """Return a run's figures as plain numbers in SI units; one that it cannot give is None. See docs/results.md."""
    settings, times = stored_tables(run, "settings"), run["time"].values
    duration = float(times[-1] - times[0])
    travel = np.diff(run["center_of_mass"].values[[0, -1]], axis=0)[0] if "center_of_mass" in run else np.zeros(3)
    distance = math.hypot(travel[0], travel[1])
    weight = run.attrs["mass"] * math.hypot(*stored_tables(run, "model").get("gravity", [STANDARD_GRAVITY]))
    positive_work = float(run["positive_work"]) if "positive_work" in run else None
    moved = positive_work is not None and weight and distance > _STANDING_STILL
    peaks = run["peak_effort"] if "peak_effort" in run else abs(run["torque"]).max("time")
    energy = dict(
        zip(run["term"].values.tolist(), np.diff(run["energy"].values[[0, -1]], axis=0)[0].tolist(), strict=True)
    )
    return {
        "model": run.attrs["name"],
        "scenario": run.attrs["scenario"],
        "status": run.attrs["status"],
        "method": settings["method"],
        "step": settings["step"] if settings["method"] in ("implicit", "rk4") else None,
        "duration": duration,
        "distance": distance,
        "mean_speed": distance / duration if duration else 0.0,
        "mean_load": _by_label(run["impulse"] / duration) if "impulse" in run else {},
        "peak_torque": float(peaks.max()),
        "peak_torques": _by_label(peaks),
        "work": energy["work"],
        "positive_work": positive_work,
        "dissipated": energy["dissipated"],
        "energy_residual": energy["residual"],
        "cost_of_transport": positive_work / (weight * distance) if moved else None,
        "wall_time": run.encoding.get("wall_time"),
    }


def _by_label(values: xr.DataArray) -> dict[str, float]:
    return dict(zip(values[values.dims[0]].values.tolist(), values.values.tolist(), strict=True))
