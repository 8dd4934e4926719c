"""The closed forms against a sum over a fine grid of the solid."""

import numpy as np
import pytest

import symcrab
from symcrab.model.model import mechanism_of

DIRECTION, OFFSET = np.array([1.0, -2.0, 2.0]) / 3, np.array([0.1, 0.2, -0.3])
SIZE = np.array([0.8, 1.2, 0.4])


def along_and_across(points):
    along = points @ DIRECTION
    return along, np.linalg.norm(points - along[:, None] * DIRECTION, axis=1)


def in_cylinder(points):
    along, across = along_and_across(points)
    return (along > 0) & (along < 0.6) & (across < 0.3)


def in_cone(points):
    along, across = along_and_across(points)
    return (along > 0) & (across < 0.4 * (1 - along / 0.7))


SOLIDS = {
    "sphere": ({"radius": 0.6}, lambda points: np.linalg.norm(points, axis=1) < 0.6),
    "box": ({"size": SIZE.tolist()}, lambda points: (abs(points) < SIZE / 2).all(axis=1)),
    "ellipsoid": ({"size": SIZE.tolist()}, lambda points: np.linalg.norm(2 * points / SIZE, axis=1) < 1),
    "cylinder": ({"length": 0.6, "radius": 0.3, "direction": (3 * DIRECTION).tolist()}, in_cylinder),
    "cone": ({"length": 0.7, "radius": 0.4, "direction": DIRECTION.tolist()}, in_cone),
}


def mass_of(**table):
    body = {"joint": {"type": "prismatic", "axis": "x"}, "offset": OFFSET.tolist()} | table
    return mechanism_of(symcrab.load({"format": 1, "bodies": {"solid": body}})).bodies[0].mass


def assert_same_distribution(found, points, mass):
    arms = points - points.mean(axis=0)
    inertia = mass * (np.mean(arms**2) * 3 * np.eye(3) - arms.T @ arms / len(arms))
    assert found.mass == pytest.approx(mass, rel=3e-3)
    np.testing.assert_allclose(found.center, OFFSET + points.mean(axis=0), atol=5e-4)
    np.testing.assert_allclose(found.inertia, inertia, atol=3e-3 * inertia.max())


@pytest.mark.parametrize("shape", SOLIDS)
def test_solid(shape):
    dimensions, contains = SOLIDS[shape]
    ticks = np.arange(-0.7, 0.7, 0.01) + 0.005
    grid = np.stack(np.meshgrid(ticks, ticks + 1e-7, ticks + 3e-7), axis=-1).reshape(-1, 3)
    if shape in ("cylinder", "cone"):  # off the lattice, whose planes would line up with the end faces
        grid += np.random.default_rng(0).uniform(-0.005, 0.005, grid.shape)
    points = grid[contains(grid)]
    assert_same_distribution(mass_of(shape=shape, density=500, **dimensions), points, 500 * len(points) * 0.01**3)


def test_rod():
    points = np.outer(np.arange(0.0005, 0.9, 0.001), -DIRECTION)
    assert_same_distribution(mass_of(shape="rod", length=0.9, direction=(-DIRECTION).tolist(), mass=2), points, 2)
