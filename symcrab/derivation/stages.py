"""Carry motions outward, and forcings and mass blocks inward, through sparse partial velocities."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp

from symcrab.derivation import mechanics
from symcrab.derivation.mechanics import Matrix, Vector
from symcrab.model.structure import AXES, SIX
from symcrab.program.writer import Writer

ZEROS = (sp.S.Zero,) * 6


def dot(left: Vector, right: Vector) -> sp.Expr:
    """Return the scalar product, without building the terms that are zero."""
    return sp.Add(*[a * b for a, b in zip(left, right, strict=True) if a is not sp.S.Zero and b is not sp.S.Zero])


def apply(matrix: Matrix, vector: Vector) -> list[sp.Expr]:
    """Return `matrix @ vector`."""
    return [dot(row, vector) for row in matrix]


def add(left: Vector, right: Vector) -> list[sp.Expr]:
    """Return `left + right`."""
    return [a + b for a, b in zip(left, right, strict=True)]


def transpose(matrix: Matrix) -> list[list[sp.Expr]]:
    """Return the matrix with rows as columns."""
    return [list(column) for column in zip(*matrix, strict=True)]


def product(left: Matrix, right: Matrix) -> list[list[sp.Expr]]:
    """Return `left @ right`."""
    columns = transpose(right)
    return [apply(columns, row) for row in left]


def symmetric(entry: Callable[[int, int], sp.Expr], size: int = 6) -> list[list[sp.Expr]]:
    """Return the symmetric matrix whose upper triangle is `entry(i, j)`."""
    upper = {(i, j): entry(i, j) for i in range(size) for j in range(i, size)}
    return [[upper[min(i, j), max(i, j)] for j in range(size)] for i in range(size)]


def name_matrix(writer: Writer, label: str, matrix: Matrix) -> list[list[sp.Expr]]:
    """Name each entry of a 3x3 or 6x6 matrix. Equal entries share a name."""
    suffixes = AXES if len(matrix) == len(AXES) else SIX
    return [
        [writer.name(f"{label}_{i}{j}", entry) for j, entry in zip(suffixes, row, strict=True)]
        for i, row in zip(suffixes, matrix, strict=True)
    ]


@dataclass(frozen=True)
class Passage:
    """The way from an inner frame to an outer one: an offset, then a turn, kept apart to stay sparse."""

    writer: Writer
    label: str
    offset: Vector  # in the inner frame [m]
    rotation: Matrix  # the outer frame's axes as columns
    stages: Sequence[Matrix]

    @classmethod
    def of(cls, writer: Writer, label: str, offset: Vector, rotation: Matrix) -> Passage:
        """Return the passage to a frame at `offset`, turned by `rotation`."""
        entries = [entry for row in rotation for entry in row]
        return cls(writer, label, offset, rotation, (mechanics.offset()[0](offset), mechanics.turn()(entries)))

    def outward(self, quantity: str, six: Vector, shifted: Vector = ZEROS) -> list[sp.Expr]:
        """Return a motion or an acceleration at the outer frame. `shifted` is added after the offset."""
        label = f"{self.label}_{quantity}"
        moved = self.writer.names(f"{label}_at_mount", SIX, add(apply(self.stages[0], six), shifted))
        return self.writer.names(label, SIX, apply(self.stages[1], moved))

    def inward(self, quantity: str, forcing: Vector) -> list[sp.Expr]:
        """Return a forcing as the inner frame feels it."""
        turned = apply(transpose(self.stages[1]), forcing)
        return apply(transpose(self.stages[0]), self.writer.names(f"{self.label}_{quantity}_turned", SIX, turned))

    def inward_block(self, block: Matrix) -> list[list[sp.Expr]]:
        """Return a symmetric mass block as the inner frame feels it."""
        turned = name_matrix(self.writer, f"{self.label}_mass_turned", self._congruence(block, self.stages[1]))
        return self._congruence(turned, self.stages[0])

    def _congruence(self, block: Matrix, stage: Matrix) -> list[list[sp.Expr]]:
        half = transpose(name_matrix(self.writer, f"{self.label}_mass_half", product(block, stage)))
        columns = transpose(stage)
        return symmetric(lambda i, j: dot(columns[i], half[j]))
