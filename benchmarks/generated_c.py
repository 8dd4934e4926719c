"""Forward dynamics of the crab against the C that Pinocchio generates with CasADi."""

import numpy as np

from benchmarks.batches import fastest_that_agrees
from benchmarks.dynamics import STATES, crab_states, stacked
from benchmarks.native.aba import generated
from benchmarks.timing import Row, interleaved
from tests.support.pinocchio_twin import PinocchioTwin


def rows() -> list[Row]:
    eq, states = crab_states()
    twin, (q, u, tau) = PinocchioTwin(eq), stacked(states)
    udot = np.empty_like(u)
    words, loops = generated(twin.model, *stacked([twin.arguments(*state) for state in states]), udot)
    best = fastest_that_agrees(loops, udot, twin, eq.accelerations(q, u, tau))
    seconds = interleaved({"ours": lambda: eq.accelerations(q, u, tau), "peer": loops[best]}, rounds=100)
    differs = (
        f"From {words}, with common subexpressions merged. The fastest of {len(loops)} builds for this CPU is {best}. "
        "The crab's numbers are constants in it, and parameters in ours. Its sines are the C library's."
    )
    ours, theirs = seconds["ours"] / STATES, seconds["peer"] / STATES
    return [Row("Crab's forward dynamics, with efforts", "C from Pinocchio and CasADi", ours, theirs, 6, differs)]
