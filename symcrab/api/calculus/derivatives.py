"""An engine's right-hand side under added inputs, and its derivatives. Each module is built when it is first needed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

from numpy.typing import ArrayLike

from symcrab.api.calculus.chart import Chart
from symcrab.api.calculus.slopes import Inputs, Matrix, Slopes, singly, suffixed
from symcrab.api.calls import ProgramCall
from symcrab.api.engine import TIME, Engine, Place
from symcrab.model.geometry import Array


class Derivatives(ABC):
    """`inputs` add to those that the engine holds."""

    angles: list[int]  # the coordinates that turn something

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._held = engine.numbers()[engine.slots(engine.inputs)]
        self._driven: Inputs = {"t": TIME, "x": engine.x, "inputs": engine.inputs}

    def driven(self, program: str, results: Sequence[Place]) -> Callable[[ArrayLike, ArrayLike, Array], Array]:
        """Return the function of `t`, `x` and `inputs` that runs a program and reads some places."""
        engine = self.engine
        slots = {name: engine.slots(places) for name, places in self._driven.items()}
        call = ProgramCall(engine, program, engine.numbers(), slots, engine.slots(results))
        return (lambda t, x, inputs: call(t, x, self._held + inputs)) if self._held.any() else call

    def state_jacobian(self, t: ArrayLike, x: ArrayLike, inputs: Array | float = 0.0) -> Array:
        """Return the derivative of `rates` by `x`."""
        return self._by_state(t, x, self._held + inputs).copy()

    def input_jacobian(self, t: ArrayLike, x: ArrayLike, inputs: Array | float = 0.0) -> Array:
        """Return the derivative of `rates` by `inputs`."""
        return self._by_input(t, x, self._held + inputs).copy()

    @abstractmethod
    def of_accelerations(self, q: ArrayLike, u: ArrayLike, tau: ArrayLike) -> tuple[Array, Array, Array]:
        """Return the derivatives of the bare mechanism's accelerations."""

    @abstractmethod
    def parameter_jacobian(self, t: ArrayLike, x: ArrayLike, parameters: Sequence[str]) -> Array:
        """Return the derivative of `rhs` by each parameter."""

    @abstractmethod
    def chart(self, t: Array, x: Array, inputs: Array) -> Chart:
        """Return independent coordinates about one state."""

    @property
    @abstractmethod
    def _rhs(self) -> Slopes:
        """The slopes of the rates of `x`, along `x` and the inputs."""

    @cached_property
    def rates(self) -> Callable[[ArrayLike, ArrayLike, Array], Array]:
        """`rhs`, as a function of `t`, `x` and `inputs`."""
        return self.driven("rhs", suffixed(self.engine.x, "rate"))

    @cached_property
    def _by_state(self) -> Matrix:
        return self._rhs.matrix(self._driven, self._rhs.along(singly(self.engine.x)))

    @cached_property
    def _by_input(self) -> Matrix:
        return self._rhs.matrix(self._driven, self._rhs.along(singly(self.engine.inputs)))
