"""Turn SymPy expressions into formulas, in time proportional to their distinct parts.

SymPy shares the parts of its expressions, but its own `cse`, `subs` and `free_symbols` walk them as trees, which
for a bicycle are hundreds of times larger.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Mapping
from functools import reduce
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symcrab.errors import InputError
from symcrab.limits import MAX_FORMULA_LINES
from symcrab.program.formulas import SYMPY_FUNCTIONS, Formulas, Step, operands

_DIRECT = {getattr(sp, name): name for name in SYMPY_FUNCTIONS} | {sp.Abs: "abs", sp.atan2: "atan2"}
_COMPOSED = (sp.Max, sp.Min, sp.sinc, sp.sign, sp.Heaviside)
# In terms of those. Every symbol is real.
_REWRITES: dict[Any, Callable[..., Any]] = {
    sp.cot: lambda x: sp.cos(x) / sp.sin(x),
    sp.sec: lambda x: 1 / sp.cos(x),
    sp.csc: lambda x: 1 / sp.sin(x),
    sp.coth: lambda x: 1 / sp.tanh(x),
    sp.sech: lambda x: 1 / sp.cosh(x),
    sp.csch: lambda x: 1 / sp.sinh(x),
    sp.acot: lambda x: sp.atan(1 / x),
    sp.asec: lambda x: sp.acos(1 / x),
    sp.acsc: lambda x: sp.asin(1 / x),
    sp.acoth: lambda x: sp.atanh(1 / x),
    sp.asech: lambda x: sp.acosh(1 / x),
    sp.acsch: lambda x: sp.asinh(1 / x),
    sp.erfc: lambda x: 1 - sp.erf(x),
    sp.ceiling: lambda x: -sp.floor(-x, evaluate=False),
    sp.frac: lambda x: x - sp.floor(x, evaluate=False),
    sp.Mod: lambda x, y: x - y * sp.floor(x / y, evaluate=False),
    sp.re: lambda x: x,
    sp.conjugate: lambda x: x,
    sp.im: lambda x: sp.S.Zero,
    sp.UnevaluatedExpr: lambda x: x,
}
SUPPORTED = (
    "arithmetic, powers, trigonometric and hyperbolic functions and their inverses, exp, log, erf, Abs, sign, "
    "Heaviside, Min, Max, floor, ceiling, Mod and Piecewise"
)

# Yields each expression that it needs, is sent that one's line, and returns its own. Nothing recurses, however deep.
_Task = Generator[Any, int, int]


class Capture:
    """Numbers each distinct part of the expressions that it is given.

    A leaf is a symbol, a function of `time` alone, or the derivative of one. Those in `known` stand for other
    expressions. The rest become inputs, which `leaves` lists in the order met.
    """

    def __init__(self, time: sp.Symbol, known: Mapping[Any, Any] | None = None) -> None:
        self.leaves: list[sp.Expr] = []
        self._time, self._known = time, known or {}
        self._lines: list[Step] = []
        self._numbers: dict[Step, int] = {}
        self._seen: dict[int, tuple[Any, int | None]] = {}  # by identity; the expression is kept so that this holds
        self._place = ""

    def line(self, expression: sp.Basic, place: str) -> int:
        """Return the line that gives an expression. An error says that it is in `place`."""
        self._place = place
        waiting: list[tuple[Any, _Task]] = []
        wanted: Any = expression
        while True:
            answer: Any = None
            if id(wanted) not in self._seen:
                self._seen[id(wanted)] = wanted, None
                waiting.append((wanted, self._task(wanted)))
            elif (answer := self._seen[id(wanted)][1]) is None:
                raise InputError(f"in {place}, {_shown(wanted)} is defined in terms of itself; break the circle")
            while waiting:
                try:
                    wanted = waiting[-1][1].send(answer)
                    break
                except StopIteration as done:
                    part, answer = waiting.pop()[0], done.value
                    self._seen[id(part)] = part, answer
            else:
                return int(answer)

    def formulas(self, results: Iterable[int], inputs: Iterable[sp.Expr]) -> Formulas:
        """Return the formulas for some lines, with the inputs in this order. It must have all that they read."""
        whole, places = Formulas(tuple(self._lines), tuple(results)), {leaf: n for n, leaf in enumerate(inputs)}
        numbers = {old: new for new, old in enumerate(whole.needed(whole.results))}

        def renumbered(line: Step) -> Step:
            if line[0] == "input":
                return "input", places[self.leaves[line[1]]]
            return (line[0], *(numbers[each] for each in operands(line))) if operands(line) else line

        return Formulas(
            tuple(renumbered(self._lines[old]) for old in numbers), tuple(numbers[old] for old in whole.results)
        )

    def leaves_of(self, results: Iterable[int]) -> list[sp.Expr]:
        """Return the leaves that some lines depend on, in the order met."""
        return [self.leaves[number] for number in sorted(Formulas(tuple(self._lines), ()).inputs_of(results))]

    def _write(self, *line: Any) -> int:
        if line not in self._numbers:
            if len(self._lines) == MAX_FORMULA_LINES:
                raise InputError(f"{self._place} has over {MAX_FORMULA_LINES} distinct parts, which is the limit")
            self._numbers[line] = len(self._lines)
            self._lines.append(line)
        return self._numbers[line]

    def _number(self, value: float) -> int:
        return self._write("number", float(value) + 0.0)

    def _combined(self, operation: str, parts: Iterable[int]) -> int:
        """Return a sum or a product, less the terms that a known zero takes away."""
        zero = self._number(0)
        neutral = zero if operation == "add" else self._number(1)
        kept = sorted(part for part in parts if part != neutral)
        if zero in kept:
            return zero
        return self._write(operation, *kept) if len(kept) > 1 else kept[0] if kept else neutral

    def _negated(self, part: int) -> int:
        return self._combined("multiply", [self._number(-1), part])

    def _is_leaf(self, part: Any) -> bool:
        if isinstance(part, sp.Derivative):
            return (
                set(part.variables) == {self._time} and isinstance(part.expr, AppliedUndef) and self._is_leaf(part.expr)
            )
        return bool(
            isinstance(part, sp.Symbol | sp.Indexed) or (isinstance(part, AppliedUndef) and part.args == (self._time,))
        )

    def _task(self, part: Any) -> _Task:
        if self._is_leaf(part):
            if part in self._known:
                return (yield self._known[part])
            if part not in self.leaves:
                self.leaves.append(part)
            return self._write("input", self.leaves.index(part))
        if part.is_Atom:
            if not (part.is_number or part is sp.nan):
                raise InputError(f"{self._place} holds {_shown(part)}, which is no number or symbol; write plain SI")
            if not (part.is_number and part.is_extended_real and math.isfinite(float(part))):
                raise InputError(
                    f"{self._place} holds {part}, which is no finite real number; check for a division by 0"
                )
            return self._number(float(part))
        if part.func in _REWRITES:
            return (yield _REWRITES[part.func](*part.args))
        if isinstance(part, sp.Piecewise):
            line = self._write("log", self._number(-1))  # NaN, as in SymPy, where no piece applies
            for value, condition in reversed(part.args):
                line = yield from self._chosen(condition, (yield value), line)
            return line
        if part.func in _DIRECT or part.is_Add or part.is_Mul or part.is_Pow or part.func in _COMPOSED:
            arguments = []
            for argument in part.args:
                arguments.append((yield argument))
            return self._applied(part, arguments)
        # A derivative that was left unevaluated, or a curve of `sympy.physics.biomechanics`, has a plainer form.
        plainer = part.replace(sp.re, _REWRITES[sp.re]).replace(sp.im, _REWRITES[sp.im]).doit()
        if plainer.func is not part.func:
            return (yield plainer)
        culprit = part.expr.func if isinstance(part, sp.Derivative) and part.expr.is_Function else None
        name = f"the derivative of {culprit}" if culprit else f"the function {part.func.__name__}"
        raise InputError(f"{self._place} holds {name}, which cannot be compiled; write it with {SUPPORTED}")

    def _applied(self, part: Any, arguments: list[int]) -> int:
        if part.is_Add or part.is_Mul:
            return self._combined("add" if part.is_Add else "multiply", arguments)
        if part.is_Pow:
            return self._write("power", *arguments)
        if part.func in (sp.Max, sp.Min):
            return reduce(lambda a, b: self._write(part.func.__name__.lower(), a, b), arguments)
        x, one, zero = arguments[0], self._number(1), self._number(0)
        if part.func is sp.sinc:
            ratio = self._combined("multiply", [self._write("sin", x), self._write("power", x, self._number(-1))])
            return self._write("select", self._write("abs", x), ratio, one)
        if part.func in (sp.sign, sp.Heaviside):
            below, at_zero = (self._number(-1), zero) if part.func is sp.sign else (zero, arguments[1])
            return self._write("select", x, one, self._write("select", self._negated(x), below, at_zero))
        return self._write(_DIRECT[part.func], *arguments)

    def _chosen(self, condition: Any, yes: int, no: int) -> _Task:
        if condition in (sp.true, sp.false):
            return yes if condition else no
        if isinstance(condition, sp.And | sp.Or):
            both = isinstance(condition, sp.And)
            line = yes if both else no
            for each in condition.args:
                line = yield from self._chosen(each, *((line, no) if both else (yes, line)))
            return line
        if not condition.is_Relational:
            plainer = condition.to_nnf() if hasattr(condition, "to_nnf") else condition
            if plainer == condition:
                raise InputError(f"{self._place} has the condition {_shown(condition)}; write it with comparisons")
            return (yield from self._chosen(plainer, yes, no))
        left, right = (yield condition.lhs), (yield condition.rhs)
        if condition.rel_op in ("<", ">="):
            left, right = right, left
        excess = self._combined("add", [left, self._negated(right)])
        if condition.rel_op in ("==", "!="):
            excess = self._write("abs", excess)
        return self._write("select", excess, *((yes, no) if condition.rel_op in ("<", ">", "!=") else (no, yes)))


def _shown(part: sp.Basic) -> str:
    return f"{part!s:.80}"
