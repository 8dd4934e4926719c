"""The programs of a user's own equations."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symcrab.derivation.mechanics import Matrix, Vector
from symcrab.derivation.user.solve import MAX_PROJECTIONS, Solver
from symcrab.derivation.user.terms import Terms
from symcrab.model.user_structure import UserStructure
from symcrab.program.differentiate import differentiate
from symcrab.program.ir import Module
from symcrab.program.schedule import schedule
from symcrab.program.writer import Loop, Writer


def derive(structure: UserStructure) -> Module:
    """Return `rhs`, `tidy` and `observe` as a model file has them, and `matrices`, which stores the terms."""
    writer = Writer()

    def store(label: str, quantity: str, values: Vector) -> None:
        for number, value in enumerate(values):
            writer.assign(writer.variable(f"{label}{number}_{quantity}"), value)

    def store_rows(label: str, quantity: str, rows: Matrix) -> None:
        for column, values in enumerate(zip(*rows, strict=True)):
            store(label, f"{quantity}{column}", values)

    with writer.section("terms") as gather:
        terms = Terms(writer, gather, structure)
        store("constraint", "error", terms.constraints)
        store("holonomic", "error", terms.holonomic)
    with writer.section("factor") as factor:
        solver = Solver(terms)
    with writer.section("solve") as solve:
        efforts = [writer.variable(f"{speed.name}_effort") for speed in terms.u]
        u_rates, multipliers = solver.accelerations(efforts)
        terms.set_accelerations(u_rates, multipliers)
        rates = [*terms.q_rates, *u_rates, *terms.blocks("state_rates")[0]]
        for state, rate in zip([*terms.q, *terms.u, *terms.states], rates, strict=True):
            writer.assign(writer.variable(f"{state.name}_rate"), rate)
    with writer.section("outputs") as outputs:
        store("output", "value", terms.blocks("outputs")[0])
        store("input", "value", terms.inputs)
        store("constraint", "multiplier", multipliers)
    with writer.section("gaps") as gaps:
        by_coordinate = terms.slopes(terms.holonomic, terms.q)
    with writer.section("close") as close:
        if constrained := bool(terms.holonomic or terms.constraints):
            solver.project(by_coordinate)
    with writer.section("matrices") as matrices:
        for row, entries in enumerate(terms.mass):
            store(f"mass{row}_column", "entry", entries[: row + 1])
        store("forcing", "value", terms.forcing)
        store_rows("constraint", "by_speed", terms.by_speed)
        store_rows("holonomic", "by_coordinate", by_coordinate)
        store_rows("q", "per_speed", terms.q_per_speed if terms.holonomic else [])

    closing = Loop([gather, factor, gaps, close], writer.variable("world_open"), MAX_PROJECTIONS)
    return schedule(
        writer,
        {
            "rhs": [gather, factor, solve],
            "tidy": [closing] if constrained else [],
            "observe": [gather, factor, solve, outputs],
            "matrices": [gather, gaps, matrices],
        },
    )


def rhs_slopes(structure: UserStructure, inputs: Sequence[str], results: Sequence[str]) -> Module:
    """Differentiate `rhs`, given the names of fields."""
    return differentiate(derive(structure), "rhs", list(map(sp.Symbol, inputs)), list(map(sp.Symbol, results)))
