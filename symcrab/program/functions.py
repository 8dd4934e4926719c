"""Branch-free functions that kernels may use beside arithmetic, sqrt, sin and cos.

SymPy's own Max and Piecewise try to prove inequalities whenever they are built, which is slow.
"""

from __future__ import annotations

import sympy as sp


class Larger(sp.Function):
    """The larger of two values."""

    nargs = 2


class Smaller(sp.Function):
    """The smaller of two values."""

    nargs = 2


class IfPositive(sp.Function):
    """`IfPositive(test, a, b)` is `a` where `test > 0`, and `b` elsewhere."""

    nargs = 3


class Magnitude(sp.Function):
    """The absolute value of a real number."""

    nargs = 1


class Nearest(sp.Function):
    """The nearest whole number."""

    nargs = 1


def clamp(value: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """Return `value`, kept between two bounds."""
    return Smaller(Larger(value, lower), upper)
