import numpy as np
import pytest

import symcrab
from tests.support.models import G, block


def on_slope(friction, steepness, heading=0.0, **settings):
    """Release the block on a slope with tan = steepness * friction. Gravity tilts in place of the ground."""
    slope = np.arctan(steepness * friction)
    downhill = np.array([np.cos(heading), np.sin(heading), 0])
    model = block(**{"ground.friction": friction, "gravity": G * (np.sin(slope) * downhill - [0, 0, np.cos(slope)])})
    run = symcrab.simulate(model, "stand", **settings)
    return slope, run["u"].values[:, :3] @ downhill


@pytest.mark.parametrize("friction", [0.2, 0.6])
def test_a_block_creeps_below_the_angle_of_friction(friction):
    _, speed = on_slope(friction, 0.9)
    assert 0 < speed.max() < 1e-3
    # The smoothed law's own creep: v / sqrt(v^2 + eps^2) = 0.9.
    assert speed[-1] == pytest.approx(1e-4 * 0.9 / np.sqrt(1 - 0.81), rel=1e-3)


@pytest.mark.parametrize("heading", [0.0, 0.7])
@pytest.mark.parametrize("steepness", [1.1, 1.5])
@pytest.mark.parametrize("friction", [0.2, 0.6])
def test_a_block_slides_at_the_textbook_acceleration(friction, steepness, heading):
    slope, speed = on_slope(friction, steepness, heading, duration=0.2)
    acceleration = (speed[20] - speed[10]).item() / 0.1
    assert acceleration == pytest.approx(G * (np.sin(slope) - friction * np.cos(slope)), rel=0.02)


def test_a_sliding_block_stops_where_friction_has_spent_its_energy():
    run = symcrab.simulate(block(**{"ground.friction": 0.4}), "stand", initial={"base.vx": 2.0})
    assert run["q"].sel(coordinate="base.x")[-1] == pytest.approx(2.0**2 / (2 * 0.4 * G), rel=5e-3)
    assert run["energy"].sel(term="dissipated")[-1] == pytest.approx(2.0, rel=1e-3)


@pytest.mark.parametrize(("method", "step", "error"), [("rk4", 1e-4, 1e-7), ("implicit", 1e-4, 0.01)])
def test_the_ground_is_the_spring_and_damper_that_its_units_say(method, step, error):
    stiffness, damping = 4 * 250.0, 4 * 5.0  # of the four corners, under 1 kg
    model = block(**{"ground.stiffness": 250, "ground.damping": 5, "ground.friction": 0})
    rest = G / stiffness
    run = symcrab.simulate(model, "stand", duration=0.5, method=method, step=step, initial={"base.z": 0.01 - rest / 2})
    t, decay = run["time"].values, damping / 2
    ringing = np.sqrt(stiffness - decay**2)
    expected = rest - rest / 2 * np.exp(-decay * t) * (np.cos(ringing * t) + decay / ringing * np.sin(ringing * t))
    np.testing.assert_allclose(-run["position"].sel(axis="z")[:, 0], expected, atol=error * rest)


@pytest.mark.parametrize(("method", "step"), [("rk4", 1e-4), ("implicit", 1e-3)])
def test_a_damper_does_not_hold_back_a_rising_block(method, step):
    initial = {"base.z": 0.009, "base.vz": 3.0}  # the damper would pull with three times the spring's push
    run = symcrab.simulate(block(), "stand", duration=0.1, sample=step, step=step, method=method, initial=initial)
    assert not run["contact_force"].any()
    assert run["u"].sel(speed="base.vz")[-1] == pytest.approx(3.0 - G * 0.1, rel=1e-12)
