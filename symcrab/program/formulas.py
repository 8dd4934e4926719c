"""A user's expressions as plain data, which a model or a run can hold. It needs no SymPy, and no text is ever parsed.

Each line is `["input", n]`, `["number", x]`, or an operation and the numbers of the earlier lines that it acts on.
"""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from symcrab.limits import MAX_FORMULA_LINES

FORMULAS_VERSION = 1
_CIRCULAR = ("sin", "cos", "tan", "asin", "acos", "atan")
SYMPY_FUNCTIONS = (*_CIRCULAR, *(f"{name}h" for name in _CIRCULAR), "exp", "log", "erf", "floor")
# How many lines each operation acts on; None is two or more. `select` gives the second if the first is positive.
OPERATIONS: dict[str, int | None] = {
    "add": None,
    "multiply": None,
    "select": 3,
    **dict.fromkeys(("power", "atan2", "max", "min"), 2),
    **dict.fromkeys((*SYMPY_FUNCTIONS, "abs"), 1),
}

Step = tuple[Any, ...]


@dataclass(frozen=True)
class Formulas:
    """Some functions of the same inputs, which are known by number. `results` has the line that gives each."""

    lines: tuple[Step, ...]
    results: tuple[int, ...]

    def to_tables(self) -> dict[str, Any]:
        """Return the form that JSON and TOML can hold."""
        return {"format": FORMULAS_VERSION, "lines": [list(line) for line in self.lines], "results": list(self.results)}

    @classmethod
    def from_tables(cls, tables: object, inputs: int, results: int) -> Formulas:
        """Read that form, given how many inputs and results there are. Raises `ValueError` with the fault."""
        if not isinstance(tables, Mapping) or tables.keys() != {"format", "lines", "results"}:
            raise ValueError("formulas need just the keys 'format', 'lines' and 'results'")
        if tables["format"] != FORMULAS_VERSION:
            raise ValueError(
                f"the formulas have format {reprlib.repr(tables['format'])}, "
                f"but this symcrab reads format {FORMULAS_VERSION}; upgrade it"
            )
        lines, found = tables["lines"], tables["results"]
        if not isinstance(lines, list | tuple) or len(lines) > MAX_FORMULA_LINES:
            raise ValueError(f"'lines' must be a list of at most {MAX_FORMULA_LINES} lines")
        if not (isinstance(found, list | tuple) and len(found) == results and _are_below(found, len(lines))):
            raise ValueError(f"'results' must be the numbers of {results} lines")
        return cls(tuple(_checked(line, number, inputs) for number, line in enumerate(lines)), tuple(found))

    def needed(self, results: Iterable[int]) -> list[int]:
        """Return, in order, the lines that some lines are computed from, themselves included."""
        wanted = set(results)
        for number in range(max(wanted, default=-1), -1, -1):
            if number in wanted:
                wanted.update(operands(self.lines[number]))
        return sorted(wanted)

    def inputs_of(self, results: Iterable[int]) -> set[int]:
        """Return the inputs that some lines depend on."""
        return {self.lines[number][1] for number in self.needed(results) if self.lines[number][0] == "input"}


def operands(line: Step) -> Step:
    """Return the earlier lines that a line acts on."""
    return line[1:] if line[0] in OPERATIONS else ()


def _are_below(numbers: Iterable[object], bound: int) -> bool:
    return all(type(each) is int and 0 <= each < bound for each in numbers)


def _checked(line: object, number: int, inputs: int) -> Step:
    if isinstance(line, list | tuple) and len(line) > 1 and isinstance(line[0], str):
        operation, *rest = line
        if operation == "number" and len(rest) == 1 and type(rest[0]) in (int, float) and abs(rest[0]) < 2**1023:
            return operation, float(rest[0])
        if operation == "input" and len(rest) == 1 and _are_below(rest, inputs):
            return tuple(line)
        count = OPERATIONS.get(operation, math.inf) or max(len(rest), 2)
        if len(rest) == count and _are_below(rest, number):
            return tuple(line)
    raise ValueError(
        f"line {number} of the formulas, {reprlib.repr(line)}, is no input, finite number or operation on earlier lines"
    )
