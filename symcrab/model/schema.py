"""The tables of a model file, in SI units, with limb templates filled in. docs/model-files.md explains each key."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, StrictInt, model_validator

from symcrab.laws import contact, gait, joints
from symcrab.laws.law import Law
from symcrab.limits import MAX_MOVES, MAX_SCENARIOS
from symcrab.model.fields import (
    Amount,
    Assignments,
    ByLimb,
    Choice,
    Direction,
    Flag,
    Inertia,
    Name,
    Quantity,
    Table,
    Triple,
)
from symcrab.model.layers import joint_table
from symcrab.model.shapes import SHAPES
from symcrab.model.structure import AXES, SYMMETRIC, ClosureKind
from symcrab.model.visuals import Visual

FORMAT_VERSION = 1
STANDARD_GRAVITY = 9.81

JointType = Literal["revolute", "prismatic", "universal", "cylindrical", "planar", "ball", "welded", "free"]
ShapeName = Literal["rod", "sphere", "cylinder", "box", "cone", "ellipsoid"]
Drive = Literal["gait", "sequence", "hold", "off"]
Method = Literal["implicit", "rk4", "RK23", "RK45", "DOP853", "Radau", "BDF", "LSODA"]


def _of(law: Law, key: str, sign: Literal["positive", "not negative"] = "not negative") -> Quantity:
    return Quantity(law.parameters[key], sign)


def _two_names(value: object) -> object:
    if not (isinstance(value, list | tuple) and len(value) == 2 and all(isinstance(each, str) for each in value)):
        raise ValueError('must be two names, such as ["coupler", "world"]')
    return value


_ORIGIN = (0.0, 0.0, 0.0)
_Lengths = Annotated[Triple, Quantity("m", components=AXES)]
_Position = Annotated[Triple | Literal["tip"], Quantity("m", components=AXES, word="tip")]
_Angles = Annotated[Triple, Quantity("rad", components=("roll", "pitch", "yaw"))]
_Size = Annotated[Triple | None, Quantity("m", "positive", AXES)]
_Extent = Annotated[float | None, Quantity("m", "positive")]
_Limits = Annotated[tuple[float, float] | None, Quantity("{q}", components=("lower", "upper"))]
_Coordinate = Annotated[float | None, Quantity("{q}")]
_Seconds = Annotated[float, Quantity("s", "positive")]
_Stiffness = Annotated[float | None, _of(contact.ground_push, "stiffness", "positive")]
_Damping = Annotated[float | None, _of(contact.ground_push, "damping")]
_Friction = Annotated[float | None, _of(contact.coulomb_drag, "friction")]
_Kp = Annotated[float | None, _of(joints.servo, "kp")]
_Kd = Annotated[float | None, _of(joints.servo, "kd")]
_Filter = Annotated[
    float | Literal["off"] | None, replace(_of(joints.derivative_filter, "filter", "positive"), word="off")
]
_StopStiffness = Annotated[float | None, _of(joints.stop_push, "stop_stiffness")]
_StopDamping = Annotated[float | None, _of(joints.stop_push, "stop_damping")]


class Ground(Table):
    stiffness: _Stiffness = None
    damping: _Damping = None
    friction: Annotated[float, _of(contact.coulomb_drag, "friction")] = 0.6
    slip_speed: Annotated[float, _of(contact.smoothed_slip, "slip_speed", "positive")] = 1e-4
    friction_law: Annotated[str, Choice(*contact.FRICTION_LAWS)] = "coulomb"
    sharpness: Annotated[float, _of(contact.sigmoid_drag, "sharpness", "positive")] = 100.0
    pulls: Flag = False


class Control(Table):
    kp: _Kp = None
    kd: _Kd = None
    filter: _Filter = None


class Stops(Table):
    stiffness: _StopStiffness = None
    damping: _StopDamping = None


class Gait(Table):
    period: _Seconds
    duty: Annotated[float, _of(gait.swing_path, "duty", "positive")]
    stride: Annotated[float, _of(gait.swing_path, "stride")]
    lift: Annotated[float, _of(gait.swing_path, "lift")]
    direction: Annotated[float, Quantity("rad")] = 0.0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.duty >= 1:
            raise ValueError(f"duty is {self.duty:g}, but is the part of a period spent on the ground; keep it below 1")
        return self


class Move(Table):
    to: Assignments = Field(default_factory=dict)
    speed: Amount = None
    duration: Annotated[float | None, Quantity("s", "positive")] = None
    accuracy: Amount = 0

    def unused_keys(self) -> frozenset[str]:
        return frozenset({"duration"} if self.duration is None else ())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.speed is None) == (self.duration is None):
            raise ValueError("needs either 'speed' or 'duration', and not both")
        if not self.to and self.duration is None:
            raise ValueError("names no joint in 'to'; add one, or give a 'duration' to make it a pause")
        return self


class Sequence(Table):
    period: _Seconds = 1e-2
    repeat: Flag = True
    moves: dict[Name, Move] = Field(min_length=1, max_length=MAX_MOVES)


class Joint(Table):
    type: JointType  # first, since it decides the units of the others
    name: Name | None = None
    axis: Annotated[Triple | None, Direction()] = None
    limits: _Limits = None
    initial: _Coordinate = None
    second_axis: Annotated[Triple | None, Direction()] = None
    second_limits: Annotated[tuple[float, float] | None, Quantity("rad", components=("lower", "upper"))] = None
    second_initial: Annotated[float | None, Quantity("rad")] = None
    damping: Annotated[float, _of(joints.damper, "damping")] = 0.0
    friction: Annotated[float | None, _of(joints.dry_drag, "friction")] = None
    slip_speed: Annotated[float | None, _of(joints.smoothed_slip, "slip_speed", "positive")] = None
    stiffness: Annotated[float | None, _of(joints.spring, "stiffness")] = None
    rest: _Coordinate = None
    armature: Annotated[float, Quantity("{armature}", "not negative")] = 0.0
    kp: _Kp = None
    kd: _Kd = None
    filter: _Filter = None
    stop_stiffness: _StopStiffness = None
    stop_damping: _StopDamping = None

    def unused_keys(self) -> frozenset[str]:
        unused = set() if self.limits or self.second_limits else {"stop_stiffness", "stop_damping"}
        if self.type not in ("revolute", "prismatic"):
            unused |= {"stiffness", "rest"}
        if self.type not in ("revolute", "prismatic", "universal", "ball"):
            unused |= {"friction", "slip_speed"}
        if self.type not in ("universal", "planar"):
            unused.add("second_axis")
        if self.type not in ("universal", "cylindrical"):
            unused |= {"second_limits", "second_initial"}
        if self.type == "planar":
            unused |= {"limits", "initial"}
        if self.type in ("cylindrical", "planar"):  # their slides and their turn would need different units
            unused |= {"damping", "armature", "kp", "kd", "stop_stiffness", "stop_damping"}
        if self.type in ("ball", "welded", "free"):
            unused |= {"axis", "limits", "initial"}
        if self.type in ("welded", "free"):
            unused |= {"damping", "armature", "kp", "kd", "filter"}
        return frozenset(unused)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.refuse_unused_keys(f"a {self.type} joint" + ("" if self.limits else " without limits"))
        for key, needed in (("rest", "stiffness"), ("slip_speed", "friction")):
            if getattr(self, key) is not None and getattr(self, needed) is None:
                raise ValueError(f"a joint without {needed!r} has no use for {key!r}; add the one, or remove the other")
        for key in {"axis", "second_axis"} - self.unused_keys():
            if getattr(self, key) is None and (key, self.type) != ("second_axis", "planar"):
                raise ValueError(f'a {self.type} joint needs {key!r}: "x", "y", "z" or three numbers')
        for limits, initial in ((self.limits, self.initial), (self.second_limits, self.second_initial)):
            if limits and limits[0] >= limits[1]:
                raise ValueError(f"the limits {list(limits)} leave no travel; write the lower one first")
            if limits and initial is not None and not limits[0] <= initial <= limits[1]:
                raise ValueError(f"the initial value {initial:g} is outside the limits {list(limits)}; check its unit")
        if self.axis and self.second_axis:
            along = math.fsum(a * b for a, b in zip(self.axis, self.second_axis, strict=True))
            if abs(along) >= (1 - 1e-12) * math.hypot(*self.axis) * math.hypot(*self.second_axis):
                raise ValueError("the two axes are parallel; turn one of them, or use a revolute joint")
        return self

    @property
    def suffixes(self) -> tuple[str, ...]:
        """What the name of each of its single axes ends in. A ball or a free joint counts as one."""
        count = {"welded": 0, "universal": 2, "cylindrical": 2, "planar": 3}.get(self.type, 1)
        return ("",) if count == 1 else tuple(f".{number + 1}" for number in range(count))


class Point(Table):
    position: _Position = _ORIGIN
    contact: StrictBool = False
    radius: _Extent = None
    size: _Size = None
    stiffness: _Stiffness = None
    damping: _Damping = None
    friction: _Friction = None

    def unused_keys(self) -> frozenset[str]:
        if not self.contact:
            return frozenset({"radius", "size", "stiffness", "damping", "friction"})
        return frozenset({"size"} if self.radius else {"radius"} if self.size else ())

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.refuse_unused_keys("a contact with a radius" if self.contact else "a point without `contact = true`")
        return self


class Body(Table):
    parent: str | None = None
    joint: Annotated[Joint, BeforeValidator(joint_table)]
    position: _Position = "tip"
    orientation: _Angles = _ORIGIN
    shape: ShapeName | None = None
    length: _Extent = None
    radius: _Extent = None
    size: _Size = None
    direction: Annotated[Triple, Direction()] = (1.0, 0.0, 0.0)
    offset: _Lengths = _ORIGIN
    mass: Annotated[float | None, Quantity("kg", "not negative")] = None
    density: Annotated[float | None, Quantity("kg/m^3", "positive")] = None
    center_of_mass: Annotated[Triple | None, Quantity("m", components=AXES)] = None
    center_fraction: Annotated[float | None, Quantity("", "not negative")] = None
    inertia: Annotated[tuple[float, ...] | None, Inertia("kg m^2", components=SYMMETRIC)] = None
    unchecked_inertia: StrictBool = False
    points: dict[Name, Point] = Field(default_factory=dict)
    visuals: list[Visual] = Field(default_factory=list)

    def unused_keys(self) -> frozenset[str]:
        dimensions = SHAPES[self.shape].dimensions if self.shape else ()
        unused = {"length", "radius", "size"} - set(dimensions)
        if "length" not in dimensions:
            unused |= {"direction", "center_fraction"}
        if self.shape is None:
            unused.add("offset")
        if self.shape in (None, "rod") or self.mass is not None:
            unused.add("density")
        elif self.density is not None:
            unused.add("mass")
        return frozenset(unused)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for first, second in (("mass", "density"), ("center_of_mass", "center_fraction")):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise ValueError(f"has both {first!r} and {second!r}; remove one")
        if (self.center_fraction or 0) > 1:
            raise ValueError(f"center_fraction is {self.center_fraction:g}, but is a part of the length, from 0 to 1")
        self.refuse_unused_keys(f"a {self.shape or 'body without a shape'}")
        if self.mass is None and self.density is None:
            raise ValueError("needs 'mass' (0 for a massless frame), or a solid shape and 'density'")
        for key in SHAPES[self.shape].dimensions if self.shape else ():
            if getattr(self, key) is None:
                raise ValueError(f"a {self.shape} needs {key!r}")
        return self


class Loop(Table):
    type: ClosureKind
    between: Annotated[tuple[str, str], BeforeValidator(_two_names)]
    position: _Position = "tip"
    second_position: _Position = "tip"
    axis: Annotated[Triple | None, Direction()] = None
    second_axis: Annotated[Triple | None, Direction()] = None
    orientation: _Angles = _ORIGIN
    ratio: Annotated[float, Quantity("")] = 1.0
    offset: Amount = 0

    def unused_keys(self) -> frozenset[str]:
        places = {"position", "second_position"}
        used = {
            "point": places,
            "weld": places | {"orientation"},
            "slide": places | {"axis", "orientation"},
            "coupling": {"ratio", "offset"},
        }.get(self.type, places | {"axis", "second_axis"})
        return frozenset(type(self).model_fields.keys() - {"type", "between"} - used)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.refuse_unused_keys(f"a {self.type} loop")
        if self.axis is None and "axis" not in self.unused_keys():
            raise ValueError(f'a {self.type} loop needs \'axis\': "x", "y", "z" or three numbers')
        return self


class Limb(Table):
    parent: str
    position: _Lengths = _ORIGIN
    orientation: _Angles = _ORIGIN
    mirror: Literal["x", "y", "z", "none"] = "none"
    present: Flag = True
    phase: Annotated[float | None, Quantity("")] = None
    bodies: dict[Name, Body] = Field(min_length=1)
    loops: dict[Name, Loop] = Field(default_factory=dict)


class Limbs(Table):
    each: dict[Name, Limb] = Field(min_length=1)


class UserLaw(Table):
    passive: StrictBool = False
    limbs: Name | None = None
    parameters: dict[Name, ByLimb] = Field(default_factory=dict)
    states: dict[Name, ByLimb] = Field(default_factory=dict)  # their initial values
    inputs: list[tuple[str, str, StrictInt]]
    outputs: list[tuple[str, str, StrictInt]] = Field(min_length=1)
    formulas: dict[str, Any]


class Scenario(Table):
    duration: _Seconds = 1.0
    step: _Seconds = 1e-3
    sample: _Seconds = 1e-2
    method: Method | None = None
    tolerance: Annotated[float, Quantity("", "positive")] = 1e-8
    drive: Drive = "hold"
    clearance: Annotated[float | Literal["resting"] | None, Quantity("m", word="resting")] = None
    initial: Assignments = Field(default_factory=dict)
    torques: Assignments = Field(default_factory=dict)
    parameters: Assignments = Field(default_factory=dict)


class Document(Table):
    format: int
    name: Name = "model"
    description: str = ""
    assumptions: list[str] = Field(default_factory=list)
    ignored: list[str] = Field(default_factory=list)
    gravity: Annotated[Triple, Quantity("m/s^2", components=AXES)] = (0.0, 0.0, -STANDARD_GRAVITY)
    ground: Ground = Field(default_factory=Ground)
    control: Control = Field(default_factory=Control)
    stops: Stops = Field(default_factory=Stops)
    gait: Gait | None = None
    sequence: Sequence | None = None
    bodies: dict[Name, Body] = Field(default_factory=dict)
    limbs: dict[Name, Limbs] = Field(default_factory=dict)
    loops: dict[Name, Loop] = Field(default_factory=dict)
    laws: dict[Name, UserLaw] = Field(default_factory=dict)
    reactions: Annotated[bool | None, Choice(True, False)] = None
    scenarios: dict[Name, Scenario] = Field(default_factory=dict, max_length=MAX_SCENARIOS)

    @property
    def is_imported(self) -> bool:
        """Whether it comes from a robot file, or extends one."""
        return "ignored" in self.model_fields_set
