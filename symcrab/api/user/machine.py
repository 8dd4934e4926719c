"""The engine of a user's own equations."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from symcrab.api.engine import Engine, Names, Place, Slots, aligned_copy
from symcrab.api.user.assembly import Assembly, Constraints
from symcrab.errors import InputError
from symcrab.model.geometry import Array
from symcrab.model.many import Cohort
from symcrab.model.schema import Scenario
from symcrab.model.structure import HUB
from symcrab.model.user_model import UserModel

_SAMPLES, _SPREAD = 6, 0.3  # of poses about the initial one, in the coordinates' own units
_GIVE = 1e-6  # of the stiffest speed's compliance
_ROUNDING = 1e-24  # of the largest constraint's square: a smaller one is zero but for rounding


def numbered(label: str, quantity: str, count: int) -> list[Place]:
    """Return the places `<label><number>_<quantity>`."""
    return [(f"{label}{number}_{quantity}", 0) for number in range(count)]


class UserMachine(Engine):
    """A start that cannot be assembled is refused only when it is asked for, since other calls can do without it."""

    advice = (
        "check for a root, a logarithm or a division in a load; for a pose in which some motion has no mass, or the "
        "angles lock, as Euler's do; and for a symbolic solve of your own, or in a velocity constraint that has the "
        'rate of a coordinate, for which make the KanesMethod with kd_eqs_solver="CRAMER"'
    )

    def __init__(
        self,
        model: UserModel,
        settings: Scenario,
        force: bool = False,
        cohort: Cohort | None = None,
        changes: Mapping[str, float] | None = None,
    ) -> None:
        """`changes` has the parameters that differ between the runs of a cohort, which can have no constraints."""
        super().__init__(model.name, settings, model.structure, {HUB: 1}, force, cohort)
        self.model, self.sizes = model, model.structure.sizes
        document, sizes = model.document, self.sizes
        self.names = Names(
            document.coordinates, document.speeds, model.states, list(document.inputs or document.speeds)
        )
        self.coordinates, self.speeds = numbered("q", "value", sizes.coordinates), numbered("u", "value", sizes.speeds)
        self.x = [*self.coordinates, *self.speeds, *numbered("z", "value", sizes.states)]
        self.efforts = numbered("u", "value_effort", sizes.speeds)
        self.inputs = numbered("input", "amount", sizes.inputs) or self.efforts
        places = numbered("parameter", "value", sizes.parameters) + numbered("input", "amount", sizes.inputs)
        self.parameters = dict(zip(model.parameters, places, strict=True))
        self.errors = numbered("holonomic", "error", sizes.holonomic) + numbered(
            "constraint", "error", sizes.constraints
        )
        self.has_formulas, self.reads_time = True, ("input", 0) in model.structure.formulas.lines
        self.is_constrained = bool(self.errors)
        self.is_dependent = np.isin(model.states, document.dependent)

        self._runs = np.zeros((self.cohort.size, self.layout.size))
        self._set(places, (model.parameters | dict(changes or {})).values())
        self._set(self.x, [settings.initial.get(name, 0.0) for name in model.states])
        self.run_each("setup", self._runs)
        if self.is_constrained:
            self._weigh_constraints()

    @property
    def saved_state(self) -> tuple[list[str], Slots]:
        return [f"{name}/value" for name in self.names.states], self.slots(self.x)

    def numbers(self) -> Array:
        return aligned_copy(self._numbers)

    @property
    def _numbers(self) -> Array:
        numbers: Array = self._runs[self.cohort.picked or 0]
        return numbers

    def memory(self) -> Array:
        memory = self.numbers()
        if self.is_constrained:
            memory[self.slots(self.x)] = self.assembled.x
        return memory

    @cached_property
    def assembled(self) -> Assembly:
        """The initial state, on the constraints."""
        stated = np.isin(self.model.states, list(self.settings.initial))
        try:
            return Assembly.of(self.constraints_at, self._numbers[self.slots(self.x)], self.is_dependent, stated)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    @cached_property
    def mass_slots(self) -> Slots:
        """The slots of the mass matrix, as a square."""
        speeds = range(self.sizes.speeds)
        return np.array([self.slots((f"mass{max(i, j)}_column{min(i, j)}_entry", 0) for j in speeds) for i in speeds])

    def constraints_at(self, x: Array, time: float = 0.0, inputs: Array | float = 0.0) -> Constraints:
        """Return the constraints' errors and slopes at a state, with some inputs added."""
        memory = self._matrices_at(x, time, inputs)
        errors = np.split(memory[self.slots(self.errors)], [self.sizes.holonomic])
        return Constraints(errors[0], memory[self._slope_slots[0]], errors[1], memory[self._slope_slots[1]])

    @cached_property
    def _slope_slots(self) -> tuple[Slots, Slots]:
        sizes = self.sizes
        by_coordinate = self._grid("holonomic", "by_coordinate", sizes.holonomic, sizes.coordinates)
        return by_coordinate, self._grid("constraint", "by_speed", sizes.constraints, sizes.speeds)

    @cached_property
    def _given_slots(self) -> tuple[Slots, Slots]:
        return self.slots(self.x), self.slots(self.inputs)

    def _set(self, places: Iterable[Place], values: Iterable[float]) -> None:
        for (field, _), value in zip(places, self.cohort.table(values).T, strict=True):
            if field in self.layout:  # a parameter that nothing reads is left out
                self._runs[:, self.layout.slot(field)] = value

    def _grid(self, label: str, quantity: str, rows: int, columns: int) -> Slots:
        places = [(f"{label}{row}_{quantity}{column}", 0) for row in range(rows) for column in range(columns)]
        return self.slots(places).reshape(rows, columns)

    def _matrices_at(self, x: Array, time: float = 0.0, inputs: Array | float = 0.0) -> Array:
        memory, (states, driven) = self.numbers(), self._given_slots
        memory[states], memory[self.clock] = x, time
        memory[driven] += inputs
        self.programs["matrices"](memory)
        return memory

    def _weigh_constraints(self) -> None:
        """Scale each constraint by how far it typically yields. One pose would not do, since it may be singular.

        So the angles are varied. Lengths have no known scale, and are varied only for what is zero without that.
        """
        sizes = self.sizes
        try:
            x = self.assembled.x
        except InputError:  # it is raised again if the start is asked for
            x = self._numbers[self.slots(self.x)]
        offsets = _SPREAD * np.random.default_rng(0).normal(size=(_SAMPLES, len(x)))
        offsets[0] = 0.0  # for formulas that hold only near the pose
        turning = np.isin(np.arange(len(x)), self.model.structure.angles)
        samples = np.array([self._matrices_at(each) for each in x + np.vstack([offsets * turning, offsets])])

        def typical(values: Array) -> Array:
            near, far = (np.ma.masked_invalid(each).mean(axis=0).filled(0.0) for each in np.split(values, 2))
            return np.asarray(np.where(np.abs(near) > _ROUNDING * np.abs(far), near, far))

        masses = np.abs(typical(samples[:, self.mass_slots.diagonal()]))
        positive = masses[masses > _ROUNDING * masses.max()]
        masses[masses <= _ROUNDING * masses.max()] = np.median(positive) if len(positive) else 1.0
        by_coordinate, by_speed = (samples[:, slots] for slots in self._slope_slots)
        compliances = {"constraint": typical(by_speed**2 @ (1 / masses))}
        if sizes.holonomic:
            along = by_coordinate @ samples[:, self._grid("q", "per_speed", sizes.coordinates, sizes.speeds)]
            self._set([("world_give", 0)], [give := _GIVE / masses.max()])
            compliances["holonomic"] = typical(along**2 @ (1 / masses) + give * (by_coordinate**2).sum(axis=2))
        for label, values in compliances.items():
            weights = np.where(values > _ROUNDING * values.max(initial=0.0), values, np.inf) ** -0.5
            self._set(numbered(label, "weight", len(weights)), weights)
        self.programs["setup"](self._numbers)
