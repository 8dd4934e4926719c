"""A user's own equations in Kane's form, as functions of arrays. `Equations` documents them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from symcrab.api.calls import Call, ProgramCall, batch_shape, checked
from symcrab.api.engine import TIME, Slots
from symcrab.api.user.machine import UserMachine, numbered
from symcrab.errors import InputError
from symcrab.model.geometry import Array


class UserBare:
    """Every load is part of the forcing. Inputs are as the model holds them, and further states as they start."""

    def __init__(self, machine: UserMachine) -> None:
        self.points: list[str] = []
        self._machine = machine

    def accelerations(self, q: ArrayLike, u: ArrayLike, tau: ArrayLike, t: ArrayLike) -> Array:
        return self._accelerations(q, u, tau, t)

    def inverse_dynamics(self, q: ArrayLike, u: ArrayLike, udot: ArrayLike, t: ArrayLike) -> Array:
        size = len(self._machine.u)
        flat, udot = self._matrices(q, u, t), checked("udot", udot, size)
        batch_shape([flat, udot])
        mass = flat[..., size:].reshape(*flat.shape[:-1], size, size)
        return np.asarray((mass @ udot[..., None])[..., 0] - flat[..., :size])

    def mass_matrix(self, q: ArrayLike, t: ArrayLike) -> Array:
        flat = self._mass(q, t)
        return flat.reshape(*flat.shape[:-1], *self._machine.mass_slots.shape)

    def position(self, q: ArrayLike, point: str) -> NoReturn:
        raise InputError(f"equations from SymPy have no point {point!r}; give its position in `outputs`")

    point_jacobian = position

    def _call(self, program: str, inputs: Mapping[str, Slots], output: Slots) -> Call:
        machine = self._machine
        inputs = {"q": machine.q, **inputs, "t": machine.slots(TIME)}
        return ProgramCall(machine, program, machine.numbers(), inputs, output)

    @cached_property
    def _accelerations(self) -> Call:
        machine = self._machine
        inputs = {"u": machine.u, "tau": machine.slots(machine.efforts)}
        return self._call("rhs", inputs, machine.slots(machine.speeds, "rate"))

    @cached_property
    def _matrices(self) -> Call:
        machine = self._machine
        forcing = machine.slots(numbered("forcing", "value", len(machine.u)))
        return self._call("matrices", {"u": machine.u}, np.append(forcing, machine.mass_slots))

    @cached_property
    def _mass(self) -> Call:
        return self._call("matrices", {}, self._machine.mass_slots.ravel())
