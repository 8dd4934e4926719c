"""One linearly implicit time step: `u' = u + h rate`, `q' = q + h u'`, with the laws taken at `q'`, `u'`.

Each law is linearised in the unknown rates, and its slope joins the joint's pivot or the link's mass
block before elimination. A pass solves with one guess of which contacts and stops act; passes repeat
until the guess holds. docs/architecture.md gives the reasons for the details.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sympy as sp

from symcrab.derivation import loads, mechanics
from symcrab.derivation.gait import Steering, within_limits
from symcrab.derivation.kane import Balance, JointLoad, Passages, Solution, armature, solve
from symcrab.derivation.mechanics import Vector
from symcrab.derivation.poses import Contact, Kinematics
from symcrab.derivation.smooth import keep_peak, normalized
from symcrab.derivation.stages import ZEROS, add, apply, dot, transpose
from symcrab.derivation.tree import Body, Speed, Tree, rotation_of
from symcrab.model.structure import AXES
from symcrab.program.functions import IfPositive, Larger, Magnitude
from symcrab.program.writer import Loop, Section

MAX_PASSES = 30
# From this pass on, contacts and stops may let go but not take hold, which ends any cycle of guesses.
_RELEASE_ONLY_FROM = 15
# Until this pass, friction that misses its law by more than this part of the limit is solved again.
_FRICTION_PASSES = 8
_FRICTION_TOLERANCE = sp.Rational(1, 10)

_UNKNOWN = sp.Symbol("unknown")


def _linearised(force: Callable[[sp.Expr], sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
    """Return a function's value and slope at zero."""
    value = force(_UNKNOWN)
    at_zero = {_UNKNOWN: sp.S.Zero}
    return value.xreplace(at_zero), value.diff(_UNKNOWN).xreplace(at_zero)


@dataclass(frozen=True)
class _Touch:
    """What a pass found at a contact, in the world frame."""

    force: Vector
    velocity: Vector
    depth: sp.Expr


class ImplicitStep:
    """Writes the sections of a time step, which follow those of the kinematics, the gait and the balances."""

    def __init__(self, tree: Tree, passages: Passages, kinematics: Kinematics, steering: Steering) -> None:
        self._tree, self._writer, self._h = tree, tree.writer, tree.step
        self._passages, self._contacts, self._steering = passages, kinematics.contacts, steering
        self._per_step = tree.world.name("per_step", 1 / tree.step)
        self._passes = tree.world.variable("passes")
        self._again = tree.world.variable("again")
        self._targets: dict[Body, sp.Expr] = {}
        self._errors: dict[Speed, sp.Expr] = {}
        self._joint_loads: dict[Speed, JointLoad] = {}
        self._new_u: dict[Speed, sp.Expr] = {}
        self._stop_losses: dict[Speed, sp.Expr] = {}
        self._touches: list[_Touch] = []
        self._changes: list[tuple[str, sp.Expr]] = []

    def sections(self, balances: Mapping[Body, Balance]) -> list[Section | Loop]:
        """Return the sections that take the state from one time to the next."""
        with self._writer.section("prepare") as prepare:
            self._prepare()
        with self._writer.section("attempt") as attempt:
            self._attempt(balances)
        with self._writer.section("advance") as advance:
            self._advance()
        return [prepare, Loop(attempt, self._again, MAX_PASSES), advance]

    def _prepare(self) -> None:
        for body, rate in self._steering.rates.items():
            self._targets[body] = body.name("next_target", within_limits(body, body.state("q_target") + self._h * rate))
        for body in self._tree.bodies:
            for speed, error in zip(body.speeds, loads.servo_errors(body, self._targets.get(body)), strict=True):
                self._errors[speed] = error
                self._joint_loads[speed] = self._two_sided_load(speed)
        for contact in self._contacts:
            point = contact.point
            slip, earlier = point.state("slip"), point.state("earlier_slip")
            # A contact that has begun to slide will be faster still by the end of this step.
            self._writer.assign(slip, Larger(slip, 2 * slip - earlier))
            self._writer.assign(earlier, slip)
            self._writer.assign(point.variable("earlier_normal"), point.state("force_z"))
        self._writer.assign(self._passes, sp.S.One)

    def _torque(self, speed: Speed, new_u: sp.Expr) -> sp.Expr:
        return loads.actuator(speed, self._errors[speed] - self._h * new_u, new_u)

    def _two_sided_load(self, speed: Speed) -> JointLoad:
        def effort(rate: sp.Expr) -> sp.Expr:
            new_u = speed.u + self._h * rate
            return self._torque(speed, new_u) + loads.damper(speed, new_u)

        value, slope = _linearised(effort)
        return JointLoad(speed.name("smooth_effort", value), speed.name("smooth_inertia", armature(speed) - slope))

    def _push(self, law: loads.OneSided, depth: sp.Expr, new_depth: sp.Expr) -> sp.Expr:
        """Return a one-sided law's value at the end of the step.

        Damping acts on the travel below the surface only, so the force rises from zero with no jump.
        """
        return law.formula(new_depth, (new_depth - Larger(depth, 0)) * self._per_step)

    def _attempt(self, balances: Mapping[Body, Balance]) -> None:
        tree, loaded = self._tree, dict(balances)
        drags = []
        for contact in self._contacts:
            balance, drag = self._contact_balance(contact)
            loaded[contact.point.body] += balance.carried_in(contact.passage)
            drags.append(drag)
        joint_loads = {speed: self._with_stop(speed, load) for speed, load in self._joint_loads.items()}
        solution = solve(tree, self._passages, loaded, joint_loads)

        for speed in tree.speeds:
            self._new_u[speed] = speed.name("next", speed.u + self._h * solution.rates[speed])
            if speed.body.link.limited:
                self._review_stop(speed)
        for contact, drag in zip(self._contacts, drags, strict=True):
            self._review_contact(contact, drag, solution)
        self._writer.assign(self._again, loads.sum_over_groups(tree, "changes", self._changes))
        self._writer.assign(self._passes, self._passes + 1)

    def _with_stop(self, speed: Speed, load: JointLoad) -> JointLoad:
        body = speed.body
        if not body.link.limited:
            return load
        stop, side = loads.Stop(body), body.state("stopped")
        depth = stop.depth(body.q[0], side)
        coasted = body.name("coasted", depth + self._h * side * speed.u)
        push, slope = _linearised(lambda rate: self._push(stop, depth, coasted + self._h**2 * rate))
        return JointLoad(load.effort - side * push, load.inertia + side**2 * body.name("stop_inertia", slope))

    def _review_stop(self, speed: Speed) -> None:
        body = speed.body
        stop, guess = loads.Stop(body), body.state("stopped")
        new_q = body.name("next_q", body.q[0] + self._h * self._new_u[speed])
        side = stop.nearer_side(new_q)
        new_depth = stop.depth(new_q, side)
        push = body.name("stop_push", self._push(stop, stop.depth(body.q[0], side), new_depth))
        acts = body.name("stop_acts", self._holds(push, side * guess))
        self._revise(body.group, guess, side * acts)
        self._stop_losses[speed] = speed.name("stop_loss", side * (stop.elastic(new_depth) - acts * push))

    def _contact_balance(self, contact: Contact) -> tuple[Balance, sp.Expr]:
        """Return the ground's force as a balance in the contact's frame, and the drag in it."""
        point, velocity, h = contact.point, contact.velocity, self._h
        acts, law = point.state("touching"), loads.ground(point)
        coasted = point.name("coasted", contact.depth - h * velocity[2])
        push, slope = _linearised(lambda sinking: self._push(law, contact.depth, coasted + h**2 * sinking))
        # Friction is a secant through the origin, at the force and slip last solved for: it can only dissipate.
        drag = loads.drag(point, acts * Larger(point.state("force_z"), 0), point.state("slip"))
        sideways = point.name("side_mass", h * drag)
        mass = sp.diag(sideways, sideways, point.name("normal_mass", acts * point.name("slope", slope)), 0, 0, 0)
        force = point.names("coasting_force", [-drag * velocity[0], -drag * velocity[1], acts * push])
        return Balance(mass.tolist(), [*force, *ZEROS[3:]]), drag

    def _review_contact(self, contact: Contact, drag: sp.Expr, solution: Solution) -> None:
        point, h = contact.point, self._h
        guess = point.state("touching")
        partial = contact.passage.outward("partial", solution.accelerations[point.body])[:3]
        velocity = point.names("next", add(contact.velocity, [h * each for each in partial]))
        depth = point.name("next_depth", contact.depth - h * velocity[2])
        push = point.name("push", self._push(loads.ground(point), contact.depth, depth))
        force = point.names("ground", [-drag * velocity[0], -drag * velocity[1], guess * push])
        slip = loads.slip_speed(point, velocity)
        self._revise(point.group, guess, self._holds(push, guess))
        self._writer.assign(point.state("force_z"), force[2])
        self._writer.assign(point.state("slip"), slip)
        self._touches.append(_Touch(force, velocity, depth))

        lawful = loads.drag(point, Larger(force[2], 0), slip)
        excess = point.name("drag_excess", Magnitude(drag - lawful) - _FRICTION_TOLERANCE * lawful)
        patient = self._tree.world.name("patient", IfPositive(_FRICTION_PASSES - self._passes, 1, 0))
        self._changes.append((point.group, IfPositive(excess, patient, 0)))

    def _holds(self, push: sp.Expr, held: sp.Expr) -> sp.Expr:
        """Return 1 where a one-sided force should act in the next pass, given whether it did in this one."""
        may_catch = self._tree.world.name("may_catch", IfPositive(_RELEASE_ONLY_FROM - self._passes, 1, 0))
        return IfPositive(push, Larger(held, may_catch), 0)

    def _revise(self, group: str, guess: sp.Symbol, value: sp.Expr) -> None:
        value = self._writer.name(f"{guess.name}_next", value)
        self._writer.assign(guess, value)
        self._changes.append((group, Magnitude(value - guess)))

    def _advance(self) -> None:
        tree, writer = self._tree, self._writer
        ledger = loads.Ledger(tree)
        for speed in tree.speeds:
            self._book_joint(speed, ledger)
        for contact, touch in zip(self._contacts, self._touches, strict=True):
            self._book_contact(contact, touch, ledger)
        for state, gained in ledger.sums().items():
            writer.assign(state, state + self._h * gained)
        for body in tree.bodies:
            self._move(body)
        for body, target in self._targets.items():
            writer.assign(body.state("q_target"), target)
        for foot, miss in self._steering.misses.items():
            keep_peak(tree, foot.variable("worst_miss"), miss)
        counted, unsettled = tree.world.variable("pass_count"), tree.world.variable("unsettled_steps")
        writer.assign(counted, counted + self._passes - 1)
        writer.assign(unsettled, unsettled + IfPositive(self._again, 1, 0))

    def _book_joint(self, speed: Speed, ledger: loads.Ledger) -> None:
        """Integrate a joint's work and loss over its travel by the trapezoidal rule."""
        new_u = self._new_u[speed]
        torque = speed.name("actuator", self._torque(speed, new_u))
        loss = speed.name("loses", loads.damper(speed, new_u) + self._stop_losses.get(speed, 0))
        half = speed.name("half", new_u / 2)
        ledger.work(speed, (speed.state("torque") + torque) * half)
        ledger.energy("dissipated", speed.group, -(speed.state("loss") + loss) * half)
        self._writer.assign(speed.state("torque"), torque)
        self._writer.assign(speed.state("loss"), loss)
        keep_peak(self._tree, speed.variable("peak"), torque)

    def _book_contact(self, contact: Contact, touch: _Touch, ledger: loads.Ledger) -> None:
        point, law = contact.point, loads.ground(contact.point)
        earlier = [point.state("force_x"), point.state("force_y"), point.variable("earlier_normal")]
        elastic = law.elastic(contact.depth) + law.elastic(touch.depth)
        inelastic = point.names("inelastic", add(add(earlier, touch.force), [0, 0, -elastic]))
        ledger.energy("dissipated", point.group, -point.name("power", dot(inelastic, touch.velocity)) / 2)
        ledger.impulse(point, touch.force[2])
        for axis, component in zip(AXES[:2], touch.force, strict=False):
            self._writer.assign(point.state(f"force_{axis}"), component)

    def _move(self, body: Body) -> None:
        h, new_u = self._h, [self._new_u[speed] for speed in body.speeds]
        if len(new_u) == 1:
            new_q = [body.q[0] + h * new_u[0]]
        else:
            # The second term of tan(angle / 2) makes the turn right to fifth order.
            span = body.name("span", h + h**3 * dot(new_u[-3:], new_u[-3:]) / 12)
            rates = mechanics.quaternion_rate().column(body.q[-4:], new_u[-3:])
            turned = body.names("turned", [q + span * rate for q, rate in zip(body.q[-4:], rates, strict=True)], "wxyz")
            new_q = normalized(body, turned)
        # An impact says nothing of the next step's acceleration.
        calm = self._tree.world.name("calm", IfPositive(self._passes - 2, 0, sp.S.Half))
        for speed, value in zip(body.speeds, new_u, strict=True):
            self._writer.assign(speed.state("lead"), calm * (value - speed.u))
        if body.link.motion == "free":
            # The velocity is carried in the world frame, so that turning does not change it.
            velocity = body.names("world_velocity", apply(self._passages[body].rotation, new_u[:3]))
            new_u[:3] = apply(transpose(rotation_of(body, new_q)), velocity)
            new_q = [x + h * v for x, v in zip(body.q[:3], velocity, strict=True)] + new_q
        for state, value in zip([*body.q, *(speed.u for speed in body.speeds)], new_q + new_u, strict=True):
            self._writer.assign(state, value)


def coast_ahead(tree: Tree) -> None:
    """Take velocity products half a step ahead, which keeps a tumbling body from gaining energy.

    A free joint's velocity is left out, so that its solved rate is the acceleration that the world sees.
    """
    for speed in tree.speeds:
        translates = speed.body.link.motion == "free" and speed.slot < 3
        tree.writer.assign(speed.coasting, sp.S.Zero if translates else speed.u + speed.state("lead"))
