"""A user's own KanesMethod through every verb, against SymPy's own evaluation."""

import json
import pickle

import numpy as np
import pytest
import sympy as sp
import xarray as xr
from scipy.integrate import solve_ivp
from sympy.physics import mechanics as me

import symcrab
from symcrab import InputError
from tests.support.processes import python
from tests.support.sympy_models import chain, t

X = np.array([0.7, -0.4, 1.1, 2.0])


@pytest.fixture(scope="module")
def model():
    return chain(2)


def generated(model, **changes):
    height = model.place.dot(model.ground.y)
    outputs = {"height": height, "tip": model.tip.acc(model.ground)}
    given = {"parameters": model.values, "inputs": [model.torque], "initial": {model.q[0]: 1.0}, "outputs": outputs}
    return symcrab.generate(model.kane, **given | changes)


@pytest.fixture(scope="module")
def eq(model):
    return generated(model)


@pytest.fixture(scope="module")
def at(model):
    """Evaluate by SymPy, at X and with a torque of 0.3."""
    values = model.values | dict(zip([*model.q, *model.u], X, strict=True)) | {model.torque: 0.3}
    return lambda matrix: np.array(sp.Matrix(matrix).xreplace(values), float).squeeze()


@pytest.fixture(scope="module")
def rates(model):
    return model.kane.mass_matrix_full.LUsolve(model.kane.forcing_full)


@pytest.fixture(scope="module")
def run(eq):
    return symcrab.simulate(eq, duration=1.0, step=1e-3, parameters={"torque": 0.5})


def test_the_names_are_the_users_in_their_own_order(eq):
    assert isinstance(eq, symcrab.Equations)
    assert (eq.coordinates, eq.speeds, eq.inputs) == (["q0", "q1"], ["u0", "u1"], ["torque"])
    assert eq.states == ["q0", "q1", "u0", "u1"]
    assert eq.initial_state.tolist() == [1, 0, 0, 0]


def test_the_equations_are_sympys(model, eq, at, rates):
    driven, (q, u) = eq.with_parameters({model.torque: 0.1}), np.split(X, 2)
    assert driven.source == eq.source
    np.testing.assert_allclose([eq.rhs(0, X, [0.3]), driven.rhs(0.0, X, 0.2)], [at(rates)] * 2, rtol=1e-13)
    np.testing.assert_allclose(eq.accelerations(q, u, [0.3, 0]), at(rates)[2:], rtol=1e-13)
    np.testing.assert_allclose(eq.mass_matrix(q), at(model.kane.mass_matrix), rtol=1e-13)
    np.testing.assert_allclose(driven.forcing(q, u) + np.array([0.2, 0]), at(model.kane.forcing), rtol=1e-13)
    np.testing.assert_allclose(eq.inverse_dynamics(q, u, at(rates)[2:]), [0.3, 0], atol=1e-13)
    assert eq.mass_matrix(np.zeros((5, 3, 2))).shape == (5, 3, 2, 2)
    assert eq.rhs(np.arange(3.0), X).shape == (3, 4)


def test_outputs_may_be_vectors_and_read_the_accelerations(model, eq, at, rates):
    found = eq.outputs(0, X, [0.3])
    acceleration = model.tip.acc(model.ground).to_matrix(model.ground)
    acceleration = acceleration.xreplace({u.diff(): rate for u, rate in zip(model.u, rates[2:], strict=True)})
    assert list(found) == ["height", "tip.x", "tip.y", "tip.z"]
    np.testing.assert_allclose(list(found.values()), at([model.place.dot(model.ground.y), *acceleration]), rtol=1e-12)


def test_the_derivatives_are_sympys(model, eq, at, rates):
    eq, by_state = eq.with_parameters({"torque": 0.3}), at(rates.jacobian([*model.q, *model.u]))
    np.testing.assert_allclose(eq.rhs_jacobian(0, X), by_state, atol=1e-12)
    np.testing.assert_allclose(eq.input_jacobian(0, X)[:, 0], at(rates.diff(model.torque)), atol=1e-12)
    symbols = [model.lengths[1], model.g, model.torque]
    found = eq.parameter_jacobian(0, X, [symbols[0], "g", "torque"])
    np.testing.assert_allclose(found, at(rates.jacobian(symbols)), atol=1e-12)
    by_q, by_u, by_tau = eq.acceleration_jacobians(*np.split(X, 2))
    np.testing.assert_allclose(np.hstack([by_q, by_u]), by_state[2:], atol=1e-12)
    np.testing.assert_allclose(by_tau, np.linalg.inv(at(model.kane.mass_matrix)), atol=1e-12)


def test_a_torque_holds_the_first_link_where_statics_says(eq):
    x = eq.equilibrium([0.2, 0.2, 0, 0], inputs=[3.0])
    np.testing.assert_allclose(x, [np.arcsin(3 / (2.1 * 9.81 * 0.5)), 0, 0, 0], atol=1e-12)
    linear = eq.linearize(x, [3.0])
    assert (linear.B.shape, linear.inputs) == ((4, 1), ["torque"])
    np.testing.assert_allclose(np.linalg.eigvals(linear.A).real, 0, atol=1e-12)


def test_a_run_follows_scipy_on_sympys_own_equations(model, eq, rates, run):
    rhs = sp.lambdify([[*model.q, *model.u]], list(rates.xreplace(model.values | {model.torque: 0.5})))
    wanted = solve_ivp(lambda _, x: rhs(x), (0, 1), eq.initial_state, "DOP853", rtol=1e-12, atol=1e-12).y[:2, -1]
    np.testing.assert_allclose(run.q[-1], wanted, atol=1e-8)
    for method in (None, "Radau"):
        other = symcrab.simulate(eq, method=method, parameters={model.torque: 0.5})
        np.testing.assert_allclose(other.q[-1], wanted, atol=1e-6)
    np.testing.assert_allclose(run.outputs.sel(output="height"), np.cos(run.q.values) @ [-0.5, -0.55], atol=1e-14)
    assert (run.inputs == 0.5).all()
    assert symcrab.summary(run)["final_q"] == dict(zip(eq.coordinates, run.q.values[-1], strict=True))


@pytest.mark.parametrize("suffix", [".nc", ".csv"])
def test_a_saved_run_repeats_and_resumes_with_no_script_and_no_sympy(eq, run, tmp_path, suffix):
    half, rest = tmp_path / f"half{suffix}", tmp_path / "rest.nc"
    symcrab.save(symcrab.simulate(run, duration=0.5), half)
    xr.testing.assert_identical(symcrab.simulate(half, duration=1.0), run)
    script = "import symcrab, sys; symcrab.save(symcrab.simulate(sys.argv[1], resume=True), sys.argv[2])"
    assert python("-c", f"{script}; print('sympy' in sys.modules)", half, rest).stdout == "False\n"
    assert (symcrab.load_run(rest).q[-1] == run.q[-1]).all()


def test_the_commands_take_a_saved_run(run, tmp_path):
    symcrab.save(run, path := tmp_path / "run.nc")
    printed = python("-m", "symcrab", "simulate", str(path), "--set", "g=1.6", "--initial", "q1=0.2", "--refine").stdout
    assert "at the end" in printed
    assert "final q, q1" in printed
    assert [axes.get_label() for axes in symcrab.plot(path).axes] == ["coordinates", "speeds", "inputs", "outputs"]
    for verb in (symcrab.view, symcrab.verify, symcrab.symbolic):
        with pytest.raises(InputError, match="these are equations from SymPy"):
            verb(run)


def test_another_process_finds_the_module_whatever_the_numbers(eq, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    script = "from tests.user.test_interface import *; m = chain(2); m.values[m.g] = 1; print(generated(m).source)"
    done = python("-c", script)
    assert (done.stdout.strip(), done.stderr) == (str(eq.source), "")


def test_a_damaged_entry_in_the_cache_is_made_again(model, eq):
    for entry in eq.source.parent.glob("*.json"):
        if entry.read_text().count(json.dumps(eq.model.to_dict()["equations"]["formulas"])):
            entry.write_text(entry.read_text().replace('"sin"', '"cos"'))
            break
    else:
        pytest.fail("nothing was cached")
    assert (generated(model).rhs(0, X) == eq.rhs(0, X)).all()


def test_equations_travel_between_processes(eq):
    for copy in (pickle.loads(pickle.dumps(eq)), symcrab.generate(eq.model.to_dict())):
        assert (copy.rhs(0, X) == eq.rhs(0, X)).all()
    assert (pickle.loads(pickle.dumps(eq.rhs))(t=0.0, x=X) == eq.rhs(0.0, X)).all()


def test_a_controller_with_a_state_of_its_own_is_compiled_in():
    """Integral action leaves no error, and then bears the weight."""
    model = chain(1)
    z, (kp, ki, kd, goal), q = me.dynamicsymbols("z"), sp.symbols("kp ki kd goal"), model.q[0]
    eq = symcrab.generate(
        model.kane,
        parameters=model.values | {kp: 40, ki: 2 * kp, kd: 4, goal: sp.pi / 6},
        inputs={model.torque: kp * (goal - q) + ki * z - kd * q.diff()},
        states={z: goal - q},
    )
    run = symcrab.simulate(eq, duration=15, step=2e-3)
    assert eq.states[-1] == "z"
    np.testing.assert_allclose(run.q[-1], np.pi / 6, atol=1e-9)
    np.testing.assert_allclose([run.inputs[-1, 0], 80 * run.states[-1, 0]], 9.81 * 0.5 / 2, rtol=1e-9)


def test_any_names_stay_text(tmp_path):
    names = ["lambda", "a-b */", "garra_é\n", r"\theta_{1}"]
    q, u, force = (sp.Function(name)(t) for name in names[:3])
    k, twin, mass = sp.Symbol(names[3]), sp.Symbol(names[3], positive=True), sp.Dummy("I")
    ground, point = me.ReferenceFrame("N"), me.Point("P")
    point.set_vel(ground, u * ground.x)
    loads = [(point, (force - k * q - twin * sp.atan(u) ** 3 * sp.exp(-t)) * ground.x)]
    kane = me.KanesMethod(ground, [q], [u], [q.diff() - u], bodies=[me.Particle("P", point, mass)], forcelist=loads)
    eq = symcrab.generate(kane, parameters={k: 8, twin: 1, mass: 2}, inputs=[force], outputs={"=x,y": q}, name="é")
    assert kane._frstar is None  # the equations were formed on a copy
    assert (eq.states, eq.inputs) == (names[:2], names[2:3])
    assert eq.rhs(1, [1, 1], 3)[1] == pytest.approx((3 - 8 - (np.pi / 4) ** 3 / np.e) / 2, rel=1e-14)
    run = symcrab.simulate(eq.with_parameters({twin: 0}), initial={q: 1})
    np.testing.assert_allclose(run.outputs.sel(output="=x,y"), np.cos(2 * run.time), atol=1e-6)
    for suffix in (".csv", ".nc"):
        symcrab.save(run, tmp_path / f"run{suffix}")
        xr.testing.assert_identical(symcrab.load_run(tmp_path / f"run{suffix}"), run)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (lambda m: {"parameters": {m.g: 1, m.masses[0]: 1}}, "no value is given for l0, l1, m1; add to `parameters`"),
        (lambda m: {"inputs": []}, r"how to find torque\(t\); add to `inputs`"),
        (lambda m: {"outputs": {"a": sp.Symbol("g", real=True)}}, "another symbol of the same name"),
        (lambda m: {"outputs": {"a": sp.gamma(m.q[0])}}, "the output 'a' holds the function gamma"),
        (lambda m: {"outputs": {"a": "q0 + 1"}}, "must be a SymPy expression"),
        (lambda m: {"inputs": {m.torque: sp.Function("f")(m.q[0])}}, "holds the function f"),
        (lambda m: {"inputs": {m.torque: np.sin}}, "is a Python function"),
        (lambda m: {"inputs": {m.torque: m.u[0].diff()}}, r"the forcing depends on Derivative\(u0"),
        (lambda m: {"inputs": [m.q[0]]}, "is a coordinate, so it cannot also be an input"),
        (lambda m: {"parameters": m.values | {m.g: float("nan")}}, "the parameter g: nan is not a finite"),
        (lambda m: {"parameters": m.values | {m.g: sp.I}}, "the parameter g"),
        (lambda m: {"parameters": {"g": 1}}, "takes SymPy's symbols"),
        (lambda m: {"initial": {"q00": 1}}, "there is no 'q00'; did you mean 'q0'"),
    ],
)
def test_what_is_amiss_is_named(model, changes, words):
    with pytest.raises(InputError, match=words):
        generated(model, **changes(model))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m, eq: symcrab.simulate(m.kane), "give the KanesMethod and its parameters to `symcrab.generate`"),
        (lambda m, eq: symcrab.simulate(eq, method="implicit"), 'use "Radau"'),
        (lambda m, eq: symcrab.simulate(eq, "walk"), "there is no scenario 'walk'"),
        (lambda m, eq: symcrab.simulate(eq, parameters={"m1": 0}), "some motion has no mass"),
        (lambda m, eq: eq.with_parameters({"gg": 1}), "did you mean 'g'"),
        (lambda m, eq: eq.position([0, 0], "tip"), "give its position in `outputs`"),
        (lambda m, eq: eq.rhs(0, X, [1, 2]), r"inputs has shape \(2,\)"),
        (lambda m, eq: symcrab.generate("crab", inputs=[m.torque]), "`inputs` is for a KanesMethod"),
        (lambda m, eq: symcrab.generate(me.System()), "no coordinates or no bodies"),
        (lambda m, eq: symcrab.generate(me.KanesMethod(m.ground, m.q, m.u)), "no kinematic equations"),
    ],
)
def test_a_wrong_call_gets_its_remedy(model, eq, call, words):
    with pytest.raises(InputError, match=words):
        call(model, eq)


@pytest.mark.parametrize(
    "damage",
    [
        lambda tables: tables.update(format=2),
        lambda tables: tables["speeds"].pop(),
        lambda tables: tables["initial"].update(other=1),
        lambda tables: tables["equations"].update(input_rates=[7]),
        lambda tables: tables["equations"]["formulas"]["lines"].reverse(),
        lambda tables: tables["equations"]["formulas"]["results"].reverse(),
    ],
)
def test_damaged_equations_are_refused(eq, damage):
    damage(tables := eq.model.to_dict())
    with pytest.raises(InputError, match=r"^KanesMethod: "):
        symcrab.generate(tables)
