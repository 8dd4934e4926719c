"""Users' laws against closed forms. A cart and a ball each have one structure, in which gains turn laws on."""

import subprocess
import sys

import numpy as np
import pytest
import sympy as sp
from scipy.linalg import expm
from sympy.physics.mechanics import dynamicsymbols

import symcrab
from tests.support.models import G, pendulum_tables, slider_tables

METHODS = pytest.mark.parametrize(("method", "error"), [("rk4", 1e-8), ("DOP853", 1e-6), ("implicit", 3e-3)])
MASS = 2.0


def _cart():
    model = symcrab.load(slider_tables(limits=[-100, 100]))
    s = model.symbols
    x, v, integral, creep = s.q["cart"], s.u["cart"], dynamicsymbols("integral"), sp.Symbol("creep")
    kp, ki, kd, goal, shake, k, c, pace, flow = sp.symbols("kp ki kd goal shake k c pace flow")
    zeros = dict.fromkeys([kp, ki, kd, goal, shake, k, c, pace, flow], 0)
    effort = kp * (goal - x) + ki * integral - kd * x.diff(s.t) + shake * sp.cos(3 * s.t)
    model = model.with_law("pid", efforts={"cart": effort}, states={integral: goal - x}, parameters=zeros)
    model = model.with_law("tow", potential=k * (x - pace * s.t) ** 2 / 2, parameters=zeros)
    return model.with_law(
        "maxwell",  # a spring in series with a damper, and another damper beside the two
        potential=k * (x - creep) ** 2 / 2,
        efforts={"cart": -c * v},
        states={creep: flow * (x - creep)},
        parameters=zeros,
        passive=True,
    )


def _ball():
    body = {"joint": "free", "shape": "sphere", "radius": 0.5, "mass": MASS, "points": {"center": {}}}
    model = symcrab.load({"format": 1, "bodies": {"ball": body}, "reactions": True})
    s = model.symbols
    drag, k, c, brake, thrust = gains = sp.symbols("drag k c brake thrust")
    zeros, v = dict.fromkeys(gains, 0), s.velocity("center")
    model = model.with_law("jet", forces={"center": thrust * s.rotation("ball")[:, 0]}, parameters=zeros)
    return model.with_law(
        "medium",
        forces={"center": -drag * v.norm() * v - c * v},
        torques={"ball": -brake * s.angular_velocity("ball")},
        potential=k * s.position("center").dot([0, 0.6, 0.8]) ** 2 / 2,
        parameters=zeros,
        passive=True,
    )


CART, BALL = _cart(), _ball()


def tuned(model, law, **values):
    return model.with_parameters({f"laws.{law}.{name}": value for name, value in values.items()})


def energy(run, term):
    return run["energy"].sel(term=term).values


def linear_motion(matrix, start, run):
    return np.array([expm(np.array(matrix) * t) @ start for t in run["time"].values])


@METHODS
def test_a_pid_follows_its_linear_model_and_its_effort_is_an_actuators(method, error):
    run = symcrab.simulate(tuned(CART, "pid", kp=20, ki=30, kd=8, goal=0.5), method=method)
    miss, speed, integral = linear_motion([[0, 1, 0], [-10, -4, 15], [-1, 0, 0]], [-0.5, 0, 0], run).T
    np.testing.assert_allclose(run["q"][:, 0], 0.5 + miss, atol=error)
    np.testing.assert_allclose(run["states"].sel(extra_state="pid.integral"), integral, atol=error)
    np.testing.assert_allclose(run["torque"][:, 0], -20 * miss - 8 * speed + 30 * integral, atol=30 * error)
    np.testing.assert_allclose(energy(run, "work"), MASS * speed**2 / 2, atol=error)
    assert symcrab.summary(run)["peak_torque"] == pytest.approx(10)
    assert not energy(run, "dissipated").any()


@METHODS
def test_a_law_reads_the_time(method, error):
    run = symcrab.simulate(tuned(CART, "pid", shake=6), method=method)
    np.testing.assert_allclose(run["u"][:, 0], np.sin(3 * run["time"]), atol=2 * error)


@METHODS
def test_a_potential_that_moves_in_time_does_work(method, error):
    run = symcrab.simulate(tuned(CART, "tow", k=8, pace=0.5), method=method)
    lag = -np.sin(2 * run["time"]) / 4
    np.testing.assert_allclose(run["q"][:, 0], run["time"] / 2 + lag, atol=error)
    np.testing.assert_allclose(energy(run, "potential"), 4 * lag**2, atol=error)
    np.testing.assert_allclose(energy(run, "work"), (1 - np.cos(2 * run["time"])) / 2, atol=error)
    assert not run["torque"].any()


@METHODS
def test_a_passive_law_with_a_state_dissipates(method, error):
    initial = {"cart.rate": 1.0, "maxwell.creep": 0.1}
    run = symcrab.simulate(tuned(CART, "maxwell", k=8, flow=3, c=1), method=method, initial=initial)
    x, v, creep = linear_motion([[0, 1, 0], [-4, -0.5, 4], [3, 0, -3]], [0, 1, 0.1], run).T
    np.testing.assert_allclose(run["q"][:, 0], x, atol=error)
    np.testing.assert_allclose(energy(run, "dissipated"), 1.04 - v**2 - 4 * (x - creep) ** 2, atol=error)
    assert not energy(run, "work").any()


def test_the_implicit_step_takes_a_stiff_effort_and_a_stiff_state():
    run = symcrab.simulate(tuned(CART, "pid", kp=1e9, kd=1e7, goal=1e-3))
    assert run["q"][-1].item() == pytest.approx(1e-3, rel=1e-9)
    run = symcrab.simulate(tuned(CART, "maxwell", flow=1e9), initial={"cart": 0.3})
    assert run["states"].sel(extra_state="maxwell.creep")[1] == pytest.approx(0.3, rel=1e-9)


def test_the_derivatives_see_a_laws_state_and_parameters():
    model = tuned(tuned(CART, "pid", kp=20, ki=30, kd=8, goal=0.5), "maxwell", flow=1)
    eq = symcrab.generate(model)
    assert eq.states == ["cart", "cart.rate", "pid.integral", "maxwell.creep"]
    assert eq.source == symcrab.generate(CART).source
    rest = eq.equilibrium(inputs=[6.0])
    np.testing.assert_allclose(rest, [0.5, 0, -0.2, 0.5], atol=1e-12)
    np.testing.assert_allclose(eq.linearize(rest).A, [[0, 1, 0, 0], [-10, -4, 15, 0], [-1, 0, 0, 0], [1, 0, 0, -1]])
    slopes = eq.parameter_jacobian(0.0, [0.1, 0.2, 0.3, 0.4], ["laws.pid.ki", "laws.pid.goal", "laws.*.k"])
    np.testing.assert_allclose(slopes.T, [[0, 0.15, 0, 0], [0, 10, 1, 0], [0, 0.1, 0, 0]], atol=1e-12)


@METHODS
def test_a_ball_falls_under_quadratic_drag_and_its_spin_decays(method, error):
    run = symcrab.simulate(tuned(BALL, "medium", drag=0.5, brake=0.4), method=method, initial={"base.wz": 1.0})
    terminal, t = np.sqrt(MASS * G / 0.5), run["time"]
    np.testing.assert_allclose(run["u"].sel(speed="base.vz"), -terminal * np.tanh(G * t / terminal), atol=2 * error)
    np.testing.assert_allclose(run["u"].sel(speed="base.wz"), np.exp(-2 * t), atol=error)
    assert abs(energy(run, "residual")).max() < 100 * error
    assert abs(run["joint_force"]).max() < 1e-12  # a free joint bears nothing, once the drag is counted


@METHODS
def test_thrust_turns_with_its_body_and_is_an_actuators_effort(method, error):
    model = tuned(BALL, "jet", thrust=4).with_parameters({"gravity.z": 0})
    run = symcrab.simulate(model, method=method, initial={"base.wz": 1.0})
    t = run["time"].values
    np.testing.assert_allclose(run["position"][:, 0, :2], 2 * np.c_[1 - np.cos(t), t - np.sin(t)], atol=error)
    np.testing.assert_allclose(run["torque"][-1], [4, 0, 0, 0, 0, 0], atol=1e-12)
    assert energy(run, "work")[-1] == pytest.approx(8 * (1 - np.cos(t[-1])), abs=error)


@pytest.mark.filterwarnings("ignore:.*damped away")
def test_the_implicit_step_takes_a_stiff_force_along_its_own_direction_only():
    sliding = symcrab.simulate(tuned(BALL, "medium", k=1e10), method="implicit", duration=1)
    np.testing.assert_allclose(sliding["u"][-1, :3], 0.6 * G * np.array([0, 0.8, -0.6]), atol=1e-6)
    sinking = symcrab.simulate(tuned(BALL, "medium", c=1e6, brake=1e6), method="implicit", initial={"base.wx": 1e-3})
    np.testing.assert_allclose(sinking["u"][-1], [0, 0, -MASS * G / 1e6, 0, 0, 0], atol=1e-11)


@pytest.mark.parametrize("method", ["rk4", "implicit"])
def test_a_run_holds_its_law_and_resumes_to_the_bit(method, tmp_path):
    model = tuned(CART, "pid", kp=20, ki=30, shake=1, goal=0.5)
    whole = symcrab.simulate(model, method=method)
    for suffix in (".nc", ".csv"):
        symcrab.save(symcrab.simulate(model, method=method, duration=0.5), tmp_path / f"half{suffix}")
        resumed = symcrab.simulate(tmp_path / f"half{suffix}", resume=True)
        np.testing.assert_array_equal(resumed["states"][-1], whole["states"][-1])
        np.testing.assert_array_equal(resumed["energy"][-1], whole["energy"][-1])
    assert symcrab.load(whole) == model == symcrab.load(model.to_dict())


def test_a_saved_law_runs_without_sympy(tmp_path):
    symcrab.save(symcrab.simulate(CART), tmp_path / "run.nc")
    script = (
        "import sys, symcrab; run = symcrab.simulate(sys.argv[1], parameters={'laws.pid.shake': '6'}, method='rk4');"
        "print(run.u[-1].item(), 'sympy' in sys.modules)"
    )
    speed, imported = subprocess.check_output([sys.executable, "-c", script, tmp_path / "run.nc"], text=True).split()
    assert (float(speed), imported) == (pytest.approx(np.sin(3)), "False")


def test_a_law_leaves_the_bare_mechanism_alone_and_joins_its_joints_reaction():
    model = symcrab.load(pendulum_tables() | {"reactions": True})
    height = model.symbols.position("tip")[2]
    # The branch that is never taken divides by a coordinate that is exactly zero, and the root is often undefined.
    pull = sp.Piecewise((1 / model.symbols.position("tip")[1], height > 1), (3 * sp.sqrt(-2 * height), True))
    model = model.with_law("weight", forces={"tip": [0, 0, -pull]})
    for method in ("rk4", "implicit"):
        run = symcrab.simulate(model, method=method, duration=0.1)
        np.testing.assert_allclose(run["joint_force"][-1, 0], [0, 0, 2 * G + 3], atol=1e-12)
    assert symcrab.generate(model).accelerations([0.3], [0]) == pytest.approx(-3 * G * np.sin(0.3))
    report = symcrab.verify(model)
    assert report.ok, str(report)


@pytest.mark.parametrize(
    "model",
    [tuned(tuned(CART, "tow", k=8, pace=0.5), "maxwell", k=3, flow=2, c=1), tuned(BALL, "*", k=3, drag=1, thrust=2)],
    ids=["cart", "ball"],
)
def test_verify_holds_with_laws(model):
    report = symcrab.verify(model)
    assert report.ok, str(report)
