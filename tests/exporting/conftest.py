"""Each model is exported, and compiled, once for all these tests."""

from functools import cache
from pathlib import Path

import pytest
import sympy as sp

import symcrab
from tests.support.exported import InC
from tests.support.linkages import walker
from tests.support.models import pendulum_tables

ROOT = Path(__file__).parents[2]


def _looped_walker():
    """A free body on six four-bar legs, which fill one block of lanes and half of another, with two arms on balls."""
    tables = walker(legs=6)
    arm = {"joint": "ball", "shape": "cylinder", "radius": 0.02, "length": 0.2, "mass": 0.1}
    each = {"left": {"position": [0, 0.1, 0.1]}, "right": {"position": [0, -0.1, 0.2], "mirror": "y"}}
    bodies = {"arm": arm | {"points": {"hand": {"position": "tip"}}}}
    tables["limbs"]["arms"] = {"parent": "torso", "bodies": bodies, "each": each}
    return tables | {"scenarios": {"fall": {"clearance": 0.01, "torques": {"shaft": 0.05}}}}


def _regulated():
    """A pendulum under a user's law, which has a state and calls C's library."""
    model = symcrab.load(pendulum_tables() | {"scenarios": {"swing": {"initial": {"arm": 0.5}}}})
    lag, gain = sp.symbols("lag gain")
    angle, speed, time = model.symbols.q["arm"], model.symbols.u["arm"], model.symbols.t
    effort = gain * sp.atan2(sp.erf(time) - lag, 1 + speed**2) - sp.sinh(speed) / 10
    return model.with_law("pull", efforts={"arm": effort}, states={lag: angle - lag}, parameters={gain: 3})


MODELS = {
    "regulated": _regulated(),
    "crab": "crab",
    "walker": _looped_walker(),
    "laws": ROOT / "tests/data/model-format-1-laws.toml",
    "linkage": ROOT / "examples/double_four_bar.toml",
}


class Exports:
    def __init__(self, folder):
        self._folder = folder
        self.eq, self.path, self._compiled = cache(self._eq), cache(self._path), cache(self._compile)

    def in_c(self, name):
        model = self._compiled(name)
        model.init()
        return model

    def _eq(self, name):
        return symcrab.generate(MODELS[name])

    def _path(self, name, to):
        return symcrab.export(MODELS[name], to, self._folder / (name + {"c": ".c", "numpy": ".py", "matlab": ".m"}[to]))

    def _compile(self, name):
        return InC(self.path(name, "c"))


@pytest.fixture(scope="session")
def exports(tmp_path_factory):
    return Exports(tmp_path_factory.mktemp("exported"))
