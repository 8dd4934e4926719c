"""Write a user's formulas as lines of a program."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

import sympy as sp

from symcrab.program import functions
from symcrab.program.formulas import Formulas, Step, operands
from symcrab.program.writer import Writer

_CALLS = {
    "sin": sp.sin,
    "cos": sp.cos,
    "tanh": sp.tanh,
    "abs": functions.Magnitude,
    "max": functions.Larger,
    "min": functions.Smaller,
    "select": functions.IfPositive,
    **functions.LIBRARY,
}
_TERMS_PER_LINE = 8
_FACTORS_PAIRED = 12  # of one product, which keeps the work linear
_LARGEST_EXACT = 64  # whole numbers up to this stay exact, and such powers are multiplied out


def inline(
    writer: Writer, label: str, formulas: Formulas, inputs: Sequence[sp.Expr], results: Iterable[int] | None = None
) -> list[sp.Expr]:
    """Return the named value of each of the lines `results`, by default the formulas' own, given their inputs."""
    results = list(formulas.results if results is None else results)
    needed = formulas.needed(results)
    uses = Counter(results + [each for number in needed for each in operands(formulas.lines[number])])
    products = [formulas.lines[number][1:] for number in needed if formulas.lines[number][0] == "multiply"]
    pairs = Counter(pair for factors in products for pair in combinations(factors[:_FACTORS_PAIRED], 2))
    values: dict[int, sp.Expr] = {}
    for number in needed:
        line = formulas.lines[number]
        if line[0] == "input":
            values[number] = writer.name(label, inputs[line[1]])
        elif line[0] == "number":
            values[number] = _exact(line[1])
        else:
            parts = [values[each] for each in line[1:]]
            if line[0] == "multiply":
                parts = _with_shared_pairs(writer, label, line[1:], parts, pairs)
            value = _applied(writer, label, line, parts)
            # A product that is used once stays in its sum, which makes for fewer lines to compile.
            values[number] = value if uses[number] == 1 and line[0] == "multiply" else writer.name(label, value)
    return [writer.name(label, values[number]) for number in results]


def _exact(value: float) -> sp.Expr:
    return sp.Integer(value) if value.is_integer() and abs(value) <= _LARGEST_EXACT else sp.Float(value)


def _with_shared_pairs(
    writer: Writer, label: str, factors: Step, parts: list[sp.Expr], pairs: Counter[tuple[int, int]]
) -> list[sp.Expr]:
    """Name the product of two factors that other products have too, such as a sine and a cosine, so it is made once."""
    varying = [n for n, part in enumerate(parts[:_FACTORS_PAIRED]) if not writer.is_constant(part)]
    for i, j in sorted(combinations(varying, 2), key=lambda each: -pairs[factors[each[0]], factors[each[1]]]):
        if i in varying and j in varying and pairs[factors[i], factors[j]] > 1:
            parts[i], parts[j] = writer.name(label, parts[i] * parts[j]), sp.S.One
            varying = [each for each in varying if each not in (i, j)]
    return parts


def _applied(writer: Writer, label: str, line: Step, parts: list[sp.Expr]) -> sp.Expr:
    if line[0] == "add":
        while len(parts) > _TERMS_PER_LINE:
            parts[-_TERMS_PER_LINE:] = [writer.name(label, sp.Add(*parts[-_TERMS_PER_LINE:]))]
        return sp.Add(*parts)
    parts = [writer.name(label, part) for part in parts]
    if line[0] == "multiply":
        fixed = [part for part in parts if writer.is_constant(part)]
        varying = [part for part in parts if not writer.is_constant(part)]
        while len(varying) > _TERMS_PER_LINE:
            varying[-_TERMS_PER_LINE:] = [writer.name(label, sp.Mul(*varying[-_TERMS_PER_LINE:]))]
        return sp.Mul(writer.name(label, sp.Mul(*fixed)), *varying)
    if line[0] != "power":
        return _CALLS[line[0]](*parts)
    base, exponent = parts
    halves = 2 * float(exponent) if exponent.is_Number else 0.5
    if halves.is_integer() and abs(halves) <= 2 * _LARGEST_EXACT and not base.is_Number:
        return base ** sp.Rational(int(halves), 2)
    return functions.LIBRARY["pow"](base, exponent)
