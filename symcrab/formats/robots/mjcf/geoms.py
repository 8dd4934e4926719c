"""Geoms: the mass that they give a body, how they look, and which of them meet the ground."""

from __future__ import annotations

import math
import os
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

import numpy as np

from symcrab.errors import suggest
from symcrab.formats.robots.mjcf.frames import direction, frame_of, position_of
from symcrab.formats.robots.mjcf.solids import SIZES, meshed, primitive
from symcrab.formats.robots.mjcf.source import Source, amount, found, is_true, padded, word
from symcrab.formats.robots.robot import Form, Link, Robot, Shape
from symcrab.formats.robots.tree import Tree
from symcrab.formats.robots.xml_tree import Element
from symcrab.formats.surfaces import MeshError, joined, read_surfaces
from symcrab.model.geometry import SAME, Array, Frame, Mass, rotation_from_quaternion
from symcrab.model.structure import WORLD

_TYPES = (*SIZES, "mesh", "plane", "hfield", "sdf")
_GREY = (0.5, 0.5, 0.5, 1.0)  # the colour that stands for none
_FRICTION = (1.0, 0.005, 0.0001)
_SHOWN_GROUPS = 3  # as in MuJoCo's viewer


class Geom(NamedTuple):
    """A geom with its class's attributes, at `frame` in its link's."""

    element: Element
    link: Link
    frame: Frame

    @property
    def type(self) -> str:
        """MJCF's word for its shape."""
        return word(self.element, "type", _TYPES)

    @property
    def label(self) -> str:
        """What to call it in a list."""
        return self.element.attributes.get("name", self.link.name)

    @property
    def masks(self) -> tuple[int, int]:
        """The bits of its contype and its conaffinity."""
        return int(self.element.number("contype", 1)), int(self.element.number("conaffinity", 1))


class Geoms:
    """All the geoms of a file, with its meshes and materials."""

    def __init__(self, source: Source) -> None:
        self._source, self._all = source, list[Geom]()
        self._assets: dict[str, dict[str, Element]] = {"mesh": {}, "material": {}}
        for each in source.within("asset"):
            if each.tag in self._assets:
                name = each.attributes.get("name") or PurePosixPath(each.text("file").replace("\\", "/")).stem
                self._assets[each.tag][name] = source.filled(each, each.tag)
        self._mesh_mass = cache(self._mass_of_mesh)
        self._corners = cache(lambda mesh: _written_out(mesh).reshape(-1, 3))

    def add(self, element: Element, link: Link, outer: Frame) -> Geom:
        """Take in a geom that lies in the frame `outer` of a link."""
        self._all.append(Geom(element, link, outer.then(frame_of(element, self._source))))
        return self._all[-1]

    def mass_of(self, geom: Geom) -> Mass:
        """Return a geom's mass in its link's frame."""
        element, key = geom.element, "mass" if "mass" in geom.element.attributes else "density"
        if not (given := amount(element, key, (1000.0,))) or geom.type in ("plane", "hfield"):
            return Mass()
        remedy = 'give the body an <inertial>, or the geom mass="0"'
        if geom.type == "mesh":
            try:
                solid = self._mesh_mass(self._asset(element, "mesh"))
            except MeshError as error:
                element.refuse(f"the mesh {element.text('mesh')!r} must give the inertia, but {error}; {remedy}")
        elif geom.type == "sdf" or "mesh" in element.attributes:
            element.refuse(f"the inertia of an sdf, or of a primitive fitted to a mesh, is not computed; {remedy}")
        else:
            solid = primitive(geom.type, _size(geom), is_true(element, "shellinertia"))
        density = given / solid.mass if key == "mass" else given
        return Mass(given if key == "mass" else density * solid.mass, solid.center, density * solid.inertia).placed(
            geom.frame
        )

    def _asset(self, element: Element, kind: str) -> Element:
        if (name := element.text(kind)) not in self._assets[kind]:
            element.refuse(f"there is no {kind} {name!r} in <asset>; {suggest(name, self._assets[kind])}")
        return self._assets[kind][name]

    def _path(self, mesh: Element) -> str:
        compiler, name = self._source.compiler, mesh.text("file").replace("\\", "/")
        name = PurePosixPath(name).name if is_true(compiler, "strippath") else name
        folder = compiler.attributes.get("meshdir", compiler.attributes.get("assetdir", "")).replace("\\", "/")
        path = found(name, self._source.folder / folder, Path(mesh.file).parent)
        return os.path.abspath(path or self._source.folder / folder / name)

    def _mass_of_mesh(self, mesh: Element) -> Mass:
        method = word(mesh, "inertia", ("legacy", "exact", "convex", "shell"))
        if "file" in mesh.attributes:
            whole = joined(read_surfaces(Path(self._path(mesh))))
            triangles = whole.vertices[whole.faces]
        elif "vertex" not in mesh.attributes:
            raise MeshError("is made by MuJoCo itself")
        else:
            triangles = _written_out(mesh)
            if "face" not in mesh.attributes:
                if method == "shell":
                    raise MeshError("is a shell with no faces")
                method = "convex"
        origin, rotation = _reference(mesh)
        scale = np.array(mesh.numbers("scale", 3, (1.0, 1.0, 1.0)))
        triangles = (triangles - origin) @ rotation * scale
        return meshed(triangles[:, ::-1] if scale.prod() < 0 else triangles, method)

    def _shape(self, geom: Geom) -> Shape | None:
        """Return a geom's solid, if it is a primitive or a mesh that the file gives."""
        element = geom.element
        if "mesh" in element.attributes or geom.type == "mesh":
            if not (mesh := self._asset(element, "mesh")).attributes.keys() & {"file", "vertex"}:
                return None
            scale, (origin, rotation) = mesh.numbers("scale", 3, (1.0, 1.0, 1.0)), _reference(mesh)
            # MuJoCo stretches after this turn, and a visual before, which is the same if the stretch is even.
            frame = geom.frame.then(Frame(-(origin @ rotation) * scale, rotation.T))
            if "file" not in mesh.attributes:
                return Shape("mesh", frame, vertices=self._corners(mesh), scale=scale)
            return Shape("mesh", frame, mesh=self._path(mesh), scale=scale)
        if geom.type not in SIZES:
            return None
        size, shape = _size(geom).tolist(), Shape(cast(Form, geom.type), geom.frame)
        if len(size) == 3:
            return replace(shape, size=tuple(2 * each for each in size))
        return replace(shape, radius=size[0], length=2 * sum(size[1:]))

    def _color(self, element: Element) -> tuple[float, ...] | None:
        color = padded(element, "rgba", _GREY)
        if color == _GREY and "material" in element.attributes:
            color = padded(self._asset(element, "material"), "rgba", (1.0,) * 4)
        return None if color == _GREY else tuple(min(max(part, 0.0), 1.0) for part in color)

    def give_to(self, robot: Robot) -> None:
        """Give each link its visuals and its collision shapes, and the robot its ground."""
        tree, collide = Tree(robot), self._source.has("contact")
        frames = tree.frames({})
        movers = _Movers(tree, self._all if collide else [])
        moving = movers.masks
        floors = [
            each for each in self._all if each.type == "plane" and _is_floor(frames[each.link.name].then(each.frame))
        ]
        floor = next((each for each in floors if _meet(each.masks, moving)), floors[0] if floors else None)
        robot.has_ground = floor is not None
        friction = amount(floor.element, "friction", _FRICTION) if floor else _FRICTION[0]
        robot.tables["ground"] = {"friction": friction}
        parts = set()
        for geom in self._all:
            shape, color, link = self._shape(geom), self._color(geom.element), geom.link
            shows = shape is not None and shape.vertices is None
            if "mesh" in geom.element.attributes and not shows:
                robot.ignore("the look of meshes that have no file", geom.label)
            if "mesh" in geom.element.attributes and shape and geom.type != "mesh":
                robot.ignore("the fit of primitives to meshes, for which the meshes stand in", geom.label, physics=True)
            is_scenery = link.name == WORLD
            if geom.type in ("plane", "hfield") or is_scenery:
                if geom is not floor and _meet(geom.masks, moving):
                    what = "floors beside the plane z = 0" if geom.type in ("plane", "hfield") else "obstacles"
                    robot.ignore(what, geom.label, physics=True)
                    continue
            elif collide and _meet(geom.masks, floor.masks if floor else (1, 1)):
                own = self._friction(geom, floor, robot)
                contact = {} if own == friction else {"friction": own}
                link.collisions.append(
                    replace(shape or Shape("mesh"), name=geom.element.attributes.get("name", ""), contact=contact)
                )
            if tree.part[link.name] is None and geom is not floor and _meet(geom.masks, movers.apart_from(link)):
                robot.ignore("obstacles", geom.label, physics=True)
            if shape and shows and geom.element.number("group", 0) < _SHOWN_GROUPS and (color is None or color[3]):
                link.visuals.append(replace(shape, color=color))
            if not is_scenery and _meet(geom.masks, moving):
                parts.add(tree.part[link.name])
        if len(parts) > 1:
            robot.ignore("contact between bodies")

    def _friction(self, geom: Geom, floor: Geom | None, robot: Robot) -> float:
        """Return the sliding friction between a geom and the floor. One of higher priority decides alone."""
        both = [each.element for each in (geom, floor) if each]
        highest = max(each.number("priority", 0) for each in both)
        deciding = [each for each in both if each.number("priority", 0) == highest]
        dimensions = max(each.number("condim", 3) for each in deciding)
        if dimensions > 3:
            robot.ignore("torsional and rolling friction", geom.label, physics=True)
        values = [amount(each, "friction", _FRICTION) for each in deciding]
        mixed = {"max": max(values), "geometric": math.prod(values) ** (1 / len(values)), "min": min(values)}
        return mixed[word(self._source.option, "fricmix", mixed)] if dimensions > 1 else 0.0


class _Movers:
    """The bits of the geoms that can move: in all as `masks`, and by the body in <worldbody> that each hangs from."""

    def __init__(self, tree: Tree, geoms: list[Geom]) -> None:
        self._top: dict[str, str] = {}
        for name, link in tree.links.items():
            self._top[name] = name if link.parent is None else self._top[link.parent]
        self._own = dict.fromkeys(self._top.values(), (0, 0))
        for geom in geoms:
            if tree.part[geom.link.name]:
                top = self._top[geom.link.name]
                self._own[top] = _either(self._own[top], geom.masks)
        self.masks = self._shared = (0, 0)
        for own in self._own.values():
            self._shared = _either(self._shared, (own[0] & self.masks[0], own[1] & self.masks[1]))
            self.masks = _either(self.masks, own)

    def apart_from(self, link: Link) -> tuple[int, int]:
        """Return the bits of all but a link's own mechanism, to which its base is no obstacle."""
        own = self._own[self._top[link.name]]
        return _either(self._shared, (self.masks[0] & ~own[0], self.masks[1] & ~own[1]))


def _either(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    return first[0] | second[0], first[1] | second[1]


def _size(geom: Geom) -> Array:
    """Return as many half extents [m] as a primitive needs."""
    element, count = geom.element, SIZES[geom.type]
    size = np.array(padded(element, "size", (0.0, 0.0, 0.0))[:count])
    if "fromto" in element.attributes:
        if count == 1:
            element.refuse('a sphere has no use for fromto; write type="capsule", or remove it')
        size[1:-1], size[-1] = size[0], math.dist(*np.reshape(element.numbers("fromto", 6), (2, 3))) / 2
    if size.min() < 1e-30:
        element.refuse(f"a {geom.type} needs {count} numbers above zero as its size; correct it")
    return size


def _written_out(mesh: Element) -> Array:
    """Return the triangles of a mesh that is in the file itself. With no faces, each vertex stands for one."""
    vertices, faces = (np.array(mesh.numbers(key, None, ())) for key in ("vertex", "face"))
    if (
        not len(vertices)
        or len(vertices) % 3
        or len(faces) % 3
        or not np.isin(faces, np.arange(len(vertices) // 3)).all()
    ):
        mesh.refuse("its vertices and faces do not fit; write three numbers for each, and count vertices from 0")
    corners = faces.astype(int) if len(faces) else np.arange(len(vertices)) // 3
    return vertices.reshape(-1, 3)[corners.reshape(-1, 3)]


def _reference(mesh: Element) -> Frame:
    """Return the frame that a mesh's vertices are taken in."""
    if not mesh.attributes.keys() & {"refpos", "refquat"}:
        return SAME
    quaternion = direction(mesh, "refquat", mesh.numbers("refquat", 4, (1.0, 0.0, 0.0, 0.0)))
    return Frame(position_of(mesh, "refpos"), rotation_from_quaternion(quaternion))


def _meet(first: tuple[int, int], second: tuple[int, int]) -> bool:
    return bool(first[0] & second[1] or second[0] & first[1])


def _is_floor(frame: Frame) -> bool:
    return bool(abs(frame.origin[2]) < 1e-12 and frame.rotation[2, 2] > 1 - 1e-14)
