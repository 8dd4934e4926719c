"""The derivatives of a user's own equations, and their independent coordinates."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from symcrab.api.calculus.chart import Chart, dependent_columns, is_nearly_singular, tangents
from symcrab.api.calculus.derivatives import Derivatives
from symcrab.api.calculus.slopes import Matrix, Slopes, fields_of, singly, suffixed
from symcrab.api.engine import TIME, Place
from symcrab.api.modules import derivative_for
from symcrab.api.user.assembly import Assembly
from symcrab.api.user.machine import UserMachine
from symcrab.errors import InputError
from symcrab.model.geometry import Array

_TOLERATED_GAP = 1e-6


class UserDerivatives(Derivatives):
    """One module gives all but the derivatives by the parameters, which are exact here throughout."""

    def __init__(self, machine: UserMachine) -> None:
        super().__init__(machine)
        self._machine = machine
        self._by_parameters: tuple[list[str], Matrix] | None = None
        self.angles = machine.model.structure.angles

    def of_accelerations(self, q: ArrayLike, u: ArrayLike, tau: ArrayLike) -> tuple[Array, Array, Array]:
        sizes = self._machine.sizes
        by_q, by_u, by_tau = np.split(self._of_accelerations(q, u, tau), [sizes.coordinates, -sizes.speeds], axis=-1)
        return by_q, by_u, by_tau

    def parameter_jacobian(self, t: ArrayLike, x: ArrayLike, parameters: Sequence[str]) -> Array:
        machine = self._machine
        if isinstance(parameters, str) or not isinstance(parameters, Iterable) or not (parameters := list(parameters)):
            raise InputError(f"parameters must be a list of one symbol or name or more, not {parameters!r:.80}")
        names = [machine.model.named(each, "parameters", machine.parameters) for each in parameters]
        if (latest := self._by_parameters) is None or latest[0] != names:
            slopes = self._slopes(self._rates_of_x, machine.every_lane(fields_of(machine.parameters.values())))
            # A parameter that nothing reads has no place.
            seeds = [dict.fromkeys(machine.every_lane([machine.parameters[name][0]]), 1.0) for name in names]
            self._by_parameters = latest = names, slopes.matrix({"t": TIME, "x": machine.x}, slopes.along(seeds))
        return latest[1](t, x).copy()

    def chart(self, t: Array, x: Array, inputs: Array) -> Chart:
        machine, whole = self._machine, np.eye(len(x))
        if not machine.is_constrained:
            return Chart(list(machine.names.states), whole, whole, np.zeros(len(x)))
        closed = Assembly.of(
            lambda each: machine.constraints_at(each, float(t), inputs), x, machine.is_dependent, np.zeros(len(x), bool)
        ).x
        on_pose, on_speeds = np.split(self._of_errors(t, closed, self._held + inputs), [machine.sizes.holonomic])
        q, u = np.split(np.arange(len(machine.q) + len(machine.u)), [len(machine.q)])
        free, within = tangents([(on_pose, self._dependent(on_pose, q)), (on_speeds, self._dependent(on_speeds, u))])
        flaw = None
        if not np.allclose(x, closed, rtol=_TOLERATED_GAP, atol=_TOLERATED_GAP):
            flaw = "breaks a constraint; take it from `initial_state`, from a run or from `equilibrium`"
        elif is_nearly_singular(_with_unit_rows(on_speeds[:, u]), self._usual_rank):
            flaw = "is at or beside a singular pose of the constraints, where the motions that they allow jump"
        return Chart([machine.names.states[n] for n in free], within, whole[free], closed - x, flaw)

    def _dependent(self, slopes: Array, columns: NDArray[np.intp]) -> NDArray[np.intp]:
        """Return those that the user has called dependent, unless the constraints determine them badly here."""
        slopes = _with_unit_rows(slopes[:, columns])
        best, declared = dependent_columns(slopes), np.flatnonzero(self._machine.is_dependent[columns])
        fits = len(best) == len(declared) and not is_nearly_singular(slopes[:, declared], len(best))
        return columns[declared if fits else best]

    @cached_property
    def _usual_rank(self) -> int:
        """How many constraints on the speeds are independent, at a pose picked at random among those allowed."""
        machine = self._machine
        x, none = machine.numbers()[machine.slots(machine.x)], np.zeros(len(machine.x), bool)
        try:
            x = Assembly.of(machine.constraints_at, x + np.random.default_rng(0).normal(0, 0.3, len(x)), none, none).x
        except InputError:  # the formulas hold only near the start
            return 0
        return len(dependent_columns(_with_unit_rows(machine.constraints_at(x).by_speed)))

    def _slopes(self, results: Sequence[Place], varied: Sequence[Place] = ()) -> Slopes:
        machine = self._machine
        fields = fields_of(varied or [*machine.x, *machine.inputs, *machine.efforts])
        compiled = derivative_for(
            machine.model.structure, machine.name, "rhs_slopes", fields, fields_of([*self._rates_of_x, *machine.errors])
        )
        return Slopes(compiled, machine, results)

    @cached_property
    def _rates_of_x(self) -> list[Place]:
        return suffixed(self._machine.x, "rate")

    @cached_property
    def _rhs(self) -> Slopes:
        return self._slopes(self._rates_of_x)

    @cached_property
    def _of_errors(self) -> Matrix:
        slopes, x = self._slopes(self._machine.errors), self._machine.x
        return slopes.matrix(self._driven, slopes.along(singly(x)))

    @cached_property
    def _of_accelerations(self) -> Matrix:
        machine = self._machine
        slopes = self._slopes(suffixed(machine.speeds, "rate"))
        inputs = {"q": machine.coordinates, "u": machine.speeds, "tau": machine.efforts}
        return slopes.matrix(inputs, slopes.along(singly(place for places in inputs.values() for place in places)))


def _with_unit_rows(slopes: Array) -> Array:
    """Return rows of length one, whatever their units, but for those of mere rounding, which become zero."""
    lengths = np.linalg.norm(slopes, axis=1, keepdims=True)
    return np.asarray(slopes / np.where(lengths > 1e-12 * lengths.max(initial=0.0), lengths, np.inf))
