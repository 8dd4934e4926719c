"""Andrews' squeezer: a model file with three loops, and a spring that is a user's law.

The reference solution is that of the Test Set for IVP Solvers, as the R package deTestSet holds it. The problem is
from Hairer and Wanner, Solving Ordinary Differential Equations II.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from symcrab.api.load import generate, load
from symcrab.api.simulate import simulate
from symcrab.model.model import Model
from symcrab.verification.check import Check, compared
from symcrab.verification.published.examples import example

# For beta, Theta, gamma, Phi, delta, Omega and epsilon: the angle at the start, and the angle and the rate at 30 ms.
_START, _END, _END_RATES = np.transpose(
    [
        (-0.0617138900142764, 15.81077119629904, 1139.920302151208),
        (0.0, -15.75637105984298, -1424.379294994111),
        (0.455279819163070, 0.04082224013073101, 11.03291221937134),
        (0.222668390165886, -0.5347301163226948, 19.29337464421385),
        (0.487364979543843, 0.5244099658805304, 0.5735699284790808),
        (-0.222668390165886, 0.5347301163226948, -19.29337464421385),
        (1.230547444549821, 1.048080741042263, 0.3231791658026955),
    ]
)
_START_ACCELERATIONS = (14222.4439199541, -10666.8329399656, 0, 0, 0, 0, 0)
# The Lagrange multipliers [N], which are the x and y of the pin's force on K3, K4 and K6.
_START_FORCES = ((98.5668703962, -6.1226883443), (0, 0), (0, 0))
_END_FORCES = ((199.17533, -29.75531), (23.06654, 31.45271), (22.64249, 11.61741))


def squeezer() -> Model:
    """Return the mechanism with its spring."""
    return load(example("andrews_squeezer").squeezer())


def checks(model: Model | None = None) -> Iterator[Check]:
    """Yield the checks of the squeezer, or of a changed one.

    The reference's last digits are not significant: by 30 ms it is good to about 1e-9 rad, 1e-6 rad/s and 2e-5 N.
    """
    equations = generate(model or squeezer())
    run, angles = simulate(equations), [equations.coordinates]
    q, u, forces = run["q"].values, run["u"].values, run["loop_force"].values[..., :2]
    accelerations = equations.rhs(0.0, equations.initial_state)[len(_START) :]
    pins = [run["loop"].values.tolist(), ["x", "y"]]
    yield compared("Andrews' squeezer: assembled angles", _START, q[0], 1e-10, angles)
    yield compared("Andrews' squeezer: initial accelerations", _START_ACCELERATIONS, accelerations, 1e-5, angles)
    yield compared("Andrews' squeezer: initial pin forces", _START_FORCES, forces[0], 1e-7, pins)
    yield compared("Andrews' squeezer: angles at 30 ms", _END, q[-1], 1e-6, angles)
    yield compared("Andrews' squeezer: rates at 30 ms", _END_RATES, u[-1], 1e-4, angles)
    yield compared("Andrews' squeezer: pin forces at 30 ms", _END_FORCES, forces[-1], 1e-4, pins)
