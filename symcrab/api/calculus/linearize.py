"""The right-hand side to first order, in independent coordinates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from symcrab.api.calculus.derivatives import Derivatives
from symcrab.errors import InputError
from symcrab.model.geometry import Array


@dataclass(frozen=True, eq=False)
class Linearization:
    """Small changes `z` of the state and `w` of the inputs change the rate of `z` by `A @ z + B @ w`. Units are SI.

    Attributes:
        A: Of shape (..., states, states).
        B: Of shape (..., states, inputs).
        states: The names of the entries of `z`: those of `x`, with `.rx`, `.ry` and `.rz` for each quaternion.
            These are a small turn [rad] about the body's own axes. Those that constraints determine are left out.
        inputs: The names of the entries of `w`, as in `Equations.inputs`.
    """

    A: Array
    B: Array
    states: list[str]
    inputs: list[str]


def linearize(derivatives: Derivatives, t: Array, x: Array, inputs: Array) -> Linearization:
    """Linearize at each operating point of a batch."""
    states, batch = derivatives.engine.names.states, x.shape[:-1]
    charts = [derivatives.chart(t[index], x[index], inputs[index]) for index in np.ndindex(batch)]
    if not charts:
        raise InputError("the batch is empty; pass at least one state")
    if flaw := next((chart.flaw for chart in charts if chart.flaw), None):
        raise InputError(f"x {flaw}")
    names = charts[0].names
    if any(chart.names != names for chart in charts):
        raise InputError("these states have different independent coordinates; linearize at each by itself")
    basis = np.reshape([chart.basis for chart in charts], (*batch, len(states), len(names)))
    projection = np.reshape([chart.projection for chart in charts], (*batch, len(names), len(states)))
    by_state, by_input = derivatives.state_jacobian(t, x, inputs), derivatives.input_jacobian(t, x, inputs)
    return Linearization(
        projection @ by_state @ basis, projection @ by_input, names, list(derivatives.engine.names.inputs)
    )
