"""A saved state of a `Simulation`, and the samples that led to it."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from symcrab.api.engine import Engine
from symcrab.model.geometry import Array

# How a simulation starts and is sampled does not change what a state means.
_NOT_PHYSICS = {"duration", "sample", "initial", "clearance", "parameters", "tolerance"}


class History(NamedTuple):
    """Samples, a row each, after earlier ones. It never changes, so states that branch can share it."""

    earlier: History | None
    rows: Array
    size: int  # of all rows so far

    def then(self, rows: Array) -> History:
        """Return a history with a copy of further samples."""
        return History(self, rows.copy(), self.size + rows.size) if len(rows) else self

    def whole(self) -> Array:
        """Return all samples in order."""
        parts, link = [self.rows], self.earlier
        while link is not None:
            parts.append(link.rows)
            link = link.earlier
        return np.concatenate(parts[::-1])


@dataclass(frozen=True, eq=False)
class State:
    """All that a simulation needs to go on from `time` [s]. A pickled one leaves its samples behind."""

    time: float
    identity: str = field(repr=False)
    steps: int = field(repr=False)
    arrays: tuple[Array, ...] = field(repr=False)  # the memory, and the commands that hold
    initial_energy: float = field(repr=False)
    plain_from: tuple[str, str] | None = field(repr=False)  # a scenario and settings that `simulate` gets here from
    history: History | None = field(default=None, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.time, self.identity, self.steps, self.arrays, self.initial_energy, None)


def identity_of(engine: Engine, model_json: str) -> str:
    """Return a digest of all that gives a memory its meaning."""
    settings = engine.settings.model_dump(exclude=_NOT_PHYSICS)
    fields = {group: list(names) for group, names in engine.module.FIELDS.items()}
    return hashlib.sha256(json.dumps([model_json, settings, fields, dict(engine.counts)]).encode()).hexdigest()
