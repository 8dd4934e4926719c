"""Laws in lanes and on the hub, against NumPy at random states. The programs are interpreted, not compiled."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import symcrab
from symcrab.derivation.programs import derive
from symcrab.model.geometry import rotation_from_quaternion
from symcrab.model.model import lanes_of, mechanism_of
from symcrab.model.structure import coordinates_of, speeds_of
from symcrab.verification.lagrange import Lagrange
from symcrab.verification.linkage import read_links
from tests.support.differences import displaced
from tests.support.interpreter import run
from tests.support.linkages import walker
from tests.support.models import random_state, random_tree

GAINS = {"limb0": 1.0, "limb1": 2.0, "limb2": 3.0}


def tree():
    """Three limbs, two of them mirrored. Each starts with a welded body, whose point `p0` is thus on the hub."""
    tables = random_tree(3, kinds=("revolute",), limbs=3, limb_kinds=("welded", "ball", "prismatic"))
    for limb in tables["limbs"]["limbs"]["each"].values():
        limb["bodies"]["s2"]["points"] |= {"o": {}, "x": {"position": [1, 0, 0]}, "y": {"position": [0, 1, 0]}}
    return symcrab.load(tables)


def stored(read, limb, gain):
    """An energy in coordinates, points and axes. `read` is the symbols, or their like in numbers."""
    apart, axes = read.position(f"{limb}.p2") - read.position(f"{limb}.p0"), read.rotation(f"{limb}.s2")
    slide, turn = read.q[f"{limb}.s2"], read.q[f"{limb}.s1.qx"] * read.q[f"{limb}.s1.qw"]
    return gain * apart.dot(apart) + slide**2 * read.q["b1"] + turn * read.q["base.z"] + axes[2, 0] * axes[0, 1]


def pushes(read, limb, gain):
    return {f"{limb}.p1": -gain * read.velocity(f"{limb}.p1"), "marker": read.velocity(f"{limb}.p2")}


def with_law(model, limb, gain, **keys):
    s, k = model.symbols, sp.Symbol("k")
    return model.with_law(
        f"law of {limb}",
        potential=stored(s, limb, k),
        forces=pushes(s, limb, k),
        torques={f"{limb}.s2": s.rotation(f"{limb}.s2")[:, 0].diff(s.t)},
        efforts={f"{limb}.s1.wy": -k * s.u[f"{limb}.s1.wy"], "b1": s.q[f"{limb}.s2"]},
        parameters={k: gain},
        **keys,
    )


class Numbers:
    """What the symbols stand for, from the independent formulation that `verify` uses."""

    def __init__(self, model, q, u):
        mechanism = mechanism_of(model)
        self.state = Lagrange(read_links(mechanism.document), (0, 0, 0), q, u)
        self.q = dict(zip(mechanism.coordinates.q_units, q, strict=True))

    def position(self, point):
        return self.state.positions[point].value

    def velocity(self, point):
        return self.state.velocities[point].value

    def rotation(self, body, of=None):
        limb, of = body.partition(".")[0], of or self.position
        return np.transpose([of(f"{limb}.{axis}") - of(f"{limb}.o") for axis in "xy"])

    def spin(self, body):
        (x, y), (x_rate, y_rate) = self.rotation(body).T, self.rotation(body, self.velocity).T
        return np.cross(x, x_rate) + x * (y_rate @ np.cross(x, y))


class Programs:
    def __init__(self, model):
        self.lanes, mechanism = lanes_of(model), mechanism_of(model)
        self.coordinates, self.speeds = list(mechanism.coordinates.q_units), list(mechanism.coordinates.u_units)
        self.module = derive(self.lanes.structure)
        joints = [(node.motion, *self.lanes.nodes[node]) for node in mechanism.nodes]
        self.q, self.u = (
            [(f"{label}_{each}", lane) for motion, label, lane in joints for each in quantities(motion)]
            for quantities in (coordinates_of, speeds_of)
        )

    def after(self, program, q, u, *endings):
        module, counts = self.module, self.lanes.counts
        values = {each.name: np.zeros(counts[module.group_of[each]]) for each in module.group_of}
        values |= {
            name: np.array(lanes) for name, lanes in self.lanes.values.items() if name[-3:] not in ("_kp", "_kd")
        }
        values["world_step"] += 1e-2
        for (name, lane), value in zip(self.q + self.u, [*q, *u], strict=True):
            values[name][lane] = value
        run(module.programs["setup"] + module.programs[program], values, counts)
        return [np.array([values[name + ending][lane] for name, lane in self.u]) for ending in endings]


@pytest.fixture(scope="module")
def in_lanes():
    return Programs(with_law(tree(), "*", GAINS, limbs="limbs"))


@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_a_law_in_lanes_gives_the_generalized_forces_of_virtual_work(in_lanes, seed):
    model, (q, u, _) = tree(), random_state(in_lanes, np.random.default_rng(seed))
    assert in_lanes.lanes.counts["limbs"] == 3
    now, efforts, pulls = Numbers(model, q, u), np.zeros(len(u)), np.zeros(len(u))
    for number, unit in enumerate(np.eye(len(u))):
        virtual = Numbers(model, q, unit)
        # The base's speeds are along its own axes, and a displacement is along the world's.
        along = np.r_[rotation_from_quaternion(q[3:7]) @ unit[:3], unit[3:]]
        ends = [Numbers(model, displaced(in_lanes.coordinates, q, step * along), u) for step in (-1e-6, 1e-6)]
        for limb, gain in GAINS.items():
            efforts[number] += sum(f @ virtual.velocity(point) for point, f in pushes(now, limb, gain).items())
            efforts[number] += now.rotation(limb, now.velocity)[:, 0] @ virtual.spin(limb)
            speed = in_lanes.speeds.index(f"{limb}.s1.wy")
            efforts[number] += unit[in_lanes.speeds.index("b1")] * now.q[f"{limb}.s2"] - gain * u[speed] * unit[speed]
            pulls[number] += (stored(ends[0], limb, gain) - stored(ends[1], limb, gain)) / 2e-6
    torque, effort = in_lanes.after("rhs", q, u, "_torque", "_effort")
    np.testing.assert_allclose(torque, efforts, atol=1e-11)
    np.testing.assert_allclose(effort - torque, pulls, atol=1e-6)


def test_the_same_law_limb_by_limb_is_on_the_hub_and_steps_alike(in_lanes):
    model = tree()
    for limb, gain in GAINS.items():
        model = with_law(model, limb, gain)
    on_hub = Programs(model)
    assert on_hub.lanes.counts == {"hub": 1}
    q, u, _ = random_state(on_hub, np.random.default_rng(0))
    np.testing.assert_allclose(
        *(each.after("step", q, u / 4, "", "_torque") for each in (on_hub, in_lanes)), atol=1e-10
    )


def lanes_with(model, **law):
    lanes = lanes_of(model.with_law("law", **law))
    return sorted(lanes.counts.values()), [each.group for each in lanes.structure.laws]


def test_only_the_legs_that_a_law_singles_out_leave_the_lanes(crab):
    s = crab.symbols
    assert lanes_with(crab, efforts={"base.vx": -s.u["base.vx"]}) == ([1, 8], ["hub"])
    assert lanes_with(crab, efforts={"*.merus": s.u["base.wx"] * s.position("*")[2]}, limbs="legs") == (
        [1, 8],
        ["legs"],
    )
    assert lanes_with(crab, efforts={"L1.merus": s.q["R1.merus"]}) == ([1, 6], ["hub"])
    assert lanes_with(crab, efforts={"*.merus": s.q["R1.merus"]}, limbs="legs") == ([1, 7], ["legs", "hub"])


def test_limbs_with_loops_and_a_law_stay_lanes():
    model = symcrab.load(walker())
    (name, limbs), *_ = model.to_dict()["limbs"].items()
    joint = "*." + next(iter(next(iter(limbs["each"].values()))["bodies"]))
    assert lanes_with(model, efforts={joint: model.symbols.q[joint]}, limbs=name) == ([1, 4], [name])


def test_a_limbs_own_values_are_parameters_and_a_limb_that_is_left_out_has_no_law(crab):
    phase, pace = sp.symbols("phase pace")
    by_leg = {f"{side}{n}": float(n) for side in "LR" for n in range(1, 5)}
    model = crab.with_law(
        "clock",
        efforts={"*.merus": sp.sin(phase)},
        states={phase: pace},
        parameters={pace: by_leg},
        initial={phase: by_leg},
        limbs="legs",
    )
    assert model.parameters["laws.clock.pace.R3"] == 3
    changed = model.with_parameters({"laws.clock.pace.L*": 7, "legs.R2.present": False})
    assert sorted(lanes_of(changed).values["lawClock_parameter0"]) == [1, 3, 4, 7, 7, 7, 7]
    assert mechanism_of(changed).law_states == {f"{leg}.clock.phase": x for leg, x in by_leg.items() if leg != "R2"}
