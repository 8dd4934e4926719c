"""A document's bodies and limbs as one flat tree of numbers, in the file's order.

A mirrored limb's frames are the mirror images of the original's with all three axes reversed, which
keeps them right-handed. Positions in it change sign; hinge axes, angles and inertias stay as written.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from symcrab.errors import suggest
from symcrab.model import schema
from symcrab.model.document import Fault, Path
from symcrab.model.geometry import IDENTITY, ZERO, Array, Frame, Mass, aligned, rotation_from_angles, unit
from symcrab.model.shapes import SHAPES
from symcrab.model.structure import AXES, WORLD

FOOT = "foot"


@dataclass(frozen=True)
class Point:
    """A named point, at `position` [m] in its body's frame."""

    name: str
    short_name: str
    position: Array
    table: schema.Point
    path: Path


@dataclass(frozen=True)
class Body:
    """A body. `frame` is its own in its parent's, with the joint at zero; `mass` and `tip` are in its own."""

    name: str
    short_name: str
    parent: str
    joint_name: str
    frame: Frame
    sense: float  # -1 in a mirrored limb, else 1
    mass: Mass
    tip: Array
    points: tuple[Point, ...]
    table: schema.Body
    limb: schema.Limb | None
    path: Path


def flatten(document: schema.Document) -> list[Body]:
    """Return every body: the file's own, then each limb's."""
    bodies = list(_placed(document.bodies, ("bodies",), None, ""))
    for set_name, limbs in document.limbs.items():
        for name, limb in limbs.each.items():
            bodies += _placed(limb.bodies, ("limbs", set_name, "each", name, "bodies"), limb, name)
    _refuse_repeats("body", [(WORLD, ()), *((body.name, body.path) for body in bodies)])
    _refuse_repeats("point", [(point.name, point.path) for body in bodies for point in body.points])
    names = dict.fromkeys([WORLD, *(body.name for body in bodies)])
    for body in bodies:
        if body.parent not in names:
            path = body.path[:-2] if body.limb else body.path
            raise Fault([*path, "parent"], f"there is no body {body.parent!r}; {suggest(body.parent, names)}")
    return bodies


def _refuse_repeats(kind: str, named: Iterable[tuple[str, Path]]) -> None:
    seen = set()
    for name, path in named:
        if name in seen:
            raise Fault(path, f"another {kind} is called {name!r} too; rename one")
        seen.add(name)


def _placed(tables: Mapping[str, schema.Body], path: Path, limb: schema.Limb | None, limb_name: str) -> Iterator[Body]:
    prefix = f"{limb_name}." if limb else ""
    sense = -1.0 if limb and limb.mirror != "none" else 1.0
    tips = {name: _tip(table) for name, table in tables.items()}
    previous = None
    for name, table in tables.items():
        here = (*path, name)
        local_parent = previous if table.parent is None else table.parent
        previous = name
        if limb and local_parent not in (None, limb.parent, *tables):
            problem = f"this limb has no body {local_parent!r}; {suggest(str(local_parent), [*tables, limb.parent])}"
            raise Fault([*here, "parent"], problem)
        if table.joint.type == "free":
            local_parent = table.parent or WORLD
            if limb or local_parent != WORLD:
                raise Fault([*here, "joint"], 'a free joint hangs from "world", outside any limb; choose another type')

        origin = tips.get(local_parent or "", ZERO) if table.position == "tip" else np.array(table.position)
        frame = Frame(origin, rotation_from_angles(table.orientation))
        if local_parent in tables:
            parent, frame = f"{prefix}{local_parent}", Frame(sense * frame.origin, frame.rotation)
        elif limb:
            parent, frame = limb.parent, _on_mount(limb, frame)
        else:
            parent = local_parent or WORLD
        points = tuple(
            Point(
                name=limb_name if limb and point_name == FOOT else prefix + point_name,
                short_name=point_name,
                position=sense * (tips[name] if point.position == "tip" else np.array(point.position)),
                table=point,
                path=(*here, "points", point_name),
            )
            for point_name, point in table.points.items()
        )
        mass, center, inertia = _mass(table, here)
        yield Body(
            name=prefix + name,
            short_name=name,
            parent=parent,
            joint_name=prefix + (table.joint.name or name),
            frame=frame,
            sense=sense,
            mass=Mass(mass, sense * center, inertia),
            tip=sense * tips[name],
            points=points,
            table=table,
            limb=limb,
            path=here,
        )


def _on_mount(limb: schema.Limb, frame: Frame) -> Frame:
    frame = Frame(np.array(limb.position), rotation_from_angles(limb.orientation)).then(frame)
    if limb.mirror == "none":
        return frame
    reflection = np.diag([-1.0 if axis == limb.mirror else 1.0 for axis in AXES])
    return Frame(reflection @ frame.origin, -reflection @ frame.rotation)


def _tip(table: schema.Body) -> Array:
    return ZERO if table.length is None else np.array(table.offset) + table.length * unit(table.direction)


def _mass(table: schema.Body, path: Path) -> Mass:
    mass, center, inertia = table.mass or 0.0, ZERO, 0 * IDENTITY
    if table.shape:
        shape = SHAPES[table.shape]
        solid = shape.solid(*(getattr(table, key) for key in shape.dimensions))
        mass = table.density * solid.volume if table.density else mass
        lying = Frame(np.array(table.offset), aligned(0, unit(table.direction)))
        _, center, inertia = Mass(mass, solid.center * IDENTITY[0], mass * np.diag(solid.gyration)).placed(lying)
    if table.center_of_mass:
        center = np.array(table.center_of_mass)
    if table.inertia:
        xx, yy, zz, xy, xz, yz = table.inertia
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        _check_inertia(mass, inertia, (*path, "inertia"))
    return Mass(mass, center, inertia)


def _check_inertia(mass: float, inertia: Array, path: Path) -> None:
    small, middle, large = np.linalg.eigvalsh(inertia)
    if mass == 0 and inertia.any():
        raise Fault(path, "a body with no mass has no inertia; give it a mass, or remove this")
    # The slack admits rods and plates, which sit on the bound.
    if small + middle < large - 1e-9 * abs(large) or large < 0:
        raise Fault(
            path,
            f"the principal moments {small:g}, {middle:g} and {large:g} kg m^2 fit no real body, in which any two "
            "add up to the third or more; check the values, and their order (xx, yy, zz, xy, xz, yz)",
        )
