"""The cost of generating and of running, against the number of legs and of joints in a chain.

Cost counts as linear if the largest model's, per leg or per joint, is at most 1.5 times the smallest's.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import tomli_w

import symcrab
from benchmarks.generation import cold_generate
from benchmarks.timing import interleaved
from tests.support.models import chain, crab_with_legs

STATES, STEPS = 300, 2000


def measure(unit: str, models: dict[int, dict]) -> bool:
    """Print a row for each model, and tell whether every cost is linear."""
    generating, calls = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for size, tables in models.items():
            path = Path(folder, f"{size}.toml")
            path.write_text(tomli_w.dumps(tables))
            generating[size] = min(cold_generate(str(path)) for _ in range(2))
            eq = symcrab.generate(tables)
            q = np.tile(eq.initial_state[: len(eq.coordinates)], (STATES, 1))
            calls[size, "dynamics"] = partial(eq.accelerations, q, np.ones(len(eq.speeds)))
            calls[size, "step"] = partial(
                symcrab.simulate, eq, duration=STEPS * 1e-4, step=1e-4, sample=1, method="implicit"
            )
    seconds = {key: times.min() for key, times in interleaved(calls, rounds=30).items()}
    costs = {
        size: np.array(
            [generating[size], 1e6 * seconds[size, "dynamics"] / STATES, 1e6 * seconds[size, "step"] / STEPS]
        )
        for size in models
    }
    print(f"  {unit:>6}  generate (s)  dynamics (us)  step (us)")
    for size, (generate, dynamics, step) in costs.items():
        print(f"  {size:6}  {generate:12.1f}  {dynamics:13.2f}  {step:9.2f}")
    growth = (costs[max(costs)] / max(costs)) / (costs[min(costs)] / min(costs))
    print(f"  per unit, largest over smallest: {', '.join(f'{each:.2f}' for each in growth)}")
    return bool((growth <= 1.5).all())


def main() -> bool:
    legs = measure("legs", {count: crab_with_legs(count) for count in (8, 24, 80)})
    return measure("joints", {count: chain(count) for count in (15, 30, 60)}) and legs
