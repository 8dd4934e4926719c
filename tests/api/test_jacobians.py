import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import symcrab
from symcrab.api.calculus import of_model
from symcrab.model.model import lanes_of
from tests.support import cart_pole
from tests.support.differences import differences, displaced, row_error
from tests.support.hopper import hopper
from tests.support.models import random_state, random_tree, relative_error
from tests.support.pinocchio_twin import PinocchioTwin
from tests.support.processes import python


def two_kinds_of_limb():
    """A free base with a ball joint, five limbs that hang from it, and two of another kind."""
    tables = random_tree(3, kinds=("ball",), limbs=5, limb_kinds=("revolute", "prismatic"))
    others = random_tree(4, kinds=("ball",), limbs=2, limb_kinds=("ball",))["limbs"]["limbs"]["each"]
    tables["limbs"]["limbs"]["parent"] = "b1"
    tables["limbs"]["others"] = {"parent": "b0", "each": {f"other_{name}": limb for name, limb in others.items()}}
    return tables


@pytest.fixture(scope="module")
def tree_eq():
    eq = symcrab.generate(two_kinds_of_limb())
    assert sorted(lanes_of(eq.model).counts.values()) == [1, 2, 5]
    return eq


@pytest.fixture(scope="module")
def striding(crab_eq):
    """A time and a state of the walk, with feet that slide and feet that swing, and a joint past its stop."""
    t, x = 0.9, crab_eq.initial_state
    x[2] -= 2e-3
    x[55:] += 0.02 * np.random.default_rng(0).normal(size=len(x) - 55)
    x[crab_eq.states.index("L2.merus")] = 0.2
    x[crab_eq.states.index("R1.basis")] -= 0.3
    return t, x


@pytest.mark.parametrize("name", ["crab_eq", "tree_eq"])
def test_acceleration_jacobians_are_pinocchios(name, request):
    eq, random = request.getfixturevalue(name), np.random.default_rng(0)
    twin = PinocchioTwin(eq)
    for state in (random_state(eq, random) for _ in range(5)):
        for ours, theirs in zip(eq.acceleration_jacobians(*state), twin.acceleration_jacobians(*state), strict=True):
            assert relative_error(ours, theirs) < 1e-10


def test_acceleration_jacobians_are_those_of_differences_at_any_length_of_quaternion(tree_eq):
    q, u, tau = random_state(tree_eq, np.random.default_rng(1))
    longer = q * [3 if name.split(".")[-1] in ("qw", "qx", "qy", "qz") else 1 for name in tree_eq.coordinates]
    functions = (
        lambda change: tree_eq.accelerations(displaced(tree_eq.coordinates, q, change), u, tau),
        lambda change: tree_eq.accelerations(q, u + change, tau),
        lambda change: tree_eq.accelerations(q, u, tau + change),
    )
    for found, function in zip(tree_eq.acceleration_jacobians(longer, u, tau), functions, strict=True):
        assert row_error(found, differences(function, len(u), 1e-4)) < 1e-9


def test_the_general_way_gives_pinocchios_acceleration_jacobians_too(monkeypatch):
    eq, _ = hopper()
    state = random_state(eq, np.random.default_rng(2))
    monkeypatch.setattr(of_model, "is_tree", lambda structure: False)
    expected = PinocchioTwin(eq).acceleration_jacobians(*state)
    for ours, theirs in zip(eq.acceleration_jacobians(*state), expected, strict=True):
        assert relative_error(ours, theirs) < 1e-10


def test_the_crabs_rhs_jacobian_is_that_of_differences(crab_eq, striding):
    t, x = striding
    expected = differences(lambda change: crab_eq.rhs(t, x + change), len(x), 1e-6)
    assert row_error(crab_eq.rhs_jacobian(t, x), expected) < 1e-7


def test_the_other_laws_have_the_slopes_of_differences_too():
    eq, x = hopper()
    assert row_error(eq.rhs_jacobian(0, x), differences(lambda change: eq.rhs(0, x + change), len(x), 1e-5)) < 1e-9


def test_an_input_acts_through_the_mass_matrix(crab_eq, striding):
    t, x = striding
    found = crab_eq.input_jacobian(t, x)
    np.testing.assert_allclose(crab_eq.mass_matrix(x[:55]) @ found[55:109], np.eye(54), atol=1e-10)
    assert not found[:55].any() and not found[109:].any()


def test_the_cart_poles_jacobians_are_the_textbooks():
    eq = symcrab.generate(cart_pole.cart_pole_tables())
    x = np.array([0.2, 0.7, -1.0, 2.0])
    expected = np.transpose([cart_pole.rhs(x + 1e-30j * each).imag / 1e-30 for each in np.eye(4)])
    assert relative_error(eq.rhs_jacobian(0, x), expected) < 1e-14
    by_tau = np.linalg.inv(cart_pole.mass_matrix(x[1]))
    assert relative_error(np.hstack(eq.acceleration_jacobians(x[:2], x[2:])), np.hstack([expected[2:], by_tau])) < 1e-14


@pytest.mark.parametrize("method", ["Radau", "LSODA"])
def test_solve_ivp_takes_the_jacobian(crab_eq, method):
    options = {"method": method, "jac": crab_eq.rhs_jacobian, "rtol": 1e-7, "atol": 1e-9}
    solution = solve_ivp(crab_eq.rhs, (0, 0.02), crab_eq.initial_state, **options)
    assert solution.njev > 0
    np.testing.assert_allclose(
        solution.y[:55, -1], symcrab.simulate(crab_eq, duration=0.02, step=1e-5).q[-1], atol=1e-5
    )


def test_leading_axes_are_a_batch_and_broadcast(crab_eq, striding):
    random = np.random.default_rng(3)
    q, u = random.normal(size=(2, 1, 55)), random.normal(size=(3, 54))
    alone = crab_eq.acceleration_jacobians(q[1, 0].tolist(), u[2])
    for batch, each in zip(crab_eq.acceleration_jacobians(q, u), alone, strict=True):
        assert batch.shape == (2, 3, 54, 54)
        np.testing.assert_array_equal(batch[1, 2], each)
    assert crab_eq.acceleration_jacobians(np.empty((0, 55)), u[0])[0].shape == (0, 54, 54)
    for call in (crab_eq.rhs_jacobian, crab_eq.input_jacobian):
        np.testing.assert_array_equal(call([0, striding[0]], striding[1])[1], call(*striding))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda eq, q, u, x: eq.acceleration_jacobians(u, u), r"q has shape \(54,\), but needs \(55,\)"),
        (lambda eq, q, u, x: eq.acceleration_jacobians(q, [u, u * np.nan]), r"u holds NaN or infinity at index \(1,\)"),
        (lambda eq, q, u, x: eq.acceleration_jacobians(0 * q, u), "quaternion of zeros"),
        (lambda eq, q, u, x: eq.rhs_jacobian(0, q), r"x has shape \(55,\), but needs \(157,\)"),
        (lambda eq, q, u, x: eq.rhs_jacobian("now", x), "t must be an array of real numbers"),
        (lambda eq, q, u, x: eq.input_jacobian([0, 1], [x] * 3), "do not form one batch"),
    ],
)
def test_bad_arguments_are_named_and_spoil_no_later_call(crab_eq, call, message):
    q, u, _ = random_state(crab_eq, np.random.default_rng(4))
    x = crab_eq.initial_state
    before = [*crab_eq.acceleration_jacobians(q, u), crab_eq.rhs_jacobian(0, x)]
    with pytest.raises(symcrab.InputError, match=message):
        call(crab_eq, q, u, x)
    np.testing.assert_equal([*crab_eq.acceleration_jacobians(q, u), crab_eq.rhs_jacobian(0, x)], before)


def test_threads_and_pickles_give_the_same_bits(crab_eq):
    random = np.random.default_rng(5)
    batches = [(random.normal(size=(rows, 55)), random.normal(size=(rows, 54))) for rows in [1, 50] * 4]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda batch: crab_eq.acceleration_jacobians(*batch), batches))
    restored = pickle.loads(pickle.dumps(crab_eq))
    for found, batch in zip(together, batches, strict=True):
        np.testing.assert_array_equal(found, restored.acceleration_jacobians(*batch))


def test_built_derivatives_need_no_generator_and_no_compiler(crab_eq):
    crab_eq.rhs_jacobian(0, crab_eq.initial_state)
    script = """
import sys, symcrab
eq = symcrab.generate("crab").with_parameters({"legs.*.merus.length": 0.05})
eq.linearize(eq.equilibrium())
print(*{"sympy", "Cython"} & set(sys.modules))
"""
    done = python("-c", script, CC="no-such-compiler")
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, "", "")
