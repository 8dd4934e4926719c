"""SymPy expressions through formulas, JSON and a program, against SymPy's own values and derivatives."""

import json

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symcrab import InputError
from symcrab.program.capture import Capture
from symcrab.program.differentiate import differentiate
from symcrab.program.formulas import Formulas
from symcrab.program.inline import inline
from symcrab.program.ir import HUB
from symcrab.program.roles import SEED, SLOPE, VALUE, in_role
from symcrab.program.schedule import schedule
from symcrab.program.writer import Writer
from symcrab.verification.evaluator import Doubles, Evaluator

t, k = sp.symbols("t k")
x = sp.Function("x")(t)
y = x.diff(t)
AT = {x: 0.37, y: -0.81, k: 1.3}
SMOOTH = [
    *(f(x) for f in (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc, sp.asin, sp.acos, sp.atan, sp.acot, sp.sinc)),
    *(f(x) for f in (sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech, sp.csch, sp.asinh, sp.atanh)),
    *(f(x * k) for f in (sp.exp, sp.log, sp.erf, sp.erfc, sp.sqrt, sp.cbrt)),
    *(f(k + x) for f in (sp.acosh, sp.asec, sp.acsc, sp.acoth, sp.acsch)),
    sp.asech(x),
    sp.atan2(y, x),
    sp.atan2(x, y),
    x**k * k**x / y**3,
    x**1.5 + x**-2.5 + y**100 + 2**x + sp.sqrt(2) * sp.pi,
    sp.Derivative(sp.sin(x) * k, t),
    sp.Add(*[x**n / n for n in range(1, 30)]),
    sp.Mul(*[x + n for n in range(20)]),
]
KINKED = [
    *(f(7 * y) for f in (sp.Abs, sp.sign, sp.Heaviside, sp.floor, sp.ceiling, sp.frac)),
    sp.Heaviside(x - AT[x], sp.Rational(1, 3)) + sp.sign(x - AT[x]),
    sp.Mod(y, x) + sp.Max(x, y, k) - 2 * sp.Min(x, y, k),
    *(sp.Piecewise((x, relation(x, AT[x])), (y, True)) for relation in (sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Eq, sp.Ne)),
    *(sp.Piecewise((x, relation(x, y)), (y, True)) for relation in (sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Eq, sp.Ne)),
    *(sp.Piecewise((x, joined(x > 0, y > 0)), (k, True)) for joined in (sp.And, sp.Or, sp.Xor, sp.Implies)),
    sp.Piecewise((sp.sqrt(y), y > 0), (k, k > 0)),
]


def stored(expression):
    capture = Capture(t)
    tables = capture.formulas([capture.line(expression, "the law")], [x, y, k]).to_tables()
    return Formulas.from_tables(json.loads(json.dumps(tables)), 3, 1)


def value_and_slope(expression):
    writer = Writer()
    inputs, result = [writer.variable("x"), writer.variable("y"), writer.parameter("k")], writer.variable("result")
    with writer.section("law") as law:
        writer.assign(result, inline(writer, "law", stored(expression), inputs)[0])
    module = differentiate(schedule(writer, {"law": [law]}), "law", inputs[:1], [result])
    values = {name: np.array([value]) for name, value in zip("xyk", AT.values(), strict=True)}
    programs = module.programs["setup"] + module.programs["point"] + module.programs["along"]
    values = Evaluator(Doubles(), {HUB: 1}).after(programs, values | {in_role("x", SEED): np.ones(1)})
    return [values[in_role("result", role)][0] for role in (VALUE, SLOPE)]


def at(expression):
    return float(expression.xreplace(AT))


@pytest.mark.parametrize("expression", SMOOTH, ids=lambda each: str(each)[:30])
def test_each_smooth_function_has_sympys_value_and_slope(expression):
    plain = expression.doit()
    assert value_and_slope(expression) == pytest.approx([at(plain), at(plain.diff(x))], rel=1e-13)


@pytest.mark.parametrize("expression", KINKED, ids=str)
def test_each_selection_takes_sympys_branch(expression):
    assert value_and_slope(expression)[0] == pytest.approx(at(expression), rel=1e-14)


expressions = st.recursive(
    st.sampled_from([x, y, k, sp.Rational(2, 3), sp.Float(-1.7)]),
    lambda parts: st.builds(
        lambda join, a, b: join(a, b),
        st.sampled_from([sp.Add, sp.Mul, lambda a, b: a / (2 + b**2), lambda a, b: sp.sin(a) - sp.atan(b) * a]),
        parts,
        parts,
    ),
    max_leaves=12,
)


@settings(max_examples=60)
@given(expressions)
def test_any_expression_has_sympys_value_and_slope(expression):
    assert value_and_slope(expression) == pytest.approx([at(expression), at(expression.diff(x))], rel=1e-11, abs=1e-13)


def test_shared_parts_are_read_once_however_deep():
    expression = x
    for _ in range(3000):
        expression = sp.Add(sp.sin(expression, evaluate=False), expression, evaluate=False)
    assert len(stored(expression).lines) == 6001


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        (sp.besselj(0, x) + 1, "the law holds the function besselj"),
        (sp.Function("drag")(x), "the function drag"),
        (sp.Function("drag")(x).diff(t), "the derivative of drag"),
        (sp.Heaviside(x).diff(x), "DiracDelta"),
        (sp.I * x, "holds I, which is no finite real number"),
        (x / sp.S.Zero, "holds zoo"),
    ],
)
def test_what_cannot_be_compiled_is_named(expression, words):
    with pytest.raises(InputError, match=words):
        stored(expression)


def test_a_circular_definition_is_refused():
    with pytest.raises(InputError, match="in terms of itself"):
        Capture(t, {x: k + 1, k: 2 * x}).line(x, "the law")


@pytest.mark.parametrize(
    "line",
    [
        ["sin", 1],
        ["sin", 0, 0],
        ["add", 0],
        ["eval", 0],
        ["input", 3],
        ["number", "1"],
        ["number", float("nan")],
        [],
        5,
    ],
)
def test_a_damaged_line_is_named(line):
    with pytest.raises(ValueError, match="line 1 of the formulas"):
        Formulas.from_tables({"format": 1, "lines": [["input", 0], line], "results": [0]}, 3, 1)


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="format 2"):
        Formulas.from_tables({"format": 2, "lines": [], "results": []}, 0, 0)
