"""Read URDF."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from symcrab.errors import InputError, suggest
from symcrab.formats.robots.robot import Form, Link, Robot, Shape
from symcrab.formats.robots.urdf_joints import add_couplings, joints_of, settle_equal_limits
from symcrab.formats.robots.urdf_unread import note_unread
from symcrab.formats.robots.xml_tree import XACRO, Element
from symcrab.limits import MAX_BODIES
from symcrab.model.geometry import SAME, Frame, Mass, rotation_from_angles, rotation_from_quaternion
from symcrab.model.structure import WORLD

_ZERO = (0.0, 0.0, 0.0)
_ORIGIN_KEYS = ("xyz", "rpy", "quat_xyzw")


def read(root: Element, path: Path) -> Robot:
    """Return the robot of a <robot> element, which came from the file at `path`."""
    _refuse_xacro(root)
    robot = Robot(root.attributes.get("name") or path.stem)
    colors = {each.attributes.get("name", ""): _color(each, {}) for each in root.all("material")}
    links: dict[str, Link] = {}
    if len(root.all("link")) > MAX_BODIES:
        root.refuse(f"has more than {MAX_BODIES} links, which is the limit; split the model")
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
        links[child].joints = joints_of(element, robot)
    roots = [link for link in links.values() if link.parent is None]
    for link in roots[1:]:
        root.refuse(f"no joint connects the links {roots[0].name!r} and {link.name!r}; add one, or remove a link")
    robot.links = [*roots, *(links[name] for name in carried)]
    add_couplings(joints, robot)
    settle_equal_limits(robot)
    note_unread(root, robot)
    return robot


def _refuse_xacro(root: Element) -> None:
    """Published files keep stray macros in the blocks of other programs, where they do no harm."""
    for block in root.children:
        for element in block.walk() if block.tag in ("link", "joint") else [block]:
            values = element.attributes.values() if block.tag in ("link", "joint") else ()
            if element.tag.startswith("xacro:") or any(map(XACRO.search, values)):
                element.refuse_xacro()


def _origin(parent: Element) -> Frame:
    origin = parent.one("origin")
    if origin is None:
        return SAME
    for key in origin.attributes:
        if key not in _ORIGIN_KEYS and ":" not in key:
            origin.refuse(f"{key!r} is unknown; {suggest(key, _ORIGIN_KEYS)}")
    position = np.array(origin.numbers("xyz", 3, _ZERO))
    if "quat_xyzw" not in origin.attributes:
        return Frame(position, rotation_from_angles(origin.numbers("rpy", 3, _ZERO)))
    quaternion = np.roll(origin.numbers("quat_xyzw", 4), 1)
    if "rpy" in origin.attributes or not np.linalg.norm(quaternion):
        origin.refuse("needs either 'rpy' or a 'quat_xyzw' that is not zero; write one of them")
    return Frame(position, rotation_from_quaternion(quaternion))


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
    return link


def _shape(element: Element, folder: Path) -> Shape | None:
    solid = next((each for geometry in element.all("geometry") for each in geometry.children), None)
    if solid is None:
        return None
    frame = _origin(element)
    if solid.tag == "mesh":
        is_uniform = len(solid.attributes.get("scale", "1").split()) == 1
        scale = (solid.number("scale", 1.0),) * 3 if is_uniform else solid.numbers("scale", 3)
        return Shape("mesh", frame, mesh=_found(solid.text("filename"), folder), scale=scale)
    if solid.tag == "box":
        shape = Shape("box", frame, size=solid.numbers("size", 3))
    elif solid.tag == "sphere":
        shape = Shape("sphere", frame, solid.number("radius"))
    elif solid.tag in ("cylinder", "capsule"):
        form: Form = "cylinder" if solid.tag == "cylinder" else "capsule"
        shape = Shape(form, frame, solid.number("radius"), solid.number("length"))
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
        with suppress(InputError):  # a colour is no reason to refuse a robot
            return tuple(min(max(part, 0.0), 1.0) for part in color.numbers("rgba", 4))
    return named.get(material.attributes.get("name", ""))
