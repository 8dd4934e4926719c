"""What a user says of the symbols in their equations, checked and named."""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.physics.vector import Vector, dynamicsymbols

from symcrab.derivation.user.methods import Motion
from symcrab.errors import InputError
from symcrab.model.user_model import as_number, name_of

_HIGHEST_DERIVATIVE = 3  # of an input


class Given:
    """The arguments of `symcrab.generate`, for the equations `motion`. `known` has what some symbols stand for."""

    def __init__(self, motion: Motion, parameters: Any, inputs: Any, states: Any, outputs: Any) -> None:
        self.time = dynamicsymbols._t
        self.known: dict[sp.Expr, sp.Expr] = {}
        self.names: dict[sp.Expr, str] = {}
        self._roles = {self.time: "the time"}
        self._declare(motion.q, "a coordinate")
        self._declare(motion.u, "a speed")

        self.states = {
            each: _expression(f"the rate of {each}", rate) for each, rate in _table("states", states).items()
        }
        self._declare(self.states, "a state")
        for each, rate in self.states.items():
            if not each.is_Symbol:
                self.known[each.diff(self.time)] = rate
                self._follows(each.diff(self.time), rate)

        if isinstance(inputs, Iterable) and not isinstance(inputs, Mapping | str):
            inputs = dict.fromkeys(_symbol("inputs", each) for each in inputs)
        inputs = _table("inputs", inputs, "a list of symbols, or a dict")
        self._declare(inputs, "an input")
        self.inputs = list(inputs)
        self.unspecified = [each for each, value in inputs.items() if value is None]
        self.amounts: dict[sp.Expr, float] = {}  # by the symbol that stands for each in the formulas
        for each, value in inputs.items():
            self._add_input(each, value)

        table = _table("parameters", parameters)
        self._declare(sorted(table, key=name_of), "a parameter")
        self.parameters: dict[sp.Expr, float] = {}
        for each in sorted(table, key=name_of):
            self._follows(each, table[each] if _is_formula(table[each]) else sp.S.Zero)
            if _is_formula(table[each]):
                self.known[each] = table[each]
            else:
                self.parameters[each] = as_number(f"the parameter {each}", table[each])

        self.outputs = dict(_outputs(outputs, motion.frame))

    def evaluated(self, value: Any) -> Any:
        """Return a formula of the parameters as a number, and anything else as it is."""
        for _ in range(len(self.known) + 1 if _is_formula(value) else 0):
            value = sp.S(value.xreplace(self.known))
        return value.xreplace(self.parameters) if _is_formula(value) else value

    def rate_of_input(self, symbol: sp.Expr) -> int:
        """Return the number of the input that is the rate of another, or -1."""
        rate = symbol.diff(self.time)
        return self.inputs.index(rate) if rate in self.inputs and symbol not in self.known else -1

    def _add_input(self, symbol: sp.Expr, value: Any) -> None:
        if callable(value) and not isinstance(value, sp.Expr):
            raise InputError(
                f"the input {symbol} is a Python function, which cannot be compiled; give a SymPy expression, "
                "or list it in `inputs` and pass its value in `eq.rhs(t, x, inputs)`"
            )
        if _is_formula(value):
            amount = sp.Dummy()
            self.known[symbol], self.amounts[amount] = sp.Add(value, amount, evaluate=False), 0.0
            self._follows(symbol, value)
        else:
            self.amounts[symbol] = 0.0 if value is None else as_number(f"the input {symbol}", value)
            if value is not None:
                self._follows(symbol, sp.S.Zero)

    def _follows(self, symbol: sp.Expr, value: sp.Expr) -> None:
        """Let the derivatives of a function of time, where they are not given, be those of `value`."""
        for order in range(1, _HIGHEST_DERIVATIVE + 1 if symbol.has(self.time) else 1):
            if (derivative := symbol.diff(self.time, order)) in self._roles:
                break
            self.known[derivative] = sp.Derivative(value, (self.time, order))

    def _declare(self, symbols: Iterable[sp.Expr], role: str) -> None:
        for symbol in symbols:
            if symbol in self._roles:
                raise InputError(f"{symbol} is {self._roles[symbol]}, so it cannot also be {role}")
            # Symbols that differ only in their assumptions, or dummies, may share a name.
            names = (f"{name_of(symbol)}#{n}" if n > 1 else name_of(symbol) for n in range(1, len(self.names) + 2))
            taken = set(self.names.values())
            self._roles[symbol], self.names[symbol] = role, next(name for name in names if name not in taken)
            self.known.pop(symbol, None)


def _is_formula(value: Any) -> bool:
    return isinstance(value, sp.Expr) and not value.is_number


def _symbol(what: str, key: Any) -> sp.Expr:
    if not isinstance(key, sp.Symbol | sp.Indexed | AppliedUndef | sp.Derivative):
        raise InputError(f"`{what}` takes SymPy's symbols, as they are in the equations, and not {reprlib.repr(key)}")
    return key


def _table(what: str, values: Any, form: str = "a dict") -> dict[sp.Expr, Any]:
    if values is not None and not isinstance(values, Mapping):
        raise InputError(f"`{what}` must be {form} of symbols and their values, not {reprlib.repr(values)}")
    return {_symbol(what, key): value for key, value in (values or {}).items()}


def _expression(place: str, value: Any) -> sp.Expr:
    if isinstance(value, sp.Expr) and not value.is_Matrix:
        return value
    if not isinstance(value, numbers.Real):
        raise InputError(f"{place} must be a SymPy expression, not {reprlib.repr(value)}")
    return sp.Float(float(value))


def _outputs(outputs: Any, frame: Any) -> Iterator[tuple[str, sp.Expr]]:
    """Yield scalars by name. A vector gives its components in the inertial frame, and a matrix its entries."""
    if outputs is not None and not (isinstance(outputs, Mapping) and all(isinstance(key, str) for key in outputs)):
        raise InputError(f"`outputs` must be a dict of names and expressions, not {reprlib.repr(outputs)}")
    for name, value in (outputs or {}).items():
        if isinstance(value, Vector):
            if frame is None:
                raise InputError(f"the output {name!r} is a vector, but the equations have no frame; use `to_matrix`")
            yield from zip((f"{name}.{axis}" for axis in "xyz"), value.to_matrix(frame), strict=True)
        elif isinstance(value, sp.MatrixBase):
            yield from ((f"{name}.{number}", entry) for number, entry in enumerate(value))
        else:
            yield name, _expression(f"the output {name!r}", value)
