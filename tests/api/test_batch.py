"""Runs set up in cohorts, and runs as vector lanes, against the same runs one by one."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symcrab
from symcrab.api import batch, calls
from symcrab.api.batch import Batch, Variation
from symcrab.api.cohorts import Shared
from symcrab.model.many import Cohort, Many, NotForMany, hypot, larger
from tests.support.models import random_state
from tests.support.sympy_models import chain

EXAMPLES = Path(__file__).parents[2] / "examples"
LARGE = 10**9
# A leg on a free body, which has no like limbs to fill the lanes. It lands with repeated passes and halved steps.
HOPPER = {
    "format": 1,
    "bodies": {
        "trunk": {
            "joint": "free",
            "shape": "box",
            "size": [0.2, 0.1, 0.1],
            "mass": 1,
            "points": {"belly": {"contact": True}},
        },
        "leg": {
            "joint": {"type": "revolute", "axis": "y", "limits": [-0.5, 0.5]},
            "shape": "cylinder",
            "length": 0.2,
            "radius": 0.01,
            "direction": "-z",
            "mass": 0.1,
            "points": {"foot": {"position": "tip", "contact": True}},
        },
    },
}


def numbers(result):
    figures = result.figures
    peaks = [*figures["peak_torques"].values(), *figures["mean_load"].values()]
    return np.array([figures[key] for key in ("distance", "work", "dissipated", "energy_residual")] + peaks)


def assert_alike(found, wanted, tolerance=1e-9):
    for ours, theirs in zip(found, wanted, strict=True):
        assert (ours.status, len(ours.doubts)) == (theirs.status, len(theirs.doubts))
        if ours.status == "ok":
            np.testing.assert_allclose(numbers(ours), numbers(theirs), rtol=tolerance, atol=tolerance)
        else:
            assert ours.reason == theirs.reason


@pytest.fixture
def lanes(monkeypatch):
    """Record how many runs finish in each pack."""
    counts, side_by_side = [], batch._side_by_side
    monkeypatch.setattr(batch, "_side_by_side", lambda *given: counts.append(len(done := side_by_side(*given))) or done)
    return counts


def test_a_small_batch_gives_the_bits_of_simulate(crab):
    (result,) = Batch(crab, "drop", {"duration": 0.3}, trajectories=True).run([Variation({"ground.friction": 0.5})])
    assert result.run.identical(symcrab.simulate(crab, "drop", duration=0.3, parameters={"ground.friction": 0.5}))


def test_crabs_of_other_lengths_masses_ground_gains_gaits_and_starts_are_set_up_as_one(crab):
    names = ["legs.L1.merus.length", "legs.R2.orientation.yaw", "bodies.carapace.mass", "ground.friction"]
    names += ["control.kp", "gait.stride", "gait.period"]
    random = np.random.default_rng(0)
    variations = [
        Variation({name: crab.parameters[name] * random.uniform(0.9, 1) for name in names}, {"base.vy": 0.01 * n})
        for n in range(6)
    ]
    (set_up,) = Shared(crab, None, {}).together(variations)
    assert set_up.sampler is not None
    found, wanted = (Batch(crab, None, {"duration": 0.5}, size=size).run(variations) for size in (LARGE, 0))
    assert_alike(found, wanted)
    assert len({result.figures["distance"] for result in found}) == 6


@settings(max_examples=25)
@given(st.data())
def test_any_parameters_give_a_cohort_the_memories_of_its_runs(crab, data):
    nonzero = [name for name, value in crab.parameters.items() if value]
    names = data.draw(st.lists(st.sampled_from(nonzero), min_size=1, max_size=4, unique=True))
    variations = [Variation({name: crab.parameters[name] * factor for name in names}) for factor in (1.0, 0.97, 0.9)]
    shared = Shared(crab, None, {})
    for sampler, runs in shared.together(variations):
        for place, number in runs.items() if sampler else ():
            with sampler.engine.cohort.as_run(place):
                found = sampler.engine.memory()
            alone = shared.alone(variations[number])[1].engine
            given = alone.slots([*alone.every_lane(alone.module.PARAMETERS), *alone.x])
            np.testing.assert_allclose(found[given], alone.memory()[given], rtol=1e-12, atol=1e-18)


def test_landings_as_lanes_are_those_one_by_one_and_no_run_feels_its_neighbours(lanes):
    model = symcrab.load(HOPPER)
    variations = [
        Variation({"bodies.leg.length": 0.15 + n / 100}, {"base.vz": -n / 3, "leg.rate": 400.0 * (n % 3)})
        for n in range(10)
    ]
    packed, plain = (Batch(model, "drop", {"duration": 0.3}, size=size) for size in (LARGE, 0))
    found = packed.run(variations, workers=1)
    assert lanes == [4, 4, 2]
    assert_alike(found, plain.run(variations), 1e-7)
    assert packed.run(variations[::-1], workers=2)[::-1] == found
    assert packed.run(variations[3:4]) == found[3:4]


def test_refused_and_diverging_runs_harm_no_other(lanes):
    model = symcrab.load(EXAMPLES / "double_pendulum.toml")
    changes = [(0.5, 0.0), (0.6, 1e6), (-1.0, 0.0), ("70 cm", 1.0), (0.8, 2.0), (0.9, 30.0), (float("nan"), 0.0)]
    variations = [Variation({"bodies.upper.length": length}, {"lower.rate": rate}) for length, rate in changes]
    found, wanted = (Batch(model, None, {"duration": 1, "step": 4e-3}, size=n).run(variations) for n in (LARGE, 0))
    assert [result.status for result in found] == ["ok", "diverged", "refused", "ok", "ok", "ok", "refused"]
    assert sum(lanes) == 4
    assert_alike(found, wanted)


def test_a_run_of_a_cohort_has_its_own_doubts(crab):
    variations = [Variation({"gait.stride": stride}) for stride in (0.03, 0.3)]
    found, wanted = (Batch(crab, None, {"duration": 1}, size=size).run(variations) for size in (LARGE, 0))
    assert [result.doubts for result in found] == [result.doubts for result in wanted]
    assert not found[0].doubts
    assert "cannot follow the gait" in found[1].doubts[-1]


def test_a_loop_of_other_lengths_is_assembled_one_by_one_and_of_other_masses_together():
    model = symcrab.load(EXAMPLES / "double_four_bar.toml")
    for name, together in (("bodies.coupler1.mass", True), ("bodies.crank*.length", False)):
        variations = [Variation({name: value}) for value in (1.0, 1.1, 1.2)]
        assert all((each.sampler is not None) == together for each in Shared(model, None, {}).together(variations))
        assert_alike(*(Batch(model, None, {"duration": 0.5}, size=size).run(variations) for size in (100, 0)))


def test_lanes_close_their_loops_through_singular_poses(lanes):
    model = symcrab.load(EXAMPLES / "double_four_bar.toml")
    variations = [Variation({"bodies.coupler1.mass": 1 + n / 3}) for n in range(4)]
    found, wanted = (Batch(model, None, {"duration": 1}, size=size).run(variations, 1) for size in (LARGE, 0))
    assert lanes == [4]
    assert_alike(found, wanted, 1e-7)


def test_a_users_equations_are_lanes_too(lanes):
    model = chain(2)
    eq = symcrab.generate(model.kane, parameters=model.values, inputs=[model.torque])
    variations = [Variation({"l1": 0.3 + n / 10, "torque": n}, {"q0": n / 5}) for n in range(5)]
    found, wanted = (Batch(eq.model, None, {"step": 1e-3}, size=size).run(variations, 1) for size in (LARGE, 0))
    assert lanes == [4, 1]
    for ours, theirs in zip(found, wanted, strict=True):
        assert ours.figures["final_q"] == pytest.approx(theirs.figures["final_q"], rel=1e-11)


def test_the_states_of_a_large_batch_are_lanes(monkeypatch):
    eq = symcrab.generate(HOPPER)
    q, u, tau = map(np.array, zip(*(random_state(eq, np.random.default_rng(n)) for n in range(11)), strict=True))
    wanted = eq.accelerations(q, u, tau[0])
    monkeypatch.setattr(calls, "_WORTH_PACKING", 1)
    np.testing.assert_allclose(eq.accelerations(q, u, tau[0]), wanted, rtol=1e-11, atol=1e-11)
    assert eq._bare._accelerations._packed
    for row in (5, 9):
        with pytest.raises(symcrab.InputError, match=rf"u holds NaN or infinity at index \({row},\)"):
            eq.accelerations(q, np.where(np.arange(11)[:, None] == row, np.nan, u))


def test_a_number_of_many_runs_follows_the_first_and_drops_those_that_differ():
    cohort = Cohort(3)
    x = Many(cohort, np.array([3.0, 0.5, 4.0]))
    assert (np.eye(2) @ np.array([x, 2.0]) * 2 - 1)[0].values.tolist() == [5, 0, 7]
    assert larger(hypot(x, 0.0), 1.0).values.tolist() == [3, 1, 4]
    assert cohort.together.all()
    assert max(x, 1.0) is x
    assert cohort.together.tolist() == [True, False, True]
    with pytest.raises(NotForMany):
        float(x)
    with cohort.as_run(2):
        assert f"{x:.1f} {x / 8}" == "4.0 0.5"
