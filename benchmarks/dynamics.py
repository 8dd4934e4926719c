"""Forward dynamics of the crab against MuJoCo's mj_forward, with no contacts on either side.

Both sides loop in C over the same states. MuJoCo has its constraints, sensors and actuation turned off.
"""

import ctypes
import os
import subprocess
import tempfile
from pathlib import Path

import mujoco
import numpy as np

import symcrab
from benchmarks.timing import interleaved, report
from tests.support.models import random_state, relative_error
from tests.support.mujoco_twin import Twin

STATES = 1000
LOOP = """
#include <string.h>
void loop(void (*forward)(void*, void*), void* model, void* data, double* qpos, double* qvel,
          const double* states, long count, long nq, long nv) {
    for (const double* state = states; count--; state += nq + nv) {
        memcpy(qpos, state, nq * sizeof(double));
        memcpy(qvel, state + nq, nv * sizeof(double));
        forward(model, data);
    }
}
"""


def compiled_loop() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        command = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", "-x", "c", "-", "-o", f"{folder}/loop.so"]
        subprocess.run(command, input=LOOP, text=True, check=True)
        library = ctypes.CDLL(f"{folder}/loop.so")
    library.loop.argtypes = [ctypes.c_void_p] * 6 + [ctypes.c_long] * 3
    return library


def main() -> bool:
    eq, random = symcrab.generate("crab"), np.random.default_rng(0)
    twin = Twin.of(eq.model).compile(eq)
    model, data = twin.model, twin.data
    for stage in ("CONSTRAINT", "CONTACT", "SENSOR", "ACTUATION", "SPRING", "DAMPER"):
        model.opt.disableflags |= getattr(mujoco.mjtDisableBit, f"mjDSBL_{stage}")
    q, u, _ = map(np.array, zip(*(random_state(eq, random) for _ in range(STATES)), strict=True))
    states, worst = np.empty((STATES, model.nq + model.nv)), 0.0
    for row, ours in enumerate(eq.accelerations(q, u)):
        worst = max(worst, relative_error(ours, twin.accelerations(q[row], u[row])))
        states[row] = np.r_[data.qpos, data.qvel]
    print(f"  the accelerations differ by {worst:.1e} at most")

    engine = ctypes.CDLL(str(next(Path(mujoco.__file__).parent.glob("libmujoco.*"))))
    addresses = [ctypes.cast(engine.mj_forward, ctypes.c_void_p), model._address, data._address]
    addresses += [array.ctypes.data for array in (data.qpos, data.qvel, states)]
    loop, one_q, one_u = compiled_loop().loop, q[0], u[0]
    seconds = interleaved(
        {
            "ours": lambda: eq.accelerations(q, u),
            "peer": lambda: loop(*addresses, STATES, model.nq, model.nv),
            "ours from Python": lambda: [eq.accelerations(one_q, one_u) for _ in range(STATES)],
            "peer from Python": lambda: [mujoco.mj_forward(model, data) for _ in range(STATES)],
        },
        rounds=100,
    )
    met = report("per state", seconds["ours"], seconds["peer"], "us", 1e6 / STATES, goal=10)
    report("one call from Python", seconds["ours from Python"], seconds["peer from Python"], "us", 1e6 / STATES, None)
    return met and worst < 1e-10
