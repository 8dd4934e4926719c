"""One call of the crab's accelerations from Python, against Pinocchio's aba from Python."""

from collections.abc import Callable
from functools import partial

import pinocchio as pin

from benchmarks.dynamics import STATES, crab_states
from benchmarks.timing import Row, agree, fastest, interleaved
from tests.support.models import relative_error
from tests.support.pinocchio_twin import PinocchioTwin


def rows() -> list[Row]:
    eq, states = crab_states()
    twin = PinocchioTwin(eq)
    model, data, arguments = twin.model, twin.data, [twin.arguments(*state) for state in states]
    conventions = {"LOCAL": pin.Convention.LOCAL, "WORLD": pin.Convention.WORLD}
    errors = [
        relative_error(eq.accelerations(*state), twin.in_own_order(pin.aba(model, data, *theirs, convention)))
        for convention in conventions.values()
        for state, theirs in zip(states, arguments, strict=True)
    ]
    agree("the accelerations", errors, 1e-9)

    def ours() -> None:
        for q, u, tau in states:
            eq.accelerations(q, u, tau)

    def peer(convention: pin.Convention) -> None:
        for q, u, tau in arguments:
            pin.aba(model, data, q, u, tau, convention)

    peers: dict[str, Callable[[], None]] = {name: partial(peer, each) for name, each in conventions.items()}
    best = fastest(peers, rounds=10)
    seconds = interleaved({"ours": ours, "peer": peers[best]}, rounds=100)
    differs = (
        f"Pinocchio is the `pin` wheel's build, with its fastest kinds of hinge and the faster convention, {best}."
    )
    times = seconds["ours"] / STATES, seconds["peer"] / STATES
    return [Row("One `eq.accelerations` of the crab from Python", "`pinocchio.aba`", *times, 8, differs)]
