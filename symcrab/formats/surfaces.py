"""Mesh files as coloured triangles, and fewer triangles that look the same."""

from __future__ import annotations

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcrab.limits import MAX_MAGNITUDE, MAX_MESH_BYTES, MAX_MESH_FACES
from symcrab.model.geometry import IDENTITY, Array

SUFFIXES = (".stl", ".obj", ".dae", ".glb")
_FINEST = 2000  # cells across the largest surface, where thinning starts
_MOST_TRIES = 20


class MeshError(Exception):
    """A mesh cannot be had. The text says why, and follows the file's name."""


class Surface(NamedTuple):
    """Triangles that run anticlockwise, seen from outside. `color` is red, green and blue from 0 to 1."""

    vertices: Array
    faces: NDArray[np.intp]
    color: tuple[float, ...] | None = None

    def scaled(self, factors: Sequence[float] | Array) -> Surface:
        """Return it stretched along its axes. A negative factor mirrors it, and the outside stays outside."""
        faces = self.faces[:, ::-1] if np.prod(np.sign(factors)) < 0 else self.faces
        return Surface(self.vertices * factors, faces, self.color)

    def moved(self, shift: Array) -> Surface:
        """Return it in another place."""
        return self._replace(vertices=self.vertices + shift)


def joined(surfaces: Sequence[Surface]) -> Surface:
    """Return some surfaces as one, of no colour."""
    starts = np.cumsum([0, *(len(each.vertices) for each in surfaces[:-1])])
    faces = [each.faces + start for each, start in zip(surfaces, starts, strict=True)]
    return Surface(np.concatenate([each.vertices for each in surfaces]), np.concatenate(faces))


def read_surfaces(path: Path) -> list[Surface]:
    """Return a file's triangles, as a surface for each colour, or raise `MeshError`.

    A COLLADA file's unit is applied. Its up axis is not, as in RViz: the numbers are in the frame of the link.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise MeshError("is not STL, OBJ, DAE or GLB")
    try:
        if not path.is_file():
            raise MeshError("is missing")
        if path.stat().st_size > MAX_MESH_BYTES:
            raise MeshError(f"is over {MAX_MESH_BYTES >> 20} MiB")
        data = path.read_bytes()
    except OSError as error:
        raise MeshError(f"cannot be read ({error.strerror})") from None
    if suffix == ".dae" and b"<!ENTITY" in data.replace(b"\0", b""):
        raise MeshError("declares XML entities")
    by_color: dict[tuple[float, ...] | None, list[Array]] = {}
    try:
        with _quietly():
            parts = list(_parts(data, path))
            if not parts and suffix == ".dae":  # pycollada drops a geometry whose material is broken
                parts = list(_parts(data.replace(b"bind_material>", b"extra>"), path))
            for color, triangles in parts:
                by_color.setdefault(color, []).append(triangles)
    except MeshError:
        raise
    except Exception as error:  # the parsers raise whatever the damage happens to cause
        raise MeshError(f"is damaged ({type(error).__name__})") from None
    if not by_color:
        raise MeshError("is damaged, or has no triangles")
    return [_welded(np.concatenate(each), color) for color, each in by_color.items()]


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence trimesh's complaints about textures and normals, which are not used."""
    log = logging.getLogger("trimesh")
    was_disabled, log.disabled = log.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.disabled = was_disabled


def _parts(data: bytes, path: Path) -> Iterator[tuple[tuple[float, ...] | None, Array]]:
    """Yield colours and triangles (n, 3, 3) [m], with the file's own transforms applied."""
    import trimesh

    beside = trimesh.resolvers.FilePathResolver(str(path))  # finds materials, and never uses the network
    scene = trimesh.load_scene(io.BytesIO(data), path.suffix[1:].lower(), beside, process=False)
    count = 0
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        mesh = scene.geometry[name]
        if not isinstance(mesh, trimesh.Trimesh) or not len(mesh.faces):
            continue
        if (count := count + len(mesh.faces)) > MAX_MESH_FACES:
            raise MeshError(f"has over {MAX_MESH_FACES} triangles")
        unit = trimesh.units.unit_conversion(mesh.units, "meters") if mesh.units else 1.0
        triangles = unit * trimesh.transform_points(mesh.vertices, matrix)[mesh.faces]
        if not (np.abs(triangles) < MAX_MAGNITUDE).all():
            raise MeshError("has vertices that are not finite")
        if np.ptp(triangles, axis=1).any():
            yield _color_of(mesh.visual), triangles[:, ::-1] if np.linalg.det(matrix) < 0 else triangles


def _color_of(visual: Any) -> tuple[float, ...] | None:
    """Return a material's colour, or the mean of its texture."""
    material = getattr(visual, "material", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    if material is None or (image is not None and image.size == (2, 2)):  # trimesh's stand-in for a lost material
        return None
    if image is None and getattr(material, "baseColorFactor", True) is None:
        return None
    color = material.main_color[:3] if image is None else image.convert("RGB").resize((1, 1)).getpixel((0, 0))
    return tuple(float(channel) / 255 for channel in color)


def _welded(triangles: Array, color: tuple[float, ...] | None) -> Surface:
    corners = np.ascontiguousarray(triangles.reshape(-1, 3) + 0.0)
    _, first, places = np.unique(corners.view("V24").ravel(), return_index=True, return_inverse=True)
    return Surface(corners[first], places.reshape(-1, 3), color)


def thinned(surfaces: Sequence[Surface], copies: Sequence[int], most: int) -> list[Surface]:
    """Return surfaces with about `most` faces or fewer in all their `copies`. All lose detail of the same size."""
    if np.dot([len(each.faces) for each in surfaces], copies) <= most:
        return list(surfaces)
    cell = max(np.ptp(each.vertices, axis=0).max() for each in surfaces) / _FINEST
    for _ in range(_MOST_TRIES):
        clusters = [_clusters(each, cell) for each in surfaces]
        excess = np.dot([len(faces) for _, faces in clusters], copies) / most
        if excess <= 1:
            break
        cell *= max(1.15, excess**0.7)
    return [_collapsed(each, *cluster, cell) for each, cluster in zip(surfaces, clusters, strict=True)]


def _clusters(surface: Surface, cell: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the cube of a grid that each vertex is in, and the faces that join three cubes."""
    cubes = ((surface.vertices - surface.vertices.min(axis=0)) / cell).astype(np.intp)
    labels = np.unique(np.ravel_multi_index(tuple(cubes.T), cubes.max(axis=0) + 1), return_inverse=True)[1]
    faces = labels[surface.faces]
    faces = faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]
    faces = np.take_along_axis(faces, (faces.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)
    return labels, faces[np.unique(np.ascontiguousarray(faces).view(f"V{3 * faces.itemsize}"), return_index=True)[1]]


def _collapsed(surface: Surface, labels: NDArray[np.intp], faces: NDArray[np.intp], cell: float) -> Surface:
    """Put each cube's one vertex nearest to the planes of its faces, which keeps edges sharp (Lindstrom 2000)."""

    def summed(at: NDArray[np.intp], values: Array) -> Array:
        return np.transpose([np.bincount(at, column, labels.max() + 1) for column in values.reshape(len(at), -1).T])

    means = summed(labels, surface.vertices) / np.bincount(labels)[:, None]
    first, second, third = surface.vertices[surface.faces.T]
    normals = np.cross(second - first, third - first) / cell**2
    planes = normals[:, :, None] * normals[:, None, :] / (np.linalg.norm(normals, axis=1) + 1e-30)[:, None, None]
    quadrics, pulls = np.zeros((len(means), 3, 3)), np.zeros((len(means), 3))
    for corner in labels[surface.faces.T]:
        quadrics += summed(corner, planes).reshape(-1, 3, 3)
        pulls += summed(corner, np.einsum("nij,nj->ni", planes, first - means[corner]))
    tether = (1e-2 * np.trace(quadrics, axis1=1, axis2=2) + 1e-30)[:, None, None] * IDENTITY  # to the mean
    moves = np.linalg.solve(quadrics + tether, pulls[..., None])[..., 0]
    used, places = np.unique(faces, return_inverse=True)
    return Surface((means + moves.clip(-cell / 2, cell / 2))[used], places.reshape(-1, 3), surface.color)
