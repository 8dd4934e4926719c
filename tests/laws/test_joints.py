import numpy as np
import pytest
from scipy.special import ellipk

import symcrab
from tests.support.models import G, pendulum_tables, slider_tables

METHODS = pytest.mark.parametrize(("method", "error"), [("rk4", 1e-8), ("implicit", 2e-3)])


def test_a_pendulum_has_the_period_of_the_elliptic_integral():
    amplitude = 2.5
    period = 4 * np.sqrt(2 * 0.5 / (3 * G)) * ellipk(np.sin(amplitude / 2) ** 2)
    run = symcrab.simulate(pendulum_tables(), duration=period / 4, initial={"arm": amplitude})
    assert symcrab.summary(run)["method"] == "rk4"
    assert run["q"][-1].item() == pytest.approx(0, abs=1e-10)
    np.testing.assert_allclose(run["position"][-1, 0], [0, 0, -0.5], atol=1e-10)


def test_a_wheel_that_has_turned_a_million_times_is_as_accurate_as_a_new_one():
    eq = symcrab.generate(pendulum_tables())
    for turns in (0, 1e6, -5e7):
        angles = 2 * np.pi * turns + np.linspace(-7, 7, 2001)
        tips = eq.position(angles[:, None], "tip")
        np.testing.assert_allclose(tips[:, [0, 2]] / -0.5, np.c_[np.sin(angles), np.cos(angles)], rtol=0, atol=5e-16)


@METHODS
def test_a_damper_slows_a_cart_exponentially(method, error):
    run = symcrab.simulate(slider_tables(damping="4 N s/m"), method=method, initial={"cart.rate": 1.0})
    np.testing.assert_allclose(run["u"][:, 0], np.exp(-2 * run["time"]), atol=error)
    assert run["energy"].sel(term="dissipated")[-1] == pytest.approx(1 - np.exp(-4), abs=error)


@METHODS
def test_a_servo_is_a_spring_and_damper_about_the_initial_pose(method, error):
    run = symcrab.simulate(slider_tables(kp="50 N/m", kd=4), method=method, initial={"cart": 0.2, "cart.rate": 1.0})
    t, ringing = run["time"], np.sqrt(24)
    np.testing.assert_allclose(run["q"][:, 0], 0.2 + np.exp(-t) * np.sin(ringing * t) / ringing, atol=error)
    np.testing.assert_allclose(run["torque"], 50 * (0.2 - run["q"].values) - 4 * run["u"].values, atol=50 * error)


@METHODS
def test_a_constant_effort_does_its_work(method, error):
    run = symcrab.simulate(slider_tables() | {"scenarios": {"push": {"torques": {"cart": "3 N"}}}}, method=method)
    assert run["q"][-1].item() == pytest.approx(0.75, abs=error)
    assert run["energy"].sel(term="work")[-1] == pytest.approx(3 * 0.75, abs=error)
    assert symcrab.summary(run)["peak_torque"] == 3


@pytest.mark.parametrize("method", ["rk4", "implicit"])
@pytest.mark.parametrize("side", [1, -1])
def test_a_stop_yields_by_load_over_stiffness(method, side):
    tables = slider_tables(stop_stiffness=1000, stop_damping=80) | {"gravity": [side * G, 0, 0]}
    run = symcrab.simulate(tables, method=method, duration=4, step=1e-4)
    assert run["q"][-1].item() == pytest.approx(side * (1 + 2 * G / 1000), abs=1e-9)
    assert run["energy"].sel(term="dissipated")[-1] == pytest.approx(2 * G + (2 * G) ** 2 / 2000, rel=5e-3)


def test_an_undamped_stop_gives_the_speed_back_and_never_holds_on():
    tables = slider_tables(stop_stiffness=1000, stop_damping=0)
    run = symcrab.simulate(tables, method="rk4", step=1e-4, initial={"cart": 0.9, "cart.rate": 1.0}, duration=0.5)
    assert run["u"][-1].item() == pytest.approx(-1, abs=1e-5)
