"""Time rivals in turn, so that the machine's noise falls on all alike."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Name = TypeVar("Name")


class DisagreementError(Exception):
    """The two sides do not compute the same thing, so their times mean nothing."""


@dataclass(frozen=True)
class Row:
    """Each side's time [s] for one piece of work, in each round. `differs` tells where the two are not alike."""

    work: str
    peer: str
    ours: np.ndarray
    theirs: np.ndarray
    goal: float | None = None
    differs: str = ""

    @property
    def ratios(self) -> tuple[float, float]:
        """That of the best times, and the median of each round's."""
        return self.theirs.min() / self.ours.min(), np.median(self.theirs / self.ours)

    @property
    def met(self) -> bool:
        return self.goal is None or min(self.ratios) >= self.goal


def agree(what: str, errors: list[float], bound: float) -> None:
    """Print the worst relative difference of two sides, and refuse one beyond the bound."""
    words = f"{what} differ by {np.max(errors):.1e} at most, with {bound:g} allowed"
    if not np.max(errors) <= bound:
        raise DisagreementError(words)
    print(f"  {words}", flush=True)


def fastest(rivals: Mapping[Name, Callable[[], object]], rounds: int, warm_up: int = 1) -> Name:
    """Return the name of the rival with the best time."""
    seconds = interleaved(rivals, rounds, warm_up)
    return min(seconds, key=lambda name: seconds[name].min())


def interleaved(rivals: Mapping[Name, Callable[[], object]], rounds: int, warm_up: int = 1) -> dict[Name, np.ndarray]:
    """Return each rival's time [s] in each round, after those that warm up."""
    seconds: dict[Name, list[float]] = {name: [] for name in rivals}
    for _ in range(warm_up + rounds):
        for name, work in rivals.items():
            started = time.perf_counter()
            work()
            seconds[name].append(time.perf_counter() - started)
    return {name: np.array(times[warm_up:]) for name, times in seconds.items()}


def report(label: str, ours: np.ndarray, peer: np.ndarray, unit: str, per_second: float, goal: float | None) -> bool:
    """Print the best times and their ratio, and the median of each round's ratio. Tell whether both meet the goal."""
    row = Row(label, "", ours, peer, goal)
    (best, typical), met = row.ratios, row.met
    print(
        f"  {label}: {ours.min() * per_second:.3g} {unit} against {peer.min() * per_second:.3g} {unit}, "
        f"{best:.1f} times faster (median of rounds {typical:.1f})"
        + ("" if goal is None else f"; the goal of {goal:g} is {'met' if met else 'MISSED'}")
    )
    return met
