"""Every way in which MJCF gives a frame."""

from __future__ import annotations

import math

import numpy as np

from symcrab.formats.robots.mjcf.source import ORIENTATIONS, Source
from symcrab.formats.robots.xml_tree import Element
from symcrab.model.geometry import IDENTITY, Array, Frame, rotation_from_quaternion, unit

_ORIGIN = (0.0, 0.0, 0.0)


def position_of(element: Element, key: str = "pos") -> Array:
    """Return a position [m], which is by default the origin."""
    return np.array(element.numbers(key, 3, _ORIGIN))


def frame_of(element: Element, source: Source) -> Frame:
    """Return the frame of a body, a geom or the like, in that of what holds it."""
    if "fromto" in element.attributes:
        start, end = np.reshape(element.numbers("fromto", 6), (2, 3))
        return Frame((start + end) / 2, _with_z(direction(element, "fromto", start - end)))
    given = [key for key in ORIENTATIONS if key in element.attributes]
    if len(given) > 1:
        element.refuse(f"has both {given[0]!r} and {given[1]!r}; remove one")
    return Frame(position_of(element), _rotation(element, given[0], source) if given else IDENTITY)


def direction(element: Element, key: str, vector: Array | tuple[float, ...]) -> Array:
    """Return what an attribute gives, scaled to length one."""
    if math.hypot(*vector) < 1e-14:
        element.refuse(f"its {key} is zero, or gives no direction; correct the numbers")
    return unit(list(vector))


def _rotation(element: Element, key: str, source: Source) -> Array:
    numbers = element.numbers(key, {"quat": 4, "axisangle": 4, "xyaxes": 6}.get(key, 3))
    if key == "quat":
        return rotation_from_quaternion(direction(element, key, numbers))
    if key == "axisangle":
        return _about(direction(element, key, numbers[:3]), radians(numbers[3], source))
    if key == "zaxis":
        return _with_z(direction(element, key, numbers))
    if key == "xyaxes":
        x, y = direction(element, key, numbers[:3]), np.array(numbers[3:])
        y = direction(element, key, y - (y @ x) * x)
        return np.column_stack([x, y, np.cross(x, y)])
    rotation = IDENTITY
    for letter, angle in zip(source.sequence, numbers, strict=True):  # a capital is an axis of the outer frame
        turn = _about(IDENTITY["xyz".index(letter.lower())], radians(angle, source))
        rotation = turn @ rotation if letter.isupper() else rotation @ turn
    return rotation


def radians(angle: float, source: Source) -> float:
    """Return an angle of the file's in radians."""
    return math.radians(angle) if source.degrees else angle


def _about(axis: Array, angle: float) -> Array:
    return rotation_from_quaternion(np.append(math.cos(angle / 2), math.sin(angle / 2) * axis))


def _with_z(z: Array) -> Array:
    """Return the least turn that takes the z axis to a unit vector. To its opposite, that is about x."""
    across = math.hypot(z[0], z[1])
    return _about(np.array([-z[1], z[0], 0]) / across if across > 1e-10 else IDENTITY[0], math.atan2(across, z[2]))
