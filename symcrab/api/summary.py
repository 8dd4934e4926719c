"""The few figures that say how a run went."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from symcrab.api.load import checked_run
from symcrab.api.recording import reaches
from symcrab.formats.results import stored_tables
from symcrab.model.schema import STANDARD_GRAVITY

if TYPE_CHECKING:
    import xarray as xr

# Below this distance [m], a cost per distance means nothing.
_STANDING_STILL = 1e-9


def summary(run: xr.Dataset | str | os.PathLike[str]) -> dict[str, Any]:
    """Return the figures of a run, or of a stretch of one, as plain numbers in SI units. See docs/results.md."""
    run = checked_run(run)

    def change(name: str) -> Any:
        return run[name].values[-1] - run[name].values[0]

    settings, duration = stored_tables(run, "settings"), float(change("time"))
    distance = math.hypot(*change("center_of_mass")[:2]) if "center_of_mass" in run else 0.0
    weight = run.attrs["mass"] * math.hypot(*stored_tables(run, "model").get("gravity", [STANDARD_GRAVITY]))
    positive_work, energy = float(change("positive_work")), _by_label(run["term"], change("energy"))
    whole = reaches(run, "start") and reaches(run, "end")
    peaks = run["peak_torques"].values if whole else np.abs(run["torque"].values).max(axis=0)
    return {
        "model": run.attrs["name"],
        "scenario": run.attrs["scenario"],
        "status": run.attrs["status"],
        "method": settings["method"],
        "step": settings["step"] if settings["method"] in ("implicit", "rk4") else None,
        "duration": duration,
        "distance": distance,
        "mean_speed": distance / duration if duration else 0.0,
        "mean_load": _by_label(run["contact"], change("impulse") / duration) if duration and "impulse" in run else {},
        "peak_torque": float(peaks.max()),
        "peak_torques": _by_label(run["speed"], peaks),
        "work": energy["work"],
        "positive_work": positive_work,
        "dissipated": energy["dissipated"],
        "energy_residual": energy["residual"],
        "cost_of_transport": positive_work / (weight * distance) if weight and distance > _STANDING_STILL else None,
        "wall_time": run.encoding.get("wall_time") if whole else None,
    }


def _by_label(labels: xr.DataArray, values: Any) -> dict[str, float]:
    return dict(zip(labels.values.tolist(), values.tolist(), strict=True))
