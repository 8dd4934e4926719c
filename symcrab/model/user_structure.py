"""A user's own equations of motion, less all names and values. It alone decides which compiled module they need.

    kinematic q' + drift = 0        mass v' + (d constraints / d u)' multipliers = forcing
    holonomic = 0                   constraints = 0

`v` is `u`, followed by `q'` where `rates_are_speeds`. Generated code has the names `<kind><number>_<quantity>`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from symcrab.program.formulas import Formulas

_Item = TypeVar("_Item")

# What the formulas of each block may read, beside the time, the state, the inputs and the parameters.
_LATE = ("q_rates", "u_rates", "q_accelerations", "multipliers")
MAY_READ: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("kinematic", "drift", "holonomic"), ()),
    **dict.fromkeys(("mass", "forcing", "constraints", "inputs"), _LATE[:1]),
    **dict.fromkeys(("state_rates", "outputs"), _LATE),
}


@dataclass(frozen=True)
class Sizes:
    """How many there are of each. `constraints` are those on the speeds."""

    coordinates: int
    speeds: int
    states: int
    inputs: int
    parameters: int
    outputs: int
    holonomic: int
    constraints: int
    rates_are_speeds: bool

    @property
    def arguments(self) -> dict[str, int]:
        """The inputs of the formulas, in order. An `amount` adds to any formula that an input has."""
        q, u = self.coordinates, self.speeds
        given = {"time": 1, "q": q, "u": u, "states": self.states, "amounts": self.inputs}
        return given | {"parameters": self.parameters} | dict(zip(_LATE, (q, u, q, self.constraints), strict=True))

    @property
    def results(self) -> dict[str, int]:
        """The results of the formulas, in order. Matrices go by rows, and `mass` has its lower triangle only."""
        q, v = self.coordinates, self.speeds + self.coordinates * self.rates_are_speeds
        counts = (q * q, q, self.holonomic, v * (v + 1) // 2, v, self.constraints, self.inputs, self.states)
        return dict(zip(MAY_READ, (*counts, self.outputs), strict=True))


@dataclass(frozen=True)
class UserStructure:
    """`input_rates` has, for each input, the number of the input that is its rate, or -1 if it holds still."""

    sizes: Sizes
    input_rates: tuple[int, ...]
    formulas: Formulas

    @property
    def angles(self) -> list[int]:
        """The coordinates that some sine, cosine or tangent depends on."""
        turned = self.formulas.inputs_of(line[1] for line in self.formulas.lines if line[0] in ("sin", "cos", "tan"))
        return [n for n in range(self.sizes.coordinates) if 1 + n in turned]  # the time comes first

    @property
    def blocks(self) -> dict[str, Sequence[int]]:
        """The lines that give each block of results."""
        return split(self.formulas.results, self.sizes.results)

    def reads(self, block: str) -> set[str]:
        """Return the kinds of argument that a block depends on."""
        kinds = [kind for kind, count in self.sizes.arguments.items() for _ in range(count)]
        return {kinds[number] for number in self.formulas.inputs_of(self.blocks[block])}

    def out_of_order(self) -> str | None:
        """Return a block that reads what is computed only after it."""
        needs = MAY_READ | ({"state_rates": MAY_READ["constraints"]} if self.states_steer else {})
        return next((block for block, late in needs.items() if self.reads(block) & {*_LATE} - {*late}), None)

    @property
    def states_steer(self) -> bool:
        """Whether a further state is in a constraint or a kinematic equation, so that their rates need its rate."""
        return any("states" in self.reads(block) for block in ("kinematic", "drift", "constraints"))


def split(items: Sequence[_Item], counts: Mapping[str, int]) -> dict[str, Sequence[_Item]]:
    """Cut a sequence into named stretches."""
    return {
        name: items[end - n : end] for (name, n), end in zip(counts.items(), accumulate(counts.values()), strict=True)
    }
