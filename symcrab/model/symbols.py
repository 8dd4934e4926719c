"""The SymPy symbols that a user writes a law in. Like `law_tables`, this is imported only when a law is written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from symcrab.errors import InputError, suggest
from symcrab.model.structure import AXES, LAW_INPUTS
from symcrab.model.user_laws import Names, in_limb

TIME = sp.Symbol("t")  # also that of `sympy.physics.mechanics`

Port = tuple[str, str, int]  # a kind of input or output, a name, and an entry of its vector or matrix

_ENDINGS = {1: [""], 3: [f".{axis}" for axis in AXES], 9: [f".{row}{column}" for row in AXES for column in AXES]}
_SPELLING = re.compile(r"(\w+)\[(.*)\](\.[xyz]{1,2}|)", re.DOTALL)


def symbols_of(kind: str, name: str) -> list[sp.Expr]:
    """Return each entry of something that a law may read. A matrix goes row by row."""
    return [sp.Function(f"{kind}[{name}]{ending}", real=True)(TIME) for ending in _ENDINGS[LAW_INPUTS[kind].entries]]


def port_of(leaf: Any) -> Port | None:
    """Return what one of the model's symbols stands for, and None for any other."""
    if leaf == TIME:
        return "t", "", 0
    match = _SPELLING.fullmatch(leaf.name) if isinstance(leaf, AppliedUndef) else None
    if match and match[1] in LAW_INPUTS and leaf in (entries := symbols_of(match[1], match[2])):
        return match[1], match[2], entries.index(leaf)
    return None


def rate_of(port: Port) -> sp.Expr | None:
    """Return the time derivative of one of the model's symbols, if a law may read that."""
    kind, name, entry = port
    if kind == "rotation":
        axis = sp.Matrix(symbols_of(kind, name)[entry % 3 :: 3])
        return sp.Matrix(symbols_of("angular_velocity", name)).cross(axis)[entry // 3]
    return symbols_of({"q": "u", "position": "velocity"}[kind], name)[entry] if kind in ("q", "position") else None


class Symbols:
    """What a law may read, in SI units. `Model.symbols` makes them.

    They are real functions of `t`, so `length.diff(s.t)` is a lengthening speed. In a law for a set of limbs,
    `*` stands for the name of each limb in turn, as in `s.q["*.knee"]`.

    Attributes:
        t: The time.
        q: The coordinates, by name.
        u: The speeds, by name.
    """

    def __init__(self, names: Names) -> None:
        self._names = names
        self.t = TIME
        self.q: Mapping[str, sp.Expr] = _ByName(names, "q")
        self.u: Mapping[str, sp.Expr] = _ByName(names, "u")

    def position(self, point: str) -> sp.ImmutableMatrix:
        """Return a named point's position [m] in the world, as a column."""
        return sp.ImmutableMatrix(_checked(self._names, "position", point))

    def velocity(self, point: str) -> sp.ImmutableMatrix:
        """Return a named point's velocity [m/s] in the world frame, as a column."""
        return sp.ImmutableMatrix(_checked(self._names, "velocity", point))

    def rotation(self, body: str) -> sp.ImmutableMatrix:
        """Return the 3x3 matrix whose columns are a body's axes in the world. A mirrored body's are mirror images."""
        return sp.ImmutableMatrix(3, 3, _checked(self._names, "rotation", body))

    def angular_velocity(self, body: str) -> sp.ImmutableMatrix:
        """Return a body's angular velocity [rad/s] in the world frame, as a column."""
        return sp.ImmutableMatrix(_checked(self._names, "angular_velocity", body))


def _is_known(names: Names, kind: str, name: object) -> bool:
    known = names.known[LAW_INPUTS[kind].of]
    return isinstance(name, str) and any(in_limb(name, limb) in known for limb in (None, *names.limbs))


def _checked(names: Names, kind: str, name: str) -> list[sp.Expr]:
    if not _is_known(names, kind, name):
        what = LAW_INPUTS[kind].of
        choices = list(names.known[what])
        if in_limb(str(name), "") != str(name):
            split = [each.partition(".") for each in choices]
            choices = list(dict.fromkeys(f"*{dot}{rest}" for limb, dot, rest in split if limb in names.limbs))
        raise InputError(f"there is no {what} {name!r}; {suggest(str(name), choices)}")
    return symbols_of(kind, name)


class _ByName(Mapping[str, Any]):
    def __init__(self, names: Names, kind: str) -> None:
        self._names, self._kind, self._known = names, kind, names.known[LAW_INPUTS[kind].of]

    def __getitem__(self, name: str) -> sp.Expr:
        return _checked(self._names, self._kind, name)[0]

    def __contains__(self, name: object) -> bool:
        return _is_known(self._names, self._kind, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._known)

    def __len__(self) -> int:
        return len(self._known)

    def __repr__(self) -> str:
        return repr(dict(self))
