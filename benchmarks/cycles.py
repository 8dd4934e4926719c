"""Operations per cycle, against the core's peak.

The counts are the modules' own: a sine or a division is one operation, and a step has one pass through its loops.
So they are less than the core executes. The times are of whole calls, with checks, copying and recording.
"""

from functools import partial

import symcrab
from benchmarks import batches
from benchmarks.dynamics import STATES, crab_states, stacked
from benchmarks.native.build import own_loops
from benchmarks.timing import interleaved

TURNS = 30_000  # under a millisecond, so that some round is not interrupted
STEPS = 10_000


def main() -> bool:
    crab, states = crab_states()
    dynamics, step = (crab._engine.operations(program) for program in ("accelerations", "step"))
    works = {
        "Crab's forward dynamics": (partial(crab.accelerations, *stacked(states)), dynamics, STATES),
        "Crab's step, in the walk": (partial(symcrab.simulate, crab, duration=STEPS * 1e-3, step=1e-3), step, STEPS),
    }
    for name in batches.ROBOTS:
        eq, _, batch = batches.robot(name)
        operations = eq._engine.operations("accelerations")
        works[f"{name}'s forward dynamics"] = (partial(eq.accelerations, *batch), operations, batches.STATES)

    core = {"clock": partial(own_loops().chain, TURNS), "peak": partial(own_loops().multiply_adds, 5 * TURNS)}
    seconds = interleaved(core | {name: work for name, (work, _, _) in works.items()}, rounds=15)
    clock = core["clock"]() / seconds["clock"].min()
    peak = core["peak"]() / seconds["peak"].min() / clock
    print(f"  the clock runs at {clock / 1e9:.2f} GHz, and multiply-adds peak at {peak:.1f} operations a cycle\n")
    print("| Work | Operations | Cycles | Operations per cycle | Of the peak |\n|---|---|---|---|---|")
    rates = []
    for name, (_, operations, count) in works.items():
        cycles = clock * seconds[name].min() / count
        rates.append(operations / cycles)
        print(f"| {name} | {operations:,} | {cycles:,.0f} | {rates[-1]:.1f} | {rates[-1] / peak:.0%} |")
    return bool(max(rates) < peak)  # or a count or the clock is wrong
