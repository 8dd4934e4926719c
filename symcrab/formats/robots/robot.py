"""A robot as any file describes it, in SI units and radians. Each `place` begins a message about that part."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from symcrab.model.geometry import IDENTITY, SAME, ZERO, Array, Frame, Mass, rotation_from_quaternion, unit

Form = Literal["box", "sphere", "cylinder", "capsule", "ellipsoid", "mesh"]


@dataclass
class Shape:
    """A solid, centred on `frame` in its link's. A cylinder or a capsule lies along z."""

    form: Form
    frame: Frame = SAME
    radius: float = 0.0
    length: float = 0.0  # of a cylinder, or between the centres of a capsule's caps
    size: tuple[float, ...] = ()  # the full extents of a box or an ellipsoid
    mesh: str = ""  # an absolute path if the file was found, and else as written
    vertices: Array | None = field(default=None, compare=False)  # (n, 3), of a mesh that has no file of its own
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    color: tuple[float, ...] | None = None  # red, green, blue and opacity, from 0 to 1
    name: str = ""  # for its contacts, which otherwise take the link's
    contact: dict[str, float] = field(default_factory=dict)  # a point's `friction`, `stiffness` or `damping`


@dataclass
class Joint:
    """`axis` and `anchor` are in the frame of the link that it carries. `reference` is its value as the file draws it.

    `laws` are further keys of a model file's joint: `damping`, `friction`, `armature`, `stiffness`, `rest`, `kp`...
    With no `initial`, a joint starts at `reference`, or well within limits that exclude that.
    """

    name: str
    type: Literal["revolute", "prismatic", "planar", "ball", "free"]
    place: str
    axis: Array = field(default_factory=lambda: IDENTITY[0])
    anchor: Array = field(default_factory=lambda: ZERO)
    limits: tuple[float, float] | None = None
    reference: float = 0.0
    initial: float | None = None
    laws: dict[str, float] = field(default_factory=dict)

    def displacement(self, value: float) -> Frame:
        """Return the link's frame at this value of a hinge or a slide, in its frame as the file draws it."""
        travel = value - self.reference
        if not travel or self.type not in ("revolute", "prismatic"):
            return SAME
        axis = unit(self.axis.tolist())
        if self.type == "prismatic":
            return Frame(travel * axis, IDENTITY)
        rotation = rotation_from_quaternion(np.append(np.cos(travel / 2), np.sin(travel / 2) * axis))
        return Frame(self.anchor - rotation @ self.anchor, rotation)


@dataclass
class Link:
    """A rigid body. `frame` is its own in its parent's, or in the world's if `parent` is None.

    Its `joints` act in turn from the parent outward; with none it is welded. All else is in its own frame.
    """

    name: str
    parent: str | None
    place: str
    frame: Frame = SAME
    joints: list[Joint] = field(default_factory=list)
    mass: Mass = field(default_factory=Mass)
    collisions: list[Shape] = field(default_factory=list)
    visuals: list[Shape] = field(default_factory=list)
    points: dict[str, Array] = field(default_factory=dict)  # beside the one at its origin, which has its name


@dataclass
class Coupling:
    """Holds the joint `follower` at `ratio` times `leader`, plus `offset`."""

    name: str
    leader: str
    follower: str
    place: str
    ratio: float = 1.0
    offset: float = 0.0


@dataclass
class Closure:
    """Joins a frame on each of two links, of which None is the world. A "point" joins only their origins."""

    name: str
    type: Literal["point", "weld"]
    links: tuple[str | None, str | None]
    frames: tuple[Frame, Frame]
    place: str


@dataclass
class Robot:
    """`links` are in the order of their coordinates, so a child may come before its parent."""

    name: str
    links: list[Link] = field(default_factory=list)
    couplings: list[Coupling] = field(default_factory=list)
    closures: list[Closure] = field(default_factory=list)
    has_ground: bool | None = None  # whether a fixed base's shapes meet a floor at z = 0, if the file says
    tables: dict[str, Any] = field(default_factory=dict)  # laid over the model's: `gravity`, `ground`, `scenarios`...
    ignored: dict[str, list[str]] = field(default_factory=dict)
    physics: set[str] = field(default_factory=set)  # the keys of `ignored` that change the motion

    def ignore(self, what: str, where: str = "", *, physics: bool = False) -> None:
        """Note that `what`, such as "tendons", is left out at `where`, a name. Physics is also warned of."""
        self.ignored.setdefault(what, []).extend([where] if where else [])
        if physics:
            self.physics.add(what)
