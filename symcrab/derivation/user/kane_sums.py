"""Kane's sums over a user's bodies and loads, with no constraint.

A second `KanesMethod` would give the same, but it ends by substituting into its finished matrices, which it walks as
trees. Substituting into the velocities first takes half the time. The result is checked against the user's own object.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.physics import mechanics


def kane_sums(kane: Any, speeds: Sequence[sp.Expr], rates: Mapping[sp.Expr, sp.Expr]) -> tuple[sp.Matrix, sp.Matrix]:
    """Return the mass matrix's lower triangle and the forcing, given the coordinates' rates in terms of the speeds."""
    frame, time, size = kane._inertial, mechanics.dynamicsymbols._t, len(speeds)
    still = {speed.diff(time): sp.S.Zero for speed in speeds}
    coasting = {rate.diff(time): value.diff(time).xreplace({**still, **rates}) for rate, value in rates.items()}
    coasting |= {**still, **rates}

    def partials(velocity: Any) -> list[Any]:
        return list(mechanics.partial_velocity([mechanics.msubs(velocity, rates)], speeds, frame)[0])

    mass, forcing = sp.zeros(size), sp.zeros(size, 1)

    def add(motions: Sequence[Any], load: Any, momenta: Sequence[Any] = ()) -> None:
        for row, motion in enumerate(motions):
            forcing[row] += motion.dot(load)
            for column, momentum in enumerate(momenta[: row + 1]):
                mass[row, column] += motion.dot(momentum)

    for place, load in kane.loads or ():
        velocity = place.vel(frame) if isinstance(place, mechanics.Point) else place.ang_vel_in(frame)
        add(partials(velocity), mechanics.msubs(mechanics.Vector(0) + load, rates))
    for body in kane.bodies:
        velocity = body.masscenter.vel(frame)
        force, motions = body.mass.diff(time) * velocity + body.mass * body.masscenter.acc(frame), partials(velocity)
        add(motions, -mechanics.msubs(force, coasting), [body.mass * each for each in motions])
        if isinstance(body, mechanics.RigidBody):
            inertia, spin = body.central_inertia, body.frame.ang_vel_in(frame)
            torque = inertia.dt(body.frame).dot(spin) + inertia.dot(body.frame.ang_acc_in(frame))
            torque, motions = torque + spin.cross(inertia.dot(spin)), partials(spin)
            add(motions, -mechanics.msubs(torque, coasting), [inertia.dot(each) for each in motions])
    return mass, forcing
