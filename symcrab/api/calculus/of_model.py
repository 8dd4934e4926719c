"""The derivatives of a model file's equations."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from numpy.typing import ArrayLike

from symcrab.api.calculus.arrow import arrow_directions
from symcrab.api.calculus.chart import Chart, chart_at
from symcrab.api.calculus.derivatives import Derivatives
from symcrab.api.calculus.sensitivity import Sensitivity
from symcrab.api.calculus.slopes import Matrix, Slopes, fields_of, singly, suffixed
from symcrab.api.machine import Machine
from symcrab.api.modules import derivative_for
from symcrab.model.geometry import Array
from symcrab.model.model import Model
from symcrab.model.structure import QUATERNION, Structure


def is_tree(structure: Structure) -> bool:
    """Tell whether `accelerations` undoes `inverse_dynamics` and no more, which their fast derivatives rest on."""
    return not structure.closures


class ModelDerivatives(Derivatives):
    """`machine` is that of `model` in `scenario`."""

    def __init__(self, model: Model, scenario: str, machine: Machine) -> None:
        super().__init__(machine)
        self._model, self._scenario, self.machine = model, scenario, machine
        self.angles = [n for n, unit in enumerate(machine.mechanism.coordinates.q_units.values()) if unit != "m"]

    def of_accelerations(self, q: ArrayLike, u: ArrayLike, tau: ArrayLike) -> tuple[Array, Array, Array]:
        matrix, size = self._of_accelerations(q, u, tau), len(self.machine.u)
        return matrix[..., :size], matrix[..., size : 2 * size], matrix[..., 2 * size : 3 * size]

    def parameter_jacobian(self, t: ArrayLike, x: ArrayLike, parameters: Sequence[str]) -> Array:
        return self._sensitivity.jacobian(t, x, parameters)

    def chart(self, t: Array, x: Array, inputs: Array) -> Chart:
        return chart_at(self.machine, self.machine.names.states, x)

    @cached_property
    def _sensitivity(self) -> Sensitivity:
        return Sensitivity(self._model, self._scenario, self.machine, self.machine.x)

    @cached_property
    def _rhs(self) -> Slopes:
        machine, rates = self.machine, suffixed(self.machine.x, "rate")
        fields = fields_of([*machine.x, *machine.inputs]), fields_of(rates)
        return Slopes(derivative_for(machine.lanes.structure, machine.name, "rhs_slopes", *fields), machine, rates)

    @cached_property
    def _of_accelerations(self) -> Matrix:
        machine, structure = self.machine, self.machine.lanes.structure
        inputs = {"q": machine.coordinates, "u": machine.speeds, "tau": suffixed(machine.speeds, "effort")}
        varied = inputs | {"q": [each for each in machine.coordinates if not each[0].endswith(f"_{QUATERNION[0]}")]}
        recipe = "arrow_acceleration_slopes" if is_tree(structure) else "plain_acceleration_slopes"
        slopes = Slopes(
            derivative_for(structure, machine.model.name, recipe), machine, suffixed(machine.speeds, "rate")
        )
        if is_tree(structure):
            return slopes.matrix(inputs, arrow_directions(slopes, varied))
        return slopes.matrix(inputs, slopes.along(singly(place for places in varied.values() for place in places)))
