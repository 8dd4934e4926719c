"""One sample of a scene as a picture: a grid, shadows and trails, and shaded solids over them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from symcrab.model.geometry import Array
from symcrab.views import raster
from symcrab.views.assembly import Batch
from symcrab.views.camera import FIELD_OF_VIEW
from symcrab.views.meshes import Indices
from symcrab.views.scene import Scene
from symcrab.views.style import COLOURS, GRID, GROUND, INK, TRAIL, Colour

_NEAREST = 0.05  # of the camera's distance
_GRID_REACH = 2.5  # likewise
_SHADOW = 0.78
# A pixel is first an index: into these, or into a run of shades for each material.
_GROUND, _GRID, _TRAIL, _IN_SHADOW, _FIRST_SHADE = 0, 1, 2, 3, 6
_SHADES = 32


def _shades(colour: Colour) -> Array:
    """Return a material's colours, from its darkest to its glint."""
    stops = np.array([[0.3], [1], [0.45]]) * colour + [[0], [0], [0.55 * 255]]
    return np.transpose([np.interp(np.linspace(0, 1, _SHADES), [0, 0.7, 1], channel) for channel in stops.T])


def _as_palette(colours: Sequence[ArrayLike]) -> bytes:
    return np.vstack(colours).round().astype(np.uint8).tobytes()


def gif_palette() -> bytes:
    """Return the few colours that pictures, and text on them, can be rounded to. Fewer make a smaller file."""
    lit = np.linspace(GROUND, GRID, 3)
    edges = [np.linspace(colour, GROUND, 4, endpoint=False) for colour in (*COLOURS.values(), TRAIL, INK)]
    shades = [_shades(colour) for colour in COLOURS.values()]
    return _as_palette([lit, (1 + _SHADOW) / 2 * lit[0], _SHADOW * lit, *edges, *shades])


class Renderer:
    """Pictures of a scene, through a camera that follows its focus."""

    def __init__(self, scene: Scene, width: int, height: int) -> None:
        self._scene, self._camera = scene, scene.camera(width / height)
        sun = [0, 0, 1] - 0.6 * self._camera.axes[0] + 0.3 * self._camera.axes[2]  # high, over the left shoulder
        self._light = sun / np.linalg.norm(sun)
        self._finer = 1 if scene.assembly.is_crowded else 2  # drawn larger and then shrunk, edges are smooth
        self._size = (self._finer * width, self._finer * height)
        flat = np.array([GROUND, GRID, TRAIL])
        self._palette = _as_palette([flat, _SHADOW * flat, *(_shades(each) for each in COLOURS.values())])

    def picture(self, sample: int) -> Image.Image:
        """Return an RGB image."""
        scene, light = self._scene, self._light
        eye = scene.focus[sample] + self._camera.position
        bodies = scene.bodies(sample, "rough")
        vertices, shades, faces = self._surfaces([*bodies, *(scene.arrows.at(sample) if scene.arrows else [])])

        canvas = Image.new("P", self._size, _GROUND)
        pen = ImageDraw.Draw(canvas)
        for line in self._project(self._grid_lines(eye), eye)[:2].transpose(1, 2, 0):
            pen.line(line.ravel().tolist(), _GRID, self._finer)
        for trail in self._project(scene.trails.at(sample), eye).transpose(1, 2, 0) if scene.trails else ():
            pen.line(trail[trail[:, 2] < 1, :2].ravel().tolist(), _TRAIL, 2 * self._finer - 1)
        pixels = np.array(canvas)

        heights = np.maximum(vertices[:, 2:] - scene.floor, 0)
        shadows = self._project(vertices - heights / light[2] * light, eye)
        casting = faces[: sum(len(batch.scales) * len(batch.mesh.faces) for batch in bodies)]
        shaded = raster.covered(shadows[:2], _before_the_camera(shadows, casting), *self._size)
        pixels[shaded] += _IN_SHADOW
        seen = self._project(vertices, eye)
        raster.paint(pixels, np.vstack([seen, shades], dtype=np.float32), _before_the_camera(seen, faces))

        image = Image.fromarray(pixels)
        image.putpalette(self._palette)
        return image.convert("RGB").reduce(self._finer)

    def _project(self, points: Array, eye: Array) -> raster.Floats:
        """Return x and y in pixels, and nearness, shape (3, ...). What is too near has a nearness of 1."""
        right, up, back = np.moveaxis((points - eye) @ self._camera.axes.T, -1, 0)
        nearest, (width, height) = _NEAREST * self._camera.distance, self._size
        depth = np.maximum(-back, nearest)
        scale = height / 2 / math.tan(FIELD_OF_VIEW / 2) / depth
        projected = np.array([width / 2 + scale * right, height / 2 - scale * up, nearest / depth])
        return projected.clip(-1e6, 1e6).astype(np.float32)

    def _surfaces(self, batches: list[Batch]) -> tuple[Array, Array, Indices]:
        """Return all vertices in the world, their places in the palette, and the faces."""
        light, towards_viewer = self._light, self._camera.axes[2]
        halfway = (light + towards_viewer) / np.linalg.norm(light + towards_viewer)
        vertices, shades, faces, count = [], [], [], 0
        for mesh, material, (origins, rotations), scales, *_ in batches:
            turned = rotations.swapaxes(1, 2)
            vertices.append((origins[:, None] + mesh.vertices @ (scales[..., None] * turned)).reshape(-1, 3))
            normals = (mesh.normals @ (turned / scales[..., None])).reshape(-1, 3)
            normals /= np.sqrt(np.einsum("ij,ij->i", normals, normals))[:, None]
            sun, front, glint = np.maximum(np.array([light, towards_viewer, halfway]) @ normals.T, 0)
            brightness = 0.17 + 0.08 * normals[:, 2] + 0.36 * sun + 0.2 * front + 0.2 * glint**24
            first = _FIRST_SHADE + _SHADES * list(COLOURS).index(material)
            shades.append(first + (_SHADES - 1) * brightness.clip(0, 1))
            faces.append(
                (count + len(mesh.vertices) * np.arange(len(scales))[:, None, None] + mesh.faces).reshape(-1, 3)
            )
            count += len(normals)
        return np.concatenate(vertices), np.concatenate(shades), np.concatenate(faces)

    def _grid_lines(self, eye: Array) -> Array:
        """Return the ends of the lines, shape (line, 2, 3), each cut short of the camera."""
        scene, camera = self._scene, self._camera
        reach = _GRID_REACH * camera.distance
        middle = ((eye - camera.distance * camera.axes[2])[:2] / scene.grid).round() * scene.grid
        count = min(round(reach / scene.grid), 200)
        across, along = np.meshgrid(scene.grid * np.arange(-count, count + 1), [-reach, reach], indexing="ij")
        flat = middle + np.concatenate([np.stack([across, along], -1), np.stack([along, across], -1)])
        lines = np.concatenate([flat, np.full((len(flat), 2, 1), scene.floor)], axis=-1)
        spare = (eye - lines) @ camera.axes[2] - 4 * _NEAREST * camera.distance
        lines, spare = lines[spare.max(axis=1) > 0], spare[spare.max(axis=1) > 0]
        cut = np.where(spare < 0, spare / np.minimum(spare - spare[:, ::-1], -1e-300), 0)
        shortened: Array = lines + cut[..., None] * (lines[:, ::-1] - lines)
        return shortened


def _before_the_camera(projected: raster.Floats, faces: Indices) -> Indices:
    too_near = projected[2] >= 0.999
    return faces[~too_near[faces].any(axis=1)] if too_near.any() else faces
