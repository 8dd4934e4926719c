"""Solve a user's equations under their constraints, with numbers and with no choice of dependent speeds."""

from __future__ import annotations

import sympy as sp

from symcrab.derivation.linear import REGULARISATION, Factored
from symcrab.derivation.mechanics import Matrix, Vector
from symcrab.derivation.stages import add, apply, dot, transpose
from symcrab.derivation.user.terms import Terms
from symcrab.program.functions import IfPositive, Magnitude

MAX_PROJECTIONS = 8
_CLOSED = sp.Rational(1, 10**9)  # Newton's step after one this short would be mere rounding


class Solver:
    """Factors the equations, in the writer's current section.

    The caller gives each constraint a `weight` under which its compliance is about one, whatever its unit. The squares
    of the weighted constraints join the mass matrix, which changes no solution and lets a coordinate have no mass.
    """

    def __init__(self, terms: Terms) -> None:
        self._terms, self._part = terms, terms.part("solve")
        self._weights = [terms.writer.parameter(f"constraint{n}_weight") for n in range(len(terms.constraints))]
        self._rows = self._weighted(self._weights, terms.by_speed)
        columns = transpose(self._rows) if self._rows else [[] for _ in terms.u]
        stiffened = [
            [entry + dot(columns[i], columns[j]) for j, entry in enumerate(row[: i + 1])]
            for i, row in enumerate(terms.mass)
        ]
        self._mass = Factored(self._part, stiffened)
        self._yields = [self._mass.solve(row) for row in self._rows]
        self._compliance = self._factored(self._rows, self._yields)

    def accelerations(self, efforts: Vector) -> tuple[list[sp.Expr], list[sp.Expr]]:
        """Return the rates of the speeds, and the constraints' multipliers."""
        terms = self._terms
        free = self._mass.solve(add(terms.forcing, efforts))
        bends = self._times(self._weights, terms.bends)
        pushes = self._compliance.solve(add(apply(self._rows, free), bends))
        # The squares in the mass matrix pull along each constraint too, by its bend.
        multipliers = self._times(self._weights, [push - bend for push, bend in zip(pushes, bends, strict=True)])
        return self._moved(free, pushes, self._yields), multipliers

    def project(self, by_coordinate: Matrix) -> None:
        """Take one of Newton's steps onto the constraints, and leave `world_open` positive if it was not the last.

        As for a model file's loops, it is the change of least kinetic energy. A constraint that no speed can break,
        such as a quaternion's length, is met by a small `give` of the coordinates themselves.
        """
        terms, writer, part = self._terms, self._terms.writer, self._part
        still_open = sp.S.Zero
        if terms.holonomic:
            weights = [writer.parameter(f"holonomic{n}_weight") for n in range(len(terms.holonomic))]
            rows, give = self._weighted(weights, by_coordinate), writer.parameter("world_give")
            moves = []
            for row in rows:
                speeds = self._mass.solve(
                    [part.name("push", each) for each in apply(transpose(terms.q_per_speed), row)]
                )
                pairs = zip(apply(terms.q_per_speed, speeds), row, strict=True)
                moves.append([part.name("move", along + give * entry) for along, entry in pairs])
            pushes = self._factored(rows, moves).solve(self._times(weights, terms.holonomic))
            steps = self._moved([sp.S.Zero] * len(terms.q), pushes, moves)
            for coordinate, step in zip(terms.q, steps, strict=True):
                writer.assign(coordinate, coordinate + step)
                still_open = part.name("open", IfPositive(Magnitude(step) - _CLOSED, 1, still_open))
        writer.assign(writer.variable("world_open"), still_open)
        # Beside a singular pose even a small gap turns the tangent, so the speeds wait for the last step.
        impulses = self._compliance.solve(self._times(self._weights, terms.constraints))
        for speed, fitted in zip(terms.u, self._moved(terms.u, impulses, self._yields), strict=True):
            writer.assign(speed, IfPositive(still_open, speed, fitted))

    def _weighted(self, weights: Vector, rows: Matrix) -> list[list[sp.Expr]]:
        return [self._times([weight] * len(row), row) for weight, row in zip(weights, rows, strict=True)]

    def _times(self, left: Vector, right: Vector) -> list[sp.Expr]:
        return [self._part.name("weighted", a * b) for a, b in zip(left, right, strict=True)]

    def _factored(self, rows: Matrix, yields: Matrix) -> Factored:
        lower = [[dot(row, each) for each in yields[: i + 1]] for i, row in enumerate(rows)]
        return Factored(self._part, lower, [REGULARISATION] * len(rows))

    def _moved(self, start: Vector, pushes: Vector, yields: Matrix) -> list[sp.Expr]:
        return [
            self._part.name("moved", value - dot(pushes, [each[n] for each in yields])) for n, value in enumerate(start)
        ]
