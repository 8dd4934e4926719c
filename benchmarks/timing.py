"""Time rivals in turn, so that the machine's noise falls on all alike."""

import time
from collections.abc import Callable, Mapping

import numpy as np


def interleaved(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, np.ndarray]:
    """Return each rival's time [s] in each round, after one round to warm up."""
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(1 + rounds):
        for name, work in rivals.items():
            started = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - started)
    return {name: np.array(times[1:]) for name, times in seconds.items()}


def report(label: str, ours: np.ndarray, peer: np.ndarray, unit: str, per_second: float, goal: float | None) -> bool:
    """Print the best times and their ratio, and the median of each round's ratio. Tell whether both meet the goal."""
    best, typical = peer.min() / ours.min(), np.median(peer / ours)
    met = goal is None or min(best, typical) >= goal
    print(
        f"  {label}: {ours.min() * per_second:.3g} {unit} against {peer.min() * per_second:.3g} {unit}, "
        f"{best:.1f} times faster (median of rounds {typical:.1f})"
        + ("" if goal is None else f"; the goal of {goal:g} is {'met' if met else 'MISSED'}")
    )
    return met
