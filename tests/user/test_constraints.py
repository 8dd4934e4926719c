"""Users' constraints and kinematic equations, solved with numbers, against closed forms."""

import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from sympy.physics import mechanics as me

import symcrab
from symcrab import InputError, SymcrabWarning
from symcrab.derivation.tree import Part
from symcrab.derivation.user.pivoting import solve_with_pivoting
from symcrab.program.ir import HUB
from symcrab.program.schedule import schedule
from symcrab.program.writer import Writer
from symcrab.verification.evaluator import Doubles, Evaluator
from tests.support.sympy_models import double_four_bar, t, top


def rates_of_top(x):
    """Euler's equations about the tip, and the rates of ZXY angles."""
    (_, b, c), spin = x[:3], x[3:]
    inertia, up = np.array([0.007, 0.007, 0.003]), np.array([-np.cos(b) * np.sin(c), np.sin(b), np.cos(b) * np.cos(c)])
    yaw = (spin[2] * np.cos(c) - spin[0] * np.sin(c)) / np.cos(b)
    moment = np.cross([0, 0, 0.1], -0.5 * 9.81 * up) - np.cross(spin, inertia * spin)
    return [yaw, spin[0] * np.cos(c) + spin[2] * np.sin(c), spin[1] - yaw * np.sin(b), *(moment / inertia)]


@pytest.mark.parametrize("explicit_spin", [False, True])
def test_a_top_on_zxy_angles_is_right_where_sympys_solve_gives_nan(explicit_spin):
    model = top(explicit_spin)
    at_zero = dict.fromkeys(model.q, 0)
    assert model.kane.forcing_full.xreplace(at_zero).has(sp.nan, sp.zoo)
    eq = symcrab.generate(model.kane, parameters=model.values, initial={"u1": 1, "u3": 60})
    for angles in ([0, 0, 0], [0, 0, 1e-9], [0.3, 0.2, np.pi], [0.3, 0.2, np.pi / 2], [1, -0.7, 2]):
        x = np.array([*angles, 1, -2, 60])
        np.testing.assert_allclose(eq.rhs(0, x), rates_of_top(x), rtol=1e-11, atol=1e-11)
    ours, wanted = (
        solve_ivp(rhs, (0, 0.5), eq.initial_state, "DOP853", rtol=1e-11, atol=1e-11).y[:, -1]
        for rhs in (eq.rhs, lambda _, x: rates_of_top(x))
    )
    np.testing.assert_allclose(ours, wanted, atol=1e-8)


def test_bodies_that_changed_after_the_equations_were_formed_are_not_believed():
    """The equations as SymPy holds them then serve, and their NaN is an error with a remedy."""
    model = top(explicit_spin=True)
    model.body.mass = 3 * model.m
    eq, x = symcrab.generate(model.kane, parameters=model.values), np.array([1, -0.7, 2, 1, -2, 60])
    np.testing.assert_allclose(eq.rhs(0, x), rates_of_top(x), rtol=1e-11)


def test_a_solve_that_cannot_be_avoided_raises_with_the_remedy():
    """SymPy has put its solution into a velocity constraint that is written with a coordinate's rate."""
    model = top(explicit_spin=True)
    (q1, _, _), (u1, u2, u3) = model.q, model.u

    def generated(**solver):
        constraint = {"u_dependent": [u3], "velocity_constraints": [q1.diff() - 5]}
        kane = me.KanesMethod(model.ground, model.q, [u1, u2], model.equations, **constraint, **solver)
        kane.kanes_equations(model.kane.bodies, model.kane.loads)
        return symcrab.generate(kane, parameters=model.values)

    with pytest.raises(InputError, match='kd_eqs_solver="CRAMER"'):
        solve_ivp(generated().rhs, (0, 1), [0, 0, 0, 0, 0, 5])
    assert generated(kd_eqs_solver="CRAMER").initial_state == pytest.approx([0, 0, 0, 0, 0, 5])


@pytest.fixture(scope="module")
def four_bars():
    model = double_four_bar()
    guess = {"w1": 1, "crank2": 0.2, "coupler2": -0.1}
    return symcrab.generate(model.system, initial=guess, outputs={"energy": model.energy, "top": model.top})


@pytest.mark.parametrize("settings", [{"step": 1e-3}, {"step": 0.9e-3, "sample": 0.09}, {"tolerance": 1e-10}])
def test_a_system_passes_through_ten_singular_poses(four_bars, settings):
    """The IFToMM double four-bar, whose reference is the equation of its parallelogram branch."""
    np.testing.assert_allclose(four_bars.initial_state, [0, 0, 0, 0, 0, 1, 1, 1, 0, 0], atol=1e-12)
    run = symcrab.simulate(four_bars, duration=10, **settings)
    assert np.abs(run.outputs.sel(output="energy") - 35.835).max() < 1e-3
    np.testing.assert_allclose(run.outputs[-1].sel(output=["top.x", "top.y"]), [0.32845811, 0.94451854], atol=1e-3)
    assert np.abs(run.holonomic_error).max() < 1e-11


def test_its_linear_model_has_one_freedom_and_is_refused_where_it_lies_flat(four_bars):
    linear = four_bars.linearize(four_bars.equilibrium([3, 3, 3, 0, 0, 0, 0, 0, 0, 0]))
    assert linear.states == ["crank1", "w1"]
    np.testing.assert_allclose(linear.A, [[0, 1], [-3.5 * 9.81 / 3, 0]], atol=1e-10)
    with pytest.raises(InputError, match="singular pose"):
        four_bars.linearize([np.pi / 2] * 3 + [0] * 7)
    with pytest.raises(InputError, match="breaks a constraint"):
        four_bars.linearize([0.1] + [0] * 9)


x, y, length = me.dynamicsymbols("x y length")
m, g, reel = sp.symbols("m g reel")


def on_a_string(**arguments):
    """A bob in Cartesian coordinates, on a string whose length is given. The constraint is stated twice."""
    constraint = (x**2 + y**2 - length**2) / 2
    lagrangian = m * (x.diff() ** 2 + y.diff() ** 2) / 2 - m * g * y
    method = me.LagrangesMethod(lagrangian, [x, y], hol_coneqs=[constraint, 1000 * constraint])
    return symcrab.generate(method, parameters={m: 2, g: 9.81, reel: 0.2}, **arguments)


@pytest.fixture(scope="module")
def reeled():
    return on_a_string(inputs={length: 1 + reel * sp.sin(3 * t)}, initial={x: 0.6, y: -0.8})


def test_a_redundant_constraint_that_moves_with_time_gives_the_polar_equation(reeled):
    def polar(time, state):
        angle, rate = state
        return rate, -(9.81 * np.sin(angle) + 1.2 * np.cos(3 * time) * rate) / (1 + 0.2 * np.sin(3 * time))

    assert reeled.states == ["x", "y", "x.rate", "y.rate"]
    run = symcrab.simulate(reeled, duration=3, step=1e-3)
    time, string = run.time.values, run.inputs.values[:, 0]
    angle, rate = solve_ivp(polar, (0, 3), [np.arcsin(0.6), 0], "DOP853", time, rtol=1e-12, atol=1e-12).y
    np.testing.assert_allclose(run.q, (string * [np.sin(angle), -np.cos(angle)]).T, atol=1e-8)
    tension = 2 * (9.81 * np.cos(angle) + string * rate**2 + 1.8 * np.sin(3 * time))
    np.testing.assert_allclose(run.multipliers.values @ [1, 1000] * string, tension, atol=1e-7)
    assert np.abs(run.holonomic_error[:, 0]).max() < 1e-15


def test_the_same_motion_may_be_given_by_numbers_with_its_derivatives(reeled):
    with pytest.raises(InputError, match=r"Derivative\(length\(t\), \(t, 2\)\)"):
        on_a_string(inputs=[length, length.diff()])
    eq, state = on_a_string(inputs=[length, length.diff(), length.diff(t, 2)]), [0.5, -0.9, 1, 2]
    motion = [1 + 0.2 * np.sin(3), 0.6 * np.cos(3), -1.8 * np.sin(3)]
    np.testing.assert_allclose(eq.rhs(1, state, motion), reeled.rhs(1, state), rtol=1e-12)


def test_a_start_that_breaks_the_constraints_is_moved_with_a_warning_or_refused(reeled):
    with pytest.warns(SymcrabWarning, match="'x' starts at 0.6 and not at 1.2"):
        symcrab.simulate(reeled, initial={x: 1.2, y: -1.6}, duration=0.01)
    method = me.LagrangesMethod(x.diff() ** 2 + y.diff() ** 2, [x, y], hol_coneqs=[x - y, sp.cos(x) - 2])
    with pytest.raises(InputError, match=r"holonomic constraint 1 \(counted from 0\) cannot be met, and stays at -1"):
        symcrab.simulate(symcrab.generate(method))


@pytest.mark.parametrize("size", [1e-4, 1e3])
def test_a_sleigh_with_a_massless_wheel_and_a_force_in_evidence_at_any_size(size):
    """Chaplygin's sleigh has v' = a w^2 and (I + m a^2) w' = -m a v w. Its wheel turns with the skate."""
    q, (v, w, slip, spin, aux, side) = me.dynamicsymbols("angle wheel"), me.dynamicsymbols("v w slip spin aux side")
    a, inertia = sp.symbols("a inertia")
    ground, skate = me.ReferenceFrame("N"), me.Point("S")
    frame = ground.orientnew("B", "Axis", (q[0], ground.z))
    frame.set_ang_vel(ground, w * ground.z)
    skate.set_vel(ground, v * frame.x + (slip + aux) * frame.y)
    centre = skate.locatenew("C", a * frame.x)
    centre.v2pt_theory(skate, ground, frame)
    constraints = {"u_dependent": [slip, spin], "velocity_constraints": [slip, a * spin - v], "u_auxiliary": [aux]}
    kane = me.KanesMethod(ground, q, [v, w], [q[0].diff() - w, q[1].diff() - spin], **constraints)
    body = me.RigidBody("sleigh", centre, frame, m, (me.inertia(frame, 0, 0, inertia), centre))
    kane.kanes_equations([body], [(skate, side * frame.y)])
    values = {m: size**3, a: size, inertia: size**5 / 2}
    eq = symcrab.generate(kane, parameters=values, initial={v: 3 * size, w: 2})
    np.testing.assert_allclose(eq.initial_state[4:], [0, 3], atol=1e-12)
    rates = eq.rhs(0, eq.initial_state) / [1, 1, size, 1, size, 1]
    np.testing.assert_allclose(rates, [2, 3, 4, -4, 0, 4], atol=1e-12)


def test_a_quaternion_keeps_its_length_though_no_speed_can_change_it():
    q, u, ground = me.dynamicsymbols("e0:4"), me.dynamicsymbols("w1:4"), me.ReferenceFrame("N")
    frame, centre = ground.orientnew("B", "Quaternion", q), me.Point("C")
    frame.set_ang_vel(ground, u[0] * frame.x + u[1] * frame.y + u[2] * frame.z)
    centre.set_vel(ground, 0)
    turning = (sp.Quaternion(*q) * sp.Quaternion(0, *u) / 2).args
    norm = {"q_dependent": q[:1], "configuration_constraints": [sum(each**2 for each in q) - 1]}
    kane = me.KanesMethod(ground, q[1:], u, [a.diff() - b for a, b in zip(q, turning, strict=True)], **norm)
    body = me.RigidBody("body", centre, frame, 1, (me.inertia(frame, 1, 2, 3), centre))
    kane.kanes_equations([body])
    momentum = {"H": body.angular_momentum(centre, ground)}
    eq = symcrab.generate(kane, initial={"e0": 0.9, "w1": 1, "w2": 10}, outputs=momentum)
    run = symcrab.simulate(eq, duration=5, step=0.01)
    np.testing.assert_allclose(np.linalg.norm(run.q, axis=1), 1, rtol=1e-14)
    np.testing.assert_allclose(run.outputs, np.tile([1, 20, 0], (501, 1)), atol=1e-3)


@settings(max_examples=60)
@given(st.integers(1, 5), st.data())
def test_pivoting_solves_any_regular_system_whichever_entries_vanish(size, data):
    kinds = st.lists(st.sampled_from([0, 0, 1, -2, "zero here", "any", "any"]), min_size=size**2, max_size=size**2)
    writer, random = Writer(), np.random.default_rng(size)
    entries, values = data.draw(kinds), {}
    for n, kind in enumerate(entries):
        values[f"a{n}"] = np.array([{"zero here": 0.0, "any": random.normal()}.get(kind, kind)], float)
    matrix = np.reshape(list(values.values()), (size, size))
    assume(np.linalg.cond(matrix) < 1e3)
    symbols = [writer.variable(f"a{n}") if isinstance(kind, str) else sp.S(kind) for n, kind in enumerate(entries)]
    with writer.section("solve") as section:
        rows = [symbols[n : n + size] for n in range(0, size**2, size)]
        for n, each in enumerate(solve_with_pivoting(Part(writer, "s", HUB), rows, [sp.S(n + 1) for n in range(size)])):
            writer.assign(writer.variable(f"x{n}"), each)
    programs = schedule(writer, {"solve": [section]}).programs
    found = Evaluator(Doubles(), {HUB: 1}).after(programs["setup"] + programs["solve"], values)
    wanted = np.linalg.solve(matrix, np.arange(1, size + 1))
    np.testing.assert_allclose([found[f"x{n}"][0] for n in range(size)], wanted, atol=1e-10)
