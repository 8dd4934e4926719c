"""One linearly implicit time step: `u' = u + h rate`, `q' = q + h u'`, with the laws taken at the new speeds.

Each law is linearised in the unknown rates, and its slope joins the joint's pivot or the link's mass
block before elimination. A pass solves with one guess of which contacts and stops act; passes repeat
until the guess holds. A step in which links would turn too far is taken in smaller parts.
docs/architecture.md gives the reasons for the details.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symcrab.derivation import loads, mechanics
from symcrab.derivation.carried import Row
from symcrab.derivation.gait import Steering
from symcrab.derivation.kane import Balance, JointLoad, Passages, Solution, armature, named, solve
from symcrab.derivation.linearised_laws import LinearisedLaws
from symcrab.derivation.mechanics import Vector
from symcrab.derivation.poses import Contact, Kinematics
from symcrab.derivation.reactions import remember
from symcrab.derivation.smooth import keep_peak, normalized
from symcrab.derivation.stages import ZEROS, add, apply, dot, transpose
from symcrab.derivation.tree import Body, Part, Speed, Tree, rotation_of
from symcrab.model.structure import AXES, EARLIER
from symcrab.program.functions import IfPositive, Larger, Magnitude, Smaller
from symcrab.program.writer import Loop, Section

MAX_PASSES = 30
MAX_PARTS = 64
# A part is halved while a limb's joints would turn further than this [rad] in it, as a root sum of squares.
_MAX_TURN = sp.Rational(1, 8)
# Friction that misses its law by more than this fraction is solved again; if too weak, only until this pass.
_FRICTION_TOLERANCE = sp.Rational(1, 4)
_FRICTION_PASSES = 8
# Guesses that still change at this pass are cycling, and a shorter part eases that.
_CYCLING_AT = 14
# From this pass on, contacts and stops may let go but not take hold, which ends any cycle.
_RELEASE_ONLY_FROM = 22

_UNKNOWN, _INNER_UNKNOWN = sp.symbols("unknown inner_unknown")


def _linearised(force: Callable[[sp.Expr], sp.Expr], unknown: sp.Symbol = _UNKNOWN) -> tuple[sp.Expr, sp.Expr]:
    """Return a function's value and slope at zero."""
    value = force(unknown)
    at_zero = {unknown: sp.S.Zero}
    return value.xreplace(at_zero), value.diff(unknown).xreplace(at_zero)


@dataclass(frozen=True)
class _Touch:
    """What a pass found at a contact, in the world frame. `elastic` is the spring's part of the normal force."""

    force: Vector
    velocity: Vector
    elastic: sp.Expr


@dataclass(frozen=True)
class _Servo:
    """A servo's error at the start of the step, its target's rate, and how far into the step [s] it looks."""

    speed: Speed
    error: sp.Expr
    target_rate: sp.Expr
    h: sp.Expr
    reach: sp.Expr = sp.S.Zero

    def opposed(self, new_u: sp.Expr) -> sp.Expr:
        """Return the speed that `kd` opposes: the joint's, or a filter's estimate at the end of the step."""
        speed = self.speed
        if not speed.body.link.filtered:
            return new_u
        error = self.error + self.h * (self.target_rate - new_u)
        filtered = speed.state("filtered")
        rate, slope = _linearised(lambda change: loads.filter_rate(speed, error, filtered + change), _INNER_UNKNOWN)
        return -rate * speed.name("filter_share", 1 / (1 - self.h * slope))

    def applied(self, new_u: sp.Expr) -> sp.Expr:
        """Return the effort over the step."""
        return loads.actuator(self.speed, self.error + self.reach * (self.target_rate - new_u), self.opposed(new_u))

    def lawful(self, new_u: sp.Expr) -> sp.Expr:
        """Return it without the damping that looking ahead adds, which is the stepper's and not the servo's."""
        return loads.actuator(self.speed, self.error, self.opposed(new_u))


def _rubbing(tree: Tree) -> list[Speed]:
    return [speed for speed in tree.speeds if speed.body.link.rubs]


class _Pass:
    """One solve for the new speeds, and the review of the guesses that it rests on."""

    def __init__(self, tree: Tree, contacts: Sequence[Contact], steering: Steering, laws: LinearisedLaws) -> None:
        self._tree, self._writer, self._world = tree, tree.writer, tree.world
        self._contacts, self._steering, self.laws = contacts, steering, laws
        self._number = tree.world.variable("pass")
        self._changes: list[tuple[str, sp.Expr]] = []
        self.h = tree.world.name("span", tree.step * tree.world.state("share"))
        self.new_u: dict[Speed, sp.Expr] = {}
        self.servos: dict[Speed, _Servo] = {}
        self.stop_losses: dict[Speed, sp.Expr] = {}
        self.joint_drags = {each: loads.joint_drag(each, each.state("slip")) for each in _rubbing(tree)}
        self.touches: list[_Touch] = []

    def write(self, passages: Passages, balances: Mapping[Body, Balance], rows: Sequence[Row]) -> Solution:
        """Write the pass. It leaves the hub's variable `again` positive if a guess has changed."""
        tree, loaded, drags = self._tree, self.laws.loaded(balances, self.h), []
        for contact in self._contacts:
            balance, drag = self._contact_balance(contact)
            body = contact.point.body
            loaded[body] = named(body, "loaded", loaded[body] + balance.carried_in(contact.passage))
            drags.append(drag)
        joint_loads = {speed: load for body in tree.bodies for speed, load in self._joint_loads(body).items()}
        # The step follows the chord to its end, which takes half of each bend. The projection supplies the rest.
        solution = solve(tree, passages, loaded, joint_loads, [replace(row, bend=row.bend / 2) for row in rows])
        remember(tree, solution)

        for speed in tree.speeds:
            self.new_u[speed] = speed.name("next", speed.u + self.h * solution.rates[speed])
            if speed.body.link.limited:
                self._review_stop(speed)
            if speed.body.link.rubs:
                slip = loads.joint_slip(speed, self.new_u[speed])
                self._writer.assign(speed.state("slip"), slip)
                self._review_drag(speed, self.joint_drags[speed], loads.joint_drag(speed, slip))
        for contact, drag in zip(self._contacts, drags, strict=True):
            self._review_contact(contact, drag, solution)
        changes = loads.sum_over_groups(tree, "changes", self._changes)
        self._writer.assign(self._world.variable("again"), changes + self._review_share(changes))
        self._writer.assign(self._number, self._number + 1)
        return solution

    def _before(self, number: int) -> sp.Expr:
        """Return 1 in the passes before this one, and 0 from it on."""
        return self._world.name("early", IfPositive(number - self._number, 1, 0))

    def _reach(self, part: Part, law: Callable[[sp.Expr, sp.Expr], sp.Expr]) -> sp.Expr:
        """Return how far into the step [s] a law of (displacement, rate) takes its displacement.

        A spring K taken at the start keeps its energy, and one taken at the end acts as a further damper h K.
        A stiff spring needs that much damping to be stable, so this adds only what the law's own lacks.
        """
        stiffness = _linearised(lambda displacement: law(displacement, sp.S.Zero))[1]
        damping = _linearised(lambda rate: law(sp.S.Zero, rate))[1]
        if stiffness == 0:
            return sp.S.Zero
        return part.name("reach", Larger(self.h - part.name("lag", IfPositive(stiffness, damping / stiffness, 0)), 0))

    def _push(self, law: loads.OneSided, depth: sp.Expr, sinking: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
        """Return a one-sided law's value over a step that sinks from `depth` at a speed, and its elastic part.

        Only the travel below the surface counts, so the force rises from zero with no jump.
        """
        part = law.owner
        below = part.name("below", Larger(depth, 0))
        rate = sinking + part.name("closing", Smaller(depth, 0) * self._world.name("per_span", 1 / self.h))
        rate = rate if rate.has(_UNKNOWN) else part.name("sinking", rate)
        taken_at = below + self._reach(part, law.formula) * rate
        return law.formula(taken_at, rate), law.elastic(taken_at)

    def _joint_loads(self, body: Body) -> dict[Speed, JointLoad]:
        errors = loads.servo_errors(body, body in self._steering.rates)
        servos = [
            _Servo(speed, error, self._steering.rates.get(body, sp.S.Zero), self.h)
            for speed, error in zip(body.speeds, errors, strict=True)
        ]
        first, damped = body.speeds[0], _linearised(servos[0].opposed)[1]

        def resistance(shift: sp.Expr, rate: sp.Expr) -> sp.Expr:
            own = loads.actuator(first, -shift, damped * rate) + loads.damper(first, rate) + loads.spring(body, shift)
            return self.laws.resistance(first, shift, rate) - own

        reach = self._reach(body, resistance)
        self.servos.update({servo.speed: replace(servo, reach=reach) for servo in servos})
        return {speed: self._with_stop(speed, self._two_sided_load(speed)) for speed in body.speeds}

    def friction(self, speed: Speed, new_u: sp.Expr) -> sp.Expr:
        """Return a joint's viscous and dry friction over the step. The dry is a secant, as on the ground."""
        return loads.damper(speed, new_u) - self.joint_drags.get(speed, 0) * new_u

    def _two_sided_load(self, speed: Speed) -> JointLoad:
        servo, body = self.servos[speed], speed.body

        def total(new_u: sp.Expr) -> sp.Expr:
            spring = loads.spring(body, body.q[0] + servo.reach * new_u)
            return (
                servo.applied(new_u)
                + self.friction(speed, new_u)
                + spring
                + self.laws.effort(speed, new_u, servo.reach)
            )

        effort, slope = _linearised(lambda change: total(speed.u + change))
        return JointLoad(effort, armature(speed) - self.h * slope)

    def _with_stop(self, speed: Speed, load: JointLoad) -> JointLoad:
        body = speed.body
        if not body.link.limited:
            return load
        stop, side = loads.Stop(body), body.state("stopped")
        depth = stop.depth(body.q[0], side)
        push, slope = _linearised(lambda change: self._push(stop, depth, side * speed.u + change)[0])
        return JointLoad(load.effort - side * push, load.inertia + side**2 * self.h * slope)

    def _review_stop(self, speed: Speed) -> None:
        body, new_u = speed.body, self.new_u[speed]
        stop, guess = loads.Stop(body), body.state("stopped")
        side = stop.nearer_side(body.q[0] + self.h * new_u)
        push, elastic = self._push(stop, stop.depth(body.q[0], side), side * new_u)
        push = body.name("stop_push", push)
        acts = body.name("stop_acts", self._holds(push, side * guess))
        self._revise(body.group, guess, side * acts)
        self.stop_losses[speed] = speed.name("stop_loss", side * (elastic - acts * push))

    def _contact_balance(self, contact: Contact) -> tuple[Balance, Vector]:
        """Return the ground's force as a balance in the contact's frame, and the drag in it."""
        point, velocity = contact.point, contact.velocity
        acts, law = point.state("touching"), loads.ground(point)
        push, slope = _linearised(lambda change: self._push(law, contact.depth, change - velocity[2])[0])
        # Friction is a secant through the origin, at the force and slip last solved for: it can only dissipate.
        drag = loads.drags(point, acts * Larger(point.state("force_z"), 0), loads.slip_states(point))
        mass = sp.diag(*point.names("ground_mass", [self.h * each for each in (*drag, acts * slope)]), 0, 0, 0)
        force = point.names("coasting_force", loads.ground_force(drag, velocity, acts * push))
        return Balance(mass.tolist(), [*force, *ZEROS[3:]]), drag

    def _review_contact(self, contact: Contact, drag: Vector, solution: Solution) -> None:
        point = contact.point
        guess = point.state("touching")
        partial = contact.passage.outward("partial", solution.accelerations[point.body])[:3]
        velocity = point.names("next", add(contact.velocity, [self.h * each for each in partial]))
        push, elastic = self._push(loads.ground(point), contact.depth, -velocity[2])
        push = point.name("push", push)
        force = point.names("ground", loads.ground_force(drag, velocity, guess * push))
        slips = loads.slip_speeds(point, velocity)
        holds = self._holds(push, guess)
        self._revise(point.group, guess, IfPositive(contact.depth, 1, holds) if point.site.pulls else holds)
        for axis, component in zip(AXES, force, strict=True):
            self._writer.assign(point.state(f"force_{axis}"), component)
        for state, slip in slips.items():
            self._writer.assign(state, slip)
        self.touches.append(_Touch(force, velocity, point.name("elastic", elastic)))

        for used, lawful in dict(
            zip(drag, loads.drags(point, Larger(force[2], 0), slips.values()), strict=True)
        ).items():
            self._review_drag(point, used, lawful)

    def _review_drag(self, part: Part, used: sp.Expr, lawful: sp.Expr) -> None:
        # Too little friction is soon accepted. Too much leaves the cone, so it is solved again for longer.
        excess = part.name("drag_excess", used - lawful)
        patience = IfPositive(excess, self._before(_RELEASE_ONLY_FROM), self._before(_FRICTION_PASSES))
        off_law = part.name("off_law", IfPositive(Magnitude(excess) - _FRICTION_TOLERANCE * lawful, patience, 0))
        self._changes.append((part.group, off_law))

    def _holds(self, push: sp.Expr, held: sp.Expr) -> sp.Expr:
        """Return 1 where a one-sided force should act in the next pass, given whether it did in this one."""
        return IfPositive(push, Larger(held, self._before(_RELEASE_ONLY_FROM)), 0)

    def _revise(self, group: str, guess: sp.Symbol, value: sp.Expr) -> None:
        value = self._writer.name(f"{guess.name}_next", value)
        self._writer.assign(guess, value)
        self._changes.append((group, Magnitude(value - guess)))

    def _review_share(self, changes: sp.Expr) -> sp.Expr:
        """Halve the share of the step that this part takes, if need be. Returns 1 if so."""
        tree, world, squares = self._tree, self._world, defaultdict(list)
        for speed in tree.speeds:
            if speed.slot >= len(AXES):
                squares[speed.group].append(self.new_u[speed] ** 2)
        allowed = world.name("allowed_spin", (_MAX_TURN / self.h) ** 2)
        too_fast = [
            (group, IfPositive(loads.running_sum(tree, f"{group}_spin_squared", terms) - allowed, 1, 0))
            for group, terms in squares.items()
        ]
        cycling = changes * (self._before(_CYCLING_AT + 1) - self._before(_CYCLING_AT))
        reasons = loads.sum_over_groups(tree, "too_fast", too_fast) + cycling
        share = world.state("share")
        possible = IfPositive(share - sp.Rational(1, MAX_PARTS), self._before(_RELEASE_ONLY_FROM), 0)
        halves = world.name("halves", IfPositive(reasons, possible, 0))
        self._writer.assign(share, share - halves * share / 2)
        return halves


def implicit_step(
    tree: Tree,
    shared: Sequence[Section],
    passages: Passages,
    kinematics: Kinematics,
    steering: Steering,
    laws: LinearisedLaws,
    balances: Mapping[Body, Balance],
    rows: Sequence[Row],
    closing: Sequence[Section | Loop],
) -> list[Section | Loop]:
    """Return the plan of a time step. `shared` computes the other arguments, and `closing` projects onto the loops."""
    writer, world = tree.writer, tree.world
    share, left = world.state("share"), world.variable("left")
    with writer.section("begin") as begin:
        writer.assign(share, IfPositive(share, Smaller(2 * share, 1), 1))
        writer.assign(left, sp.S.One)
    with writer.section("predict") as predict:
        _predict(tree, kinematics.contacts)
    with writer.section("attempt") as attempt:
        solved = _Pass(tree, kinematics.contacts, steering, laws)
        solution = solved.write(passages, balances, rows)
    with writer.section("advance") as advance:
        _book(tree, kinematics.contacts, solved, solution)
        for body in tree.bodies:
            _move(body, passages, solved, world)
        for body, rate in steering.rates.items():
            writer.assign(body.state("q_target"), body.state("q_target") + solved.h * rate)
        for speed, servo in solved.servos.items():
            if speed.body.link.filtered:
                filtered = speed.state("filtered")
                writer.assign(filtered, filtered - solved.h * servo.opposed(solved.new_u[speed]))
        for foot, miss in steering.misses.items():
            keep_peak(tree, foot.variable("worst_miss"), miss)
        writer.assign(tree.time, tree.time + solved.h)
        writer.assign(left, left - share)
        unsettled = world.variable("unsettled_steps")
        writer.assign(unsettled, unsettled + IfPositive(world.variable("again"), 1, 0))
    passes_loop = Loop([attempt], world.variable("again"), MAX_PASSES)
    return [begin, Loop([predict, *shared, passes_loop, advance, *closing], left, MAX_PARTS)]


def _predict(tree: Tree, contacts: Sequence[Contact]) -> None:
    writer, world = tree.writer, tree.world
    # Velocity products are taken half a step ahead, which keeps a tumbling body from gaining energy.
    # A free joint's velocity is left out, so that its solved rate is the acceleration that the world sees.
    ahead = world.name("half_span", tree.step * world.state("share") / 2)
    for speed in tree.speeds:
        translates = speed.body.link.motion == "free" and speed.slot < len(AXES)
        writer.assign(speed.coasting, sp.S.Zero if translates else speed.u + ahead * speed.state("trend"))
    sliding = [(speed, speed.state("slip")) for speed in _rubbing(tree)]
    # What has begun to slide will be faster still by the end of this step.
    for part, slip in [*sliding, *((each.point, slip) for each in contacts for slip in loads.slip_states(each.point))]:
        earlier = part.state(EARLIER + slip.name.removeprefix(f"{part.label}_"))
        writer.assign(slip, Larger(slip, 2 * slip - earlier))
        writer.assign(earlier, slip)
    writer.assign(world.variable("pass"), sp.S.One)


def _book(tree: Tree, contacts: Sequence[Contact], solved: _Pass, solution: Solution) -> None:
    """Book each force's impulse times the mean velocity, which is just what it adds to the kinetic energy."""
    ledger, laws = loads.Ledger(tree), solved.laws
    laws.advance(solved.h, ledger)
    pushed = laws.pushed(solution, solved.h)
    for speed, new_u in solved.new_u.items():
        servo, driven = solved.servos[speed], pushed["work"][speed]
        torque = speed.name("actuator", servo.applied(new_u) + laws.effort(speed, new_u, servo.reach, "work") + driven)
        mean = speed.name("mean", (speed.u + new_u) / 2)
        ledger.work(speed, (servo.lawful(new_u) + laws.effort(speed, new_u, sp.S.Zero, "work") + driven) * mean)
        passive = laws.effort(speed, new_u, sp.S.Zero, "dissipated") + pushed["dissipated"][speed]
        ledger.energy(
            "dissipated",
            speed.group,
            -(solved.friction(speed, new_u) + solved.stop_losses.get(speed, 0) + passive) * mean,
        )
        tree.writer.assign(speed.state("torque"), torque)
        keep_peak(tree, speed.variable("peak"), torque)
    for contact, touch in zip(contacts, solved.touches, strict=True):
        inelastic = add(touch.force, [0, 0, -touch.elastic])
        twice_power = contact.point.name("twice_power", dot(inelastic, add(contact.velocity, touch.velocity)))
        ledger.energy("dissipated", contact.point.group, -twice_power / 2)
        ledger.impulse(contact.point, touch.force[2])
    for integral, rate in ledger.sums().items():
        tree.writer.assign(integral, integral + solved.h * rate)


def _move(body: Body, passages: Passages, solved: _Pass, world: Body) -> None:
    h, new_u = solved.h, [solved.new_u[speed] for speed in body.speeds]
    # An impact, which takes more than one pass, says nothing of the next step's acceleration.
    per_calm_span = world.name("per_calm_span", IfPositive(world.variable("pass") - 2, 0, 1 / h))
    for speed, value in zip(body.speeds, new_u, strict=True):
        body.writer.assign(speed.state("trend"), per_calm_span * (value - speed.u))
    if len(new_u) == 1:
        new_q = [body.q[0] + h * new_u[0]]
    else:
        # The second term of tan(angle / 2) makes the turn right to fifth order.
        span = body.name("turning_span", h + h**3 * dot(new_u[-3:], new_u[-3:]) / 12)
        rates = mechanics.quaternion_rate().column(body.q[-4:], new_u[-3:])
        turned = [q + span * rate for q, rate in zip(body.q[-4:], rates, strict=True)]
        new_q = normalized(body, body.names("turned", turned, "wxyz"))
    if body.link.motion == "free":
        # The velocity is carried in the world frame, so that turning does not change it.
        velocity = body.names("world_velocity", apply(passages[body].rotation, new_u[:3]))
        new_u[:3] = apply(transpose(rotation_of(body, new_q)), velocity)
        new_q = [x + h * v for x, v in zip(body.q[:3], velocity, strict=True)] + new_q
    for state, value in zip([*body.q, *(speed.u for speed in body.speeds)], new_q + new_u, strict=True):
        body.writer.assign(state, value)
