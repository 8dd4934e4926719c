"""A thin uniform disc that rolls without slip. Upright at a speed v, a small lean has the frequency w, where

5/4 w^2 = 3 v^2 / r^2 - g / r

so it is stable above the critical speed sqrt(g r / 3). Units are SI.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

from symcrab.verification.check import Check, compared
from symcrab.verification.published.examples import example

RADIUS, GRAVITY, SPEED = 0.5, 9.81, 2.0
_TOLERANCE = 1e-9


def checks() -> Iterator[Check]:
    """Linearize the nonlinear disc about upright rolling."""
    disc = example("rolling_disc")
    equations, critical = disc.rolling_disc(), math.sqrt(GRAVITY * RADIUS / 3)
    yield compared("rolling disc: critical speed", critical, disc.critical_speed(equations), _TOLERANCE)
    wanted, found = 4 / 5 * (3 * SPEED**2 / RADIUS**2 - GRAVITY / RADIUS), disc.squared_frequency(equations, SPEED)
    yield compared(f"rolling disc: squared frequency at {SPEED:g} m/s", wanted, found, _TOLERANCE)
