"""Decide which of a robot's collision shapes the ground can push, and by which contacts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np

from symcrab.formats.robots.robot import Link, Robot, Shape
from symcrab.formats.robots.thinning import DIRECTIONS, thinned
from symcrab.formats.robots.touches import Contact, axle_along, of_mesh, of_primitive, with_flat_soles
from symcrab.formats.robots.tree import Tree
from symcrab.formats.surfaces import MeshError, read_surfaces
from symcrab.model.geometry import IDENTITY, ZERO, Array, Frame, unit

_MESH_SLACK = 0.03  # of the robot's size
_RESTING, _SUNK = 1e-3, 0.1  # of the height of a fixed base's shapes: how far below z = 0 is on it, and is near it
_DOWN_AND_UP = np.array([-IDENTITY[2], IDENTITY[2]])


def contacts_of(
    robot: Robot, tree: Tree, pose: Mapping[str, float], named: Collection[str]
) -> dict[str, list[Contact]]:
    """Return the contacts of each link. One that is `named` has a contact at its origin."""
    posed = tree.frames(pose)
    span = np.linalg.norm(np.ptp([posed[name].origin for name in tree.links], axis=0))
    meshes = _Meshes(robot, _MESH_SLACK * float(span))
    by_part: defaultdict[str, list[Contact]] = defaultdict(list)
    any_unused = False
    for name, link in tree.links.items():
        part, grounded = tree.part[name], tree.floats[name] or robot.has_ground
        if part is None or not link.collisions or grounded is False:
            continue
        axle = _axle(link, tree.links[part], posed)
        for shape in link.collisions:
            if shape.form != "mesh":
                by_part[part] += of_primitive(name, shape, axle)
            elif grounded and not named:
                by_part[part] += meshes.contacts(name, shape, axle, DIRECTIONS @ posed[name].rotation)
            else:
                any_unused = True
                robot.ignore(f"collision meshes, since {'contacts are named' if named else 'the base is fixed'}", name)
    if not robot.has_ground:
        anchored = [each for part, contacts in by_part.items() if not tree.floats[part] for each in contacts]
        for name in _off_the_floor(robot, tree, anchored, posed, any_unused and not named):
            by_part.pop(str(tree.part[name]), None)
    _flatten_soles(by_part, tree, posed)
    kept, coarse = thinned(by_part, tree, posed, meshes.any_guessed) if by_part else ([], [])
    for name in coarse:
        robot.ignore("the finer outline of collision shapes", name)
    by_link: dict[str, list[Contact]] = {name: [] for name in tree.links}
    for contact in kept:
        by_link[contact.link].append(contact)
    for name in named:
        by_link[name] = _with_origin(tree.links[name], by_link[name])
    return by_link


def _off_the_floor(
    robot: Robot, tree: Tree, anchored: list[Contact], posed: Mapping[str | None, Frame], has_meshes: bool
) -> list[str]:
    """Return the links of a fixed base's contacts if z = 0 is no floor for it. If it nearly is, that is warned of."""
    if not anchored:
        return []
    depth, top = np.max([each.reach(posed[each.link], _DOWN_AND_UP) for each in anchored], axis=0)
    is_above, is_near = (bool(depth <= part * (depth + top)) for part in (_RESTING, _SUNK))
    parts = [tree.links[str(tree.part[name])] for name in {each.link for each in anchored}]
    if swings := any(_pivots_at_zero(part, posed[part.name], _RESTING * (depth + top)) for part in parts):
        is_above = is_near = False
    if is_above and not has_meshes:
        return []
    links = list(dict.fromkeys(each.link for each in anchored))
    why = "has meshes, which it does not use; --contact LINK gives it one"
    if not is_above:
        why = "it swings from z = 0 or below" if swings else f"its shapes start {depth:.3g} m below z = 0"
    for name in links:
        robot.ignore(f"the floor under collision shapes, since the base is fixed and {why}", name, physics=is_near)
    return links


def _pivots_at_zero(part: Link, frame: Frame, slack: float) -> bool:
    """Tell whether a part has a level hinge no higher than z = 0, as a pendulum has that is drawn upright."""
    return any(
        frame.locate(joint.anchor)[2] <= slack and abs(frame.rotation[2] @ unit(joint.axis.tolist())) < 0.5
        for joint in part.joints
        if joint.type == "revolute"
    )


def _flatten_soles(by_part: dict[str, list[Contact]], tree: Tree, posed: Mapping[str | None, Frame]) -> None:
    """Let each free body, with all on it, stand on the flat ends of its cylinders."""
    for name, link in tree.links.items():
        if tree.floats[name] and not tree.floats[link.parent]:
            contacts = [each for part in (link, *tree.beyond(name)) for each in by_part.pop(part.name, ())]
            for contact in with_flat_soles(contacts, posed) if contacts else ():
                by_part.setdefault(str(tree.part[contact.link]), []).append(contact)


class _Meshes:
    """Reads each mesh once. A link whose mesh cannot be had touches the ground with its origin."""

    def __init__(self, robot: Robot, slack: float) -> None:
        self._robot, self._slack, self._read = robot, slack, dict[str, Array | str]()
        self.any_guessed = False

    def contacts(self, link: str, shape: Shape, axle: Frame | None, directions: Array) -> Iterable[Contact]:
        """Return a mesh's contacts, for ways that the ground may lie in the link's frame."""
        if shape.vertices is not None:
            return of_mesh(link, shape, shape.vertices, axle, directions, self._slack)
        if shape.mesh not in self._read:
            self._read[shape.mesh] = _vertices(Path(shape.mesh))
        found = self._read[shape.mesh]
        if isinstance(found, str):
            what = f"each collision mesh that {found}, for which its link's origin stands in"
            self._robot.ignore(what, link, physics=True)
            self.any_guessed = True
            return [Contact(link, Shape("mesh", contact=shape.contact), ZERO)]
        return of_mesh(link, shape, found, axle, directions, self._slack)


def _vertices(path: Path) -> Array | str:
    """Return a mesh's vertices, or what is wrong with it."""
    try:
        return np.concatenate([each.vertices for each in read_surfaces(path)]) if path.is_absolute() else "is missing"
    except MeshError as error:
        return str(error)


def _axle(link: Link, part: Link, posed: Mapping[str | None, Frame]) -> Frame | None:
    """Return the hinge of a link's part in the link's own frame, if it has no limits and so may be a wheel's."""
    joint, hub, own = part.joints[-1], posed[part.name], posed[link.name]
    if joint.type != "revolute" or joint.limits:
        return None
    axis = hub.rotation @ unit(joint.axis.tolist()) @ own.rotation
    return axle_along((hub.locate(joint.anchor) - own.origin) @ own.rotation, axis)


def _with_origin(link: Link, contacts: list[Contact]) -> list[Contact]:
    """Add a contact at a link's origin. Inside a sphere it would never touch, so it takes that sphere's place."""
    spheres = [each for each in link.collisions if each.form == "sphere" and _depth(each) >= 0]
    deepest = max(spheres, key=_depth, default=Shape("sphere"))
    own = Contact(link.name, Shape("sphere", contact=deepest.contact), ZERO, _depth(deepest))
    return [own, *(each for each in contacts if not any(each.shape is sphere for sphere in spheres))]


def _depth(sphere: Shape) -> float:
    return sphere.radius - float(np.linalg.norm(sphere.frame.origin))
