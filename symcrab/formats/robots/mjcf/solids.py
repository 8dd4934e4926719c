"""The mass of a geom, as MuJoCo's compiler works it out."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from symcrab.formats.surfaces import MeshError
from symcrab.model.geometry import IDENTITY, ZERO, Array, Mass
from symcrab.model.shapes import SHAPES

SIZES = {"sphere": 1, "capsule": 2, "cylinder": 2, "box": 3, "ellipsoid": 3}  # how many numbers each needs
_THOMSEN = 1.6075  # the power in the approximate area of an ellipsoid, which MuJoCo uses


def primitive(kind: str, size: Array, shell: bool) -> Mass:
    """Return a primitive of unit density, per volume or, for a `shell`, per area. `size` holds half extents [m]."""
    if not shell:
        volume, moments = _solid(kind, size)
        return Mass(float(volume), ZERO, np.diag(moments))
    # A shell is the rate at which the solid grows outward, which a complex step gives exactly.
    step = 1e-20 * size.min()
    volume, moments = _solid(kind, size + 1j * step * (np.array([1, 0]) if kind == "capsule" else 1))
    area = volume.imag / step
    if kind == "ellipsoid":
        area = 4 * math.pi * np.mean((size * np.roll(size, 1)) ** _THOMSEN) ** (1 / _THOMSEN)
    return Mass(float(area), ZERO, np.diag(area * moments.imag / volume.imag))


def _solid(kind: str, size: Any) -> tuple[Any, Any]:
    """Return the volume [m^3], and its moments [m^5] about x, y and z. A length is along z."""
    if kind == "capsule":
        (tube, of_tube), (ends, of_ends) = _solid("cylinder", size), _solid("sphere", size[:1])
        apart = ends * size[1] * (size[1] + 3 * size[0] / 4)  # each half has its centre 3/8 of the radius out
        return tube + ends, of_tube + of_ends + apart * np.array([1, 1, 0])
    dimensions = (2 * size[1], size[0]) if kind == "cylinder" else (size[0],) if kind == "sphere" else (2 * size,)
    solid = SHAPES[kind].solid(*dimensions)
    return solid.volume, solid.volume * np.roll(solid.gyration, -1 if kind == "cylinder" else 0)


def meshed(triangles: Array, method: str) -> Mass:
    """Return triangles (n, 3, 3) as a body of unit density, by one of the methods of a mesh's `inertia`."""
    if method == "convex":
        from scipy.spatial import ConvexHull, QhullError

        corners = triangles.reshape(-1, 3)
        try:
            triangles = corners[ConvexHull(corners).simplices]
        except QhullError:
            raise MeshError("has no volume") from None
    areas = np.linalg.norm(np.cross(*(triangles[:, 1:] - triangles[:, :1]).swapaxes(0, 1)), axis=1) / 2
    if not areas.any():
        raise MeshError("has no area")
    center = areas @ triangles.mean(axis=1) / areas.sum()

    def parts(apex: Array) -> Array:
        """Return the volume of the tetrahedron on each face. All but the exact method take it as positive."""
        volumes: Array = np.linalg.det(triangles - apex) / 6
        return areas if method == "shell" else volumes if method == "exact" else np.abs(volumes)

    if method != "shell":
        if (volumes := parts(center)).sum() <= 1e-9 * areas.sum() ** 1.5:
            raise MeshError("has no volume, or is inside out")
        center = center + volumes @ (triangles - center).sum(axis=1) / 4 / volumes.sum()
    weights, arms = parts(center), triangles - center
    arms = np.concatenate([arms, arms.sum(axis=1, keepdims=True)], axis=1)
    second = np.einsum("n,nki,nkj->ij", weights, arms, arms) / (12 if method == "shell" else 20)
    return Mass(float(weights.sum()), center, second.trace() * IDENTITY - second)
