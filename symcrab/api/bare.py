"""The dynamics of the bare mechanism, as functions of arrays. `Equations` documents them."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from symcrab.api.calls import Call, ProgramCall, checked
from symcrab.api.machine import Machine
from symcrab.errors import InputError, suggest
from symcrab.model.geometry import Array
from symcrab.model.structure import AXES


class Bare:
    """Those of a model file, which do not depend on the time."""

    def __init__(self, machine: Machine) -> None:
        self.points = list(machine.points)
        self._machine = machine
        self._zeros = np.zeros(len(machine.u))
        self._point_calls: dict[tuple[str, str], Call] = {}

    def accelerations(self, q: ArrayLike, u: ArrayLike, tau: ArrayLike, t: ArrayLike) -> Array:
        quick = self._accelerations.once((q, u, tau))  # a frame of Python's costs a tenth of this call
        return self._accelerations(q, u, tau) if quick is None else quick

    def inverse_dynamics(self, q: ArrayLike, u: ArrayLike, udot: ArrayLike, t: ArrayLike) -> Array:
        return self._inverse_dynamics(q, u, udot)

    def mass_matrix(self, q: ArrayLike, t: ArrayLike) -> Array:
        columns = self._weightless_inverse_dynamics(self._per_speed(q), self._zeros, np.eye(len(self._zeros)))
        return (columns + columns.swapaxes(-1, -2)) / 2

    def position(self, q: ArrayLike, point: str) -> Array:
        return self._point_call(point, "at")(q, self._zeros)

    def point_jacobian(self, q: ArrayLike, point: str) -> Array:
        velocities = self._point_call(point, "velocity")(self._per_speed(q), np.eye(len(self._zeros)))
        return velocities.swapaxes(-1, -2).copy()

    def _per_speed(self, q: ArrayLike) -> Array:
        """Return `q` with a batch axis for one evaluation per speed."""
        return checked("q", q, len(self._machine.q))[..., None, :]

    def _dynamics(self, memory: Array, program: str, third: str, given: str, found: str) -> Call:
        machine = self._machine
        inputs = {"q": machine.q, "u": machine.u, third: machine.slots(machine.speeds, given)}
        return ProgramCall(machine, program, memory, inputs, machine.slots(machine.speeds, found))

    @cached_property
    def _accelerations(self) -> Call:
        return self._dynamics(self._machine.memory(), "accelerations", "tau", "effort", "rate")

    @cached_property
    def _inverse_dynamics(self) -> Call:
        return self._dynamics(self._machine.memory(), "inverse_dynamics", "udot", "rate", "effort")

    @cached_property
    def _weightless_inverse_dynamics(self) -> Call:
        memory = self._machine.memory()
        memory[self._machine.slots(self._machine.every_lane(f"world_gravity_{axis}" for axis in AXES))] = 0.0
        self._machine.programs["setup"](memory)
        return self._dynamics(memory, "inverse_dynamics", "udot", "rate", "effort")

    def _point_call(self, point: str, quantity: str) -> Call:
        machine = self._machine
        if not isinstance(point, str) or point not in machine.points:
            raise InputError(f"there is no point {point!r}; {suggest(str(point), machine.points)}")
        if (point, quantity) not in self._point_calls:
            inputs, output = {"q": machine.q, "u": machine.u}, machine.vector_slots([machine.points[point]], quantity)
            call = ProgramCall(machine, "observe", self._observing, inputs, output)
            self._point_calls[point, quantity] = call
        return self._point_calls[point, quantity]

    @cached_property
    def _observing(self) -> Array:
        return self._machine.memory()
