"""States in which contacts and stops act, and in which a step needs several passes and parts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from symcrab.api.engine import aligned_copy
from symcrab.verification.linkage import Array
from symcrab.verification.subject import Subject

_FEWEST_STATES, _MOST_STATES = 2, 8
_OPERATIONS = 6000  # of one pass of a step, over all states: a small model gets more of them
_CANDIDATES = 100
_HALVINGS = 60

Branch = tuple[str, bool]  # a contact or a stop in the generated code, and whether it acts


def loaded_states(subject: Subject) -> list[Array]:
    """Return memories of the compiled module. The first has no past, and the others are in the middle of a run."""
    random, machine = np.random.default_rng(1), subject.machine
    memories: list[Array] = []
    taken: set[Branch] = set()
    for _ in range(min(max(_OPERATIONS // machine.operations("step"), _FEWEST_STATES), _MOST_STATES)):
        memory = _most_loaded(subject, random, taken)
        taken |= _branches(subject, memory)
        if memories:
            _give_a_past(subject, memory)
        _choose_step(subject, memory)
        lagrange = subject.lagrange(memory[machine.q], memory[machine.u])
        memory[machine.slots(machine.speeds, "rate")] = subject.random_rates(random)
        memory[machine.slots(machine.speeds, "effort")] = lagrange.efforts(subject.random_rates(random)).value
        memories.append(memory)
    return memories


def describe_loads(subject: Subject, memories: Sequence[Array]) -> str:
    """Say how many of the model's contacts and stops act in at least one of the states."""
    loads = [_loads(subject, memory) for memory in memories]
    counts = [
        f"{sum(any(each[kind][place] for each in loads) for place in places)} of {len(places)} {kind}"
        for kind, places in loads[0].items()
        if places
    ]
    return f"{' and '.join(counts)} acting" if counts else ""


def _loads(subject: Subject, memory: Array) -> dict[str, dict[tuple[str, int], bool]]:
    """Return whether each contact pushes, and whether each limited joint is past a limit, by its place."""
    machine, memory = subject.machine, aligned_copy(memory)
    machine.programs["rhs"](memory)
    contacts, q = list(machine.contacts.values()), memory[machine.q]
    return {
        "contacts": dict(zip(contacts, (memory[machine.slots(contacts, "force_z")] > 0).tolist(), strict=True)),
        "stops": {
            machine.coordinates[link.q[0]]: not link.limits[0] < q[link.q[0]] < link.limits[1]
            for link in subject.links
            if link.limits
        },
    }


def _branches(subject: Subject, memory: Array) -> set[Branch]:
    return {(field, acts) for each in _loads(subject, memory).values() for (field, _), acts in each.items()}


def _most_loaded(subject: Subject, random: np.random.Generator, taken: set[Branch]) -> Array:
    """Return the random state that takes most branches of the code: new ones above all, then those that act."""

    def candidate() -> Array:
        q, u = subject.random_state(random)
        for link in subject.links:
            if link.kind in ("ball", "free"):
                q[link.q[-4:]] *= random.uniform(0.9, 1.1)  # a program must not count on unit length
        memory = subject.memory_at(q, u)
        memory[subject.machine.clock] = random.uniform(0, subject.machine.settings.duration)
        return memory

    def coverage(memory: Array) -> int:
        if subject.machine.mechanism.uses and not _is_defined(subject, memory):
            return -1
        return sum(1 + acts + 2 * ((field, acts) not in taken) for field, acts in _branches(subject, memory))

    return max((candidate() for _ in range(_CANDIDATES)), key=coverage)


def _is_defined(subject: Subject, memory: Array) -> bool:
    """Tell whether a state is in the domain of the users' laws, which may hold a root or a logarithm."""
    memory = aligned_copy(memory)
    subject.machine.programs["rhs"](memory)
    subject.machine.programs["observe"](memory)
    return bool(
        np.isfinite(memory[subject.machine.slots(subject.machine.every_lane(subject.machine.module.STATES))]).all()
    )


def _give_a_past(subject: Subject, memory: Array) -> None:
    """Take a step for the guesses, forces and trends that it leaves, then put the state back where its laws act."""
    machine = subject.machine
    moving = np.concatenate([machine.q, machine.u])
    state = memory[moving]
    _choose_step(subject, memory)
    machine.programs["step"](memory)
    memory[moving] = state
    memory[machine.layout.slot("world_share")] = 0.25  # the next step starts at twice this, and so has two parts


def _choose_step(subject: Subject, memory: Array) -> None:
    """Set the longest step that takes two parts at most, since each part is slow in high precision."""
    machine = subject.machine
    for halvings in range(_HALVINGS):
        machine.set_step(memory, subject.time / 2**halvings)
        stepped = aligned_copy(memory)
        machine.programs["step"](stepped)
        if stepped[machine.layout.slot("world_share")] >= 0.5 and np.isfinite(stepped[machine.u]).all():
            break
