import ast
import importlib
import json
import math
import sys
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
import tomli_w
from typer.testing import CliRunner

import symcrab
from symcrab import systems
from symcrab.cli.main import app
from symcrab.formats import model_file
from symcrab.program.ir import HUB, Kernel, Line
from symcrab.verification import lagrange, linkage
from symcrab.verification.check import Check, as_printed, compared, judged
from symcrab.verification.evaluator import Evaluator, Noisy, Precise
from symcrab.verification.identity import identical
from symcrab.verification.published.cases import CASES
from symcrab.verification.report import Report
from tests.support.models import pendulum_tables, slider_tables

verify_module = importlib.import_module("symcrab.verification.verify")


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def by_name(report):
    return {check.name: check for check in report.checks}


def test_the_textbook_is_exact_needs_no_compiler_and_finds_one_erratum(monkeypatch, tmp_path):
    monkeypatch.setenv("CC", "no-such-compiler")
    monkeypatch.setenv("SYMCRAB_CACHE", str(tmp_path))
    monkeypatch.setattr("symcrab.api.modules._loaded", {})
    report = symcrab.verify()
    checks = by_name(report)
    assert {checks.pop(name).status for name in CASES} == {"skipped"}
    erratum = checks.pop("cone: Table 8, Jx and Jy")
    assert report.ok
    assert len(checks) == 33
    assert {(check.status, check.error, check.tolerance) for check in checks.values()} == {("pass", 0, 0)}
    assert checks["cone: mass"].obtained == "pi L R^2 rho/3"
    assert erratum.status == "erratum"
    assert "3/80 about the centre, 1/10 about the base, 3/5 about the apex" in erratum.note
    assert not list(tmp_path.iterdir())


def test_the_crab_passes_with_its_contacts_and_stops_acting():
    done = CliRunner().invoke(app, ["verify", "crab", "--json"])
    report = strict(done.stdout)
    checks = {check["name"]: check for check in report["checks"]}
    assert (done.exit_code, done.stderr, report["status"], report["model"]) == (0, "", "ok", "crab")
    assert {check["status"] for check in checks.values()} <= {"pass", "erratum"}
    assert {f"compiled: {name}" for name in ("setup", "rhs", "step", "observe", "tidy")} <= checks.keys()
    contacts, _, _, _, _, stops, *_ = checks["compiled: step"]["note"].split("; ")[1].split()
    assert min(int(contacts), int(stops)) >= 8
    assert checks["order of implicit"]["obtained"] == pytest.approx(1, abs=0.05)
    assert checks["order of rk4"]["obtained"] == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize(
    "changes",
    [
        {"bodies.arm.length": "1 mm", "bodies.arm.mass": "1 mg"},
        {"bodies.arm.length": 10, "bodies.arm.mass": 5000, "gravity": [3, 4, -5]},
        {"gravity.z": 0},
    ],
    ids=["tiny", "huge, on a slope", "weightless"],
)
def test_one_degree_of_freedom_passes_and_skips_only_what_cannot_apply(changes):
    report = symcrab.verify(symcrab.load(pendulum_tables()).with_parameters(changes))
    assert report.ok, report
    assert {check.name for check in report.checks if check.status == "skipped"} == {
        "mass matrix is symmetric",
        "linear momentum is conserved",
    }


def test_a_method_that_is_exact_for_a_motion_passes_on_its_error():
    checks = by_name(symcrab.verify(slider_tables() | {"gravity": [-9, 0, 0]}))
    assert checks["order of implicit"].obtained == pytest.approx(1, abs=1e-3)
    assert checks["order of rk4"].status == "pass"
    assert checks["order of rk4"].note.startswith("exact")


def test_a_saved_run_is_verified_with_its_own_parameters_and_compiles_nothing(tmp_path, capsys):
    tables = pendulum_tables() | {"scenarios": {"light": {}, "heavy": {"parameters": {"bodies.arm.mass": 12}}}}
    symcrab.save(symcrab.simulate(tables, "heavy", duration=0.01), tmp_path / "run.nc")
    capsys.readouterr()
    report = symcrab.verify(tmp_path / "run.nc")
    assert report.ok, report
    assert by_name(report)["Lagrange: mass matrix"].obtained == pytest.approx(12 * 0.5**2 / 3)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("source", ["carb", 3, {"format": 1}])
def test_bad_input_is_no_report(source):
    with pytest.raises(symcrab.InputError):
        symcrab.verify(source)


def test_bad_input_has_status_2():
    done = CliRunner().invoke(app, ["verify", "carb", "--json"])
    assert (done.exit_code, strict(done.stdout)["status"]) == (2, "error")
    assert "did you mean 'crab'?" in done.stderr


@pytest.fixture
def published(monkeypatch, tmp_path):
    """Make the pendulum a bundled system, whose own checks are those that a test puts in the list."""
    folder = tmp_path / "swing"
    folder.mkdir()
    (folder / "pendulum.toml").write_text(tomli_w.dumps(pendulum_tables()))
    (folder / "checks.py").write_text(
        "ROWS = []\ndef published_checks(name):\n    return (row(name) for row in ROWS)\n"
    )
    monkeypatch.setattr(systems, "__path__", [*systems.__path__, str(tmp_path)])
    monkeypatch.setitem(model_file.bundled_models(), "pendulum", folder / "pendulum.toml")
    yield importlib.import_module("symcrab.systems.swing.checks").ROWS
    del sys.modules["symcrab.systems.swing.checks"], sys.modules["symcrab.systems.swing"], systems.swing


def test_a_bundled_system_adds_its_checks_and_an_erratum_is_no_failure(published):
    published.append(lambda name: as_printed(compared(f"{name}: length", 0.5, 0.5, 1e-3)))
    published.append(lambda name: as_printed(compared("odd\x1b[2J", 0.6, 0.5, 1e-3, note="a slip")))
    done = CliRunner().invoke(app, ["verify", "pendulum"])
    checks, errata, verdict = ([line.split() for line in part.splitlines()] for part in done.stdout.split("\n\n"))
    assert done.exit_code == 0
    assert checks[0] == ["check", "expected", "obtained", "error", "tolerance", "status", "note"]
    assert checks[-1] == ["pendulum:", "length", "0.5", "0.5", "0", "0.001", "pass"]
    assert errata[1:] == [["odd\\x1b[2J", "0.6", "0.5", "0.1", "a", "slip"]]
    assert verdict[0][-2:] == ["1", "erratum"]


def test_only_an_equal_model_gets_a_systems_checks(published):
    published.append(lambda name: symcrab.load("no such model"))
    model = symcrab.load(pendulum_tables())
    last = symcrab.verify(model).checks[-1]
    assert (last.name, last.status) == ("published values", "fail")
    assert not list(verify_module._published_checks(model.with_parameters({"gravity.z": -1})))


@pytest.mark.parametrize(
    "check",
    [
        judged("a", 1.0, math.nan, math.nan, 1.0),
        judged("a", 1.0, 1.0, 0.0, math.inf),
        Check("a", 1.0, 2.0, 1.0, 0.5, "pass"),
        compared("a", [1, 2, 3], [1, math.nan, 3], 1),
        compared("a", [1, 2, 3], [1, 2, 3], [1, math.nan, 1]),
        compared("a", [1, 2, 3], [1, 2, 3 + 1e-15], [1, 1, 0]),
        as_printed(compared("a", 1, math.nan, 1)),
        identical("a", [sp.sin(sp.Symbol("x")) ** 2], [sp.cos(sp.Symbol("x")) ** 2]),
    ],
)
def test_what_cannot_be_trusted_fails_and_is_strict_json(check):
    report = Report("m", (check,))
    assert not report.ok
    assert "FAIL" in str(report)
    assert strict(json.dumps(report.to_dict()))["checks"][0]["status"] == "fail"


def test_the_entry_that_uses_most_of_its_tolerance_is_shown():
    check = compared("a", [[100, 1], [100, 1]], [[101, 1], [100, 1.25]], [10, 0.5], [["big", "small"]])
    assert check == Check("a", 1, 1.25, 0.25, 0.5, "pass", "worst of 4: small")


def test_the_evaluator_has_over_forty_digits_and_sees_cancellation():
    x, y = sp.symbols("x y")
    slope = (sp.tanh(x + sp.Rational(1, 10**25)) - sp.tanh(x)) * 10**25
    program = (Kernel("k", HUB, (Line(y, slope, frozenset([x])),)),)
    precise, noisy = (
        Evaluator(arithmetic, {HUB: 1}).after(program, {"x": arithmetic.lanes([0.3])})["y"].astype(float)
        for arithmetic in (Precise(), Noisy(8))
    )
    assert precise == pytest.approx(1 / math.cosh(0.3) ** 2, rel=1e-15)
    assert np.abs(noisy - precise).max() > 1e6


@pytest.mark.parametrize("module", [linkage, lagrange])
def test_the_independent_formulation_imports_nothing_of_symcrab_but_the_schema(module):
    nodes = list(ast.walk(ast.parse(Path(module.__file__).read_text(encoding="utf-8"))))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {name for name in imported if name.startswith(("symcrab", "sympy"))} in (
        {"symcrab.model.schema"},
        {"symcrab.verification.linkage"},
    )
    assert not any(node.level for node in nodes if isinstance(node, ast.ImportFrom))
