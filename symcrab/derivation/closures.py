"""The constraints that close a model's loops: their errors, their Jacobians, and the terms that bend them.

A loop is worked out in the frame of its ends' common ancestor, so the body's motion does not enter it, and the
rows that a planar loop cannot break vanish. Every row is a length: an angle counts at a lever of the loop's size.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from symcrab.derivation import mechanics
from symcrab.derivation.carried import Row
from symcrab.derivation.mechanics import Vector
from symcrab.derivation.poses import REFERENCE, Pose, coordinate_rates
from symcrab.derivation.stages import ZEROS, Passage, add, apply, dot, transpose
from symcrab.derivation.tree import Body, Part, Speed, Tree
from symcrab.model.structure import AXES, CLOSURES, SIX, Closure
from symcrab.program.rates import Rates


class Join(Part):
    """A loop's closure between two `ends`. `place` [m] is the second's, in the frame of their `ancestor`."""

    def __init__(self, tree: Tree, closure: Closure, passages: Mapping[Body, Passage]) -> None:
        super().__init__(tree.writer, closure.label, closure.group, dict(closure.folded))
        self.kind, self.size = closure.kind, self.parameter("size")
        self.ends = [(tree.world, *tree.bodies)[index] for index in closure.ends]
        first, second = (_lineage(body, tree.world) for body in self.ends)
        self.ancestor = next(body for body in first if body in second)
        self.branches = first[: first.index(self.ancestor)], second[: second.index(self.ancestor)]
        self.place: Vector = ZEROS[:3]
        found = self._coupled() if self.kind == "coupling" else self._joined(passages)
        self.rows: list[Row] = []
        for error, jacobian, wrench in found:
            named = {speed: self.name("slope", entry) for speed, entry in jacobian.items() if entry != 0}
            if named:
                multiplier = self.state(f"multiplier{len(self.rows)}")
                self.rows.append(Row(self, self.name("error", error), named, wrench, multiplier))

    def _coupled(self) -> Iterator[tuple[sp.Expr, dict[Speed, sp.Expr], Vector]]:
        first, second = self.ends
        lever, ratio = self.size if second.link.motion == "turn" else sp.S.One, self.parameter("ratio")
        error = lever * (second.q[0] - ratio * first.q[0] - self.parameter("offset"))
        yield error, {first.speeds[0]: -lever * ratio, second.speeds[0]: lever}, ZEROS

    def _joined(self, passages: Mapping[Body, Passage]) -> Iterator[tuple[sp.Expr, dict[Speed, sp.Expr], Vector]]:
        poses: dict[Body, Pose] = {}
        ends = []
        for role, branch in zip(("first", "second"), self.branches, strict=True):
            pose = REFERENCE
            for body in reversed(branch):
                pose = poses[body] = pose.then(passages[body])
            axes = [self.parameters(f"{role}_axes_{row}") for row in AXES]
            ends.append(pose.then(Passage.of(self.writer, f"{self.label}_{role}", self.parameters(role), axes)))
        self.place = ends[1].origin
        twists = {
            speed: [sign * each for each in self._twist(speed, poses[body])]
            for sign, branch in zip((-1, 1), self.branches, strict=True)
            for body in branch
            for speed in body.speeds
        }
        for error, wrench in self._conditions(*ends):
            wrench = self.names("wrench", wrench, SIX)
            yield error, {speed: dot(wrench, twist) for speed, twist in twists.items()}, wrench

    def _twist(self, speed: Speed, pose: Pose) -> Vector:
        """Return the partial velocity and angular velocity, at the second end, of what a speed moves."""
        unit = [sp.Integer(slot == speed.slot) for slot in range(len(SIX))]
        arm = self.names("arm", add(self.place, [-each for each in pose.origin]))
        motion = apply(pose.rotation, unit[:3]) + apply(pose.rotation, unit[3:])
        return Passage.of(self.writer, self.label, arm, REFERENCE.rotation).outward("twist", motion)

    def _conditions(self, first: Pose, second: Pose) -> Iterator[tuple[sp.Expr, Vector]]:
        """Yield each error, with the wrench whose power on the second end's relative motion is that error's rate."""
        ours, theirs = transpose(first.rotation), transpose(second.rotation)
        offsets, turns = CLOSURES[self.kind]
        apart = self.names("apart", add(second.origin, [-each for each in first.origin]))
        for axis in offsets:
            yield dot(ours[axis], apart), [*ours[axis], *ZEROS[3:]]
        for axis in turns:
            # A turn about one axis tilts the next towards the last. A hinge has only its own x to go by.
            following, last = (axis + 1) % 3, (axis + 2) % 3
            pairs = [(1, last, following), (-1, following, last)]
            pairs = pairs if len(turns) == len(AXES) else [pair for pair in pairs if pair[2] == 0]
            error, moment = sp.S.Zero, sp.zeros(3, 1)
            for sign, own, other in pairs:
                error += sign * dot(ours[own], theirs[other])
                moment += sign * sp.Matrix(theirs[other]).cross(sp.Matrix(ours[own]))
            yield self.size * error / len(pairs), [*ZEROS[:3], *(self.size * moment / len(pairs))]


def _lineage(body: Body, world: Body) -> list[Body]:
    lineage = [body]
    while lineage[-1] is not world:
        lineage.append(lineage[-1].parent)
    return lineage


def write_bends(tree: Tree, passages: Mapping[Body, Passage], joins: Sequence[Join]) -> None:
    """Give each row its error's second derivative while no speed changes, at the `coasting` speeds."""
    bodies = list(dict.fromkeys(body for join in joins for branch in join.branches for body in branch))
    speeds = {speed: speed.coasting for speed in tree.speeds}
    unsolved = dict.fromkeys(tree.speeds, sp.S.Zero)
    for body in bodies:
        if body.link.motion == "free":
            # The implicit stepper coasts at no velocity, so the rate that it solves for has this much too much.
            speeds |= {speed: speed.u for speed in body.speeds[:3]}
            left_out = [speeds[speed] - speed.coasting * int(speed.slot < len(AXES)) for speed in body.speeds]
            unsolved.update(zip(body.speeds, mechanics.joint_remainder().column(ZEROS[:3], left_out), strict=True))
    seeds = {}
    for body in bodies:
        rates = coordinate_rates(body, passages, [speeds[speed] for speed in body.speeds])
        seeds.update({q: body.name("q_dot", rate) for q, rate in zip(body.q, rates, strict=True)})
    rate_of = Rates(tree.writer, seeds)
    for row in (row for join in joins for row in join.rows):
        terms = (rate_of(entry) * speeds[speed] - entry * unsolved[speed] for speed, entry in row.jacobian.items())
        row.bend = row.join.name("bend", sp.Add(*terms))
