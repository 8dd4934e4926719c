import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import symcrab
from tests.support.models import G, pendulum_tables, random_state


@pytest.fixture
def state(crab_eq):
    return random_state(crab_eq, np.random.default_rng(0))


def every_call(eq, q, u, tau):
    x = eq.initial_state
    return [
        eq.accelerations(q, u, tau),
        eq.mass_matrix(q),
        eq.forcing(q, u),
        eq.inverse_dynamics(q, u, tau),
        eq.position(q, "L1"),
        eq.point_jacobian(q, "L1"),
        eq.rhs(0.3, x),
        x,
    ]


def test_names_follow_the_file(crab_eq):
    assert crab_eq.coordinates[:9] == [f"base.{each}" for each in ("x", "y", "z", "qw", "qx", "qy", "qz")] + [
        "R1.coxa",
        "R1.basis",
    ]
    assert crab_eq.speeds[:7] == [f"base.{each}" for each in ("vx", "vy", "vz", "wx", "wy", "wz")] + ["R1.coxa"]
    assert len(crab_eq.states) == len(crab_eq.initial_state) == 55 + 54 + 48


def test_a_pendulum_is_the_textbooks():
    eq = symcrab.generate(pendulum_tables())
    assert eq.mass_matrix([0.3]) == pytest.approx(np.array([[1 / 6]]))
    assert eq.forcing([0.3], [2]) == pytest.approx([-2 * G * 0.25 * np.sin(0.3)])
    assert eq.rhs(0, [0.3, 2]) == pytest.approx([2, -3 * G * np.sin(0.3)])
    assert eq.with_parameters({"bodies.arm.length": "1 m"}).accelerations([0.3], [0]) == pytest.approx(
        [-1.5 * G * np.sin(0.3)]
    )


def test_the_calls_agree_with_each_other(crab_eq, state):
    q, u, tau = state
    udot = crab_eq.accelerations(q, u, tau)
    np.testing.assert_allclose(crab_eq.mass_matrix(q) @ udot, crab_eq.forcing(q, u) + tau, atol=1e-9)
    np.testing.assert_allclose(crab_eq.inverse_dynamics(q, u, udot), tau, atol=1e-9)


def test_every_call_returns_a_new_array(crab_eq, state):
    first = every_call(crab_eq, *state)
    kept = [each.copy() for each in first]
    for each in every_call(crab_eq, *state):
        each[...] = np.nan
    for result, copy, again in zip(first, kept, every_call(crab_eq, *state), strict=True):
        np.testing.assert_array_equal(result, copy)
        np.testing.assert_array_equal(again, copy)


@pytest.mark.parametrize(
    "disguise",
    [
        list,
        tuple,
        lambda a: np.repeat(a, 2)[::2],
        lambda a: a[::-1].copy()[::-1],
        lambda a: a.astype(">f8"),
        lambda a: np.broadcast_to(a, a.shape),
    ],
    ids=["list", "tuple", "strided", "reversed", "big-endian", "read-only"],
)
def test_any_array_like_gives_the_same_bits(crab_eq, state, disguise):
    for plain, disguised in zip(every_call(crab_eq, *state), every_call(crab_eq, *map(disguise, state)), strict=True):
        np.testing.assert_array_equal(disguised, plain)


def test_leading_axes_are_a_batch_and_broadcast(crab_eq):
    random = np.random.default_rng(1)
    q, u = np.asfortranarray(random.normal(size=(2, 1, 55))), random.normal(size=(3, 54))
    batch = crab_eq.accelerations(q, u)
    assert batch.shape == (2, 3, 54)
    np.testing.assert_array_equal(batch[1, 2], crab_eq.accelerations(q[1, 0], u[2]))
    np.testing.assert_array_equal(crab_eq.mass_matrix(q)[1, 0], crab_eq.mass_matrix(q[1, 0]))
    np.testing.assert_array_equal(crab_eq.point_jacobian(q, "R2")[1, 0], crab_eq.point_jacobian(q[1, 0], "R2"))
    np.testing.assert_array_equal(crab_eq.rhs([0, 1], crab_eq.initial_state)[1], crab_eq.rhs(1, crab_eq.initial_state))
    assert crab_eq.accelerations(np.empty((0, 55)), u[0]).shape == (0, 54)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda eq, q, u: eq.accelerations(u, u), r"q has shape \(54,\), but needs \(55,\)"),
        (lambda eq, q, u: eq.accelerations(q, u, 1.0), r"tau has shape \(\)"),
        (lambda eq, q, u: eq.mass_matrix(q[:, None]), r"q has shape \(55, 1\)"),
        (lambda eq, q, u: eq.forcing([q] * 2, [u] * 3), "do not form one batch"),
        (lambda eq, q, u: eq.forcing(q, u * 1j), "u must be an array of real numbers"),
        (lambda eq, q, u: eq.forcing(q, [u, u * np.nan]), r"u holds NaN or infinity at index \(1,\)"),
        (lambda eq, q, u: eq.accelerations(0 * q, u), "quaternion of zeros"),
        (lambda eq, q, u: eq.rhs(0, q), r"x has shape \(55,\), but needs \(157,\)"),
        (lambda eq, q, u: eq.position(q, "l1"), "did you mean 'L1'"),
    ],
)
def test_bad_arguments_are_named(crab_eq, state, call, message):
    with pytest.raises(symcrab.InputError, match=message):
        call(crab_eq, *state[:2])


def test_equations_survive_pickling_with_their_parameters(crab_eq, state):
    changed = symcrab.generate(crab_eq.model, scenario="drop").with_parameters({"legs.L1.merus.mass": "20 g"})
    restored = pickle.loads(pickle.dumps(changed))
    for before, after in zip(every_call(changed, *state), every_call(restored, *state), strict=True):
        np.testing.assert_array_equal(after, before)
    assert (restored.mass_matrix(state[0]) != crab_eq.mass_matrix(state[0])).any()


def test_the_right_hand_side_is_pure(crab_eq):
    x = crab_eq.initial_state
    first = crab_eq.rhs(1.0, x)
    crab_eq.rhs(7.0, x + 0.01)
    np.testing.assert_array_equal(crab_eq.rhs(1.0, x), first)


def test_solve_ivp_takes_the_right_hand_side(crab_eq):
    solution = solve_ivp(crab_eq.rhs, (0, 0.05), crab_eq.initial_state, method="LSODA", rtol=1e-7, atol=1e-9)
    run = symcrab.simulate(crab_eq, duration=0.05, step=1e-5)
    np.testing.assert_allclose(solution.y[:55, -1], run["q"][-1], atol=1e-5)


def test_threads_may_share_equations(crab_eq):
    random = np.random.default_rng(2)
    batches = [(random.normal(size=(rows, 55)), random.normal(size=(rows, 54))) for rows in [1, 3000] * 8]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda batch: crab_eq.accelerations(*batch), batches))
    for batch, result in zip(batches, together, strict=True):
        np.testing.assert_array_equal(result, crab_eq.accelerations(*batch))
