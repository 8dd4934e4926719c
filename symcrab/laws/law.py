"""What every law declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

# A SymPy expression. Formulas that use arithmetic alone work on floats and arrays too.
Value: TypeAlias = Any


@dataclass(frozen=True)
class Law:
    """A formula, which takes its parameters by keyword, and their SI units.

    In the units of a joint's law, `{q}` is the unit of its coordinate and `{effort}` that of its effort.
    """

    formula: Callable[..., Value]
    parameters: Mapping[str, str]


def law(**parameters: str) -> Callable[[Callable[..., Value]], Law]:
    """Declare a formula as a law with these parameters and units."""
    return lambda formula: Law(formula, parameters)
