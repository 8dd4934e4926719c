"""The terms of a user's equations as named lines, in the speeds `u` alone."""

from __future__ import annotations

import sympy as sp

from symcrab.derivation.mechanics import Matrix, Vector
from symcrab.derivation.stages import dot, transpose
from symcrab.derivation.tree import Part
from symcrab.derivation.user.pivoting import solve_with_pivoting
from symcrab.model.user_structure import UserStructure
from symcrab.program.inline import inline
from symcrab.program.ir import HUB
from symcrab.program.rates import Rates
from symcrab.program.writer import Section, Writer


class Terms:
    """`mass u' + by_speed' multipliers = forcing`, `by_speed u' + bends = 0`, and `q' = q_rates`.

    Making them writes to `section`, which is the writer's current one. `arguments` are those of the formulas.
    """

    def __init__(self, writer: Writer, section: Section, structure: UserStructure) -> None:
        self.writer, self._section, self._structure = writer, section, structure
        sizes = structure.sizes
        self.time = writer.variable("world_time")
        self.q, self.u, self.states = (
            [writer.state(f"{kind}{n}_value") for n in range(count)]
            for kind, count in (("q", sizes.coordinates), ("u", sizes.speeds), ("z", sizes.states))
        )
        amounts = [writer.variable(f"input{n}_amount") for n in range(sizes.inputs)]
        parameters = [writer.parameter(f"parameter{n}_value") for n in range(sizes.parameters)]
        self.arguments: dict[str, Vector] = {kind: [sp.nan] * count for kind, count in sizes.arguments.items()}
        self.arguments |= {"time": [self.time], "q": self.q, "u": self.u, "states": self.states}
        self.arguments |= {"amounts": amounts, "parameters": parameters}

        kinematic, drift = self.blocks("kinematic", "drift")
        rows = [kinematic[n : n + len(self.q)] for n in range(0, len(kinematic), len(self.q))]
        self.q_rates = self.arguments["q_rates"] = solve_with_pivoting(
            self.part("kinematic"), rows, [-d for d in drift]
        )
        lower, forcing, self.constraints, self.inputs, self.holonomic = self.blocks(
            "mass", "forcing", "constraints", "inputs", "holonomic"
        )
        self.mass = [[lower[_in_triangle(i, j)] for j in range(len(forcing))] for i in range(len(forcing))]
        self.forcing = forcing

        rates = [self.inputs[n] if n >= 0 else sp.S.Zero for n in structure.input_rates]
        self._coasting = {self.time: sp.S.One, **_paired(self.q, self.q_rates), **_paired(amounts, rates)}
        if structure.states_steer:
            self._coasting |= _paired(self.states, self.blocks("state_rates")[0])
        coasting = Rates(writer, self._coasting, section)
        slopes = self.slopes([*self.q_rates, *self.constraints], self.u)
        self.q_per_speed, self.by_speed = slopes[: len(self.q)], slopes[len(self.q) :]
        self.bends = [writer.name("constraint_bend", coasting(each)) for each in self.constraints]
        if sizes.rates_are_speeds:
            self._reduce([writer.name("kinematic_bend", coasting(each)) for each in self.q_rates])

    def part(self, label: str) -> Part:
        """Return what names intermediates with a label."""
        return Part(self.writer, label, HUB)

    def blocks(self, *names: str) -> list[list[sp.Expr]]:
        """Write some blocks of the formulas, with what they share written once."""
        blocks, arguments = self._structure.blocks, [each for kind in self.arguments.values() for each in kind]
        lines = [line for name in names for line in blocks[name]]
        values = iter(inline(self.writer, f"{names[0]}_term", self._structure.formulas, arguments, lines))
        return [[next(values) for _ in blocks[name]] for name in names]

    def slopes(self, values: Vector, symbols: Vector) -> list[list[sp.Expr]]:
        """Return the partial derivative of each value by each symbol."""
        columns = [list(map(Rates(self.writer, {symbol: sp.S.One}, self._section), values)) for symbol in symbols]
        return [[self.writer.name("slope_entry", column[row]) for column in columns] for row in range(len(values))]

    def set_accelerations(self, u_rates: Vector, multipliers: Vector) -> None:
        """Let later blocks read what the solve has found."""
        self.arguments |= {"u_rates": u_rates, "multipliers": multipliers}
        if any("q_accelerations" in self._structure.reads(block) for block in ("state_rates", "outputs")):
            moving = Rates(self.writer, self._coasting | _paired(self.u, u_rates), self._section)
            self.arguments["q_accelerations"] = [self.writer.name("q_bend", moving(each)) for each in self.q_rates]

    def _reduce(self, bends: Vector) -> None:
        """Go from the speeds `(u, q')` to `u`, with `q'' = q_per_speed u' + bends`."""
        name, size = self.writer.name, len(self.u)
        partials: Matrix = transpose([*sp.eye(size).tolist(), *self.q_per_speed])
        pairs = zip(self.forcing, self.mass, strict=True)
        unbalanced = [name("forcing_left", value - dot(row[size:], bends)) for value, row in pairs]
        momenta = [[name("momentum_entry", dot(row, partial)) for row in self.mass] for partial in partials]
        lower = [name("mass_entry", dot(partials[i], momenta[j])) for i in range(size) for j in range(i + 1)]
        self.mass = [[lower[_in_triangle(i, j)] for j in range(size)] for i in range(size)]
        self.forcing = [name("forcing_entry", dot(partial, unbalanced)) for partial in partials]


def _in_triangle(i: int, j: int) -> int:
    return max(i, j) * (max(i, j) + 1) // 2 + min(i, j)


def _paired(symbols: Vector, values: Vector) -> dict[sp.Symbol, sp.Expr]:
    return dict(zip(symbols, values, strict=True))
