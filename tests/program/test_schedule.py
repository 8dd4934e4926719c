import numpy as np
import pytest
import sympy as sp

from symcrab.derivation.programs import derive
from symcrab.model.model import Model, lanes_of
from symcrab.program.count import count_operations, operations_by_program
from symcrab.program.ir import HUB, Kernel, Line, Sum
from symcrab.program.schedule import MAX_KERNEL_LINES, schedule
from symcrab.program.writer import Writer
from tests.support.interpreter import run
from tests.support.models import chain


def test_lines_are_sorted_into_hub_lanes_and_sums_and_pruned():
    writer = Writer()
    scale, x, mean = writer.parameter("scale"), writer.variable("x", "legs"), writer.variable("mean")
    with writer.section("centre") as centre:
        writer.name("unused", x**3)
        total = writer.total("scaled", writer.name("weight", 1 / scale) * x, "legs")
        writer.assign(mean, total)
        writer.assign(x, x - total + mean)
    module = schedule(writer, {"centre": [centre]})
    assert [line.target.name for line in module.programs["setup"][0].lines] == ["weight"]
    steps = [(type(each), each.group) for each in module.programs["centre"]]
    assert steps == [(Kernel, "legs"), (Sum, "legs"), (Kernel, "legs"), (Kernel, HUB)]

    values = {"scale": np.array([3.0]), "x": np.array([1.0, 2.0, 6.0]), "mean": np.array([10.0])}
    run(module.programs["setup"] + module.programs["centre"], values, {HUB: 1, "legs": 3})
    assert values["x"].tolist() == [8, 9, 13]  # with the mean from before the section
    assert values["mean"] == 3
    assert "unused" not in values


def test_updates_are_simultaneous_even_when_a_kernel_is_split():
    writer = Writer()
    ring = [writer.variable(f"x{n}") for n in range(MAX_KERNEL_LINES)]
    with writer.section("rotate") as rotate:
        for n, variable in enumerate(ring):
            writer.assign(variable, ring[n - 1])
    program = schedule(writer, {"rotate": [rotate]}).programs["rotate"]
    values = {f"x{n}": np.array([n]) for n in range(len(ring))}
    run(program, values, {HUB: 1})
    assert len(program) == 2
    assert [values[each.name].item() for each in ring] == np.roll(range(len(ring)), 1).tolist()


def test_a_program_that_reads_what_it_never_computes_is_refused():
    writer = Writer()
    x = writer.variable("x")
    with writer.section("first"):
        square = writer.name("square", x**2)
    with writer.section("second") as second:
        writer.assign(x, square + 1)
    with pytest.raises(ValueError, match=r"reads \['square'\] before"):
        schedule(writer, {"both": [second]})


def test_operations_are_counted_as_a_person_would():
    a, b, c = sp.symbols("a b c")
    counts = {a - b * c: 2, a / b: 1, 1 / (a + b): 2, a**3: 2, -sp.sin(2 * a): 2, a / sp.sqrt(b): 2}
    assert {each: count_operations(Kernel("k", HUB, (Line(c, each, frozenset()),))) for each in counts} == counts


def test_operations_grow_linearly_with_the_joints_of_a_chain():
    counts = [operations_by_program(derive(lanes_of(Model(chain(joints))).structure)) for joints in (6, 10, 14)]
    for program in ("accelerations", "step"):
        short, middle, long = (each[program][HUB] for each in counts)
        assert long - middle == middle - short > 0
