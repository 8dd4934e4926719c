"""The scene is made from `q` alone, so the points that the compiled code recorded are a check on it."""

import numpy as np
import pytest
import xarray as xr

import symcrab
from symcrab.model.model import mechanism_of
from symcrab.views.camera import FIELD_OF_VIEW
from symcrab.views.meshes import unit_mesh
from symcrab.views.poses import Skeleton
from symcrab.views.scene import Scene
from symcrab.views.solids import marks_of, shapes_of
from tests.support.models import TREE_WITH_LIMBS, pendulum_tables, random_state


def vertices(batches):
    return np.vstack(
        [
            origin + (batch.mesh.vertices * scale) @ rotation.T
            for batch in batches
            for origin, rotation, scale in zip(*batch.poses, batch.scales, strict=True)
        ]
    )


def posed(bodies, q):
    """The least of a run that a scene needs, for a model that need not be compiled."""
    model = symcrab.load({"format": 1, "bodies": bodies})
    labels = {"time": np.arange(len(q), dtype=float), "coordinate": list(mechanism_of(model).coordinates.q_units)}
    return xr.Dataset({"q": (("time", "coordinate"), np.array(q, float))}, labels, {"model": mechanism_of(model).json})


@pytest.fixture(scope="module")
def tumble():
    """Every joint, under limbs that are mirrored in each way."""
    eq = symcrab.generate(TREE_WITH_LIMBS)
    q, u, _ = random_state(eq, np.random.default_rng(0))
    return symcrab.simulate(eq, duration=0.05, drive="off", initial=dict(zip(eq.states, [*q, *u], strict=True)))


@pytest.fixture(scope="module")
def swing():
    return symcrab.simulate(pendulum_tables(), initial={"arm": 1})


@pytest.mark.parametrize("name", ["walk", "tumble", "swing"])
def test_poses_put_points_and_masses_where_the_run_has_them(name, request):
    run = request.getfixturevalue(name)
    mechanism = mechanism_of(symcrab.load(run))
    origins, rotations = Skeleton(mechanism).poses(run["q"].values)
    moment = 0
    for place, body in enumerate(mechanism.bodies, start=1):
        moment += body.mass.mass * (origins[:, place] + rotations[:, place] @ body.mass.center)
        for point in body.points:
            found = origins[:, place] + rotations[:, place] @ point.position
            np.testing.assert_allclose(found, run["position"].sel(point=point.name), atol=1e-12)
    np.testing.assert_allclose(moment / run.attrs["mass"], run["center_of_mass"], atol=1e-12)


@pytest.mark.parametrize("mirror", ["none", "y"])
@pytest.mark.parametrize(
    "shape",
    [
        {"shape": "cylinder", "length": 0.5, "radius": 0.1, "direction": [1, -2, 3]},
        {"shape": "cone", "length": 0.5, "radius": 0.1, "direction": [-1, 2, 3]},
        {"shape": "sphere", "radius": 0.1},
        {"shape": "box", "size": [0.1, 0.2, 0.3]},
        {"shape": "ellipsoid", "size": [0.1, 0.2, 0.3]},
    ],
    ids=lambda shape: shape["shape"],
)
def test_a_drawn_shape_has_its_bodys_volume_and_centre(shape, mirror):
    body = shape | {"joint": "ball", "density": 1, "offset": [0.3, 0.2, -0.1]}
    limbs = {"parent": "world", "bodies": {"part": body}, "each": {"one": {"mirror": mirror}}}
    mechanism = mechanism_of(symcrab.load({"format": 1, "limbs": {"set": limbs}}))
    (solid,) = shapes_of(mechanism, 1.0)
    mesh = unit_mesh(solid.form, 96)
    triangles = (solid.frame.origin + (mesh.vertices * solid.half_extents) @ solid.frame.rotation.T)[mesh.faces]
    volumes = np.linalg.det(triangles) / 6  # of tetrahedra on the origin, and positive only if the faces turn outward
    assert volumes.sum() == pytest.approx(mechanism.bodies[0].mass.mass, rel=3e-3)
    centre = volumes @ triangles.sum(axis=1) / 4 / volumes.sum()
    np.testing.assert_allclose(centre, mechanism.bodies[0].mass.center, atol=1e-9)


def test_a_point_mass_is_a_ball_on_a_strut_and_a_slide_runs_on_a_rail():
    cart = {"joint": {"type": "prismatic", "axis": "y", "limits": [-1, 3]}, "mass": 0}
    bob = {"joint": {"type": "revolute", "axis": "x"}, "mass": 1, "center_of_mass": [0, 0, -2]}
    mechanism = mechanism_of(symcrab.load({"format": 1, "bodies": {"cart": cart, "bob": bob}}))
    solids = shapes_of(mechanism, 2.0) + marks_of(mechanism, Skeleton(mechanism), 2.0)
    assert [(solid.body, solid.form, solid.frame.origin.tolist()) for solid in solids] == [
        ("bob", "sphere", [0, 0, -2]),
        ("world", "cylinder", [0, 1, 0]),
        ("bob", "sphere", [0, 0, 0]),
        ("bob", "cylinder", [0, 0, -1]),
    ]


def test_a_bare_point_and_a_bare_frame_can_be_seen():
    slide = {"type": "prismatic", "axis": "x"}
    for body in ({"joint": slide, "mass": 1}, {"joint": slide | {"armature": 1}, "mass": 0}):
        drawn = vertices(Scene(posed({"cart": body}, [[0], [2]])).bodies(1))
        np.testing.assert_allclose(drawn.mean(axis=0), [2, 0, 0], atol=1e-9)
        assert 0 < np.ptp(drawn[:, 0]) < 0.5


@pytest.mark.parametrize("length", [1e-3, 10])
def test_the_camera_sees_all_of_a_swing_at_any_scale_and_from_the_side(length):
    arm = {"joint": {"type": "revolute", "axis": "x"}, "shape": "rod", "length": length, "direction": "-z", "mass": 1}
    scene = Scene(posed({"arm": arm}, [[-2], [0], [2]]))
    camera, drawn = scene.camera(1.5), np.vstack([vertices(scene.bodies(sample)) for sample in range(3)])
    right, up, back = camera.axes @ (drawn - scene.focus[0] - camera.position).T
    assert 0.6 < np.abs([right / 1.5, up] / back).max() / np.tan(FIELD_OF_VIEW / 2) < 1
    assert abs(camera.axes[0, 1]) > 0.9
    assert not scene.travels
    assert length / 10 < scene.grid < length
    assert -1.2 * length < scene.floor < drawn[:, 2].min()


def test_arrows_run_from_the_feet_along_their_forces_and_to_scale(walk):
    scene, now = Scene(walk), walk.isel(time=380)
    feet = [name for name in walk["contact"].values if len(name) == 2]
    _, (_, _, (centres, rotations), scales, *_) = scene.arrows.at(380)
    expected = now["position"].sel(point=feet).values * [1, 1, 0]
    expected += now["contact_force"].sel(contact=feet).values / scene.arrows.per_square * scene.grid
    np.testing.assert_allclose(centres + scales[:, :1] * rotations[:, :, 0], expected, atol=1e-8)


def test_trails_end_at_the_feet_and_the_focus_follows_the_body(walk):
    scene = Scene(walk)
    feet = walk["position"].sel(point=[name for name in walk["point"].values if len(name) == 2]).values
    for sample in (0, 1, 777):
        np.testing.assert_array_equal(scene.trails.at(sample)[:, -1], feet[sample])
    assert np.ptp(scene.trails.at(777)[..., 0], axis=1).min() > 0.07  # over a stride
    np.testing.assert_array_equal(scene.focus[:, :2], walk["center_of_mass"][:, :2])


def test_a_run_that_blows_up_is_framed_as_it_was_before(blown_up):
    scene, before = Scene(blown_up), Scene(blown_up.isel(time=slice(0, 8)))
    assert len(scene.times) == 10
    assert scene.camera(1).distance < 5 * before.camera(1).distance
