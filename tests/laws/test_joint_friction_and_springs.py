import numpy as np
import pytest

import symcrab
from symcrab.model.model import lanes_of, mechanism_of
from tests.support.models import slider_tables


def cart(**joint):
    """A mass of 2 kg. Stating both laws gives every test the same structure."""
    return symcrab.load(slider_tables(**{"friction": 0, "stiffness": 0} | joint))


@pytest.mark.parametrize(("method", "error"), [("Radau", 1e-6), ("implicit", 3e-3)])
def test_dry_friction_stops_a_cart_evenly_and_takes_its_energy(method, error):
    run = symcrab.simulate(cart(friction="4 N", slip_speed=1e-8), method=method, initial={"cart.rate": 1.0})
    np.testing.assert_allclose(run["u"][:, 0], np.maximum(1 - 2 * run["time"], 0), atol=5 * error)
    assert run["q"][-1].item() == pytest.approx(0.25, abs=error)
    assert run["energy"].sel(term="dissipated")[-1] == pytest.approx(1, abs=1e-6)
    assert run["u"].min() > -1e-8


@pytest.mark.parametrize("method", ["Radau", "implicit"])
def test_dry_friction_creeps_below_its_limit_and_slides_above_it(method):
    def speed(push):
        tables = cart(friction=5).to_dict() | {"scenarios": {"push": {"torques": {"cart": push}}}}
        return symcrab.simulate(tables, method=method)["u"][-1].item()

    assert speed(3) == pytest.approx(1e-4 * 3 / 4, rel=1e-4)
    assert speed(-7) == pytest.approx(-1, rel=1e-2)


@pytest.mark.parametrize(("method", "error"), [("rk4", 1e-9), ("implicit", 2e-3)])
def test_a_spring_rings_about_its_rest_and_holds_potential_energy(method, error):
    run = symcrab.simulate(cart(stiffness="50 N/m", rest="20 cm", damping=4), method=method)
    t, ringing = run["time"], np.sqrt(24)
    stretch = -0.2 * np.exp(-t) * (np.cos(ringing * t) + np.sin(ringing * t) / ringing)
    np.testing.assert_allclose(run["q"][:, 0], 0.2 + stretch, atol=error)
    np.testing.assert_allclose(run["energy"].sel(term="potential"), 25 * (run["q"][:, 0] - 0.2) ** 2, atol=1e-14)
    assert np.abs(run["energy"].sel(term="residual")).max() < 3 * error
    assert not run["torque"].any()


def test_a_spring_far_too_stiff_for_the_step_settles():
    run = symcrab.simulate(cart(stiffness=1e10, rest=1e-7))
    assert run["q"][-1].item() == pytest.approx(1e-7, rel=1e-9)


@pytest.mark.parametrize(
    ("joint", "method"),
    [
        ({"friction": 1}, "implicit"),
        ({"friction": 0}, "rk4"),
        ({"stiffness": 1e7}, "implicit"),
        ({"stiffness": 9}, "rk4"),
    ],
)
def test_the_default_method_is_implicit_where_it_must_be(joint, method):
    tables = slider_tables(**joint)
    del tables["bodies"]["cart"]["joint"]["limits"]
    assert mechanism_of(symcrab.load(tables)).scenarios["default"].method == method


def test_friction_in_one_leg_leaves_the_legs_as_lanes():
    lanes = lanes_of(symcrab.load("crab").with_parameters({"legs.L2.merus.joint.friction": "1 N mm"}))
    assert lanes.counts["legs"] == 8
    assert sorted(lanes.values["merus_friction"]) == [0] * 7 + [0.001]
    assert [link.label for link in lanes.structure.links if link.rubs or link.sprung] == ["merus"]


@pytest.mark.parametrize("key", ["rest", "slip_speed"])
def test_a_key_without_its_law_is_refused(key):
    with pytest.raises(symcrab.InputError, match=f"has no use for '{key}'"):
        symcrab.load(slider_tables(**{key: 0.1}))


def test_verify_holds_with_both_laws():
    assert symcrab.verify(cart(friction=3, stiffness=40, rest=0.1, slip_speed=0.01)).ok
