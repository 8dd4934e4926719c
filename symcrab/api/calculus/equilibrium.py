"""Find a state of rest: by Newton's method on the exact Jacobian, and failing that by letting the mechanism sag."""

from __future__ import annotations

import numpy as np

from symcrab.api.calculus.derivatives import Derivatives
from symcrab.errors import InputError
from symcrab.model.geometry import Array

_MAX_STEPS = 50
_MAX_HALVINGS = 20
_MAX_SAGS = 1000
_MAX_RESTORINGS = 20
_LONGEST_TURN = 0.5  # [rad] in one step, so that the answer is the one near the guess
_SPINNING = 4 * np.pi  # [rad]: what has sagged so far is driven round
_FIRST_GIVE, _LAST_GIVE = 1e-6, 1e3  # [s^2]: how far a sag moves a coordinate, per unit of its acceleration
# A direction this much softer than the stiffest is neutral, as a walker's place on the ground is, and is left alone.
_NEUTRAL = 1e-11
# A rate counts as zero if moving each coordinate by this much of its size, or of one unit, could account for it.
_TOLERANCE = 1e-12
_FOLLOWING = 1e-8  # for a rate that the others determine, which has the rounding of the loads that constraints bear
_ROUNDING = 4 * np.finfo(float).eps


def equilibrium(derivatives: Derivatives, t: Array, guess: Array, inputs: Array) -> Array:
    """Return an equilibrium for each guess of a batch."""
    found = np.empty(guess.shape)
    for index in np.ndindex(guess.shape[:-1]):
        where = f" at index {index}" if index else ""
        found[index] = _Search(derivatives, t[index], inputs[index]).solve(guess[index], where)
    return found


class _Search:
    """Coordinates stand still only where all speeds are zero, so the speeds are no unknowns."""

    def __init__(self, derivatives: Derivatives, t: Array, inputs: Array) -> None:
        self._derivatives, self._t, self._inputs = derivatives, t, inputs
        self._engine = engine = derivatives.engine
        self._coordinates = slice(len(engine.q))
        self._speeds = slice(len(engine.q), len(engine.q) + len(engine.u))

    def solve(self, guess: Array, where: str) -> Array:
        start = guess.copy()
        start[self._speeds] = 0.0
        start = self._restored(start)
        if self._is_at_rest(x := self._newton(start)) or self._is_at_rest(x := self._newton(self._sagged(start))):
            return x
        worst = int(self._unrest(start).argmax())
        raise InputError(
            f"{self._engine.name}: found no equilibrium from the guess{where}, at which "
            f"{self._engine.names.states[worst]!r} changes by {self._rates(start)[worst]:.3g} a second. Check that "
            "something can bear each load, which friction cannot at rest; or start nearer, as where a run has settled"
        )

    def _rates(self, x: Array) -> Array:
        return self._derivatives.rates(self._t, x, self._inputs)

    def _jacobian(self, x: Array) -> Array:
        return self._derivatives.state_jacobian(self._t, x, self._inputs)

    def _unrest(self, x: Array) -> Array:
        """Return each rate as a share of what the coordinates can make of it."""
        sizes = np.maximum(np.abs(x), 1)
        sizes[self._speeds] = 0.0
        shares: Array = np.abs(self._rates(x)) / (1 + np.abs(self._jacobian(x)) @ sizes)
        return shares

    def _is_at_rest(self, x: Array) -> bool:
        independent = self._derivatives.chart(self._t, x, self._inputs).projection.any(axis=0)
        return bool((self._unrest(x) <= np.where(independent, _TOLERANCE, _FOLLOWING)).all())

    def _unknowns(self, x: Array) -> tuple[Array, Array]:
        """Return the chart's basis and projection, less the speeds."""
        chart = self._derivatives.chart(self._t, x, self._inputs)
        still = ~chart.basis[self._speeds].any(axis=0)
        return chart.basis[:, still], chart.projection[still]

    def _restored(self, x: Array) -> Array:
        """Return the state moved onto the constraints."""
        for _ in range(_MAX_RESTORINGS):
            offset = self._derivatives.chart(self._t, x, self._inputs).offset
            if _is_rounding(offset, x):
                return x
            x = x + offset
        return x

    def _turn(self, step: Array) -> float:
        return float(np.abs(step[self._derivatives.angles]).max(initial=0.0))

    def _newton(self, x: Array) -> Array:
        """Return the state at which Newton's method gets no further."""
        for _ in range(_MAX_STEPS):
            basis = self._unknowns(x)[0]
            slopes = self._jacobian(x) @ basis
            # A light link's rates would drown a heavy one's, but a row of mere rounding must not grow to count.
            weights = 1 / np.abs(slopes).max(axis=1, initial=1.0)
            inverse = -basis @ (np.linalg.pinv(weights[:, None] * slopes, _NEUTRAL) * weights)
            step = inverse @ self._rates(x)
            if _is_rounding(step, x):
                break
            longest = _LONGEST_TURN / max(self._turn(step), _LONGEST_TURN)
            for share in longest / 2.0 ** np.arange(_MAX_HALVINGS):
                trial = self._restored(x + share * step)
                # The length of the next step judges this one, whatever the units of the rates.
                if np.linalg.norm(inverse @ self._rates(trial)) < (1 - share / 4) * np.linalg.norm(step):
                    x = trial
                    break
            else:
                break
        return x

    def _sagged(self, x: Array) -> Array:
        """Return where ever longer implicit steps lead, in which each coordinate follows its acceleration.

        That moves a mechanism on which Newton's method has no grip: a level pendulum, or a walker in the air.
        """
        give, start = _FIRST_GIVE, x
        for _ in range(_MAX_SAGS):
            (basis, projection), jacobian = self._unknowns(x), self._jacobian(x)
            follow = projection.copy()
            follow[:, self._speeds] = projection[:, self._coordinates] @ jacobian[self._coordinates, self._speeds]
            slopes, drift = follow @ jacobian @ basis, follow @ self._rates(x)
            for _ in range(_MAX_HALVINGS):
                inverse = np.linalg.inv(np.eye(len(drift)) / give - slopes)
                step = inverse @ drift
                if self._turn(basis @ step) <= _LONGEST_TURN:
                    trial = self._restored(x + basis @ step)
                    miss = inverse @ (follow @ self._rates(trial) - step / give)
                    if np.linalg.norm(miss) <= np.linalg.norm(step) / 2:
                        break
                give /= 4
            else:
                break
            x, give = trial, 3 * give
            if give > _LAST_GIVE or self._turn(x - start) > _SPINNING or self._is_at_rest(x):
                break
        return x


def _is_rounding(change: Array, x: Array) -> bool:
    return bool((np.abs(change) <= _ROUNDING * np.maximum(np.abs(x), 1)).all())
