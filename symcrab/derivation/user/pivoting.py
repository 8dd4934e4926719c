"""Solve a small, sparse, unsymmetric system line by line. Rows are swapped by selection, so there is no branch."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp

from symcrab.derivation.mechanics import Matrix, Vector
from symcrab.derivation.stages import dot
from symcrab.derivation.tree import Part
from symcrab.errors import InputError
from symcrab.program.functions import IfPositive, Magnitude

Row = list[sp.Expr]


def solve_with_pivoting(part: Part, matrix: Matrix, column: Vector) -> list[sp.Expr]:
    """Return `x` with `matrix @ x = column`. It divides by zero only where the matrix is singular."""
    rows = [[*row, value] for row, value in zip(matrix, column, strict=True)]
    waiting, eliminated = list(range(len(rows))), []
    while waiting:
        unknown, pivot = _pivot(part, rows, waiting)
        waiting.remove(unknown)
        if pivot[unknown] == 0:
            raise InputError("the kinematic equations do not give the rate of every coordinate; check `kd_eqs`")
        scale = part.name("per_pivot", 1 / pivot[unknown])
        pivot = [sp.S.Zero if n == unknown else part.name("scaled", each * scale) for n, each in enumerate(pivot)]
        for row in rows:
            factor, row[unknown] = row[unknown], sp.S.Zero
            row[:] = [part.name("reduced", a - factor * b) for a, b in zip(row, pivot, strict=True)]
        eliminated.append((unknown, pivot))
    solution = [sp.S.Zero] * len(eliminated)
    for unknown, pivot in reversed(eliminated):
        solution[unknown] = part.name("solution", pivot[-1] - dot(pivot[:-1], solution))
    return solution


def _pivot(part: Part, rows: list[Row], waiting: list[int]) -> tuple[int, Row]:
    """Take out a row in which an unknown has a factor that vanishes only with the determinant."""
    for number, row in enumerate(rows):
        if len(present := _nonzero(row, waiting)) == 1:
            return present[0], rows.pop(number)
    columns = {unknown: _nonzero([row[unknown] for row in rows], range(len(rows))) for unknown in waiting}
    unknown = min(waiting, key=lambda each: len(columns[each]))
    first, *others = columns[unknown] or [0]
    if all(rows[number][unknown].is_Number for number in columns[unknown]):
        return unknown, rows.pop(max([first, *others], key=lambda number: abs(rows[number][unknown])))
    for other in others:
        excess = part.name("excess", Magnitude(rows[other][unknown]) - Magnitude(rows[first][unknown]))
        pairs = list(zip(rows[first], rows[other], strict=True))
        rows[first] = [a if a == b else part.name("swapped", IfPositive(excess, b, a)) for a, b in pairs]
        rows[other] = [a if a == b else part.name("swapped", IfPositive(excess, a, b)) for a, b in pairs]
    return unknown, rows.pop(first)


def _nonzero(values: Vector, places: Iterable[int]) -> list[int]:
    return [place for place in places if values[place] != 0]
