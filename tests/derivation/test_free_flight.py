"""Conservation is measured with MuJoCo's momenta and energy, at the states that symcrab reaches."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import symcrab
from tests.support.models import TREE_WITH_LIMBS, G
from tests.support.mujoco_twin import Twin


@pytest.fixture(scope="module")
def limp(crab):
    """No control, and limits too far off to reach."""
    return crab.with_parameters({"control.kp": 0, "control.kd": 0, "legs.*.*.joint.limits": [-1e3, 1e3]})


def fly(model, step, duration=0.3, method="rk4", **initial):
    initial = {"base.z": 10.0, "base.vx": 1.0} | {f"base.{name}": value for name, value in initial.items()}
    return symcrab.simulate(model, "drop", duration=duration, step=step, method=method, initial=initial)


def test_rk4_conserves_energy_and_momentum(limp, crab_eq):
    run = fly(limp, 1e-4, wx=3.0, wy=8.0, wz=-4.0)
    twin = Twin.of(limp).compile(crab_eq)
    linear, angular, energy = map(np.array, zip(*map(twin.momenta, run["q"].values, run["u"].values), strict=True))
    assert np.ptp(run["q"].values[:, 7:], axis=0).max() > 1  # the legs do fling about
    weight_impulse = np.outer(run["time"], [0, 0, -limp.mass * G])
    np.testing.assert_allclose(linear - linear[0], weight_impulse, atol=1e-10)
    assert np.abs(angular - angular[0]).max() < 1e-9 * np.linalg.norm(angular[0])
    assert np.ptp(energy) < 1e-9 * run["energy"].sel(term="kinetic")[0]
    np.testing.assert_allclose(run["energy"].sel(term=["kinetic", "potential"]).sum("term"), energy, rtol=1e-13)


@pytest.mark.parametrize("spin", [{"wx": 3.0, "wy": 8.0, "wz": -4.0}, {"wy": 8.0}], ids=["tumbling", "pitching"])
def test_rk4_converges_at_order_four(limp, spin):
    runs = [fly(limp, step, **spin) for step in (2e-4, 1e-4, 5e-5, 1e-5)]
    errors = [np.abs(run["q"][-1] - runs[-1]["q"][-1]).max().item() for run in runs[:-1]]
    np.testing.assert_allclose(np.log2(np.divide(errors[:-1], errors[1:])), 4, atol=0.2)
    if spin == {"wy": 8.0}:
        nose = Rotation.from_quat(runs[0]["q"].values[:, 3:7], scalar_first=True).apply([1, 0, 0])
        assert nose[:, 2].min() < -0.999  # straight down, where Euler angles fail
        assert nose[-1, 0] < -0.5


def test_the_implicit_stepper_keeps_the_energy_of_a_tumbling_crab(crab):
    run = fly(crab.with_parameters({"gravity.z": 0}), 1e-3, 1.0, "implicit", wx=11.0, wy=12.0, wz=11.6, vx=0.0)
    assert abs(run["energy"].sel(term="residual")).max() < 5e-4 * run["energy"].sel(term="kinetic")[0]


def test_the_implicit_stepper_does_not_turn_a_tumbling_bodys_velocity(crab):
    run = fly(crab.with_parameters({"gravity.z": 0}), 1e-3, 1.0, "implicit", wz=20.0, vx=50.0)
    path = run["center_of_mass"].values
    np.testing.assert_allclose((path[-1] - path[-11]) / 0.1, (path[10] - path[0]) / 0.1, atol=1e-3)


def test_servos_hold_every_kind_of_joint_and_the_ledger_closes():
    model = symcrab.load(TREE_WITH_LIMBS).with_parameters(
        {"gravity": [0, 0, 0], "bodies.*.joint.kp": 100, "bodies.*.joint.kd": 20}
    )
    model = model.with_parameters({"limbs.*.*.joint.kp": 50, "limbs.*.*.joint.kd": 5})
    eq = symcrab.generate(model)
    # With no momentum, the whole comes to rest, and no centrifugal load keeps the joints off their targets.
    mass_matrix, u = eq.mass_matrix(eq.initial_state[: len(eq.coordinates)]), np.full(len(eq.speeds), 0.3)
    u[:6] = -np.linalg.solve(mass_matrix[:6, :6], mass_matrix[:6, 6:] @ u[6:])
    pushed = dict(zip(eq.states[len(eq.coordinates) :], u, strict=True))
    for method, step in (("implicit", 1e-3), ("rk4", 2e-4)):
        run = symcrab.simulate(model, duration=8, step=step, method=method, initial=pushed)
        moved = abs(run["q"] - run["q"][0])[:, 7:]
        assert moved.max() > 0.01
        assert moved[-1].max() < 0.01 * moved.max()
        assert abs(run["energy"].sel(term="residual")[-1]) < 1e-3 * abs(run["energy"].sel(term="work")[-1])
