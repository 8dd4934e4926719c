"""What a run of a user's own equations samples. Nothing says what units they are in, or what their energy is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from symcrab.api.sampler import Sampler, Values, Variable
from symcrab.api.user.machine import UserMachine, numbered
from symcrab.errors import InputError
from symcrab.model.geometry import Array

_DIMENSIONS = {
    "q": "coordinate",
    "u": "speed",
    "states": "extra_state",
    "inputs": "input",
    "outputs": "output",
    "multipliers": "constraint",
    "holonomic_error": "holonomic",
}
_SMALLEST = 1e-12  # of a mechanism that stays at the origin
_TOLERATED_GAP = 1e-6  # of what moving each coordinate as far as any goes could make of it


class UserRecording(Sampler):
    def __init__(self, machine: UserMachine) -> None:
        self._machine, sizes = machine, machine.sizes
        places = {
            "q": machine.coordinates,
            "u": machine.speeds,
            "states": numbered("z", "value", sizes.states),
            "inputs": numbered("input", "value", sizes.inputs),
            "outputs": numbered("output", "value", sizes.outputs),
            "multipliers": numbered("constraint", "multiplier", sizes.constraints),
            "holonomic_error": numbered("holonomic", "error", sizes.holonomic),
        }
        super().__init__(machine, {name: machine.slots(each) for name, each in places.items()})

    def samples(self, rows: Array, initial_energy: float) -> dict[str, Variable]:
        parts = {name: rows[:, self._columns[name]] for name in _DIMENSIONS}
        variables = {"time": self._times(rows)}
        variables.update({name: (("time", _DIMENSIONS[name]), part, {}) for name, part in parts.items() if part.size})
        return variables

    def doubts_before(self) -> Iterator[str]:
        machine = self._machine
        memory = machine.memory()
        machine.programs["observe"](memory)
        if not np.isfinite(memory[machine.slots(machine.x, "rate")]).all():
            raise InputError(f"{machine.name}: the rates at the start are not finite; {machine.advice}")
        if lost := [n for n, each in enumerate(memory[self.slots][self._columns["outputs"]]) if not np.isfinite(each)]:
            name = machine.model.document.outputs[lost[0]]
            raise InputError(f"{machine.name}: the output {name!r} is not finite at the start; guard it with Piecewise")
        for number in np.flatnonzero(machine.assembled.overruled)[:1] if machine.is_constrained else ():
            name, x = machine.names.states[number], machine.assembled.x
            yield (
                f"to keep the constraints, {name!r} starts at {x[number]:.6g} and not at "
                f"{machine.settings.initial[name]:.6g}; check that it is within reach, or state fewer values"
            )

    def doubts_after(self, memory: Array, run: Values) -> Iterator[str]:
        if "holonomic_error" in run:
            slopes = self._machine.constraints_at(memory[self._machine.slots(self._machine.x)]).by_coordinate
            errors = np.abs(run["holonomic_error"])
            reaches = np.abs(run["q"]).max(axis=0)
            reaches[self._machine.model.structure.angles] = 1.0
            if errors.max() > _TOLERATED_GAP * (np.abs(slopes).sum(axis=1) * max(reaches.max(), _SMALLEST)).max():
                sample, number = np.unravel_index(errors.argmax(), errors.shape)
                time = run["time"][sample]
                yield (
                    f"holonomic constraint {number} was off by {errors.max():.2g} at {time:.6g} s; "
                    "shorten the step, or check that it can be met there"
                )

    def _labels_by_name(self) -> dict[str, tuple[str, Iterable[str]]]:
        document, sizes = self._machine.model.document, self._machine.sizes
        named = (document.coordinates, document.speeds, document.states, document.inputs, document.outputs)
        counted = ([str(n) for n in range(count)] for count in (sizes.constraints, sizes.holonomic))
        return {along: (along, each) for along, each in zip(_DIMENSIONS.values(), (*named, *counted), strict=True)}

    def _about_the_model(self) -> dict[str, Any]:
        return {"model": self._machine.model.json}
