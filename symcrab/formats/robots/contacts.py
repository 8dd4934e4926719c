"""Turn collision shapes into the points, spheres and ellipsoids that the ground can push."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from symcrab.formats.robots.robot import Link, Robot, Shape
from symcrab.formats.robots.tree import Tree
from symcrab.model.geometry import IDENTITY, ZERO, Array, Frame, unit

_RIM_POINTS = 6
_SLENDER = 3.0  # a cylinder this many radii long is taken as rounded at its ends
# Ways for a part to face the ground. They have a cube's symmetries, so that mirrored limbs keep like points.
_FACINGS = np.array([unit(each) for each in itertools.product((-4, -2, -1, 0, 1, 2, 4), repeat=3) if any(each)])


class Contact(NamedTuple):
    """A point at `position` [m] in its link's frame; or a sphere; or an ellipsoid of `size` on its shape's axes."""

    link: str
    shape: Shape
    position: Array
    radius: float = 0.0
    size: tuple[float, ...] = ()

    def reach(self, frame: Frame, directions: Array) -> Array:
        """Return how far [m] it extends along each unit direction, with its link at `frame`."""
        axes = frame.rotation @ self.shape.frame.rotation * (np.array(self.size) / 2 if self.size else self.radius)
        reaches: Array = directions @ frame.locate(self.position) + np.linalg.norm(directions @ axes, axis=-1)
        return reaches


def contacts_of(
    robot: Robot, tree: Tree, pose: Mapping[str, float], named: Collection[str]
) -> dict[str, list[Contact]]:
    """Return the contacts of each link. One that is `named` has a contact at its origin."""
    drawn, posed = tree.frames({}), tree.frames(pose)
    by_part: defaultdict[str | None, list[Contact]] = defaultdict(list)
    for name, link in tree.links.items():
        for shape in link.collisions if tree.part[name] is not None else ():
            if shape.form == "mesh":
                robot.ignore("collision meshes", name, physics=tree.floats[name] and not named)
            else:
                by_part[tree.part[name]] += _contacts(link, shape, _rolls(link, shape, tree, drawn))
    anchored = [each for part, contacts in by_part.items() if not tree.floats[part] for each in contacts]
    if not robot.has_ground and any(each.reach(posed[each.link], -IDENTITY[2]) > -1e-9 for each in anchored):
        for name in dict.fromkeys(each.link for each in anchored):
            robot.ignore("collision shapes, since some start at or below z = 0 and the base is fixed", name)
            by_part.pop(tree.part[name], None)
    by_link: dict[str, list[Contact]] = {name: [] for name in tree.links}
    for contacts in by_part.values():
        for contact in _outermost(contacts, drawn):
            by_link[contact.link].append(contact)
    for name in named:
        by_link[name] = _with_origin(tree.links[name], by_link[name])
    return by_link


def _rolls(link: Link, shape: Shape, tree: Tree, drawn: Mapping[str | None, Frame]) -> bool:
    """Tell whether a shape is a wheel: its axis is that of a hinge with no limits."""
    part = tree.links[str(tree.part[link.name])]
    joint, hub, own = part.joints[-1], drawn[part.name], drawn[link.name].then(shape.frame)
    if joint.type != "revolute" or joint.limits:
        return False
    axis = hub.rotation @ unit(joint.axis.tolist())
    off_axis = np.linalg.norm(np.cross(axis, own.origin - hub.locate(joint.anchor)))
    return bool(abs(axis @ own.rotation[:, 2]) > 0.999 and off_axis < 0.05 * shape.radius)


def _contacts(link: Link, shape: Shape, rolls: bool) -> Iterator[Contact]:
    radius, half = shape.radius, shape.length / 2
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
        turns = [2 * math.pi * number / _RIM_POINTS for number in range(_RIM_POINTS)]
        places = [(radius * math.cos(turn), radius * math.sin(turn), z) for z in (-half, half) for turn in turns]
        radius = 0.0
    for place in dict.fromkeys(places):
        yield Contact(link.name, shape, shape.frame.locate(np.array(place, dtype=float)), radius, size)


def _outermost(contacts: list[Contact], drawn: Mapping[str | None, Frame]) -> list[Contact]:
    """Return those of one rigid part that can be the first to touch a plane."""
    reaches = np.array([each.reach(drawn[each.link], _FACINGS) for each in contacts])
    slack = 1e-6 * (reaches.max() - reaches.min())
    winners = set((reaches >= reaches.max(axis=0) - slack).argmax(axis=0).tolist())
    return [each for number, each in enumerate(contacts) if number in winners]


def _with_origin(link: Link, contacts: list[Contact]) -> list[Contact]:
    """Add a contact at a link's origin. Inside a sphere it would never touch, so it takes that sphere's place."""
    depths = {
        number: each.radius - float(np.linalg.norm(each.position))
        for number, each in enumerate(contacts)
        if each.shape.form == "sphere" and each.radius >= np.linalg.norm(each.position)
    }
    if not depths:
        return [Contact(link.name, Shape("sphere"), ZERO), *contacts]
    deepest = max(depths, key=depths.__getitem__)
    others = [each for number, each in enumerate(contacts) if number not in depths]
    return [
        Contact(link.name, Shape("sphere", contact=contacts[deepest].shape.contact), ZERO, depths[deepest]),
        *others,
    ]
