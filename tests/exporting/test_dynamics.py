"""Each language's functions, against the compiled Cython module."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import symcrab
from tests.support.exported import OCTAVE, imported, in_octave
from tests.support.models import relative_error

NAMES = ["crab", "walker", "laws", "linkage", "regulated"]
TIME = 0.7
needs_octave = pytest.mark.skipif(not OCTAVE, reason="Octave is not installed")


def near_the_start(eq, *batch):
    """Return q, u, tau and x. Contacts press and slide there, loops are a little open, and no quaternion is a unit."""
    random, (nq, nu) = np.random.default_rng(0), (len(eq.coordinates), len(eq.speeds))
    x = eq.initial_state + 0.02 * random.normal(size=(*batch, len(eq.states)))
    x[..., nq : nq + nu] *= 20
    x[..., 2:3] -= 0.03
    return x[..., :nq], x[..., nq : nq + nu], 0.01 * random.normal(size=(*batch, nu)), x


def answers(eq, q, u, tau, x, point):
    return {
        "accelerations": eq.accelerations(q, u, tau),
        "free accelerations": eq.accelerations(q, u),
        "mass_matrix": eq.mass_matrix(q),
        "inverse_dynamics": eq.inverse_dynamics(q, u, tau),
        "forcing": eq.forcing(q, u),
        "point_jacobian": eq.point_jacobian(q, point),
        "position": eq.position(q, point),
        "rhs": eq.rhs(TIME, x),
    }


def assert_same(found, expected):
    assert {name: value.shape for name, value in found.items()} == {name: x.shape for name, x in expected.items()}
    errors = {name: relative_error(found[name], value) for name, value in expected.items()}
    assert {name: error for name, error in errors.items() if not error < 1e-9} == {}


@pytest.mark.parametrize("name", NAMES)
def test_c(exports, name):
    eq, model = exports.eq(name), exports.in_c(name)
    for listing in ("coordinates", "speeds", "states", "inputs", "points"):
        assert model.names(listing) == getattr(eq, listing)
    np.testing.assert_allclose(model.get_state(), eq.initial_state, rtol=0, atol=1e-12)
    *_, tau, x = state = near_the_start(eq)
    assert relative_error(model.rhs(TIME, x, tau), eq.rhs(TIME, x, tau)) < 1e-9
    assert_same(answers(model, *state, len(eq.points) - 1), answers(eq, *state, eq.points[-1]))


@pytest.mark.parametrize("name", ["crab", "linkage"])
def test_the_derivatives_in_c(exports, name):
    eq, model = exports.eq(name), exports.in_c(name)
    q, u, tau, x = near_the_start(eq)
    found, expected = (
        dict(
            enumerate(
                [each.rhs_jacobian(TIME, x), *each.acceleration_jacobians(q, u, tau), each.input_jacobian(TIME, x)]
            )
        )
        for each in (model, eq)
    )
    assert_same(found, expected)


@pytest.mark.parametrize("name", NAMES)
def test_numpy_singly_and_in_batches(exports, name):
    eq, module = exports.eq(name), imported(exports.path(name, "numpy"))
    for listing in ("coordinates", "speeds", "states", "inputs", "points"):
        assert getattr(module, listing) == getattr(eq, listing)
    np.testing.assert_allclose(module.initial_state, eq.initial_state, rtol=0, atol=1e-12)
    q, u, tau, x = near_the_start(eq, 2, 17)  # the crab's mass matrices then come in several parts
    for state in ((q[0, 0].tolist(), u[0, 0], tau[0, 0], x[0, 0]), (q, u[0], tau[:, :1], x)):
        assert_same(answers(module, *state, eq.points[-1]), answers(eq, *state, eq.points[-1]))
    assert relative_error(module.rhs(TIME, x[0, 0], tau[0, 0]), eq.rhs(TIME, x[0, 0], tau[0, 0])) < 1e-9
    assert module.mass_matrix(q[:0]).shape == (0, 17, len(eq.speeds), len(eq.speeds))


@needs_octave
@pytest.mark.parametrize("name", NAMES)
def test_matlab(exports, name):
    eq = exports.eq(name)
    q, u, tau, x = near_the_start(eq)
    expected = answers(eq, q, u, tau, x, eq.points[-1]) | {"driven": eq.rhs(TIME, x, tau), "x": eq.initial_state}
    calls = "accelerations(q,u',tau) accelerations(q,u) mass_matrix(q) inverse_dynamics(q,u,tau) forcing(q,u)"
    calls += " point_jacobian(q,eq.points{end}) position(q,eq.points{end}) rhs(t,x) rhs(t,x,tau) initial_state"
    found = in_octave(exports.path(name, "matlab"), [f"eq.{x}" for x in calls.split()], q=q, u=u, tau=tau, x=x, t=TIME)
    columns = {key: value.reshape(len(value), -1) for key, value in expected.items()}
    assert_same(dict(zip(expected, found, strict=True)), columns)


def _end_of_swing(exports):
    run = symcrab.simulate(exports.eq("linkage"), duration=0.3)
    return np.concatenate([run["q"][-1], run["u"][-1]])


def test_solve_ivp_takes_the_numpy_module(exports):
    module = imported(exports.path("linkage", "numpy"))
    found = solve_ivp(module.rhs, (0, 0.3), module.initial_state, rtol=1e-9, atol=1e-9).y[:, -1]
    assert relative_error(found, _end_of_swing(exports)) < 1e-7


@needs_octave
def test_ode45_takes_the_matlab_function(exports):
    solve = "[t, x] = ode45(eq.rhs, [0 0.3], eq.initial_state, odeset('RelTol', 1e-9, 'AbsTol', 1e-9));"
    [found] = in_octave(exports.path("linkage", "matlab"), ["x(end, :)"], solve)
    assert relative_error(found[0], _end_of_swing(exports)) < 1e-7


def test_numpy_explains_bad_arguments(exports):
    module, q = imported(exports.path("linkage", "numpy")), np.ones(5)
    for call, words in [
        (lambda: module.mass_matrix(q[1:]), "q must be real, with a last axis of 5"),
        (lambda: module.forcing(q, q * 1j), "u must be real"),
        (lambda: module.forcing(q, None), "u must be real"),
        (lambda: module.forcing(q * np.nan, q), "not finite"),
        (lambda: module.position(q, "tip"), "there is no point 'tip'"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()


@needs_octave
def test_matlab_explains_bad_arguments(exports):
    faults = {"mass_matrix(1)": "length 5", "forcing(q, q*1i)": "u must", "forcing(q*NaN, q)": "finite"}
    faults["position(q, 'tip')"] = "no such point"
    tries = [f"m{n} = ''; try, eq.{call}; catch e, m{n} = e.message; end" for n, call in enumerate(faults)]
    counts = [f"numel(strfind(m{n}, '{words}'))" for n, words in enumerate(faults.values())]
    assert in_octave(exports.path("linkage", "matlab"), counts, "\n".join(tries), q=np.ones(5)) == [1] * len(faults)
