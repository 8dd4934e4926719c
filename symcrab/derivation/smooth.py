"""The right-hand side: every law at the current state, and the rates of all continuous states."""

from __future__ import annotations

import sympy as sp

from symcrab.derivation import loads
from symcrab.derivation.gait import Steering
from symcrab.derivation.kane import Passages, generalized_forces
from symcrab.derivation.mechanics import Vector
from symcrab.derivation.poses import Kinematics, coordinate_rates
from symcrab.derivation.stages import ZEROS, add, dot
from symcrab.derivation.tree import Body, Part, Speed, Tree
from symcrab.derivation.user_laws import Actions, generalized, remember_pushes
from symcrab.model.structure import AXES, SIX
from symcrab.program.functions import Larger, Magnitude


def apply_laws(tree: Tree, passages: Passages, kinematics: Kinematics, steering: Steering, actions: Actions) -> None:
    """Assign each speed's `effort`, the forces that a run records, and the rate of every state but the speeds."""
    writer, ledger = tree.writer, loads.Ledger(tree)
    from_ground = generalized_forces(tree, passages, _ground_forcings(kinematics, ledger))
    by_users = generalized(tree, passages, actions.efforts, actions.pushes)
    remember_pushes(tree, actions.pushes)
    for law, state, rate, storing in actions.flows:
        law.book(ledger, storing * rate)
        if state is not None:
            _assign_rate(tree, state, rate)
    for body in tree.bodies:
        for speed, error in zip(body.speeds, loads.servo_errors(body, body in steering.rates), strict=True):
            opposed = speed.u
            if body.link.filtered:
                opposed = -speed.name("estimate", loads.filter_rate(speed, error, speed.state("filtered")))
                _assign_rate(tree, speed.state("filtered"), -opposed)
            torque = speed.name("actuator", loads.actuator(speed, error, opposed) + by_users["work"][speed])
            passive, elastic = _passive_effort(speed)
            passive += by_users["dissipated"][speed]
            writer.assign(speed.effort, from_ground[speed] + torque + passive + by_users["potential"][speed])
            writer.assign(speed.state("torque"), torque)
            ledger.work(speed, torque * speed.u)
            ledger.energy("dissipated", speed.group, (elastic - passive) * speed.u)
        for coordinate, rate in zip(body.q, coordinate_rates(body, passages), strict=True):
            _assign_rate(tree, coordinate, rate)
        if body in steering.rates:
            _assign_rate(tree, body.state("q_target"), steering.rates[body])
    for state, power in ledger.sums().items():
        _assign_rate(tree, state, power)
    for foot, miss in steering.misses.items():
        writer.assign(foot.variable("off_path"), miss)


def _assign_rate(tree: Tree, state: sp.Symbol, rate: sp.Expr) -> None:
    tree.writer.assign(tree.writer.variable(f"{state.name}_rate", tree.writer.group_of[state]), rate)


def _ground_forcings(kinematics: Kinematics, ledger: loads.Ledger) -> dict[Body, Vector]:
    forcings: dict[Body, Vector] = {}
    for contact in kinematics.contacts:
        point, velocity = contact.point, contact.velocity
        law = loads.ground(point)
        normal = point.name("normal", law.push(contact.depth, -velocity[2]))
        slips = loads.slip_speeds(point, velocity)
        drag = loads.drags(point, Larger(normal, 0) if law.pulls else normal, slips.values())
        force = point.names("ground", loads.ground_force(drag, velocity, normal))
        for axis, component in zip(AXES, force, strict=True):
            point.writer.assign(point.state(f"force_{axis}"), component)
        for state, slip in slips.items():
            point.writer.assign(state, slip)
        ledger.energy("dissipated", point.group, law.elastic(contact.depth) * velocity[2] - dot(force, velocity))
        ledger.impulse(point, normal)
        forcing = contact.passage.inward("forcing", [*force, *ZEROS[3:]])
        forcings[point.body] = point.body.names("ground_forcing", add(forcings.get(point.body, ZEROS), forcing), SIX)
    return forcings


def _passive_effort(speed: Speed) -> tuple[sp.Expr, sp.Expr]:
    """Return the effort of the spring, the friction and the stops, and its elastic part."""
    body = speed.body
    elastic = speed.name("spring", loads.spring(body, body.q[0]))
    effort = elastic + loads.damper(speed, speed.u)
    if body.link.rubs:
        slip = loads.joint_slip(speed, speed.u)
        speed.writer.assign(speed.state("slip"), slip)
        effort -= loads.joint_drag(speed, slip) * speed.u
    if not body.link.limited:
        return speed.name("passive", effort), elastic
    stop = loads.Stop(body)
    side = stop.nearer_side(body.q[0])
    depth = stop.depth(body.q[0], side)
    effort -= side * stop.push(depth, side * speed.u)
    return speed.name("passive", effort), elastic - side * stop.elastic(depth)


def normalized(part: Part, quaternion: Vector) -> list[sp.Expr]:
    """Return a quaternion scaled to unit length."""
    scale = part.name("per_length", 1 / sp.sqrt(dot(quaternion, quaternion)))
    return part.names("unit", [scale * each for each in quaternion], "wxyz")


def keep_peak(tree: Tree, peak: sp.Symbol, value: sp.Expr) -> None:
    """Raise a state to the magnitude of `value`, where that is the larger."""
    tree.writer.assign(peak, Larger(peak, Magnitude(value)))


def tidy(tree: Tree) -> None:
    """After a step on the right-hand side: restore unit quaternions, and note peaks."""
    for body in tree.bodies:
        if len(body.q) > 1:
            for coordinate, value in zip(body.q[-4:], normalized(body, body.q[-4:]), strict=True):
                tree.writer.assign(coordinate, value)
    for speed in tree.speeds:
        keep_peak(tree, speed.variable("peak"), speed.state("torque"))
    for foot in tree.points:
        if foot.site.gait_joints:
            keep_peak(tree, foot.variable("worst_miss"), foot.variable("off_path"))
