"""Equations from a user's own KanesMethod, in each language."""

import numpy as np
import pytest
import sympy as sp
from sympy.physics import mechanics as me

import symcrab
from symcrab.verification.published.examples import example
from tests.support.exported import OCTAVE, InC, imported, in_octave


def driven_bead():
    """A bead on the wire y = cosh x, with a force, a lagging controller, and a load that grows with the time."""
    x, y, vx, vy, push, lag = me.dynamicsymbols("x y vx vy push lag")
    (m, g), t, ground, origin = sp.symbols("m g"), me.dynamicsymbols._t, me.ReferenceFrame("N"), me.Point("O")
    place = origin.locatenew("P", x * ground.x + y * ground.y)
    place.set_vel(ground, vx * ground.x + vy * ground.y)
    kane = me.KanesMethod(
        ground,
        [x],
        [vx],
        [x.diff() - vx, y.diff() - vy],
        q_dependent=[y],
        u_dependent=[vy],
        configuration_constraints=[y - sp.cosh(x)],
        velocity_constraints=[vy - sp.sinh(x) * vx],
    )
    force = (push - lag + sp.erf(t) - sp.atan(vx)) * ground.x - m * g * ground.y
    kane.kanes_equations([me.Particle("bead", place, m)], [(place, force)])
    given = {"inputs": {push: 0.3}, "states": {lag: x - lag}, "outputs": {"power": push * vx, "height": y}}
    return symcrab.generate(kane, parameters={m: 2, g: 9.81}, initial={x: 0.5, lag: 0.1}, **given)


@pytest.fixture(scope="module", params=[driven_bead, example("rolling_disc").rolling_disc])
def eq(request):
    return request.param()


def calls(eq):
    """Return the arguments of each function, in an order in which each would spoil the next if it could."""
    random, size = np.random.default_rng(0), len(eq.speeds)
    x, tau, inputs = (random.normal(size=n) / 5 for n in (len(eq.states), size, len(eq.inputs)))
    q, u = np.split(x, [len(eq.coordinates), len(eq.coordinates) + size])[:2]
    return [
        ("rhs", 0.7, x, inputs),
        ("inverse_dynamics", q, u, tau, 0.2),
        ("accelerations", q, u, tau, 0.3),
        ("rhs", 0.7, x),
        ("mass_matrix", q, 0.4),
        ("forcing", q, u, 0.5),
    ]


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-12, strict=True)


def test_numpy(eq, tmp_path):
    module = imported(symcrab.export(eq, "numpy", tmp_path))
    assert_same(module.initial_state, eq.initial_state)
    for name, *arguments in calls(eq):
        assert_same(getattr(module, name)(*arguments), getattr(eq, name)(*arguments))
    if expected := eq.outputs(*(arguments := calls(eq)[0][1:])):
        assert dict(zip(module.outputs, module.output_values(*arguments), strict=True)) == pytest.approx(expected)


@pytest.mark.skipif(not OCTAVE, reason="Octave is not installed")
def test_matlab(eq, tmp_path):
    texts = [f"eq.{name}({', '.join(str(np.asarray(x).tolist()) for x in given)})" for name, *given in calls(eq)]
    for found, (name, *given) in zip(in_octave(symcrab.export(eq, "matlab", tmp_path), texts), calls(eq), strict=True):
        assert_same(found, getattr(eq, name)(*given).reshape(len(found), -1))


def test_c(eq, tmp_path):
    model, driven = InC(symcrab.export(eq, "c", tmp_path)), calls(eq)[0][1:]
    for name, *arguments in [*calls(eq), ("rhs_jacobian", *driven), ("input_jacobian", *driven)]:
        assert_same(getattr(model, name)(*arguments), getattr(eq, name)(*arguments))

    values = 1.1 * model.get_parameters()
    changed = eq.with_parameters(dict(zip(model.names("parameters"), values, strict=True)))
    model.set_parameters(values)
    model.set_state(changed.initial_state)  # which keeps the new constraints
    for _ in range(500):
        model.step(1e-3)
    run = symcrab.simulate(changed, duration=0.5, step=1e-3)
    end = np.concatenate([run["q"][-1], run["u"][-1]])
    np.testing.assert_allclose(model.get_state()[: len(end)], end, rtol=0, atol=1e-9)
