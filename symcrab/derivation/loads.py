"""The laws, bound to a model's symbols. Each takes the state at which it is to be evaluated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

import sympy as sp

from symcrab.derivation import mechanics
from symcrab.derivation.mechanics import Vector
from symcrab.derivation.stages import ZEROS, dot, transpose
from symcrab.derivation.tree import Body, Part, Point, Speed, Tree
from symcrab.laws import contact, joints
from symcrab.laws.law import Law
from symcrab.model.structure import HUB, QUATERNION
from symcrab.program.functions import IfPositive, Larger


def servo_errors(body: Body, steered: bool) -> list[sp.Expr]:
    """Return target less coordinate for each speed of a joint, given whether a gait steers it."""
    if body.link.motion == "free":
        return [sp.S.Zero] * 6
    if body.link.motion != "ball":
        rest = body.parameter("q_rest")
        target = body.state("q_target") if steered else rest
        if body.link.sequenced:  # a gait that is not in use leaves its target at the initial pose
            target += Part(body.writer, "sequence", HUB).parameter("on") * (body.state("q_command") - rest)
        return [body.name("error", target - body.q[0])]
    # 2 sin(angle / 2) along the axis of the shorter turn to the target.
    pose = [body.parameter(f"{quantity}_rest") for quantity in QUATERNION]
    side = body.name("side", IfPositive(dot(pose, body.q), 1, -1))
    per_spin = [mechanics.quaternion_rate().column(body.q, unit) for unit in transpose(sp.eye(3).tolist())]
    return body.names("error", [side * dot([4 * each for each in rate], pose) for rate in per_spin])


def actuator(speed: Speed, error: sp.Expr, u: sp.Expr) -> sp.Expr:
    """Return the actuator's effort. A free joint has no servo, but may be given a constant effort."""
    torque = speed.parameter("constant")
    if speed.body.link.motion == "free":
        return torque
    return joints.servo.formula(error, u, torque=torque, kp=speed.body.parameter("kp"), kd=speed.body.parameter("kd"))


def filter_rate(speed: Speed, error: sp.Expr, filtered: sp.Expr) -> sp.Expr:
    """Return the rate of a servo's filtered error, which its `kd` acts on."""
    return joints.derivative_filter.formula(error, filtered, **speed.body.parameters_of(joints.derivative_filter))


def damper(speed: Speed, u: sp.Expr) -> sp.Expr:
    """Return the effort of a joint's viscous friction."""
    if speed.body.link.motion == "free":
        return sp.S.Zero
    return joints.damper.formula(u, **speed.body.parameters_of(joints.damper))


def spring(body: Body, q: sp.Expr) -> sp.Expr:
    """Return the effort of a joint's spring."""
    return joints.spring.formula(q, **body.parameters_of(joints.spring)) if body.link.sprung else sp.S.Zero


def spring_energy(body: Body) -> sp.Expr:
    """Return the energy [J] in a joint's spring."""
    return -spring(body, body.q[0]) * body.name("stretch", body.q[0] - body.parameter("rest")) / 2


def joint_slip(speed: Speed, u: sp.Expr) -> sp.Expr:
    """Return the smoothed size of the speed of a joint with dry friction."""
    return speed.name("slipping", joints.smoothed_slip.formula(u, **speed.body.parameters_of(joints.smoothed_slip)))


def joint_drag(speed: Speed, slip: sp.Expr) -> sp.Expr:
    """Return a joint's dry friction per unit of speed."""
    return speed.name("drag", joints.dry_drag.formula(slip, **speed.body.parameters_of(joints.dry_drag)))


class OneSided:
    """A law that pushes back on a depth: the ground, or a joint's stop. Its damper holds on only if it `pulls`."""

    def __init__(self, law: Law, owner: Part, pulls: bool = False) -> None:
        self.owner = owner
        self.pulls = pulls
        self._law = law
        self._parameters = owner.parameters_of(law)

    def formula(self, depth: sp.Expr, rate: sp.Expr) -> sp.Expr:
        """Return the law's bare value, which may be negative."""
        return self._law.formula(depth, rate, **self._parameters)

    def push(self, depth: sp.Expr, rate: sp.Expr) -> sp.Expr:
        """Return the force that acts."""
        force = self.formula(depth, rate)
        return IfPositive(depth, force if self.pulls else Larger(force, 0), 0)

    def elastic(self, depth: sp.Expr) -> sp.Expr:
        """Return the part of the force that has a potential."""
        return self.formula(Larger(depth, 0), sp.S.Zero)

    def stored(self, depth: sp.Expr) -> sp.Expr:
        """Return that potential [J]."""
        return _potential(self._law.formula, tuple(self._parameters)).column(
            [Larger(depth, 0)], list(self._parameters.values())
        )[0]


@cache
def _potential(formula: Callable[..., sp.Expr], parameters: tuple[str, ...]) -> mechanics.Formula:
    depth, *symbols = placeholders = sp.symbols(["depth", *parameters])
    force = formula(depth, 0, **dict(zip(parameters, symbols, strict=True)))
    return mechanics.Formula(tuple(placeholders), ((sp.integrate(force, depth),),))


class Stop(OneSided):
    """The stops at both ends of a joint's range. `side` is 1 for the upper and -1 for the lower."""

    def __init__(self, body: Body) -> None:
        super().__init__(joints.stop_push, body)

    def nearer_side(self, q: sp.Expr) -> sp.Expr:
        """Return the side of the limit that `q` is nearer to."""
        body = self.owner
        middle = body.name("middle", (body.parameter("lower") + body.parameter("upper")) / 2)
        return body.name("side", IfPositive(q - middle, 1, -1))

    def depth(self, q: sp.Expr, side: sp.Expr) -> sp.Expr:
        """Return how far `q` is past the limit on one side."""
        body = self.owner
        return body.name("overrun", side * (q - IfPositive(side, body.parameter("upper"), body.parameter("lower"))))


def ground(point: Point) -> OneSided:
    """Return the ground's law at a contact."""
    return OneSided(contact.ground_push, point, point.site.pulls)


def slip_speeds(point: Point, velocity: Vector) -> dict[sp.Symbol, sp.Expr]:
    """Return a contact's slip speeds [m/s], from its velocity in the world, by the states that remember them."""
    law = contact.FRICTION_LAWS[point.site.friction_law].slips
    slips = law.formula(velocity[0], velocity[1], **point.parameters_of(law))
    return {point.state(quantity): point.name("slipping", value) for quantity, value in slips.items()}


def slip_states(point: Point) -> list[sp.Symbol]:
    """Return the states that remember a contact's slip speeds."""
    return list(slip_speeds(point, ZEROS))


def drags(point: Point, normal: sp.Expr, slips: Iterable[sp.Expr]) -> tuple[sp.Expr, sp.Expr]:
    """Return friction per unit of slip velocity [N s/m] along the world's x and y."""
    law = contact.FRICTION_LAWS[point.site.friction_law].drag
    each = [point.name("drag", law.formula(normal, slip, **point.parameters_of(law))) for slip in slips]
    return each[0], each[-1]


def ground_force(drag: Vector, velocity: Vector, normal: sp.Expr) -> list[sp.Expr]:
    """Return friction and the normal force [N] as a vector in the world."""
    return [-drag[0] * velocity[0], -drag[1] * velocity[1], normal]


class Ledger:
    """Quantities that are integrated over a run. Each lane keeps its own share of the energies."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.terms: defaultdict[sp.Symbol, list[sp.Expr]] = defaultdict(list)

    def energy(self, quantity: str, group: str, term: sp.Expr) -> None:
        """Add a term to "work", "positive_work" or "dissipated"."""
        self.terms[self._tree.writer.state(f"{group}_{quantity}", group)].append(term)

    def work(self, part: Part, term: sp.Expr) -> None:
        """Add an actuator's term to the net work and, where it is positive, to the positive work."""
        term = part.name("works", term)
        self.energy("work", part.group, term)
        self.energy("positive_work", part.group, Larger(term, 0))

    def impulse(self, point: Point, term: sp.Expr) -> None:
        """Add a term to the normal impulse on a contact."""
        self.terms[point.state("impulse")].append(term)

    def sums(self) -> dict[sp.Symbol, sp.Expr]:
        """Return the sum of each integral's terms."""
        return {state: running_sum(self._tree, f"{state.name}_term", terms) for state, terms in self.terms.items()}


def running_sum(tree: Tree, label: str, terms: list[sp.Expr]) -> sp.Expr:
    """Add up terms a few to a line, however many there are."""
    per_line = 4
    total = sp.S.Zero
    for start in range(0, len(terms), per_line):
        total = tree.writer.name(label, sp.Add(total, *terms[start : start + per_line]))
    return total


def sum_over_groups(tree: Tree, label: str, terms: list[tuple[str, sp.Expr]]) -> sp.Expr:
    """Add up (group, term) pairs over all lanes of all groups."""
    by_group: defaultdict[str, list[sp.Expr]] = defaultdict(list)
    for group, term in terms:
        by_group[group].append(term)
    totals = [
        tree.writer.total(f"{group}_{label}", running_sum(tree, f"{group}_{label}_term", each), group)
        for group, each in by_group.items()
    ]
    return running_sum(tree, f"world_{label}_term", totals)
