"""The functions that every generated Cython module starts with. All are branch-free, so they vectorise."""

from __future__ import annotations

from math import factorial

import mpmath

from symcrab.backends.layout import WIDTH
from symcrab.program.functions import LIBRARY

_DOUBLINGS = 6  # of the argument of exp(x) - 1, after its series is summed for a small one


def _pieces_of_pi() -> tuple[float, float, float]:
    """Split pi so that the first two pieces times any whole number below 2^27 are exact."""
    with mpmath.workprec(200):
        first = mpmath.floor(mpmath.pi * 2**24) / 2**24
        second = mpmath.floor((mpmath.pi - first) * 2**50) / 2**50
        return float(first), float(second), float(mpmath.pi - first - second)


def _series(first_power: int) -> str:
    """Return lines that sum the Taylor series of sine or cosine, whose next term is below 2e-17 at pi / 2."""
    return _horner([(-1) ** n / factorial(2 * n + first_power) for n in range(11)], "square")


def _horner(coefficients: list[float], variable: str) -> str:
    """Return lines that leave a polynomial's value in `series`. The constant coefficient comes first."""
    lines = [f"    cdef double series = {coefficients[-1]!r}"]
    lines += [f"    series = {coefficient!r} + {variable}*series" for coefficient in reversed(coefficients[:-1])]
    return "\n".join(lines)


def prelude() -> str:
    """Return the text of the helper functions."""
    first, second, third = _pieces_of_pi()
    doublings = "\n".join(["    m = m*(m + 2.0)"] * _DOUBLINGS)
    return f"""\
from cpython.pycapsule cimport PyCapsule_New
from libc.math cimport fabs, sqrt
from libc.math cimport {", ".join(sorted(LIBRARY))}


cdef inline double larger(double a, double b) noexcept nogil:
    return a if a > b else b


cdef inline double smaller(double a, double b) noexcept nogil:
    return a if a < b else b


cdef inline double if_positive(double test, double a, double b) noexcept nogil:
    return a if test > 0.0 else b


cdef inline double nearest(double x) noexcept nogil:
    # Doubles near 1.5 * 2^52 have no fraction.
    return (x + 6755399441055744.0) - 6755399441055744.0


cdef inline double reduced(double angle, double half_turns) noexcept nogil:
    # Pi comes in three pieces, which keeps full accuracy up to 60 million turns.
    return angle - half_turns*{first!r} - half_turns*{second!r} - half_turns*{third!r}


cdef inline double parity(double whole) noexcept nogil:
    return 1.0 - 4.0*fabs(0.5*whole - nearest(0.5*whole))


cdef inline double sine(double angle) noexcept nogil:
    cdef double half_turns = nearest(angle*{float(1 / mpmath.pi)!r})
    cdef double rest = reduced(angle, half_turns), square = rest*rest
{_series(1)}
    return parity(half_turns)*rest*series


cdef inline double cosine(double angle) noexcept nogil:
    cdef double half_turns = nearest(angle*{float(1 / mpmath.pi)!r})
    cdef double rest = reduced(angle, half_turns), square = rest*rest
{_series(0)}
    return parity(half_turns)*series


cdef inline double hyperbolic_tangent(double x) noexcept nogil:
    # With m = exp(-2|x|) - 1, this is -m / (m + 2). Beyond 20 it rounds to 1.
    cdef double part = smaller(20.0, fabs(x))*{-2 / 2**_DOUBLINGS!r}
{_horner([1 / factorial(n) for n in range(1, 17)], "part")}
    cdef double m = part*series
{doublings}
    return if_positive(x, -m, m)/(m + 2.0)
"""


def lane_sum() -> str:
    """Return the text of the function that adds up neighbouring fields over the lanes of a group."""
    lanes = [f"terms[{WIDTH}*field + {lane}]" if lane else f"terms[{WIDTH}*field]" for lane in range(WIDTH)]
    return f"""\
cdef inline void accumulate(Sums sums, Sums terms, int fields, Py_ssize_t lanes, size_t block_bytes) noexcept nogil:
    cdef int field, lane
    for field in range(fields):
        sums[field] = 0.0
    while lanes >= {WIDTH}:
        for field in range(fields):
            sums[field] += ({lanes[0]} + {lanes[1]}) + ({lanes[2]} + {lanes[3]})
        terms = <double*> (<char*> terms + block_bytes)
        lanes -= {WIDTH}
    for lane in range(lanes):
        for field in range(fields):
            sums[field] += terms[{WIDTH}*field + lane]
"""
