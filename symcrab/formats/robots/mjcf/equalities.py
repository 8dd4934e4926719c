"""Equality constraints as loops and couplings."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from symcrab.errors import suggest
from symcrab.formats.robots.mjcf.frames import direction, position_of
from symcrab.formats.robots.mjcf.source import Source, is_true, padded
from symcrab.formats.robots.mjcf.unread import note_attributes
from symcrab.formats.robots.robot import Closure, Coupling, Robot
from symcrab.formats.robots.tree import Tree
from symcrab.formats.robots.xml_tree import Element
from symcrab.model.geometry import Frame, rotation_from_quaternion
from symcrab.model.structure import WORLD


class Site(NamedTuple):
    """A frame on a link."""

    link: str
    frame: Frame


def read_equalities(source: Source, robot: Robot, sites: Mapping[str, Site]) -> None:
    """Add the connects, the welds and the linear joint equalities, and list the others."""
    tree = Tree(robot)
    drawn = tree.frames({})
    for number, element in enumerate(source.within("equality")):
        element = source.filled(element, "equality")
        name = element.attributes.get("name", f"{element.tag}{number}")
        if not (is_true(element, "active", True) and source.has("equality")):
            robot.ignore("equalities that are not active", name)
        elif element.tag in ("connect", "weld", "joint"):
            note_attributes(element, "equality", robot, name)
            if element.tag == "joint":
                _couple(element, name, robot, tree)
            else:
                _close(element, name, robot, tree, _ends(element, sites, tree, drawn))
        else:
            robot.ignore(f"<{element.tag}> in <equality>", name, physics=True)


def named(element: Element, key: str, known: Collection[str], what: str) -> str:
    """Return the name in an attribute, which must be one of those `known`."""
    if (name := element.text(key)) not in known:
        element.refuse(f"there is no {what} {name[:200]!r}; {suggest(name, known)}")
    return name


def _close(element: Element, name: str, robot: Robot, tree: Tree, ends: list[Site]) -> None:
    if len({tree.part[end.link] for end in ends}) == 1:
        robot.ignore("equalities between bodies that move as one", name)
        return
    first, second = (None if end.link == WORLD else end.link for end in ends)
    welds = element.tag == "weld" and element.number("torquescale", 1.0)
    frames = ends[0].frame, ends[1].frame
    robot.closures.append(Closure(name, "weld" if welds else "point", (first, second), frames, element.place))


def _ends(element: Element, sites: Mapping[str, Site], tree: Tree, drawn: Mapping[str | None, Frame]) -> list[Site]:
    """Return the frames that are to meet. But for sites and a weld's relpose, they do so as drawn."""
    if element.attributes.keys() & {"site1", "site2"}:
        return [sites[named(element, key, sites, "site")] for key in ("site1", "site2")]
    first = named(element, "body1", tree.links, "body")
    second = named(element, "body2", tree.links, "body") if "body2" in element.attributes else WORLD
    anchor = Frame(position_of(element, "anchor"))

    def seen_from(link: str, other: str) -> Site:
        (origin, rotation), place = drawn[link], drawn[other].then(anchor)
        return Site(link, Frame((place.origin - origin) @ rotation, rotation.T @ place.rotation))

    if element.tag == "connect":
        element.text("anchor")
        return [Site(first, anchor), seen_from(second, first)]
    pose = element.numbers("relpose", 7, (0.0,) * 7)
    if not any(pose[3:]):
        return [seen_from(first, second), Site(second, anchor)]
    rotation = rotation_from_quaternion(direction(element, "relpose", pose[3:]))
    return [Site(first, Frame(np.array(pose[:3]), rotation)), Site(second, anchor)]


def _couple(element: Element, name: str, robot: Robot, tree: Tree) -> None:
    """MuJoCo's polynomial is in each joint's travel from its `ref`."""
    keys = ("joint1", "joint2") if "joint2" in element.attributes else ("joint1",)
    follower, *leaders = (tree.joints[named(element, key, tree.joints, "joint")] for key in keys)
    offset, ratio, *higher = padded(element, "polycoef", (0.0, 1.0, 0.0, 0.0, 0.0))
    if not leaders or any(higher):
        robot.ignore("joint equalities that are not linear, or that lock one joint", name, physics=True)
        return
    offset += follower.reference - ratio * leaders[0].reference
    robot.couplings.append(Coupling(name, leaders[0].name, follower.name, element.place, ratio, offset))
