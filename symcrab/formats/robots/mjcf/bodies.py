"""Read the tree of an MJCF file: its bodies, joints, sites and masses."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import numpy as np

from symcrab.formats.robots.mjcf.drives import Drives
from symcrab.formats.robots.mjcf.equalities import Site, read_equalities
from symcrab.formats.robots.mjcf.frames import direction, frame_of, position_of, radians
from symcrab.formats.robots.mjcf.geoms import Geom, Geoms
from symcrab.formats.robots.mjcf.source import MAIN, ORIENTATIONS, Source, amount, is_true, padded, word
from symcrab.formats.robots.mjcf.text import LEAST, unused
from symcrab.formats.robots.mjcf.unread import note_attributes, note_sections
from symcrab.formats.robots.robot import Joint, Link, Robot
from symcrab.formats.robots.xml_tree import Element
from symcrab.limits import MAX_BODIES
from symcrab.model.bodies import triangle_excess
from symcrab.model.geometry import IDENTITY, SAME, Frame, Mass
from symcrab.model.schema import STANDARD_GRAVITY
from symcrab.model.structure import WORLD

_GENERATORS = ("replicate", "attach", "composite")
_MOST_JOINTS = 6  # of one body
_NEAR = 0.1  # of a range. A joint that is drawn this near outside it starts at its end
_TERMS = (0.0, 0.0, 0.0)  # of a spring or a damper: linear, square and cube


def read(root: Element, path: Path) -> Robot:
    """Return the robot of a <mujoco> element, which came from the file at `path`."""
    source, robot = Source(root, path), Robot(root.attributes.get("model") or path.stem)
    gravity = source.option.numbers("gravity", 3, (0.0, 0.0, -STANDARD_GRAVITY))
    robot.tables["gravity"] = list(gravity) if source.has("gravity") else [0.0, 0.0, 0.0]
    bodies = _Bodies(source, robot)
    bodies.geoms.give_to(robot)
    read_equalities(source, robot, bodies.sites)
    world = robot.links[0]
    if not (world.points or world.visuals):
        robot.links.remove(world)
    bodies.drives.finish()
    note_sections(source, robot)
    return robot


class _Bodies:
    """Adds a link for the world, which holds its sites and geoms, and one for each body."""

    def __init__(self, source: Source, robot: Robot) -> None:
        self._source, self._robot = source, robot
        self.geoms, self.drives, self.sites = Geoms(source), Drives(source, robot), dict[str, Site]()
        self._names: defaultdict[str, set[str]] = defaultdict(set)
        for element in (inner for each in source.within("worldbody") for inner in each.walk()):
            self._names[element.tag.removeprefix("free")].add(element.attributes.get("name", ""))
        self._inertials: dict[str, Mass] = {}
        self._geoms: defaultdict[str, list[Geom]] = defaultdict(list)
        robot.links.append(Link(WORLD, None, source.root.place))
        waiting = [(each, robot.links[0], SAME, MAIN) for each in reversed(source.within("worldbody"))]
        while waiting:  # depth first, which is the order of MuJoCo's coordinates
            element, link, frame, inherited = waiting.pop()
            if element.tag not in ("body", "frame"):
                self._add_part(element, link, frame, inherited)
                continue
            frame = frame.then(frame_of(element, source))
            if element.tag == "body":
                link, frame = self._add_link(element, link, frame), SAME
            note_attributes(element, element.tag, robot, link.name)
            inherited = source.class_of(element, "childclass", source.class_of(element, "class", inherited))
            waiting += [(child, link, frame, inherited) for child in reversed(element.children)]
        self._weigh(robot.links[1:])

    def _add_link(self, element: Element, parent: Link, frame: Frame) -> Link:
        links = self._robot.links
        if len(links) > MAX_BODIES:
            element.refuse(f"the file has more than {MAX_BODIES} bodies, which is the limit; split the model")
        name = element.attributes.get("name") or unused(f"body{len(links)}", self._names["body"])
        links.append(Link(name, None if parent is links[0] else parent.name, element.place, frame))
        return links[-1]

    def _add_part(self, element: Element, link: Link, frame: Frame, inherited: str) -> None:
        tag = element.tag
        if tag in _GENERATORS:
            element.refuse(f"<{tag}> makes bodies, and is not expanded; load the file in MuJoCo, and save it as XML")
        if tag in ("joint", "freejoint", "inertial") and link is self._robot.links[0]:
            element.refuse("the world cannot have this; put it in a <body>")
        if tag in ("joint", "geom", "site"):
            element = self._source.filled(element, tag, inherited)
        if tag in ("joint", "freejoint"):
            self._add_joint(element, link, frame)
        elif tag == "geom":
            self._geoms[link.name].append(self.geoms.add(element, link, frame))
        elif tag == "site":
            name = element.attributes.get("name") or unused(f"site{len(self.sites)}", self._names["site"])
            if name in self.sites:
                element.refuse("another site has this name too; rename one")
            self.sites[name] = Site(link.name, frame.then(frame_of(element, self._source)))
            link.points[name] = self.sites[name].frame.origin
        elif tag == "inertial":
            if link.name in self._inertials:
                element.refuse("the body has an <inertial> already; remove one")
            self._inertials[link.name] = self._inertial(element).placed(frame)
        else:
            if tag not in ("camera", "light"):
                self._robot.ignore(f"<{tag}>", element.attributes.get("name", link.name), physics=True)
            return
        note_attributes(element, tag.removeprefix("free"), self._robot, element.attributes.get("name", link.name))

    def _add_joint(self, element: Element, link: Link, frame: Frame) -> None:
        kind = "free" if element.tag == "freejoint" else word(element, "type", ("hinge", "slide", "ball", "free"))
        if len(link.joints) >= _MOST_JOINTS:
            element.refuse(f"its body has more than {_MOST_JOINTS} joints; put some in another body")
        name = element.attributes.get("name") or unused(link.name, self._names["joint"])
        if (kind == "free" and link.parent) or (link.joints and "free" in (kind, link.joints[0].type)):
            element.refuse("a free joint must be the only joint of a body in <worldbody>; move or remove it")
        joint = Joint(name, "free" if kind == "free" else "ball", element.place)
        align = element.attributes.get("align", "auto")
        if kind != "free":
            joint.anchor = frame.locate(position_of(element))
        elif align == "true" or (align == "auto" and is_true(self._source.compiler, "alignfree")):
            self._robot.ignore("the alignment of free bodies with their inertia, so they keep their frames", link.name)
        if kind in ("hinge", "slide"):
            joint.type = "revolute" if kind == "hinge" else "prismatic"
            joint.axis = frame.rotation @ direction(element, "axis", element.numbers("axis", 3, (0.0, 0.0, 1.0)))
            joint.reference = self._coordinate(joint, element.number("ref", 0.0))
        self._limit(joint, element)
        self._add_laws(joint, element)
        self.drives.add(joint, element)
        link.joints.append(joint)

    def _coordinate(self, joint: Joint, value: float) -> float:
        return value if joint.type == "prismatic" else radians(value, self._source)

    def _limit(self, joint: Joint, element: Element) -> None:
        limited, (lower, upper) = (
            word(element, "limited", ("auto", "true", "false")),
            element.numbers("range", 2, (0.0, 0.0)),
        )
        if limited == "auto" and (lower or upper) and not is_true(self._source.compiler, "autolimits", True):
            element.refuse('has a range, but autolimits is off; add limited="true" or limited="false"')
        if limited == "false" or (limited == "auto" and not (lower or upper)) or joint.type == "free":
            return
        if lower >= upper and limited == "true":
            element.refuse(f"the range {lower:g} to {upper:g} leaves no travel; write the lower end first")
        if lower >= upper:
            self._robot.ignore("ranges that leave no travel, as MuJoCo does", joint.name, physics=True)
        elif self._source.has("limit") and joint.type == "ball":
            self._robot.ignore("the limits of ball joints", joint.name, physics=True)
        elif self._source.has("limit"):
            lower, upper = joint.limits = self._coordinate(joint, lower), self._coordinate(joint, upper)
            nearest = min(max(joint.reference, lower), upper)
            if 0 < abs(nearest - joint.reference) < _NEAR * (upper - lower):
                joint.initial = nearest

    def _add_laws(self, joint: Joint, element: Element) -> None:
        has = self._source.has
        laws = {
            "armature": amount(element, "armature"),
            "damping": amount(element, "damping", _TERMS) * has("damper"),
            "friction": amount(element, "frictionloss") * has("frictionloss"),
            "stiffness": amount(element, "stiffness", _TERMS) * has("spring"),
        }
        if any(term for key in ("damping", "stiffness") for term in padded(element, key, _TERMS)[1:]):
            self._robot.ignore("the nonlinear terms of springs and dampers", joint.name, physics=True)
        for key, value in laws.items():
            if value and (joint.type == "free" or (joint.type, key) == ("ball", "stiffness")):
                self._robot.ignore(f"the {key} of {joint.type} joints", joint.name, physics=True)
            elif value:
                joint.laws[key] = value
        if "stiffness" in joint.laws:
            joint.laws["rest"] = self._coordinate(joint, element.number("springref", 0.0))

    def _inertial(self, element: Element) -> Mass:
        for key in ("pos", "mass"):
            element.text(key)
        inertia = np.diag(element.numbers("diaginertia", 3, (0.0, 0.0, 0.0)))
        if "fullinertia" in element.attributes:
            for key in element.attributes.keys() & {"diaginertia", *ORIENTATIONS}:
                element.refuse(f"has both 'fullinertia' and {key!r}; remove one")
            inertia = np.array(element.numbers("fullinertia", 6))[[[0, 3, 4], [3, 1, 5], [4, 5, 2]],]
        return Mass(amount(element, "mass"), inertia=inertia).placed(frame_of(element, self._source))

    def _weigh(self, links: list[Link]) -> None:
        """Give each link its mass, in the order of MuJoCo's compiler."""
        compiler = self._source.compiler
        from_geoms = word(compiler, "inertiafromgeom", ("auto", "true", "false"))
        lowest, highest = compiler.numbers("inertiagrouprange", 2, (0.0, 5.0))
        for link in links:
            mass = Mass()
            if from_geoms == "true" or (from_geoms == "auto" and link.name not in self._inertials):
                for geom in self._geoms[link.name]:
                    if lowest <= geom.element.number("group", 0) <= highest:
                        mass = mass.joined(self.geoms.mass_of(geom))
            link.mass = _bounded(mass if mass.mass else self._inertials.get(link.name, mass), compiler)
        wanted, total = compiler.number("settotalmass", -1.0), sum(link.mass.mass for link in links)
        for link in links if wanted > 0 and total else ():
            link.mass = Mass(link.mass.mass * wanted / total, link.mass.center, link.mass.inertia * wanted / total)


def _bounded(mass: Mass, compiler: Element) -> Mass:
    """Apply the compiler's bounds. One no greater than MuJoCo's own least number only gets a body past its check."""
    least_mass, least_moment = (amount(compiler, key) for key in ("boundmass", "boundinertia"))
    if least_mass > max(mass.mass, LEAST):
        mass = mass._replace(mass=least_mass)
    moments, axes = np.linalg.eigh(mass.inertia)
    if least_moment > max(moments[0], LEAST):
        mass = mass._replace(inertia=axes * np.maximum(moments, least_moment) @ axes.T)
    if is_true(compiler, "balanceinertia") and triangle_excess(mass.inertia):
        mass = mass._replace(inertia=mass.inertia.trace() / 3 * IDENTITY)
    return mass
