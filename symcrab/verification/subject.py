"""A model under test: its compiled equations, the independent reading of its file, and states to try them at."""

from __future__ import annotations

import math

import numpy as np

from symcrab.api.equations import Equations
from symcrab.api.load import load
from symcrab.api.machine import Machine
from symcrab.model.model import in_scenario, mechanism_of
from symcrab.verification.check import EPSILON
from symcrab.verification.lagrange import Lagrange
from symcrab.verification.linkage import Array, Link, read_links
from symcrab.verification.ties import read_ties

# The rounding that one link may add to a result, as a part of the size of its terms.
_ROUNDING_PER_LINK = 32 * EPSILON
_NUDGE = 0.15  # of a loop's joints from their start [rad], or as a part of the model's size
_OVERRUN = 0.25  # of a joint's travel, past either limit


class Subject:
    """The model of some equations, with the parameters of their scenario."""

    def __init__(self, equations: Equations) -> None:
        self.equations = equations
        _, self.model, settings = in_scenario(load(equations), equations.scenario, {})
        if settings.drive in ("off", "hold"):  # which would leave some laws idle
            settings = settings.model_copy(
                update={"drive": "gait" if mechanism_of(self.model).document.gait else "hold"}
            )
        self.machine = Machine(self.model, settings)
        mechanism = self.machine.mechanism
        self.gravity = mechanism.document.gravity
        self.links = read_links(mechanism.document)
        self.ties = read_ties(mechanism.document, self.links)

        depths: dict[Link | None, int] = {None: 1}
        for link in self.links:
            depths[link] = depths[link.parent] + 1
        self.rounding = _ROUNDING_PER_LINK * max(depths.values())

        # On these scales [m, s], gravity, inertia and velocity products all matter.
        self.length = mechanism.defaults.size
        self.time = 1 / math.sqrt(max(1.0, math.hypot(*self.gravity) / self.length))
        self.slides = np.array([unit == "m/s" for unit in mechanism.coordinates.u_units.values()])
        self.q_scales = np.array(
            [self.length if unit == "m" else 1.0 for unit in mechanism.coordinates.q_units.values()]
        )
        self.u_scales = np.where(self.slides, self.length, 1.0) / self.time

    def random_state(self, random: np.random.Generator) -> tuple[Array, Array]:
        """Return any `q`, with unit quaternions and a third of the limited joints past a limit, and any `u`.

        Loops are closed, in a pose near the scenario's start.
        """
        q = self.q_scales * random.uniform(-1, 1, len(self.q_scales))
        for link in self.links:
            if link.limits:
                lower, upper = link.limits
                q[link.q] = lower + (upper - lower) * random.uniform(-_OVERRUN, 1 + _OVERRUN)
            elif link.kind == "revolute":
                q[link.q] *= math.pi
            elif link.kind in ("ball", "free"):
                q[link.q[-4:]] /= np.linalg.norm(q[link.q[-4:]])
        u = self.u_scales * random.normal(size=len(self.u_scales))
        if not self.ties:
            return q, u
        looped, start = self.machine.mechanism.looped, self.machine.memory()[self.machine.q]
        near = start + _NUDGE * self.q_scales * random.normal(size=len(q))
        state = looped.closed_from(np.concatenate([np.where(looped.moves_with_loops, near, q), u]))
        return state[: len(q)], state[len(q) :]

    def random_rates(self, random: np.random.Generator) -> Array:
        """Return any `udot`."""
        return self.u_scales / self.time * random.normal(size=len(self.u_scales))

    def lagrange(self, q: Array, u: Array) -> Lagrange:
        """Return the independent formulation at a state."""
        return Lagrange(self.links, self.gravity, q, u)

    def memory_at(self, q: Array, u: Array) -> Array:
        """Return a new memory of the compiled module at a state."""
        memory = self.machine.memory()
        memory[self.machine.q], memory[self.machine.u] = q, u
        return memory
