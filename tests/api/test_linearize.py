from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import symcrab
from tests.support.cart_pole import LENGTH, POLE, cart_pole_tables, mass_matrix
from tests.support.differences import differences, displaced, row_error
from tests.support.hopper import hopper
from tests.support.linkages import four_bar, walker
from tests.support.models import G

TOPPLING = POLE * G * LENGTH / 2  # [N m/rad]


@pytest.fixture(scope="module")
def eq():
    return symcrab.generate(cart_pole_tables())


@pytest.mark.parametrize("angle", [0, np.pi], ids=["upright", "hanging"])
def test_the_cart_poles_matrices_are_the_textbooks(eq, angle):
    x = eq.equilibrium([0.3, angle + 0.9, 1, -2])
    np.testing.assert_allclose(x, [0.3, angle, 0, 0], atol=1e-14)
    linear, inverse = eq.linearize(x), np.linalg.inv(mass_matrix(angle))
    zeros, stiffness = np.zeros((2, 2)), np.diag([0, TOPPLING * np.cos(angle)])
    np.testing.assert_allclose(linear.A, np.block([[zeros, np.eye(2)], [inverse @ stiffness, zeros]]), atol=1e-13)
    np.testing.assert_allclose(linear.B, np.vstack([zeros, inverse]), atol=1e-13)
    assert (linear.states, linear.inputs) == (["cart", "pole", "cart.rate", "pole.rate"], ["cart", "pole"])


def test_added_efforts_join_the_scenarios():
    tables = cart_pole_tables() | {"scenarios": {"lean": {"torques": {"pole": -0.2 * TOPPLING}}}}
    eq, tau = symcrab.generate(tables), [0, -0.3 * TOPPLING]
    x = eq.equilibrium(inputs=tau)
    assert x[1] == pytest.approx(np.pi / 6, rel=1e-14)
    expected = np.linalg.solve(mass_matrix(x[1]), [0, TOPPLING * np.cos(x[1])])
    np.testing.assert_allclose(eq.linearize(x, tau).A[2:, 1], expected, rtol=1e-13)
    assert np.sin(eq.equilibrium()[1]) == pytest.approx(0.2, rel=1e-14)


@pytest.mark.parametrize("tau", [[1, 0], [0, 1.001 * TOPPLING]], ids=["pushed", "overpowered"])
def test_where_there_is_no_equilibrium_that_is_said(eq, tau):
    with pytest.raises(symcrab.InputError, match=r"found no equilibrium from the guess, at which '\w+\.rate' changes"):
        eq.equilibrium(inputs=tau)


def test_a_crab_in_the_air_comes_down_to_stand(crab):
    dropped, standing = (symcrab.generate(crab, scenario).equilibrium() for scenario in ("drop", "stand"))
    np.testing.assert_allclose(dropped[2:], standing[2:], atol=1e-10)


def test_a_crab_that_creeps_down_a_slope_has_no_equilibrium(crab_eq):
    with pytest.raises(symcrab.InputError, match="found no equilibrium"):
        crab_eq.with_parameters({"gravity.x": 0.1}).equilibrium()


def test_a_standing_crab_rests_stably_where_a_long_run_ends(crab):
    eq = symcrab.generate(crab, "stand")
    x = eq.equilibrium()
    assert np.abs(eq.rhs(0, x)).max() < 1e-7  # of a dactyl, which the crab's weight would turn at 1e5 rad/s^2
    assert np.linalg.norm(x[3:7]) == pytest.approx(1, abs=1e-15)
    settled = symcrab.simulate(eq, duration=100, sample=100).q.values[-1]
    np.testing.assert_allclose(x[2:55], settled[2:], atol=1e-8)
    growths = np.sort(np.linalg.eigvals(eq.linearize(x).A).real)
    assert np.abs(growths[-3:]).max() < 1e-6  # it may stand anywhere, and face any way
    assert growths[-4] < -0.1


def test_in_motion_the_matrix_is_the_slope_of_the_independent_coordinates_rates(crab_eq):
    random, x = np.random.default_rng(0), crab_eq.initial_state
    attitude = Rotation.from_rotvec([0.5, -1.0, 0.7])
    x[2], x[3:7], x[55:109] = 1.0, attitude.as_quat(scalar_first=True), random.normal(size=54)

    def rates(z):
        moved = displaced(crab_eq.states, x, z)
        full, spin = crab_eq.rhs(0.4, moved), moved[58:61]
        return np.r_[full[:3], spin + np.cross(z[3:6], spin) / 2, full[7:]]  # a rotation vector's, to first order

    linear = crab_eq.linearize(x, t=0.4)
    assert row_error(linear.A, differences(rates, 156, 1e-5)) < 1e-7
    np.testing.assert_allclose(linear.B, np.delete(crab_eq.input_jacobian(0.4, x), 3, axis=0))
    assert linear.states[:7] == [*(f"base.{each}" for each in ("x", "y", "z", "rx", "ry", "rz")), "R1.coxa"]
    assert linear.states[6:] == crab_eq.states[7:]


def test_a_ball_joint_has_three_coordinates_too():
    eq, guess = hopper()
    x = eq.equilibrium(guess)
    assert np.abs(eq.rhs(0, x)).max() < 1e-10
    linear = eq.linearize(x)
    assert linear.states[:5] == ["hip", "foot.rx", "foot.ry", "foot.rz", "hip.rate"]
    np.testing.assert_allclose(linear.A[:4, 4:8], np.eye(4), atol=1e-15)
    expected = differences(lambda z: eq.rhs(0, displaced(eq.states, x, z))[5:], len(x) - 1, 1e-6)
    assert row_error(linear.A[4:], expected) < 1e-8


def test_leading_axes_are_a_batch_and_broadcast(eq):
    guesses, efforts = np.array([[[0, 0.1, 0, 0]], [[0, 3, 0, 0]]]), np.array([[0, 0], [0, 0.1], [0, 0.2]])
    x = eq.equilibrium(guesses, efforts)
    np.testing.assert_array_equal(x[1, 2], eq.equilibrium(guesses[1, 0], efforts[2]))
    batch, alone = eq.linearize(x, efforts), eq.linearize(x[1, 2], efforts[2])
    assert (batch.A.shape, batch.B.shape) == ((2, 3, 4, 4), (2, 3, 4, 2))
    np.testing.assert_equal([batch.A[1, 2], batch.B[1, 2]], [alone.A, alone.B])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda eq, x: eq.equilibrium(x[:55]), r"guess has shape \(55,\), but needs \(157,\)"),
        (lambda eq, x: eq.equilibrium(x * np.nan), "guess holds NaN"),
        (lambda eq, x: eq.equilibrium(0 * x), "the quaternion of 'base' is zero"),
        (lambda eq, x: eq.linearize(x, inputs=[1]), r"inputs has shape \(1,\)"),
        (lambda eq, x: eq.linearize([x] * 2, t=[0] * 3), "do not form one batch"),
        (lambda eq, x: eq.linearize(np.empty((0, 157))), "the batch is empty"),
    ],
)
def test_bad_arguments_are_named(crab_eq, call, message):
    with pytest.raises(symcrab.InputError, match=message):
        call(crab_eq, crab_eq.initial_state)


def test_a_double_four_bar_is_a_pendulum_in_its_first_crank():
    """On its branch, 3 a'' = 3.5 g sin a + the sum of the efforts that turn with a."""
    eq = symcrab.generate(Path(__file__).parents[2] / "examples" / "double_four_bar.toml")
    along = np.array([1, -1, 0, 1, 1])
    linear = eq.linearize(np.r_[0.4 * along, 2 * along])
    assert linear.states == ["crank1", "crank1.rate"]
    np.testing.assert_allclose(linear.A, [[0, 1], [3.5 * 9.81 * np.cos(0.4) / 3, 0]], atol=1e-10)
    np.testing.assert_allclose(linear.B, [0 * along, along / 3], atol=1e-12)
    np.testing.assert_allclose(
        eq.equilibrium(np.r_[2.8 * along + 0.02, along]), np.r_[np.pi * along, 0 * along], atol=1e-10
    )
    with pytest.raises(symcrab.InputError, match="leaves a loop open"):
        eq.linearize(np.r_[0.4, np.zeros(9)])
    for off_flat in (0, 1e-4):
        with pytest.raises(symcrab.InputError, match="beside a singular pose"):
            eq.linearize(np.r_[(np.pi / 2 + off_flat) * along, along])


def test_a_moving_four_bars_linear_model_is_that_of_its_closed_neighbours():
    def rates(z):
        initial = dict(zip(["crank", "crank.rate"], z, strict=True))
        nearby = symcrab.generate(four_bar() | {"scenarios": {"there": {"initial": initial}}})
        return nearby.rhs(0, nearby.initial_state)[[0, 3]], nearby

    here = np.array([1.0, 7.0])
    expected = [(rates(here + nudge)[0] - rates(here - nudge)[0]) / 2e-5 for nudge in 1e-5 * np.eye(2)]
    eq = rates(here)[1]
    np.testing.assert_allclose(eq.linearize().A, np.transpose(expected), rtol=1e-7, atol=1e-9)
    x, name = eq.initial_state, "bodies.coupler.mass"
    heavier, lighter = (eq.with_parameters({name: 0.5 + change}).rhs(0, x) for change in (1e-5, -1e-5))
    np.testing.assert_allclose(eq.parameter_jacobian(0, x, [name])[:, 0], (heavier - lighter) / 2e-5, rtol=1e-7)
    by_u = eq.acceleration_jacobians(x[:3], x[3:])[1]
    np.testing.assert_allclose(by_u, eq.rhs_jacobian(0, x)[3:, 3:], atol=1e-12)
    np.testing.assert_allclose(by_u @ x[3:] / 2, eq.accelerations(x[:3], x[3:]) - eq.accelerations(x[:3], 0 * x[3:]))


def test_a_walker_on_linkages_comes_to_the_rest_that_a_long_run_finds():
    model = symcrab.load(walker(cranked=True)).with_parameters({"ground.friction": 0})
    eq = symcrab.generate(model, "stand")
    rest = eq.equilibrium()
    settled = symcrab.simulate(model, "stand", duration=30)["q"][-1].values
    np.testing.assert_allclose(rest[[2, *range(7, len(settled))]], settled[[2, *range(7, len(settled))]], atol=1e-6)
    linear = eq.linearize(rest)
    assert len(linear.states) == 2 * 7
    assert np.linalg.eigvals(linear.A).real.max() < 1e-4  # its place on the ground is neutral
