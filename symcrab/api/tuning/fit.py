"""Bounded least squares, with a Jacobian to a batch."""

from __future__ import annotations

import numpy as np

from symcrab.api.tuning.misfit import Misfit
from symcrab.api.tuning.trials import Trial, Trials
from symcrab.model.geometry import Array

_NUDGE = 1e-4  # of a value
_LEAST_VALUE = 1e-3  # of its range, for that purpose
_ROUNDING = 1e-11  # of a column's size: a nudge that moves nothing further has no effect
_STAGES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0)  # of the record's length
_REWEIGHTINGS, _SETTLED = 4, 1.1
_MOST_STEPS = 30
_FRESH_STARTS, _DRAWN_PER_KNOB = 2, 8


def least_budget(knobs: int) -> int:
    """Return the runs of the model as it is, of one step, and of the Jacobian for the intervals."""
    return 3 + 4 * knobs


def fit(trials: Trials, misfit: Misfit, random: np.random.Generator) -> None:
    """Descend from the model as it is. While the residuals show a pattern, try other ways. May raise `Spent`."""
    from scipy.stats import qmc

    def is_explained() -> bool:
        return trials.best.residuals is not None and not misfit.patterned(trials.best.residuals)

    count = len(trials.space.knobs)
    start = trials.first if trials.space.holds_model else trials.at([trials.space.start])[0]
    _descend(trials, misfit, start, 1.0)
    for attempt in range(1 + _FRESH_STARTS):
        if is_explained():
            break
        if attempt:
            drawn = qmc.LatinHypercube(count, seed=random).random(_DRAWN_PER_KNOB * count)
            start = min(trials.at(drawn), key=lambda trial: trial.cost)
        # An oscillation that is out of step over the whole record is still in step over its beginning.
        for stage in _STAGES:
            start = _descend(trials, misfit, start, stage)


def jacobian(trials: Trials, misfit: Misfit, at: Trial) -> Array:
    """Return the residuals' slopes along the unit cube's axes, by central differences where both sides run."""
    assert at.point is not None and at.residuals is not None
    space = trials.space
    sizes = np.abs(space.values(at.point, short=False)) / space.slopes(at.point)
    nudges = np.diag(_NUDGE * sizes.clip(_LEAST_VALUE, 1))
    tried = [each if each.residuals is not None else at for each in trials.at([*at.point + nudges, *at.point - nudges])]
    slopes = np.zeros((len(at.residuals), len(nudges)))
    for axis, (above, below) in enumerate(zip(tried, tried[len(nudges) :], strict=False)):
        assert above.point is not None and above.residuals is not None
        assert below.point is not None and below.residuals is not None
        change = above.residuals - below.residuals
        if np.abs(change / misfit.sizes).max() > _ROUNDING:
            slopes[:, axis] = change / (above.point[axis] - below.point[axis])
    return slopes


def _descend(trials: Trials, misfit: Misfit, start: Trial, stage: float) -> Trial:
    """Fit the first part of the record. Over the whole, weigh the columns anew until their noise settles."""
    early = misfit.times <= misfit.times.min() + stage * np.ptp(misfit.times)
    for _ in range(_REWEIGHTINGS if stage == 1 else 1):
        if start.residuals is None or (stage < 1 and early.sum() < 2 * len(trials.space.knobs)):
            break
        noise = misfit.noise(start.residuals)
        start = _least_squares(trials, misfit, start, early / noise)
        assert start.residuals is not None
        changes = misfit.noise(start.residuals) / noise
        if changes.max() < _SETTLED * changes.min():
            break
    return start


def _least_squares(trials: Trials, misfit: Misfit, start: Trial, weights: Array) -> Trial:
    from scipy.optimize import least_squares

    assert start.point is not None
    first = start.point + 1  # SciPy's first step is as long as the point is far from zero
    tried, accepted = {first.tobytes(): start}, [start]

    def residuals(shifted: Array) -> Array:
        if (key := shifted.tobytes()) not in tried:
            is_start = len(tried) == 1 and np.abs(shifted - first).max() < 1e-9  # moved just off a bound
            tried[key] = start if is_start else trials.at([shifted - 1])[0]
        found = tried[key].residuals
        return np.full(len(weights), np.inf) if found is None else weights * found  # which shortens the step

    def slopes(shifted: Array) -> Array:
        accepted.append(tried[shifted.tobytes()])
        return weights[:, None] * jacobian(trials, misfit, accepted[-1])

    with np.errstate(divide="ignore", invalid="ignore"):  # SciPy's, where a parameter has no effect
        least_squares(residuals, first, slopes, bounds=(1, 2), ftol=1e-5, xtol=1e-9, max_nfev=_MOST_STEPS)
    return accepted[-1]
