import pytest

from symcrab.verification.published import andrews, four_bars


def failures(checks):
    return {check.name.partition(": ")[2] for check in checks if check.status != "pass"}


@pytest.mark.parametrize(("benchmark", "count"), [(andrews, 6), (four_bars, 5)])
def test_a_published_linkage_is_reproduced(benchmark, count):
    checks = list(benchmark.checks())
    assert [check.status for check in checks] == ["pass"] * count, checks


def test_a_spring_that_is_a_thousandth_too_stiff_fails_the_motion_and_the_forces():
    wrong = andrews.squeezer().with_parameters({"laws.spring.stiffness": 4534.5})
    assert failures(andrews.checks(wrong)) == {
        "initial pin forces",
        "angles at 30 ms",
        "rates at 30 ms",
        "pin forces at 30 ms",
    }


def test_a_wrong_inertia_fails_the_initial_accelerations():
    """The squeezer starts at a dead point, where the spring has no lever on the crank."""
    wrong = andrews.squeezer().with_parameters({"bodies.K1.inertia.zz": 2.1939e-6})
    assert "initial accelerations" in failures(andrews.checks(wrong))


def test_a_pin_that_is_a_micrometre_out_of_place_fails_the_assembly():
    wrong = andrews.squeezer().with_parameters({"loops.pin4.second_position.y": -0.020001})
    assert "assembled angles" in failures(andrews.checks(wrong))


def test_a_heavier_coupler_fails_the_energy_and_the_path():
    wrong = four_bars.double_four_bar().with_parameters({"bodies.coupler1.mass": 1.001})
    assert failures(four_bars.checks(wrong)) == {"energy over 10 s", "path of a crank", "EXUDYN's end point"}


@pytest.mark.filterwarnings("ignore::symcrab.SymcrabWarning")
def test_a_linkage_that_is_no_parallelogram_fails_every_check():
    wrong = four_bars.double_four_bar().with_parameters({"bodies.crank3.length": 1.2})
    assert len(failures(four_bars.checks(wrong))) == 5
