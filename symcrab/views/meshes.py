"""Unit solids as triangles. Each spans -1 to 1 along every axis, and the round ones turn about x."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcrab.model.geometry import IDENTITY, Array

Form = Literal["sphere", "cylinder", "cone", "box"]
Indices = NDArray[np.intp]


class Mesh(NamedTuple):
    """Faces run anticlockwise, seen from outside. They share vertices only where the surface is smooth."""

    vertices: Array
    faces: Indices
    normals: Array


@cache
def unit_mesh(form: Form, sides: int) -> Mesh:
    """Return a solid's surface, with so many `sides` if it is round. A cone's apex is at x = 1."""
    if form == "box":
        square = np.array([[1.0, -1, -1], [1, 1, -1], [1, 1, 1], [1, -1, 1]])
        turns = [np.roll(IDENTITY, shift, axis=1) for shift in range(3)]
        patches = [(square * [sign, sign, 1]) @ turn for turn in turns for sign in (1, -1)]
        return _joined([(corners, np.array([[0, 1, 2], [0, 2, 3]])) for corners in patches])
    if form == "sphere":
        angles = np.linspace(0, np.pi, sides // 2 + 1)
        profiles = [list(zip(-np.cos(angles), np.sin(angles).round(12), strict=True))]
    elif form == "cone":
        profiles = [[(-1, 0), (-1, 1)], [(-1, 1), (0.6, 0.2), (1, 0)]]
    else:
        profiles = [[(-1, 0), (-1, 1)], [(-1, 1), (1, 1)], [(1, 1), (1, 0)]]
    return _joined([_revolved(profile, sides) for profile in profiles])


def faceted(vertices: Array, faces: Indices) -> Mesh:
    """Return triangles that share no vertex, so that each is shaded flat."""
    corners = vertices[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    some = normals.any(axis=1)
    return Mesh(corners[some].reshape(-1, 3), np.arange(3 * some.sum()).reshape(-1, 3), normals[some].repeat(3, axis=0))


def _revolved(profile: Sequence[tuple[float, float]], sides: int) -> tuple[Array, Indices]:
    """Return the smooth surface that a line of (x, radius) sweeps about x."""
    x, radius = np.array(profile, dtype=float).T[:, :, None]
    angles = np.arange(sides) * 2 * np.pi / sides
    rings = np.stack(np.broadcast_arrays(x, radius * np.cos(angles), radius * np.sin(angles)), axis=-1)
    vertices, here = np.unique(rings.reshape(-1, 3) + 0.0, axis=0, return_inverse=True)  # a pole is one vertex
    here = here.reshape(-1, sides)
    beside = np.roll(here, -1, axis=1)
    halves = [np.stack([here[:-1], beside[:-1], beside[1:]], -1), np.stack([here[:-1], beside[1:], here[1:]], -1)]
    faces = np.reshape(halves, (-1, 3))
    return vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def _joined(patches: Sequence[tuple[Array, Indices]]) -> Mesh:
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in patches[:-1])])
    vertices = np.concatenate([vertices for vertices, _ in patches])
    faces = np.concatenate([faces + start for (_, faces), start in zip(patches, starts, strict=True)])
    first, second, third = vertices[faces.T]
    normals = np.zeros_like(vertices)
    np.add.at(normals, faces, np.cross(second - first, third - first)[:, None])
    return Mesh(vertices, faces, normals / np.linalg.norm(normals, axis=1, keepdims=True))
