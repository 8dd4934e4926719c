"""The bicycle of Meijaard, Papadopoulos, Ruina and Schwab 2007, Proc. R. Soc. A 463:1955, against its linear model.

The matrices are as DynamicistToolKit transcribes them.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from symcrab.model.geometry import Array
from symcrab.verification.check import Check, compared
from symcrab.verification.published.examples import example

GRAVITY = 9.81
# The paper's M q'' + v C1 q' + (g K0 + v^2 K2) q = 0 for the lean and the steer, and where that is stable [m/s].
M = np.array([[80.81722, 2.31941332208709], [2.31941332208709, 0.29784188199686]])
C1 = np.array([[0, 33.86641391492494], [-0.85035641456978, 1.68540397397560]])
K0 = np.array([[-80.95, -2.59951685249872], [-2.59951685249872, -0.80329488458618]])
K2 = np.array([[0, 76.59734589573222], [0, 2.65431523794604]])
WEAVE_SPEED, CAPSIZE_SPEED = 4.29238253634111, 6.02426201538837

_TOLERANCE = 1e-9
_SOURCE = "Meijaard et al. 2007"


def _eigenvalues(speed: float) -> Array:
    """Return their real and imaginary parts [1/s], at a speed [m/s]."""
    rates = -np.linalg.solve(M, np.hstack([GRAVITY * K0 + speed**2 * K2, speed * C1]))
    return np.sort_complex(np.linalg.eigvals(np.vstack([np.eye(2, 4, 2), rates])).astype(complex)).view(float)


def checks() -> Iterator[Check]:
    """Linearize the nonlinear bicycle about upright running."""
    bicycle, speeds = example("bicycle"), range(11)
    equations = bicycle.running_upright()
    found = [bicycle.eigenvalues(equations, speed).view(float) for speed in speeds]
    labels = [f"{v} m/s" for v in speeds], [f"{part} part {n}" for n in "1234" for part in ("real", "imaginary")]
    yield compared("bicycle: eigenvalues", list(map(_eigenvalues, speeds)), found, _TOLERANCE, labels, _SOURCE)
    weave, capsize = bicycle.stable_speeds(equations)
    yield compared("bicycle: weave speed", WEAVE_SPEED, weave, _TOLERANCE, note=_SOURCE)
    yield compared("bicycle: capsize speed", CAPSIZE_SPEED, capsize, _TOLERANCE, note=_SOURCE)
