"""The document states the loops' conditions and the users' laws."""

import math
import re
import shutil
import subprocess

import pytest
import sympy as sp

import symcrab
from symcrab.verification.published.andrews import squeezer
from tests.support.latex_reader import plain
from tests.support.linkages import four_bar, random_loops, walker
from tests.support.models import chain, pendulum_tables

HOSTILE = "\\input{x}%_{"


def lawful_walker():
    model = symcrab.load(walker())
    ((name, limbs),) = model.to_dict()["limbs"].items()
    joint = "*." + next(iter(next(iter(limbs["each"].values()))["bodies"]))
    s, gain, state = model.symbols, sp.Symbol(HOSTILE), sp.Symbol("z")
    effort = sum(gain * sp.sign(s.u[joint] - n) * s.q[joint] ** n for n in range(30))
    gains = dict.fromkeys(limbs["each"], 1)
    return model.with_law(HOSTILE, efforts={joint: effort}, states={state: s.t}, parameters={gain: gains}, limbs=name)


def geared():
    gear = {"type": "coupling", "between": ["link0", "link1"], "ratio": -2}
    return chain(2) | {"loops": {"gear": gear}}


def source(model, folder):
    return " ".join(plain(symcrab.export(model, "latex", folder / "model.tex").read_text(encoding="ascii")).split())


def test_a_loop_has_its_conditions_and_its_frames(tmp_path):
    printed = source(four_bar(), tmp_path)
    assert r"\bm{z}_a\cdot\bm{\delta} = \bm{y}_a\cdot\bm{x}_b = \bm{z}_a\cdot\bm{x}_b = 0" in printed
    # The hinges turn about -y, so each link's frame has its y and z reversed.
    assert r"\name{pin} & hinge & $a$ in link $2$ & $0.35$, $0$, $0$ & $0$, $-1$, $0$ &" in printed
    assert r"$b$ in link $3$ & $0.3$, $0$, $0$ &" in printed


def test_a_coupling_is_stated_in_the_documents_coordinates(tmp_path):
    assert r"\name{gear} holds $q_{2}$ at $-2$ times $q_{1}$, plus $0$." in source(geared(), tmp_path)


def test_a_laws_printed_lines_give_its_value(tmp_path):
    model, k = symcrab.load(pendulum_tables()), sp.Symbol("k")
    q, u = model.symbols.q["arm"], model.symbols.u["arm"]
    effort = -k * (q - 2 * u) ** 3 / (1 + sp.sin(q - 2 * u)) - (-2) * sp.exp(-q * u) * (u - 1) + 0.5**k
    printed = source(model.with_law("odd", efforts={"arm": effort}, parameters={k: 1.5}), tmp_path).split("Laws")[-1]
    given = {"coordinate": 0.3, "speed": 0.7, "parameter": 1.5}
    values = {f"x{n}": given[kind] for n, kind in re.findall(r"\$x_\{(\d)\}\$ & (\w+)", printed)}
    for line in printed.removesuffix(r" \end{document}").split(r"\eq{")[1:]:
        line = re.sub(r"\\mathrm\{(\w+)\}", r"\1", re.sub(r"_\{(\d+)\}", r"\1", line.strip()[:-1]))
        left, right = line.split("}{", 1)
        right = right.replace(r"\allowbreak\cdot", "*").replace("^{", "**(").replace("}", ")")
        values[left] = eval(right, vars(math).copy(), values)
    assert values["y1"] == pytest.approx(float(effort.subs({q: 0.3, u: 0.7, k: 1.5})))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("make", [squeezer, lawful_walker, lambda: random_loops(0, ["weld"]), geared])
def test_it_compiles_with_nothing_running_off_the_page(make, tmp_path):
    path = symcrab.export(make(), "latex", tmp_path / "model.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-draftmode", path.name]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
    assert "\\input" not in path.read_text()
    assert not re.search("Overfull|Missing character|Warning", path.with_suffix(".log").read_text(errors="replace"))
