"""Move a rough state onto a user's constraints, changing as little as possible of what they have stated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcrab.errors import InputError
from symcrab.model.geometry import Array

Mask = NDArray[np.bool_]
_Errors = Callable[[Array], tuple[Array, Array]]  # values, to errors and their slopes

_MAX_STEPS, _MAX_HALVINGS, _RESTARTS = 100, 20, 12
_LONGEST_STEP = 0.5  # of each coordinate or of one unit, so that the pose found is the one near the guess
_MET = 1e-11  # an error counts as zero if moving each value by this much of its size could account for it
_MOVED = 1e-6


class Constraints(NamedTuple):
    """The errors of the holonomic constraints and of those on the speeds, and their slopes."""

    holonomic: Array
    by_coordinate: Array
    velocity: Array
    by_speed: Array


class Assembly(NamedTuple):
    """A state that keeps the constraints. `overruled` marks the stated values that had to change, guesses aside."""

    x: Array
    overruled: Mask

    @classmethod
    def of(cls, constraints: Callable[[Array], Constraints], guess: Array, dependent: Mask, stated: Mask) -> Assembly:
        """Find the coordinates, and then the speeds. A dependent coordinate that is stated is a guess."""
        x, first = guess.copy(), constraints(guess)
        q = slice(first.by_coordinate.shape[1])
        u = slice(q.stop, q.stop + first.by_speed.shape[1])

        def at(part: slice, values: Array) -> Constraints:
            trial = x.copy()
            trial[part] = values
            return constraints(trial)

        loose = [dependent, dependent | ~stated, np.ones_like(stated)]
        x[q] = _solved("holonomic", lambda values: at(q, values)[:2], x[q], [each[q] for each in loose], _LONGEST_STEP)
        loose[:1] = [dependent & ~stated, ~stated]
        x[u] = _solved("velocity", lambda values: at(u, values)[2:], x[u], [each[u] for each in loose], np.inf)
        held = stated.copy()
        held[q] &= ~dependent[q]
        return cls(x, held & ~np.isclose(x, guess, rtol=_MOVED, atol=_MOVED))


def _solved(kind: str, errors: _Errors, guess: Array, choices: Sequence[Mask], longest: float) -> Array:
    """Return values that have no error, changing the entries of the first choice for which that can be done."""
    random, best = np.random.default_rng(0), guess
    for loose in choices:
        # Newton's method has no grip at a singular guess, such as a linkage that lies flat.
        for spread in [0.0, *np.geomspace(0.01, 2, _RESTARTS if loose.any() and longest < np.inf else 0)]:
            values = _newton(errors, guess + spread * loose * random.normal(size=len(guess)), loose, longest)
            if (_shares(errors, values) <= _MET).all():
                return values
            best = values if not spread else best
    left = errors(best)[0]
    if not np.isfinite(left).all():
        raise InputError(f"the {kind} constraints are not finite at the initial state; start elsewhere")
    worst = int(_shares(errors, best).argmax())
    raise InputError(
        f"{kind} constraint {worst} (counted from 0) cannot be met, and stays at {left[worst]:.3g}; "
        "check the parameters, or give `initial` a nearer guess"
    )


def _shares(errors: _Errors, values: Array) -> Array:
    left, slopes = errors(values)
    reach = np.abs(slopes) @ np.maximum(np.abs(values), 1)
    with np.errstate(all="ignore"):
        return np.where(left == 0, 0.0, np.abs(left) / np.maximum(reach, 1e-4 * reach.max(initial=0.0)))


def _newton(errors: _Errors, values: Array, loose: Mask, longest: float) -> Array:
    for _ in range(_MAX_STEPS if loose.any() else 0):
        left, slopes = errors(values)
        if not (left.any() and np.isfinite(left).all() and np.isfinite(slopes).all()):
            break
        step = np.zeros(len(values))
        step[loose] = -np.linalg.lstsq(slopes[:, loose], left, rcond=1e-12)[0]
        step /= max(1.0, np.abs(step / np.maximum(np.abs(values), 1)).max() / longest)
        trials = (values + step / 2**halvings for halvings in range(_MAX_HALVINGS))
        better = next((each for each in trials if np.linalg.norm(errors(each)[0]) < np.linalg.norm(left)), None)
        if better is None:
            break
        values = better
    return values
