"""The points, spheres and ellipsoids by which a collision shape can touch a plane."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from symcrab.formats.robots.robot import Shape
from symcrab.model.geometry import IDENTITY, ZERO, Array, Frame, aligned

_RIM_POINTS = 8
_SLENDER = 3.0  # a cylinder this many radii long is taken as rounded at its ends
_FLAT = 0.1  # of the slack, by which a sole may be curved and count as flat
_ROUND = 0.05  # of its radius, by which a mesh may differ from a ball or a wheel


class Contact(NamedTuple):
    """A point at `position` [m] in its link's frame; or a sphere; or an ellipsoid of `size` on its shape's axes."""

    link: str
    shape: Shape
    position: Array
    radius: float = 0.0
    size: tuple[float, ...] = ()

    def reach(self, frame: Frame, directions: Array) -> Array:
        """Return how far [m] it extends along each unit direction, with its link at `frame`."""
        reaches: Array = directions @ frame.locate(self.position) + self.radius
        if self.size:
            axes = frame.rotation @ self.shape.frame.rotation * np.array(self.size) / 2
            return reaches + np.linalg.norm(directions @ axes, axis=-1)  # type: ignore[no-any-return]
        return reaches


def of_primitive(link: str, shape: Shape, axle: Frame | None) -> Iterator[Contact]:
    """Yield a shape's contacts. `axle` has its z along the hinge, if the link can turn for ever on one."""
    radius, half, rolls = shape.radius, shape.length / 2, _is_on(axle, shape)
    places: list[tuple[float, ...]] = [(0, 0, 0)]
    size: tuple[float, ...] = ()
    if shape.form == "box":
        places, radius = list(itertools.product(*((-each / 2, each / 2) for each in shape.size))), 0.0
    elif shape.form == "ellipsoid":
        size, radius = shape.size, 0.0
    elif shape.form == "capsule":
        places = [(0, 0, -half), (0, 0, half)]
    elif shape.form == "cylinder" and shape.length >= (2 if rolls else _SLENDER) * radius:
        places = [(0, 0, radius - half), (0, 0, half - radius)]
    elif shape.form == "cylinder" and rolls and half:
        size, radius = (2 * radius, 2 * radius, shape.length), 0.0
    elif shape.form == "cylinder":
        places, radius = [(*(radius * each[:2]), z) for z in (-half, half) for each in around(_RIM_POINTS)], 0.0
    for place in dict.fromkeys(places):
        yield Contact(link, shape, shape.frame.locate(np.array(place, dtype=float)), radius, size)


def with_flat_soles(contacts: list[Contact], posed: Mapping[str | None, Frame]) -> list[Contact]:
    """Return the contacts of a free robot, with a rim for each rounded end of a cylinder that it starts standing on."""
    depths = [float(each.reach(posed[each.link], -IDENTITY[2])) for each in contacts]
    lowest, kept = max(depths), list[Contact]()
    for contact, depth in zip(contacts, depths, strict=True):
        shape = contact.shape
        if shape.form == "cylinder" and contact.radius and lowest - depth < shape.radius / 2:
            rise = (posed[contact.link].rotation @ shape.frame.rotation)[2, 2]
            if abs(rise) > math.cos(math.atan2(2 * shape.radius, shape.length)):  # it would not tip over
                end = -math.copysign(shape.length / 2, rise) * IDENTITY[2]
                rim = [shape.frame.locate(end + shape.radius * each) for each in around(_RIM_POINTS)]
                kept += [Contact(contact.link, shape, place) for place in rim]
                continue
        kept.append(contact)
    return kept


def of_mesh(
    link: str, shape: Shape, vertices: Array, axle: Frame | None, directions: Array, slack: float
) -> Iterator[Contact]:
    """Yield the contacts of a wheel or a ball if the mesh is one, and else its farthest vertex in each direction.

    One that is a ball about its link's origin to within `slack` [m], as a small foot is, becomes the ball that
    reaches as far in the last direction.
    """
    vertices = shape.frame.origin + (vertices * shape.scale) @ shape.frame.rotation.T
    if axle:
        local = (vertices - axle.origin) @ axle.rotation
        radii = np.array([(local @ direction).max() for direction in around(24)])
        if np.ptp(radii) < _ROUND * radii.max():
            hub = axle.then(Frame(IDENTITY[2] * (local[:, 2].max() + local[:, 2].min()) / 2, IDENTITY))
            wheel = replace(shape, form="cylinder", frame=hub, radius=float(radii.max()))
            yield from of_primitive(link, replace(wheel, length=float(np.ptp(local[:, 2]))), axle)
            return
    farthest = _farthest(vertices, directions)
    middle = (vertices.max(axis=0) + vertices.min(axis=0)) / 2
    for centre, allowed in ((ZERO, slack), (middle, 0.0)):
        radii = ((farthest - centre) * directions).sum(axis=1)
        if radii.min() > 0 and np.abs(radii - radii[-1]).max() < max(allowed, _ROUND * radii[-1]):
            yield Contact(link, replace(shape, form="sphere"), centre, float(radii[-1]))
            return
    heights = (vertices @ directions[-1]).max() - vertices @ directions[-1]
    vertices += np.outer(heights * (heights < _FLAT * slack), directions[-1])  # so that a robot does not rock
    for place in np.unique(_farthest(vertices, directions), axis=0):
        yield Contact(link, shape, place)


def _farthest(vertices: Array, directions: Array) -> Array:
    return vertices[[(vertices @ direction).argmax() for direction in directions]]


def around(count: int) -> Array:
    """Return unit vectors (count, 3) at equal angles about z."""
    turns = 2 * math.pi * np.arange(count) / count
    return np.stack([np.cos(turns), np.sin(turns), 0 * turns], axis=1).round(15)


def axle_along(origin: Array, axis: Array) -> Frame:
    """Return a frame at `origin` whose z is the unit vector `axis`."""
    return Frame(origin, aligned(2, axis))


def _is_on(axle: Frame | None, shape: Shape) -> bool:
    if axle is None:
        return False
    axis = axle.rotation[:, 2]
    beside = np.linalg.norm(np.cross(axis, shape.frame.origin - axle.origin))
    return bool(abs(axis @ shape.frame.rotation[:, 2]) > 0.999 and beside < _ROUND * shape.radius)
