"""The double four-bar of the IFToMM Library of Computational Benchmark Problems, through ten singular poses.

The set-up is as in the repositories RehabEngGroup/MBSbenchmarksInOpenSim and jgerstmayr/EXUDYN. On the branch that
it must keep, the cranks' angle from upright obeys 3 a'' = 3.5 g sin a. The table solves that with DOP853 at a
tolerance of 1e-13. EXUDYN's finest run ends within 1e-6 m of it.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from symcrab.api.load import load
from symcrab.api.simulate import simulate
from symcrab.model.model import Model
from symcrab.verification.check import Check, compared
from symcrab.verification.published.examples import example_file

# By the time [s], x and y of the top of the first crank [m].
_TOP = {
    1.0: (-0.19502030, -0.98079921),
    2.0: (0.05781580, 0.99832727),
    5.0: (-0.81131046, -0.58461555),
    10.0: (0.32845811, 0.94451854),
}
_EXUDYN = (0.3284574, 0.9445188)
_ENERGY = 35.835  # [J]: 1.5 kinetic, and 3.5 g


def double_four_bar() -> Model:
    """Return the mechanism."""
    return load(example_file("double_four_bar.toml"))


def checks(model: Model | None = None) -> Iterator[Check]:
    """Yield the checks of the double four-bar, or of a changed one."""
    run = simulate(model or double_four_bar(), step=1e-4)
    top = run["position"].sel(point="top", axis=["x", "y"])
    cranks = run["q"].sel(coordinate=["crank1", "crank2", "crank3"]).values
    energy = run["energy"].sel(term=["kinetic", "potential"]).values.sum(axis=1)
    flat_poses = np.count_nonzero(np.diff(np.cos(cranks[:, -1]) > 0))
    labels = [[f"{time:g} s" for time in _TOP], ["x", "y"]]
    yield compared("double four-bar: singular poses passed", 10, flat_poses, 0.5)
    yield compared("double four-bar: cranks stay parallel", 0.0, np.ptp(cranks, axis=1), 1e-6)
    yield compared("double four-bar: energy over 10 s", _ENERGY, energy, 1e-3)
    yield compared("double four-bar: path of a crank", list(_TOP.values()), top.sel(time=list(_TOP)), 1e-5, labels)
    yield compared("double four-bar: EXUDYN's end point", _EXUDYN, top[-1], 1e-5, labels[1:])
