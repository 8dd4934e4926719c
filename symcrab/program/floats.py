"""Evaluate formulas in Python's floats, with no SymPy and no compiler."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from symcrab.program.formulas import SYMPY_FUNCTIONS, Formulas

_OPERATIONS: dict[str, Callable[..., float]] = {
    "add": lambda *terms: math.fsum(terms),
    "multiply": lambda *factors: math.prod(factors),
    "select": lambda test, positive, otherwise: positive if test > 0 else otherwise,
    "power": math.pow,
    "atan2": math.atan2,
    "max": max,
    "min": min,
    "abs": math.fabs,
    **{name: getattr(math, name) for name in SYMPY_FUNCTIONS},
}


def evaluate(formulas: Formulas, inputs: Sequence[float]) -> list[float]:
    """Return the results. One that does not exist is NaN."""
    values: list[float] = []
    for operation, *rest in formulas.lines:
        if operation in _OPERATIONS:
            try:
                values.append(float(_OPERATIONS[operation](*(values[each] for each in rest))))
            except (ValueError, OverflowError):
                values.append(math.nan)
        else:
            values.append(float(inputs[rest[0]]) if operation == "input" else rest[0])
    return [values[each] for each in formulas.results]
