"""Write a robot as the tables of a model file."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from symcrab.errors import InputError, suggest
from symcrab.formats.robots.contacts import contacts_of
from symcrab.formats.robots.robot import Closure, Joint, Link, Robot, Shape
from symcrab.formats.robots.stance import initial_pose
from symcrab.formats.robots.touches import Contact
from symcrab.formats.robots.tree import Tree
from symcrab.model.bodies import triangle_excess
from symcrab.model.document import Path
from symcrab.model.geometry import IDENTITY, SAME, ZERO, Array, Frame, angles_from_rotation
from symcrab.model.layers import merged
from symcrab.model.nodes import BASE
from symcrab.model.schema import FORMAT_VERSION
from symcrab.model.structure import AXES, WORLD
from symcrab.model.visuals import DIMENSIONS

_MOST_NAMES = 4  # listed for one thing that is ignored


class _Names:
    """Hands out names that are not yet taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken, self._counts = set(taken), dict[str, int]()

    def like(self, wanted: str) -> str:
        """Return this name if it is free, and else with a number."""
        if wanted in self._taken:
            return self.numbered(wanted)
        self._taken.add(wanted)
        return wanted

    def numbered(self, stem: str) -> str:
        """Return the first of `stem.1`, `stem.2`... that is free."""
        while True:
            self._counts[stem] = self._counts.get(stem, 0) + 1
            if (name := f"{stem}.{self._counts[stem]}") not in self._taken:
                return self.like(name)


class Translation:
    """A robot's `tables`, the `places` in its file of their bodies, joints and loops, and what to warn of."""

    def __init__(self, robot: Robot, contacts: Collection[str], shown: str) -> None:
        self._robot, self._tree = robot, Tree(robot)
        for name in contacts:
            if name not in self._tree.links:
                raise InputError(f"{shown}: contacts: there is no link {name!r}; {suggest(name, self._tree.links)}")
            if self._tree.part[name] is None:
                raise InputError(f"{shown}: contacts: the link {name!r} cannot move; add --floating, or name another")
        self._pose = initial_pose(robot, self._tree)
        self._drawn = self._tree.frames({})
        self._contacts = contacts_of(robot, self._tree, self._pose, contacts)
        self._sites = {name for link in robot.links for name in link.points}
        self._body_names = _Names([WORLD, *self._tree.links])
        self._point_names = _Names([*self._tree.links, *self._sites])
        self._joint_names = _Names(self._tree.joints)
        self._body_of: dict[str | None, str] = {None: WORLD} | {name: name for name in self._tree.links}
        self._body_of[WORLD] = self._body_names.like("world_link")
        self._followers = {each.follower for each in robot.couplings}
        self._has_base = False
        self.places: dict[Path, str] = {}
        self.moved_by: dict[str, Link] = {}  # by the body that has a joint
        self.warnings: list[str] = []
        self._bodies: dict[str, dict[str, Any]] = {}
        for link in robot.links:
            self._add_link(link)
        tables = {"format": FORMAT_VERSION, "name": robot.name, "bodies": self._bodies, "loops": self._loops()}
        if robot.couplings and not robot.closures:  # recording every joint's forces would take long to compile
            tables["reactions"] = False
        ignored = {what: _listed(what, names) for what, names in robot.ignored.items()}
        self.tables = merged(tables | {"ignored": list(ignored.values())}, robot.tables)
        if physics := [text for what, text in ignored.items() if what in robot.physics]:
            self.warnings.append(f"{shown}: ignored: {'; '.join(physics)}. `symcrab info` lists all that is left out")

    def _add_link(self, link: Link) -> None:
        """Add a body for each joint, since a body's origin is its joint. The last is the link, or is welded to it."""
        name, parent, frame = self._body_of[link.name], self._body_of[link.parent], link.frame
        joints = link.joints
        if len(joints) == 1 and joints[0].type == "free" and self._tree.part[link.parent] is None:
            parent, frame, joints = WORLD, self._drawn[link.name], [replace(joints[0], anchor=ZERO)]
        else:
            joints = [each for joint in joints for each in self._without_free(joint)]
        for joint in joints:
            is_link = joint is joints[-1] and not joint.anchor.any()
            body = name if is_link else self._body_names.numbered(name)
            frame = frame.then(joint.displacement(0.0)).then(Frame(joint.anchor, IDENTITY))
            self._add_body(body, parent, frame, self._joint(joint), link.place)
            self.places["bodies", body, "joint"], self.moved_by[body] = joint.place, link
            parent, frame = body, Frame(-joint.anchor, IDENTITY)
        if parent != name:
            self._add_body(name, parent, frame, "welded", link.place)
        self._bodies[name] |= self._mass(link) | {"points": self._points(link)}
        if visuals := [_visual(shape) for shape in link.visuals if _has_bulk(shape)]:
            self._bodies[name]["visuals"] = visuals

    def _add_body(self, name: str, parent: str, frame: Frame, joint: object, place: str) -> None:
        self._bodies[name] = {"parent": parent, "joint": joint, **_placement(frame), "mass": 0.0}
        self.places["bodies", name] = place

    def _without_free(self, joint: Joint) -> list[Joint]:
        """A model's free joint hangs from the world, so one on a moving link is three slides and a ball."""
        if joint.type != "free":
            return [joint]
        slack = {"kp": 0.0, "kd": 0.0}
        slides = [
            Joint(self._joint_names.like(f"{joint.name}.{axis}"), "prismatic", joint.place, direction, laws=slack)
            for axis, direction in zip(AXES, IDENTITY, strict=True)
        ]
        return [*slides, replace(joint, type="ball", laws=slack)]

    def _joint(self, joint: Joint) -> dict[str, Any]:
        table: dict[str, Any] = {"type": joint.type, "name": joint.name}
        if joint.type == "free":
            if not self._has_base:
                del table["name"]
            elif joint.name == BASE:
                table["name"] = self._joint_names.numbered(BASE)
            self._has_base = True
            return table
        if joint.type != "ball":
            table["axis"] = joint.axis.tolist()
        start = self._pose.get(joint.name, 0.0)
        if joint.limits and joint.name in self._followers and not joint.limits[0] <= start <= joint.limits[1]:
            self._robot.ignore("limits that a coupled joint starts outside of", joint.name, physics=True)
        elif joint.limits:
            table["limits"] = list(joint.limits)
        if start:
            table["initial"] = start
        if joint.name in self._followers:  # its leader drives it
            table |= {"kp": 0.0, "kd": 0.0}
        return table | {key: value for key, value in joint.laws.items() if value or key in ("kp", "kd")}

    def _mass(self, link: Link) -> dict[str, Any]:
        mass, center, inertia = link.mass
        table: dict[str, Any] = {"mass": mass} | ({"center_of_mass": center.tolist()} if mass else {})
        if inertia.any():
            table["inertia"] = inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)].tolist()
            if (excess := triangle_excess(inertia)) or not mass:
                table["unchecked_inertia"] = True
                fault = "has an inertia but no mass"
                if least := negative_moment(inertia):
                    fault = f"its inertia has a negative principal moment, {least:.3g} kg m^2, which no body has"
                elif excess:
                    fault = (
                        "its inertia breaks the triangle inequality: the largest principal moment exceeds the sum of "
                        f"the others by {excess:.3g} kg m^2"
                    )
                self.warnings.append(f"{link.place}: {fault}; it is used as written")
        return table

    def _points(self, link: Link) -> dict[str, Any]:
        points: dict[str, Any] = {} if link.name in self._sites else {link.name: {}}  # a site keeps its name
        points |= {name: {"position": place.tolist()} for name, place in link.points.items()}
        contacts = self._contacts[link.name]
        for contact in contacts:
            shape, table = contact.shape, _contact(contact)
            if points.get(link.name) == {} and not (contact.position.any() or contact.size or shape.name):
                points[link.name] = table
                continue
            alone = shape.name and sum(each.shape is shape for each in contacts) == 1
            if alone and np.array_equal(link.points.get(shape.name, ()), contact.position):  # a site and its geom
                del points[name := shape.name]
            elif alone:
                name = self._point_names.like(shape.name)
            else:
                name = self._point_names.numbered(shape.name or link.name)
            if contact.size and not np.array_equal(shape.frame.rotation, IDENTITY):  # it lies along its body's axes
                body = self._body_names.numbered(owner := self._body_of[link.name])
                self._add_body(body, owner, shape.frame, "welded", link.place)
                self._bodies[body]["points"] = {name: table}
            else:
                points[name] = {"position": contact.position.tolist(), **table}
        return points

    def _loops(self) -> dict[str, Any]:
        names, loops = _Names(()), {}
        for each in self._robot.couplings:
            self.places["loops", (name := names.like(each.name))] = each.place
            between = [each.leader, each.follower]
            loops[name] = {"type": "coupling", "between": between, "ratio": each.ratio, "offset": each.offset}
        for closure in self._robot.closures:
            self.places["loops", (name := names.like(closure.name))] = closure.place
            loops[name] = _closure(closure, self._body_of)
        return loops


def negative_moment(inertia: Array) -> float:
    """Return the least principal moment [kg m^2] if it is negative by more than rounding, and else 0."""
    least, _, most = np.linalg.eigvalsh(inertia)
    return float(least) if least < -1e-9 * abs(most) else 0.0


def _placement(frame: Frame) -> dict[str, Any]:
    angles = angles_from_rotation(frame.rotation) if frame is not SAME else ()
    position = {"position": (frame.origin + 0.0).tolist()} if frame.origin.any() else {}
    return position | ({"orientation": list(angles)} if any(angles) else {})


def _contact(contact: Contact) -> dict[str, Any]:
    surface = {"size": list(contact.size)} if contact.size else {"radius": contact.radius} if contact.radius else {}
    return {"contact": True, **surface, **contact.shape.contact}


def _has_bulk(shape: Shape) -> bool:
    return shape.form == "mesh" or all(np.all(np.greater(getattr(shape, key), 0)) for key in DIMENSIONS[shape.form])


def _visual(shape: Shape) -> dict[str, Any]:
    table = {"shape": shape.form, **{key: getattr(shape, key) for key in DIMENSIONS[shape.form]}}
    if shape.form == "mesh" and shape.scale != (1, 1, 1):
        table["scale"] = shape.scale
    return table | _placement(shape.frame) | ({"color": shape.color} if shape.color else {})


def _closure(closure: Closure, body_of: Mapping[str | None, str]) -> dict[str, Any]:
    first, second = closure.frames
    table = {
        "type": closure.type,
        "between": [body_of.get(link, link) for link in closure.links],
        "position": first.origin.tolist(),
        "second_position": second.origin.tolist(),
    }
    turn = {"orientation": list(angles_from_rotation(first.rotation @ second.rotation.T))}
    return table | (turn if closure.type == "weld" else {})


def _listed(what: str, names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return f"{what} ({', '.join(names[:_MOST_NAMES])}{more})" if names else what
