"""What a user may write in a law, and what they are told when it cannot be used. Only the examples compile."""

import json
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy.physics.mechanics import dynamicsymbols
from typer.testing import CliRunner

import symcrab
from symcrab.cli.main import app
from symcrab.derivation.programs import derive
from symcrab.formats.toml_text import toml_text
from symcrab.model.model import lanes_of
from tests.support.models import pendulum_tables

MODEL = symcrab.load(pendulum_tables())
S, (K, Z) = MODEL.symbols, sp.symbols("k z")
ANGLE, CRAB = S.q["arm"], symcrab.load("crab")
LAWFUL = MODEL.with_law(
    "spring", efforts={"arm": Z}, potential=K * S.position("tip")[0] ** 2, states={Z: S.u["arm"]}, parameters={K: 2}
)


@pytest.mark.parametrize(
    ("look_up", "message"),
    [
        (lambda s: s.q["L1.meurs"], "no coordinate 'L1.meurs'; did you mean 'L1.merus'"),
        (lambda s: s.u["*.meurs"], "no speed '*.meurs'; did you mean '*.merus'"),
        (lambda s: s.velocity("l1"), "no point 'l1'; did you mean 'L1'"),
        (lambda s: s.rotation("carapase"), "no body 'carapase'; did you mean 'carapace'"),
        (lambda s: s.q[0], "no coordinate 0"),
    ],
)
def test_an_unknown_name_gets_a_suggestion(look_up, message):
    with pytest.raises(symcrab.InputError, match=re.escape(message)):
        look_up(CRAB.symbols)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ({"efforts": {"arm": K * Z}}, "no value for 'k', 'z'"),
        ({"efforts": {"arm": sp.besselj(0, ANGLE)}}, "the effort on 'arm' holds the function besselj"),
        ({"efforts": {"arm": K}, "parameters": {sp.Symbol("k", positive=True): 1}}, "two different symbols"),
        ({"efforts": {"arm": sp.Symbol("t", real=True)}}, "The time is `model.symbols.t`"),
        ({"efforts": {"arm": S.u["arm"].diff(S.t)}}, "cannot read Derivative(u[arm](t), t)"),
        ({"efforts": {"arn": 1}}, "no speed 'arn'; did you mean 'arm'"),
        ({"efforts": {"arm": "2 * q"}}, "must be one SymPy expression or number"),
        ({"efforts": {"arm": float("nan")}}, "no finite real number"),
        ({"efforts": {S.u["arm"]: 1}}, "must be names"),
        ({"efforts": [1]}, "`efforts` must be a dict"),
        ({"forces": {"tip": [1, 2]}}, "its x, y and z"),
        ({"potential": S.velocity("tip")[0]}, "a potential cannot depend on velocity['tip']"),
        ({"states": {Z: 1}, "initial": {K: 1}}, "'k', which is not in `states`"),
        ({"states": {Z: 1}, "parameters": {Z: 1}}, "both a state and a parameter"),
        ({"potential": K, "parameters": {K: "3 N/m"}}, "parameters.k: the unit 'N/m' is of the wrong kind"),
        ({"potential": K, "parameters": {K: {"L1": 1}}}, "has no limb 'L1'"),
        ({"potential": ANGLE, "parameters": {ANGLE: 1}}, "must be symbols of your own"),
        ({"potential": ANGLE, "limbs": "legs"}, "no set of limbs 'legs'"),
        ({"efforts": {"*.merus": 1}}, "name the set of limbs"),
        ({}, "it does nothing"),
    ],
)
def test_a_law_that_cannot_be_used_is_named_with_its_fault(law, message):
    with pytest.raises(symcrab.InputError, match=rf"^model: laws\.mine\b.*{re.escape(message)}"):
        MODEL.with_law("mine", **law)


def test_a_state_may_not_take_the_name_of_the_mechanisms():
    with pytest.raises(symcrab.InputError, match=r"'arm\.rate' is in use"):
        MODEL.with_law("arm", states={"rate": 1})


def test_a_quaternions_rate_is_refused_and_not_taken_for_zero():
    s = CRAB.symbols
    with pytest.raises(symcrab.InputError, match="cannot read Derivative"):
        CRAB.with_law("mine", efforts={"base.wx": s.q["base.qx"].diff(s.t)})


def test_time_derivatives_are_speeds_velocities_and_the_rates_of_states():
    z, tip = dynamicsymbols("z"), S.position("tip")
    derived, written = (
        MODEL.with_law("mine", efforts={"arm": effort}, forces={"tip": force}, states={z: ANGLE})
        for effort, force in ((z.diff(), tip.diff(S.t)), (ANGLE, S.velocity("tip")))
    )
    assert derived == written


def test_numbers_and_symbols_may_come_in_any_usual_form():
    plain = MODEL.with_law("mine", forces={"tip": [K, 0, 2.0]}, parameters={K: np.pi})
    assert MODEL.with_law("mine", forces={"tip": np.array([K, 0, 2])}, parameters={"k": sp.pi, Z: 1}) == plain
    assert plain.with_law("mine", forces={"tip": sp.Matrix([[K, 0, 2]])}, parameters={K: np.float64(np.pi)}) == plain


@pytest.mark.parametrize("name", ["lambda", "a-b", "garra_é", "two\nlines", "*/", "%", "a.b", "q[arm]", "hub"])
def test_any_name_stays_text(name, tmp_path):
    gain, state = sp.Symbol(name), sp.Symbol(name + "'")
    model = MODEL.with_law(name, efforts={"arm": gain * state}, states={state: ANGLE}, parameters={gain: 2})
    assert model.with_parameters({f"laws.{name}.{name}": 3}).parameters[f"laws.{name}.{name}"] == 3
    assert all(re.fullmatch(r"[A-Za-z]\w*", each.name, re.ASCII) for each in derive(lanes_of(model).structure).group_of)
    (tmp_path / "model.toml").write_text(toml_text(model.to_dict(), ""), encoding="utf-8")
    assert symcrab.load(tmp_path / "model.toml") == model


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("formulas", {"format": 2, "lines": [], "results": []}, "upgrade"),
        ("formulas", {"format": 1, "lines": [["system", 0]], "results": [0, 0, 0]}, "line 0"),
        ("inputs", [["position", "tip", 3]], "no law has"),
        ("outputs", [["effort", "arm", 0]], "each state needs one rate"),
        ("parameters", {}, "no parameter 'k'"),
    ],
)
def test_a_damaged_law_in_a_run_is_refused(key, value, message):
    tables = LAWFUL.to_dict()
    tables["laws"]["spring"][key] = value
    with pytest.raises(symcrab.InputError, match=rf"laws\.spring.*{message}"):
        symcrab.load(tables)


def _places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(inner, (*path, key))


@given(
    path=st.sampled_from(list(_places(LAWFUL.to_dict()["laws"]))[1:]),
    value=st.sampled_from([None, True, -1, 0, 1, 2, 7, 0.5, "", "q", "t", "add", "torque", "arm", [], [0], {}]),
)
def test_any_damage_is_refused_or_still_derives(path, value):
    tables = LAWFUL.to_dict()
    owner = tables["laws"]
    for key in path[:-1]:
        owner = owner[key]
    owner[path[-1]] = value
    try:
        model = symcrab.load(tables)
    except symcrab.InputError as error:
        assert "laws.spring" in str(error)
    else:
        assert "rhs" in derive(lanes_of(model).structure).programs


def test_info_lists_a_law_and_its_parameters(tmp_path):
    (tmp_path / "model.toml").write_text(toml_text(LAWFUL.to_dict(), ""), encoding="utf-8")
    about = json.loads(CliRunner().invoke(app, ["info", str(tmp_path / "model.toml"), "--json"]).stdout)
    assert (about["laws"], about["parameters"]["laws.spring.k"]) == (["spring"], 2)
    assert re.search(r"laws +spring", CliRunner().invoke(app, ["info", str(tmp_path / "model.toml")]).stdout)


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("andrews_squeezer.py", "4530 N/m: the crank is at 15.810771 rad"),
        ("balance.py", "the cart is at 0.500 m, leaning 0.000 rad, after up to 8 N"),
    ],
)
def test_an_example_runs(script, printed, capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / script, run_name="__main__")
    assert printed in capsys.readouterr().out
