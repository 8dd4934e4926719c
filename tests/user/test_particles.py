"""One particle under odd loads and constraints, whose motion is plain."""

import warnings

import numpy as np
import pytest
import sympy as sp
from sympy.physics import mechanics as me

import symcrab
from symcrab import InputError, SymcrabWarning
from tests.support.sympy_models import particle, t

x, y, u, v, z, s = me.dynamicsymbols("x y u v z s")
g, k, size = sp.symbols("g k size")


def test_a_load_that_a_constraint_takes_up_is_not_taken_from_another_models_cache():
    for weight, wanted in ((g, 10), (g + 50 * k, 110)):
        eq = symcrab.generate(particle((-k * x, -weight), v, y), parameters={g: 10, k: 2})
        assert symcrab.simulate(eq, duration=0.01).multipliers[0] == pytest.approx(-wanted)
    with pytest.raises(InputError, match="no value is given for g"):
        symcrab.generate(particle((-k * x, -g), v, y), parameters={k: 2})


def test_a_state_may_drive_a_constraint_and_be_a_mass():
    """With u + v = z, the multiplier pushes alike along both. The mass z grows, and Kane's force is d(z u)/dt."""
    eq = symcrab.generate(particle((0, 0), u + v - z, mass=z), states={z: 3}, outputs={"rate": z.diff()})
    state = [0, 0, 2, -1, 1]
    np.testing.assert_allclose(eq.rhs(0, state), [2, -1, -3, 6, 3], rtol=1e-13)
    assert eq.outputs(0, state) == {"rate": 3}
    with pytest.raises(InputError, match="the rate of a state depends on Derivative"):
        symcrab.generate(particle((0, 0), u + v - z), states={z: u.diff()})


def test_an_unsymmetric_mass_is_refused_though_its_value_hides_that():
    ground, point = me.ReferenceFrame("N"), me.Point("P")
    point.set_vel(ground, x.diff() * ground.x)
    loads = [(point, -k * y.diff(t, 2) * ground.x)]
    method = me.LagrangesMethod(x.diff() ** 2 + y.diff() ** 2, [x, y], loads, frame=ground)
    with pytest.raises(InputError, match="symmetric mass matrix"):
        symcrab.generate(method, parameters={k: 0})


def test_inputs_move_the_constraints_of_an_equilibrium_and_drag_has_a_slope_at_rest():
    kane = particle((y - x - u * sp.sqrt(u**2 + v**2), 0), v - s.diff(), y - s)
    eq = symcrab.generate(kane, inputs=[s, s.diff(), s.diff(t, 2)])
    np.testing.assert_allclose(rest := eq.equilibrium(inputs=[1, 0, 0]), [1, 1, 0, 0], atol=1e-12)
    np.testing.assert_allclose(eq.linearize(rest, [1, 0, 0]).A, [[0, 1], [-1, 0]], atol=1e-12)


@pytest.mark.parametrize("length", [1e-7, 1e-4, 1e4])
def test_a_cartesian_pendulum_of_any_size_keeps_its_length_and_its_frequency(length):
    kane = particle((0, -4 * size), x * u + y * v, x**2 + y**2 - size**2)
    eq = symcrab.generate(kane, parameters={size: length}, initial={x: 0.6 * size, y: -size})
    np.testing.assert_allclose(eq.rhs(0, eq.initial_state)[2:] / length, [-1.92, -1.44], rtol=1e-12)
    np.testing.assert_allclose(eq.linearize(eq.equilibrium()).A, [[0, 1], [-4, 0]], atol=1e-9)
    run = symcrab.simulate(eq, duration=3, step=1e-3)
    np.testing.assert_allclose(np.linalg.norm(run.q, axis=1), length, rtol=1e-14)
    assert run.q.sel(coordinate="x").min() / length == pytest.approx(-0.6, abs=1e-4)


def test_a_system_in_lagranges_form_keeps_its_independent_coordinate():
    system = me.System()
    bob = system.fixed_point.locatenew("P", x * system.x + y * system.y)
    system.add_bodies(me.Particle("bob", bob, sp.IndexedBase("m")[0]))
    system.add_coordinates(x, y, independent=[True, False])
    system.add_holonomic_constraints(x**2 + y**2 - 1)
    eq = symcrab.generate(system, parameters={sp.IndexedBase("m")[0]: 1}, initial={x: 0.6, y: -0.5})
    np.testing.assert_allclose(eq.initial_state, [0.6, -0.8, 0, 0])


def test_a_solver_that_stalls_on_dry_friction_says_so_and_a_step_gets_through():
    eq = symcrab.generate(particle((-x - 0.3 * sp.sign(u), 0)), initial={x: 1})
    with warnings.catch_warnings(action="error"), pytest.raises(SymcrabWarning, match=r"at 6\.3\d* s, DOP853 is down"):
        symcrab.simulate(eq, duration=20)
    run = symcrab.simulate(symcrab.simulate(eq), duration=20, step=1e-4)
    assert symcrab.summary(run)["method"] == "rk4"
    assert run.q[-1, 0] == pytest.approx(-0.2, abs=2e-3)  # it swings about 0.3 to -0.4, and then about -0.3


@pytest.mark.parametrize("method", ["DOP853", "Radau", "LSODA"])
def test_a_solver_at_rest_misses_no_pulse_and_says_when_a_formula_ends(method):
    eq = symcrab.generate(particle((10 * sp.exp(-(((t - 0.5) / 0.03) ** 2)), sp.sqrt(k - t) / 1e9)), parameters={k: 9})
    assert symcrab.simulate(eq, method=method, duration=3).u[-1, 0] == pytest.approx(0.3 * np.sqrt(np.pi), rel=1e-6)
    with pytest.raises(symcrab.DivergenceError, match="check for a root") as caught:
        symcrab.simulate(eq, method=method, parameters={k: 0.777})
    assert caught.value.time == pytest.approx(0.777, abs=1e-6)
