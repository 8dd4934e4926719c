"""Read URDF."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from symcrab.errors import suggest
from symcrab.formats.robots.robot import Coupling, Joint, Link, Robot, Shape
from symcrab.formats.robots.xml_tree import Element
from symcrab.model.geometry import SAME, Frame, Mass, rotation_from_angles
from symcrab.model.structure import WORLD

_ZERO = (0.0, 0.0, 0.0)
_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_XACRO = re.compile(r"\$\{|\$\((?:arg|eval|env|optenv) ")
_NO_STOP = 1e15  # converters write limits of 1e16 for a joint that has none
# Gazebo's tags that would change the motion on a plain floor.
_GAZEBO_PHYSICS = {"joint", "springStiffness", "spring_stiffness", "dampingFactor"}


def read(root: Element, path: Path) -> Robot:
    """Return the robot of a <robot> element, which came from the file at `path`."""
    _refuse_xacro(root)
    robot = Robot(root.attributes.get("name") or path.stem)
    colors = {each.attributes.get("name", ""): _color(each, {}) for each in root.all("material")}
    links: dict[str, Link] = {}
    for element in root.all("link"):
        if element.text("name") in links:
            element.refuse("another link has this name too; rename one")
        links[element.text("name")] = _link(element, robot, colors, path.parent)
    if not links:
        root.refuse("has no <link>; add the robot's links")
    joints = root.all("joint")
    if WORLD not in links and any(_end(each, "parent") == WORLD for each in joints):  # Gazebo's habit
        links[WORLD] = Link(WORLD, None, root.place)
    carried: dict[str, Element] = {}
    for element in joints:
        parent, child = (_end(element, role) for role in ("parent", "child"))
        for name in {parent, child} - links.keys():
            element.refuse(f"there is no link {name!r}; {suggest(name, links)}")
        if child in carried:
            element.refuse(
                f"the link {child!r} already hangs from joint {carried[child].text('name')!r}, so this would close a "
                "cycle; remove it, and close the loop in a model file that extends this one"
            )
        carried[child] = element
        links[child].parent, links[child].frame = parent, _origin(element)
        _join(links[child], element, robot)
    roots = [link for link in links.values() if link.parent is None]
    for link in roots[1:]:
        root.refuse(f"no joint connects the links {roots[0].name!r} and {link.name!r}; add one, or remove a link")
    robot.links = [*roots, *(links[name] for name in carried)]
    _couple(joints, robot)
    for element in root.children:
        if element.tag not in ("link", "joint", "material"):
            _ignore(element, robot)
    return robot


def _refuse_xacro(root: Element) -> None:
    """Published files keep stray macros in the blocks of other programs, where they do no harm."""
    for block in root.children:
        for element in block.walk() if block.tag in ("link", "joint") else [block]:
            values = element.attributes.values() if block.tag in ("link", "joint") else ()
            if element.tag.startswith("xacro:") or any(map(_XACRO.search, values)):
                element.refuse("is unexpanded xacro; expand the file first: xacro robot.urdf.xacro -o robot.urdf")


def _ignore(element: Element, robot: Robot) -> None:
    name = element.attributes.get("name") or element.attributes.get("reference", "")
    robot.ignore(f"<{element.tag}>", name, physics="joint" in element.tag or "constraint" in element.tag)
    for inner in element.children if element.tag == "gazebo" else ():
        if inner.tag in _GAZEBO_PHYSICS:
            robot.ignore(f"Gazebo's <{inner.tag}>", inner.attributes.get("name", name), physics=True)


def _origin(parent: Element) -> Frame:
    origin = parent.one("origin")
    if origin is None:
        return SAME
    for key in origin.attributes.keys() - {"xyz", "rpy"}:
        origin.refuse(f"{key!r} is not read, so the place would be wrong; write it with 'xyz' and 'rpy'")
    return Frame(np.array(origin.numbers("xyz", 3, _ZERO)), rotation_from_angles(origin.numbers("rpy", 3, _ZERO)))


def _needed(parent: Element, tag: str) -> Element:
    return parent.one(tag) or parent.refuse(f"has no <{tag}>; add it")


def _end(joint: Element, role: str) -> str:
    return _needed(joint, role).text("link")


def _link(element: Element, robot: Robot, colors: Mapping[str, tuple[float, ...] | None], folder: Path) -> Link:
    link = Link(element.text("name"), None, element.place)
    if inertial := element.one("inertial"):
        mass, tensor = _needed(inertial, "mass").number("value"), _needed(inertial, "inertia")
        if mass < 0:
            element.refuse(f"its mass is {mass:g} kg; write zero or more")
        xx, yy, zz = (tensor.number(key) for key in ("ixx", "iyy", "izz"))
        xy, xz, yz = (tensor.number(key, 0.0) for key in ("ixy", "ixz", "iyz"))
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        link.mass = Mass(mass, inertia=inertia).placed(_origin(inertial))
    for child in element.children:
        if child.tag in ("visual", "collision"):
            if (shape := _shape(child, folder)) is None:
                robot.ignore(f"<{child.tag}> of no known shape", link.name, physics=child.tag == "collision")
            elif child.tag == "collision":
                link.collisions.append(shape)
            else:
                shape.color = next((_color(each, colors) for each in child.all("material")), None)
                link.visuals.append(shape)
        elif child.tag != "inertial":
            robot.ignore(f"a link's <{child.tag}>", link.name, physics=child.tag.startswith("inert"))
    return link


def _shape(element: Element, folder: Path) -> Shape | None:
    solid = next((each for geometry in element.all("geometry") for each in geometry.children), None)
    if solid is None:
        return None
    frame = _origin(element)
    if solid.tag == "mesh":
        scale = solid.numbers("scale", 3, (1.0, 1.0, 1.0))
        return Shape("mesh", frame, mesh=_found(solid.text("filename"), folder), scale=scale)
    if solid.tag == "box":
        shape = Shape("box", frame, size=solid.numbers("size", 3))
    elif solid.tag == "sphere":
        shape = Shape("sphere", frame, solid.number("radius"))
    elif solid.tag in ("cylinder", "capsule"):
        form = "cylinder" if solid.tag == "cylinder" else "capsule"
        shape = Shape(form, frame, solid.number("radius"), solid.number("length"))  # type: ignore[arg-type]
    else:
        return None
    if min(shape.radius, shape.length, *shape.size) < 0:
        solid.refuse("has a negative size; write zero or more")
    return shape


def _found(address: str, folder: Path) -> str:
    """Return the path of a mesh, or its address if no file is there. A package is sought in the folders above."""
    scheme, _, rest = address.replace("\\", "/").rpartition("://")
    folder = Path(os.path.abspath(folder))
    candidates = [folder / rest, folder / unquote(rest)] if scheme in ("", "file") else []
    if scheme in ("package", "model"):
        shares = [Path(each) for each in os.environ.get("ROS_PACKAGE_PATH", "").split(os.pathsep) if each]
        shares += [Path(each, "share") for each in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if each]
        above = [folder, *folder.parents]
        candidates = [each / rest for each in above + shares] + [each / rest.partition("/")[2] for each in above[:3]]
    return next((os.path.abspath(each) for each in candidates if os.path.isfile(each)), address)


def _color(material: Element, named: Mapping[str, tuple[float, ...] | None]) -> tuple[float, ...] | None:
    for color in material.all("color"):
        if len(parts := color.numbers("rgba", None, ())) == 4:
            return tuple(min(max(part, 0.0), 1.0) for part in parts)
    return named.get(material.attributes.get("name", ""))


def _join(link: Link, element: Element, robot: Robot) -> None:
    """Give a link the joint that carries it."""
    name, kind = element.text("name"), element.text("type")
    if kind not in _TYPES:
        element.refuse(f"the type cannot be {kind[:200]!r}; {suggest(kind, _TYPES)}")
    if kind == "fixed":
        return
    joint = Joint(name, "revolute", element.place)
    if kind in ("floating", "planar", "prismatic"):
        joint.type = "free" if kind == "floating" else "planar" if kind == "planar" else "prismatic"
    if kind != "floating" and (axis := element.one("axis")):
        joint.axis = np.array(axis.numbers("xyz", 3, (1.0, 0.0, 0.0)))
        if not joint.axis.any():
            element.refuse('its axis is zero; give it a direction, such as <axis xyz="0 0 1"/>')
    _read_dynamics(joint, element, robot)
    _read_limits(joint, element, robot)
    for child in element.children:
        if child.tag not in ("parent", "child", "origin", "axis", "dynamics", "limit", "mimic"):
            known = child.tag in ("safety_controller", "calibration")
            robot.ignore(f"a joint's <{child.tag}>", name, physics=not known)
    link.joints = [joint]


def _read_dynamics(joint: Joint, element: Element, robot: Robot) -> None:
    dynamics = element.one("dynamics")
    for key in dynamics.attributes if dynamics else ():
        assert dynamics is not None
        if key not in ("damping", "friction"):
            robot.ignore(f"{key!r} in <dynamics>", joint.name, physics="spring" in key.lower())
        elif (value := dynamics.number(key)) < 0:
            element.refuse(f"its {key} is {value:g}; write zero or more")
        elif joint.type in ("revolute", "prismatic"):
            joint.laws[key] = value
        elif value:
            robot.ignore(f"the {key} of planar and floating joints", joint.name, physics=True)


def _read_limits(joint: Joint, element: Element, robot: Robot) -> None:
    limit, kind = element.one("limit"), element.text("type")
    if limit is None:
        return
    if limit.attributes.keys() - {"lower", "upper"}:
        robot.ignore("limits of effort and velocity", joint.name)
    lower, upper = limit.number("lower", 0.0), limit.number("upper", 0.0)
    if kind == "planar" and lower != upper:
        robot.ignore("the limits of planar joints", joint.name, physics=True)
    if kind not in ("revolute", "prismatic") or min(-lower, upper) > _NO_STOP:
        return
    if lower > upper:
        element.refuse(f"its lower limit {lower:g} is above its upper limit {upper:g}; swap them")
    if lower < upper:
        joint.limits = lower, upper
    elif limit.attributes.keys() & {"lower", "upper"}:
        joint.initial = lower
        robot.ignore("limits that leave no travel, so these joints move freely", joint.name, physics=True)


def _couple(joints: list[Element], robot: Robot) -> None:
    by_name: dict[str, Element] = {}
    for element in joints:
        if by_name.setdefault(element.text("name"), element) is not element:
            element.refuse("another joint has this name too; rename one")
    single = {name for name, each in by_name.items() if each.text("type") in _TYPES[:3]}
    leaders: dict[str, str] = {}
    for name, element in by_name.items():
        if (mimic := element.one("mimic")) is None:
            continue
        leader = mimic.text("joint")
        if name not in single:
            robot.ignore("<mimic> on a joint that is no hinge or slide", name, physics=element.text("type") != "fixed")
            continue
        if leader not in single:
            element.refuse(f"it mimics {leader!r}, but no hinge or slide has that name; {suggest(leader, single)}")
        leaders[name] = first = leader
        while first in leaders and first != name:
            first = leaders[first]
        if first == name:
            element.refuse("it ends up mimicking itself; remove one <mimic> of the cycle")
        ratio, offset = mimic.number("multiplier", 1.0), mimic.number("offset", 0.0)
        robot.couplings.append(Coupling(name, leader, name, element.place, ratio, offset))
