"""Where links and points are, and how they meet the ground, which is the plane z = 0."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from symcrab.derivation import mechanics
from symcrab.derivation.kane import Passages, link_motions
from symcrab.derivation.mechanics import Matrix, Vector
from symcrab.derivation.stages import ZEROS, Passage, add, apply, dot, product, symmetric, transpose
from symcrab.derivation.tree import Body, Part, Point, Tree
from symcrab.model.structure import AXES


@dataclass(frozen=True)
class Pose:
    """A frame's origin [m], and its axes as columns, in some reference frame."""

    origin: Vector
    rotation: Matrix

    def locate(self, position: Vector) -> list[sp.Expr]:
        """Return a position in this frame as one in the reference frame."""
        return add(self.origin, apply(self.rotation, position))

    def then(self, passage: Passage) -> Pose:
        """Return the pose of the frame that `passage` leads to."""
        part = Part(passage.writer, passage.label, "")
        origin = part.names("origin", self.locate(passage.offset))
        return Pose(origin, part.name_matrix("axes", product(self.rotation, passage.rotation)))


REFERENCE = Pose(ZEROS[:3], sp.eye(3).tolist())


@dataclass(frozen=True)
class Contact:
    """The lowest point of a surface. `passage` leads from its link to a frame there with the world's axes."""

    point: Point
    passage: Passage
    depth: sp.Expr  # below the ground [m]
    velocity: Vector  # of the material there, in the world frame [m/s]


@dataclass(frozen=True)
class Kinematics:
    """Each link's pose in the world and its motion in its own frame, and the contacts."""

    poses: Mapping[Body, Pose]
    motions: Mapping[Body, Vector]
    contacts: tuple[Contact, ...]

    @classmethod
    def of(cls, tree: Tree, passages: Passages) -> Kinematics:
        """Derive the kinematics at the current coordinates and speeds."""
        poses = {tree.world: REFERENCE}
        for body in tree.bodies:
            poses[body] = poses[body.parent].then(passages[body])
        motions = link_motions(tree, passages, {speed: speed.u for speed in tree.speeds}, "motion")
        contacts = []
        for point in tree.points:
            if point.site.surface != "none":
                pose = poses[point.body]
                lowest = point.names("lowest", _lowest(point, up=pose.rotation[2]))
                passage = Passage.of(tree.writer, point.label, lowest, transpose(pose.rotation))
                velocity = passage.outward("motion", motions[point.body])[:3]
                contacts.append(Contact(point, passage, point.name("depth", -pose.locate(lowest)[2]), velocity))
        return cls(poses, motions, tuple(contacts))


def coordinate_rates(body: Body, passages: Passages, speeds: Vector | None = None) -> list[sp.Expr]:
    """Return the rates of a joint's coordinates at some `speeds`, by default its current ones."""
    u = list(speeds or [speed.u for speed in body.speeds])
    if len(u) == 1:
        return u
    turning = mechanics.quaternion_rate().column(body.q[-4:], u[-3:])
    return apply(passages[body].rotation, u[:3]) + turning if body.link.motion == "free" else turning


def _lowest(point: Point, up: Vector) -> list[sp.Expr]:
    """Return the lowest point of a surface in its link's frame, in which the world's z is `up`."""
    center = point.parameters("position")
    if point.site.surface == "point":
        return center
    if point.site.surface == "sphere":
        return [c - point.parameter("radius") * n for c, n in zip(center, up, strict=True)]
    # `spread` has the squared semi-axes as eigenvalues.
    spread = symmetric(lambda i, j: point.parameter(f"spread_{AXES[i]}{AXES[j]}"), 3)
    stretched = point.names("stretched", apply(spread, up))
    scale = point.name("per_reach", 1 / sp.sqrt(dot(up, stretched)))
    return [c - scale * s for c, s in zip(center, stretched, strict=True)]
