"""What is written, where, and under which names."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import symcrab
from symcrab.backends.portable.text import quoted
from symcrab.cli.main import app
from tests.support.exported import OCTAVE, InC, imported, in_octave
from tests.support.models import pendulum_tables, slider_tables
from tests.support.processes import python

ODD = [
    "lambda",
    "a-b",
    "garra_é",
    "蟹🦀",
    "two\nlines",
    "*/",
    "/*",
    "??/",
    "50%",
    "it's",
    '"""',
    "back\\",
    "%{",
    "...",
    "\r7",
]
LANGUAGES = ["c", "numpy", "matlab"]


@pytest.fixture(autouse=True)
def _beside_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scenarios = {"hang": {}, "raised": {"initial": {"arm": 1.0}, "parameters": {"bodies.arm.mass": 4}}}
    Path("arm.toml").write_text(tomli_w.dumps(pendulum_tables() | {"name": "one arm", "scenarios": scenarios}))


def command(arguments):
    done = CliRunner().invoke(app, ["export", *arguments.split(), "--json"])
    return done.exit_code, json.loads(done.stdout)


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def odd(to):
    points = {name: {"position": [number, 0, 0]} for number, name in enumerate(ODD)}
    body = slider_tables()["bodies"]["cart"] | {"points": points}
    name = "coding: rot13 " + " ".join(ODD)
    return symcrab.export({"format": 1, "name": name, "bodies": {"*/\n": body}, "scenarios": {"??/": {}}}, to, "odd")


def test_names_stay_text_in_c():
    model = InC(odd("c").absolute())
    assert (model.names("points"), model.names("coordinates")) == (ODD, ["*/\n"])
    assert model.get_positions()[:, 0].tolist() == list(range(len(ODD)))


def test_names_stay_text_in_numpy():
    module = imported(odd("numpy"))
    assert (module.points, module.coordinates) == (ODD, ["*/\n"])
    assert [module.position([0], name)[0] for name in ODD] == list(range(len(ODD)))


@pytest.mark.skipif(not OCTAVE, reason="Octave is not installed")
def test_names_stay_text_in_matlab():
    numbers = range(1, len(ODD) + 1)
    calls = [f"eq.points{{{n}}}" for n in numbers] + [f"eq.position(0, eq.points{{{n}}})" for n in numbers]
    found = in_octave(odd("matlab"), calls)
    assert [each.astype(np.uint8).tobytes().decode() for each in found[: len(ODD)]] == ODD
    assert [each[0, 0] for each in found[len(ODD) :]] == list(range(len(ODD)))


@given(st.text(st.sampled_from('*/?\\"\n é🦀')))
def test_a_name_in_a_comment_reads_back_and_ends_nothing(name):
    text = quoted(name)
    assert json.loads(text) == name
    assert text.isascii() and text.isprintable()
    assert not any(each in text for each in ("*/", "/*", "??"))


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        ("--to c --out new/four-bar.c", ["new/four-bar.c", "new/four-bar.h"]),
        ("--to c --out arm.h", ["arm.c", "arm.h"]),
        ("--to c --out new", ["new/one_arm.c", "new/one_arm.h"]),
        ("--to numpy --out .", ["one_arm.py"]),
        ("--to matlab --out my_arm_2.m", ["my_arm_2.m"]),
    ],
)
def test_the_command_names_its_files_and_may_write_them_again(arguments, written):
    for _ in range(2):
        status, printed = command(f"arm.toml {arguments}")
        assert (status, printed["out"], sorted(files().keys() - {"arm.toml"})) == (0, written[0], written)


@pytest.mark.parametrize(("name", "to", "file"), [("lambda", "numpy", "lambda_model.py"), ("蟹", "matlab", "model.m")])
def test_a_models_name_becomes_one_that_the_language_allows(name, to, file):
    assert symcrab.export(pendulum_tables() | {"name": name}, to, ".") == Path(file)


def test_the_scenario_comes_from_the_flag_the_equations_or_the_run():
    assert command("arm.toml --to numpy --out flag.py --scenario raised")[0] == 0
    module = imported(Path("flag.py"))
    assert (module.initial_state.tolist(), module.mass_matrix([0]).item()) == ([1, 0], pytest.approx(1 / 3))
    symcrab.export(symcrab.generate("arm.toml", "raised"), "numpy", "eq.py")
    symcrab.save(symcrab.simulate("arm.toml", "raised"), "run.nc")
    assert command("run.nc --to numpy --out run.py")[0] == 0
    assert files()["flag.py"] == files()["eq.py"] == files()["run.py"]


def test_another_process_with_no_compiler_writes_the_same_bytes(tmp_path):
    source = Path(__file__).parents[1] / "data/model-format-1-laws.toml"
    script = f"import symcrab\nfor to in {LANGUAGES}: symcrab.export({str(source)!r}, to, 'there')"
    done = python("-c", script, PYTHONHASHSEED=1, CC="no-such-compiler", SYMCRAB_CACHE=tmp_path / "empty")
    assert done.returncode == 0, done.stderr
    for to in LANGUAGES:
        symcrab.export(source, to, "here")
    here, there = ({path.name: path.read_bytes() for path in Path(each).iterdir()} for each in ("here", "there"))
    assert len(here) == 4 and here == there


def test_the_numpy_module_imports_only_numpy():
    symcrab.export("arm.toml", "numpy", "arm.py")
    script = "import sys, arm; arm.rhs(0, [1, 0]); print({'symcrab', 'sympy', 'scipy'} & sys.modules.keys())"
    assert python("-W", "error", "-c", script).stdout == "set()\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--to c --out mine.c", "mine.h: is there already, and symcrab did not write it"),
        ("--to numpy --out mine.py", "mine.py: is there already"),
        ("--to c --out folder.c", "folder.h: is a folder"),
        ("--to c --out arm.cpp", "end its name in .c or .h"),
        ("--to c --out math.c", "call it math_model.c"),
        ('--to c --out a"b.c', "call it a_b.c"),
        ("--to numpy --out four-bar.py", "call it four_bar.py"),
        ("--to numpy --out numpy.py", "call it numpy_model.py"),
        ("--to matlab --out 2arms.m", "call it model_2arms.m"),
        ("--to matlab --out zeros.m", "call it zeros_model.m"),
        (f"--to matlab --out {'a' * 64}.m", "cannot have that name"),
        ("--to c --out arm.c --scenario raise", "did you mean 'raised'?"),
        ("--to latex --out arm.tex --scenario raised", "does not depend on a scenario"),
    ],
)
def test_bad_input_is_explained_and_changes_no_file(arguments, message):
    for name in ("mine.h", "mine.py"):
        Path(name).write_text("mine")
    Path("folder.h").mkdir()
    before = files()
    status, printed = command(f"arm.toml {arguments}")
    assert (status, files()) == (2, before)
    assert message in printed["error"]


@pytest.mark.parametrize("failing", [1, 2])
def test_a_full_disk_leaves_both_files_as_they_were(monkeypatch, failing):
    symcrab.export("arm.toml", "c", "arm.c")
    before, calls = files(), []

    def fsync(descriptor):
        calls.append(descriptor)
        if len(calls) == failing:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(symcrab.InputError, match="No space left"):
        symcrab.export(slider_tables(), "c", "arm.c")
    assert files() == before
