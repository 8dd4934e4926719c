"""The exported time step against `simulate`, and exported C as part of a user's program."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import symcrab
from tests.support.exported import FAST, STRICT, Failed, InC, run
from tests.support.models import G, pendulum_tables, relative_error

NOT_FINITE, BAD_ARGUMENT = 1, 2


def advanced(model, duration, step=1e-3):
    for _ in range(round(duration / step)):
        model.step(step)
    return model.get_state()


def assert_ends_as(model, simulated, tolerance=1e-7):
    end = simulated.isel(time=-1)
    expected = np.concatenate([end["q"], end["u"]])
    assert model.get_time() == pytest.approx(end["time"].item(), abs=1e-12)
    assert relative_error(model.get_state()[: len(expected)], expected) < tolerance
    assert relative_error(model.get_positions(), end["position"].values) < tolerance
    np.testing.assert_allclose(model.get_torques(), end["torque"], rtol=0, atol=tolerance)
    if "contact_force" in end:
        assert model.names("contacts") == end["contact"].values.tolist()
        np.testing.assert_allclose(model.get_contact_forces(), end["contact_force"], rtol=0, atol=100 * tolerance)


@pytest.mark.parametrize(
    ("name", "duration"), [("crab", 2), ("walker", 0.3), ("laws", 0.5), ("linkage", 2), ("regulated", 1)]
)
def test_it_steps_as_simulate_does(exports, name, duration):
    model = exports.in_c(name)
    advanced(model, duration)
    assert_ends_as(model, symcrab.simulate(exports.eq(name), duration=duration))


@pytest.mark.parametrize("name", ["crab", "linkage"])
def test_the_step_may_change_and_pure_functions_do_not_disturb_it(exports, name):
    eq, model = exports.eq(name), exports.in_c(name)
    q, u = np.split(eq.initial_state + 0.1, np.cumsum([len(eq.coordinates), len(eq.speeds)]))[:2]
    for _ in range(200):
        model.step(1e-3)
        model.accelerations(q, u, u)
    assert relative_error(model.rhs(0.5, eq.initial_state + 0.1), eq.rhs(0.5, eq.initial_state + 0.1)) < 1e-9
    advanced(model, 0.1, 5e-4)
    assert_ends_as(model, symcrab.simulate(symcrab.simulate(eq, duration=0.2), resume=True, duration=0.1, step=5e-4))


def test_parameters_reach_the_step_and_the_pure_functions(exports):
    model, changes = exports.in_c("crab"), {"gait.period": 0.8, "legs.L2.merus.joint.damping": 0.02}
    eq, x = exports.eq("crab").with_parameters(changes), model.get_state() + 0.01
    model.rhs(0.5, x)
    values = dict(zip(model.names("parameters"), model.get_parameters(), strict=True))
    model.set_parameters([*(values | {"gait/period": 0.8, "L2.merus/damping": 0.02}).values()])
    assert relative_error(model.rhs(0.5, x), eq.rhs(0.5, x)) < 1e-9
    advanced(model, 0.5)
    assert_ends_as(model, symcrab.simulate(eq, duration=0.5))


def test_a_state_a_time_and_efforts_can_be_set_in_mid_run(exports):
    model, tables = exports.in_c("linkage"), exports.eq("linkage").model.to_dict()
    start = model.get_state()
    advanced(model, 0.1)
    model.set_state(start)
    model.set_time(0.0)
    model.set_inputs([0, 0, 0, 2.0, 0])
    advanced(model, 0.2)
    tables["scenarios"]["swing"]["torques"] = {"crank2": 2.0}
    assert_ends_as(model, symcrab.simulate(tables, duration=0.2))


def test_a_servo_holds_a_new_target_against_gravity_and_an_effort(tmp_path):
    tables = pendulum_tables() | {"control": {"kp": 50, "kd": 5}}
    model = InC(symcrab.export(tables, "c", tmp_path))
    assert model.names("targets") == ["arm"]
    model.set_targets([1.0])
    model.set_inputs([3.0])
    angle = advanced(model, 4)[0]
    assert 50 * (1.0 - angle) + 3.0 == pytest.approx(2 * G * 0.25 * np.sin(angle), rel=1e-9)


def test_a_gait_that_is_off_follows_targets_at_once(tmp_path):
    tables = symcrab.load(Path(__file__).parents[1] / "data/model-format-1-laws.toml").to_dict()
    tables["scenarios"]["hold"] = {"method": "Radau"}  # which gives way to the implicit step
    model = InC(symcrab.export(tables, "c", tmp_path / "holding.c", scenario="hold"))
    targets, states = model.names("targets"), model.names("states")
    pose = model.get_targets()
    pose[targets.index("b.lower")] = 1.25
    model.set_targets(pose)
    assert advanced(model, 0.002)[states.index("b.lower.target")] == pytest.approx(1.25, abs=1e-12)
    assert advanced(model, 2)[states.index("b.lower")] == pytest.approx(1.25, abs=0.005)


def test_faults_are_reported_and_a_copy_is_a_snapshot(exports):
    model = exports.in_c("laws")
    x, snapshot = advanced(model, 0.05), model.model.raw
    q = x[: len(model.names("coordinates"))]
    for call in (
        *(lambda h=h: model.step(h) for h in (0, -1e-3, np.nan, 0.006)),  # the last is over the sequence's period
        *(lambda point=point: model.position(q, point) for point in (-1, 2)),
        lambda: model.set_state(x * np.nan),
        lambda: model.set_time(np.inf),
    ):
        with pytest.raises(Failed, match=str(BAD_ARGUMENT)):
            call()
        assert model.model.raw == snapshot
    later = advanced(model, 0.05)

    model.set_inputs(1e300 * np.ones(len(model.names("speeds"))))
    for call in (lambda: model.step(1e-3), lambda: model.mass_matrix(q * np.nan)):
        with pytest.raises(Failed, match=str(NOT_FINITE)):
            call()
    model.model.raw = snapshot
    np.testing.assert_array_equal(advanced(model, 0.05), later)


def test_the_example_walks_as_far_under_the_advised_flags(exports, walk, tmp_path):
    source, example = exports.path("crab", "c"), Path(__file__).parents[2] / "examples/walk_exported.c"
    assert " ".join(FAST) in source.with_suffix(".h").read_text().replace("\n * ", " ")
    run("cc", *STRICT, *FAST, f"-I{source.parent}", example, source, "-lm", "-o", tmp_path / "walk")
    moved = float(re.search(r"base.x moved by (\S+) m", run(tmp_path / "walk"))[1])
    assert moved == pytest.approx((walk["q"][-1, 0] - walk["q"][0, 0]).item(), abs=1e-8)


@pytest.mark.skipif(not shutil.which("c++"), reason="no C++ compiler is installed")
def test_two_models_link_into_one_program_in_cpp_with_nothing_global(exports, tmp_path):
    names = ("laws", "linkage")
    for name in names:
        source = exports.path(name, "c")
        run("cc", *STRICT, "-fno-pic", "-fno-stack-protector", "-c", source, "-o", tmp_path / f"{name}.o")
        for *_, kind, symbol in (line.split() for line in run("nm", tmp_path / f"{name}.o").splitlines()):
            assert kind in "tr" or (kind in "TR" and symbol.startswith(f"{name}_")) or symbol in ("memset", "sqrt")
    uses = "".join(f"static {x}_model {x}; {x}_init(&{x}); bad += {x}_step(&{x}, {x.upper()}_STEP);" for x in names)
    includes = "".join(f'#include "{name}.h"\n' for name in names * 2)
    (tmp_path / "both.cpp").write_text(f"{includes}int main() {{ int bad = 0; {uses} return bad; }}\n")
    run(
        "c++",
        *STRICT[1:],
        "-no-pie",
        f"-I{source.parent}",
        "both.cpp",
        "laws.o",
        "linkage.o",
        "-o",
        "both",
        cwd=tmp_path,
    )
    run(tmp_path / "both")


@pytest.mark.parametrize("name", ["crab", "walker"])
def test_every_compiler_at_hand_finds_it_clean(exports, name):
    for compiler in filter(shutil.which, ("cc", "clang")):
        run(compiler, *STRICT, "-fsyntax-only", exports.path(name, "c"))


def test_fast_math_and_another_exports_header_do_not_compile(exports, tmp_path):
    source = exports.path("linkage", "c")
    with pytest.raises(AssertionError, match="Leave out -ffast-math"):
        run("cc", "-ffast-math", "-fsyntax-only", source)
    symcrab.export(pendulum_tables(), "c", tmp_path / source.name)
    with pytest.raises(AssertionError, match="is from another export"):
        run("cc", "-fsyntax-only", shutil.copy(source, tmp_path))


def test_a_laws_parameters_keep_their_names(exports):
    model = exports.in_c("regulated")
    assert dict(zip(model.names("parameters"), model.get_parameters(), strict=True))["pull/gain"] == 3
