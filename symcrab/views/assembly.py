"""Solids on moving bodies, gathered into batches that are quick to draw."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from symcrab.formats.surfaces import Surface, thinned
from symcrab.model.geometry import Array
from symcrab.views.meshes import Form, Mesh, faceted, unit_mesh
from symcrab.views.poses import Poses, Skeleton
from symcrab.views.solids import Figure, Material, Solid

Detail = Literal["fine", "rough"]

_MOST_FACES = {"fine": 400_000, "rough": 25_000}  # of all meshes from files: for a browser, and for drawing in NumPy
_CROWD = 400  # solids, beyond which each is drawn more roughly
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))


class Batch(NamedTuple):
    """Copies of one mesh, each stretched by its `scales` (n, 3) [m] and then placed in the world."""

    mesh: Mesh
    material: Material
    poses: Poses
    scales: Array
    color: tuple[float, ...] | None = None  # as a solid's
    is_figure: bool = False  # from a file, so its faces are flat and may be seen from either side


class Assembly:
    """Solids on a skeleton. `size` [m] is the mechanism's, and decides which are large enough for a fine mesh."""

    def __init__(self, solids: list[Solid], skeleton: Skeleton, size: float) -> None:
        self.count, self.is_crowded = len(solids), len(solids) > _CROWD
        self._places = [skeleton.places[solid.body] for solid in solids]
        self._frames = Poses(
            np.reshape([solid.frame.origin for solid in solids], (-1, 3)),
            np.reshape([solid.frame.rotation for solid in solids], (-1, 3, 3)),
        )
        self._scales = np.reshape([solid.half_extents for solid in solids], (-1, 3))
        self._alike: dict[tuple[Form | Figure, int, Material, tuple[float, ...] | None], list[int]] = defaultdict(list)
        for index, solid in enumerate(solids):
            sides = 48 if solid.half_extents[1:].max() > size / 25 else 8 if self.is_crowded else 16
            self._alike[solid.form, sides, solid.material, solid.color].append(index)
        self._meshes = cache(self._thinned)

    def batches(self, bodies: Poses, detail: Detail = "fine") -> list[Batch]:
        """Return the solids at one pose of the bodies. Every pose gives the same batches, in the same order."""
        (origins, rotations), figures = self._placed(bodies), self._meshes(detail)
        batches = []
        for (form, sides, material, color), some in self._alike.items():
            mesh = figures.get(form) if isinstance(form, Figure) else unit_mesh(form, sides)
            if mesh and len(mesh.faces):
                poses = Poses(origins[some], rotations[some])
                batches.append(Batch(mesh, material, poses, self._scales[some], color, isinstance(form, Figure)))
        return batches

    def _thinned(self, detail: Detail) -> dict[Figure, Mesh]:
        """Return the figures that are drawn, as unit solids. A fine one has no normals: a browser works those out."""
        surfaces, copies, scales = dict[Figure, Surface](), Counter[Figure](), dict[Figure, Array]()
        for (form, *_), some in self._alike.items():
            if isinstance(form, Figure) and (surface := form.surface if detail == "fine" else form.whole):
                surfaces[form], scales[form] = surface, self._scales[some[0]]
                copies[form] += len(some)
        thin = thinned(list(surfaces.values()), list(copies.values()), _MOST_FACES[detail])
        meshes = {}
        for figure, (vertices, faces, _) in zip(surfaces, thin, strict=True):
            unit = vertices / scales[figure]
            meshes[figure] = faceted(unit, faces) if detail == "rough" else Mesh(unit, faces, np.zeros((0, 3)))
        return meshes

    def corners(self, bodies: Poses) -> Array:
        """Return the corners of the solids' boxes [m], shape (..., corner, 3)."""
        origins, rotations = self._placed(bodies)
        corners: Array = origins[..., None, :] + (self._scales[:, None] * _CORNERS) @ rotations.swapaxes(-1, -2)
        return corners.reshape(*origins.shape[:-2], -1, 3)

    def _placed(self, bodies: Poses) -> Poses:
        carriers = Poses(bodies.origins[..., self._places, :], bodies.rotations[..., self._places, :, :])
        return carriers.then(self._frames)
