"""Forward dynamics of the crab against MuJoCo's mj_forward, with no contacts on either side."""

import ctypes
from functools import partial
from pathlib import Path

import mujoco
import numpy as np

import symcrab
from benchmarks.native.build import own_loops, pointers
from benchmarks.timing import Row, agree, interleaved
from tests.support.models import random_state, relative_error
from tests.support.mujoco_twin import Twin

STATES = 1000


def stacked(states: list[tuple]) -> list[np.ndarray]:
    """Return q, u and tau, with a row for each state."""
    return [np.array(each) for each in zip(*states, strict=True)]


def crab_states() -> tuple[symcrab.Equations, list[tuple]]:
    eq, random = symcrab.generate("crab"), np.random.default_rng(0)
    return eq, [random_state(eq, random) for _ in range(STATES)]


def rows() -> list[Row]:
    eq, given = crab_states()
    twin = Twin.of(eq.model)
    twin.spec.compiler.discardvisual = True
    for site in twin.spec.sites:
        twin.spec.delete(site)
    model, data = twin.compile(eq).model, twin.data
    for stage in ("CONSTRAINT", "CONTACT", "SENSOR", "ACTUATION", "SPRING", "DAMPER", "ISLAND"):
        model.opt.disableflags |= getattr(mujoco.mjtDisableBit, f"mjDSBL_{stage}")
    q, u, _ = stacked(given)
    states, errors = np.empty((STATES, model.nq + model.nv)), []
    for row, ours in enumerate(eq.accelerations(q, u)):
        errors.append(relative_error(ours, twin.accelerations(q[row], u[row])))
        states[row] = np.r_[data.qpos, data.qvel]
    last = data.qacc.copy()

    engine = ctypes.CDLL(str(next(Path(mujoco.__file__).parent.glob("libmujoco.*"))))
    addresses = [*map(ctypes.c_void_p, (model._address, data._address)), *pointers(data.qpos, data.qvel, states)]
    loop = partial(own_loops().loop_mujoco, engine.mj_forward, *addresses, STATES, model.nq, model.nv)
    data.qacc = 0
    loop()
    agree("the accelerations", [*errors, relative_error(data.qacc, last)], 1e-10)

    seconds = interleaved({"ours": lambda: eq.accelerations(q, u), "peer": loop}, rounds=100)
    differs = (
        f"Both loop in C over the same {STATES:,} states. MuJoCo has no shapes or sites to place, and its contacts, "
        "constraints, sensors and actuation are off. It also forms and factors the mass matrix."
    )
    ours, theirs = seconds["ours"] / STATES, seconds["peer"] / STATES
    return [Row("Crab's forward dynamics, per state", "MuJoCo's `mj_forward`", ours, theirs, 15, differs)]
