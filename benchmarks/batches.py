"""Forward dynamics of Go2 and Talos, per state in a large batch, against Pinocchio's aba looped in C++."""

import warnings
from functools import cache

import numpy as np

import symcrab
from benchmarks.dynamics import stacked
from benchmarks.native.aba import Loops, looped
from benchmarks.timing import Row, agree, fastest, interleaved
from tests.support.models import relative_error
from tests.support.pinocchio_twin import PinocchioTwin
from tests.support.urdf_peer import UrdfPeer, example_robots

ROBOTS = {"Go2": "go2_description/go2", "Talos": "talos_data/talos_reduced"}
# Our batch is so many copies of the peer's, which is small enough to stay in the cache.
DISTINCT, COPIES, WARM_UP = 1000, 100, 3_000_000
STATES = DISTINCT * COPIES


@cache
def robot(name: str) -> tuple[symcrab.Equations, UrdfPeer, list[np.ndarray]]:
    """Return the equations, warmed up so that any module for large batches is built; their peer; and a batch."""
    path, random = example_robots()[ROBOTS[name]], np.random.default_rng(0)
    with warnings.catch_warnings(action="ignore"):
        eq = symcrab.generate(symcrab.load(path, floating=True))
    peer = UrdfPeer(path, True, eq.speeds)
    batch = [np.tile(each, (COPIES, 1)) for each in stacked([peer.random_state(random) for _ in range(DISTINCT)])]
    for _ in range(WARM_UP // STATES):
        eq.accelerations(*batch)
    return eq, peer, batch


def fastest_that_agrees(loops: Loops, udot: np.ndarray, peer: UrdfPeer | PinocchioTwin, ours: np.ndarray) -> str:
    """Check that every loop fills `udot` with our accelerations, and return the name of the fastest."""
    errors = []
    for loop in loops.values():
        udot.fill(np.nan)
        loop()
        errors += map(relative_error, ours, peer.in_own_order(udot))
    agree("the accelerations", errors, 1e-9)
    return fastest(loops, rounds=20)


def row(name: str) -> Row:
    eq, peer, batch = robot(name)
    arguments = stacked([peer.arguments(*(each[number] for each in batch)) for number in range(DISTINCT)])
    udot = np.empty((DISTINCT, len(eq.speeds)))
    loops = looped(peer.model, *arguments, udot)
    best = fastest_that_agrees(loops, udot, peer, eq.accelerations(*batch)[-DISTINCT:])
    repeats = range(COPIES // 5)
    rivals = {"ours": lambda: eq.accelerations(*batch), "peer": lambda: [loops[best]() for _ in repeats]}
    seconds = interleaved(rivals, rounds=20)
    differs = (
        f"It has a free base and {len(eq.speeds)} speeds. Ours checks {STATES:,} states and returns a new array. "
        f"Pinocchio's {DISTINCT:,} stay in the cache; the fastest of {len(loops)} ways is {best}."
    )
    ours, theirs = seconds["ours"] / STATES, seconds["peer"] / DISTINCT / len(repeats)
    return Row(f"{name}'s forward dynamics, per state", "Pinocchio's `aba`, looped in C++", ours, theirs, 8, differs)


def rows() -> list[Row]:
    return [row(name) for name in ROBOTS]
