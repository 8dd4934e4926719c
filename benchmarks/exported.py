"""The crab as exported C, under the flags that its header advises, against symcrab's own module."""

import tempfile
from pathlib import Path

import numpy as np

import symcrab
from benchmarks.timing import interleaved
from tests.support.exported import FAST, InC

CALLS = 1000
# Loops in C, so that no call from Python is timed.
LOOPS = f"""
static double x[CRAB_N_STATES], out[3][CRAB_N_SPEEDS * CRAB_N_SPEEDS], *const u = x + CRAB_N_COORDINATES;
void walk(crab_model *crab) {{
    crab_init(crab);
    for (int n = 0; n < 10000; n++) crab_step(crab, CRAB_STEP);
    crab_get_state(crab, x);
}}
void accelerations(crab_model *crab) {{
    for (int n = 0; n < {CALLS}; n++) crab_accelerations(crab, x, u, u, out[0]);
}}
void jacobians(crab_model *crab) {{
    for (int n = 0; n < {CALLS}; n++) crab_acceleration_jacobians(crab, x, u, u, out[0], out[1], out[2]);
}}
"""


def main() -> bool:
    eq = symcrab.generate("crab")
    run = symcrab.simulate(eq)
    q, u = run["q"].values[-1], run["u"].values[-1]
    with tempfile.TemporaryDirectory() as folder:
        source, loops = symcrab.export(eq, "c", folder), Path(folder, "loops.c")
        loops.write_text(f'#include "crab.h"\n{LOOPS}')
        crab = InC(source, [*FAST, loops])
    batch = np.tile(q, (CALLS, 1))
    for label, name, own, unit, scale in [
        ("the 10 s walk", "walk", lambda: symcrab.simulate(eq), "ms", 1e3),
        ("accelerations", "accelerations", lambda: eq.accelerations(batch, u, u), "us", 1e6 / CALLS),
        (
            "their Jacobians",
            "jacobians",
            lambda: [eq.acceleration_jacobians(q, u, u)[0][0, 0] for _ in range(CALLS)],
            "us",
            1e6 / CALLS,
        ),
    ]:
        seconds = interleaved({"c": lambda name=name: crab.library[name](crab.model), "own": own}, rounds=30)
        in_c, in_symcrab = (times.min() * scale for times in seconds.values())
        print(f"  {label}: {in_c:.3g} {unit} in C, {in_symcrab:.3g} {unit} in symcrab")
    gap = np.abs(crab.get_state()[: len(q)] - q).max()
    print(f"  the two walks end {gap:.1e} m or rad apart")
    return bool(gap < 1e-7)
