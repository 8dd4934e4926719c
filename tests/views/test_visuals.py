"""Visuals, and the mesh files behind them."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

import symcrab
from symcrab.formats import surfaces
from symcrab.formats.surfaces import MeshError, Surface, read_surfaces, thinned
from symcrab.model.model import mechanism_of
from symcrab.views.render import Renderer
from symcrab.views.scene import Scene
from tests.support import pixels
from tests.views.test_scene import posed, vertices

HINGE = {"joint": {"type": "revolute", "axis": "z"}, "mass": 1, "inertia": [1, 1, 1]}
QUARTER = [[np.pi / 2]]


def brick():
    """It spans (0, 0, 0) to (1, 2, 3)."""
    return trimesh.creation.box(bounds=[[0, 0, 0], [1, 2, 3]])


def box_around(scene, detail="fine"):
    corners = vertices(scene.bodies(0, detail))
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def volume(vertices, faces):
    return np.linalg.det(vertices[faces]).sum() / 6


@pytest.mark.parametrize(
    ("visual", "half"),
    [
        ({"shape": "box", "size": [2, 4, 6]}, [2, 1, 3]),
        ({"shape": "ellipsoid", "size": [2, 4, 6]}, [2, 1, 3]),
        ({"shape": "sphere", "radius": 2}, [2, 2, 2]),
        ({"shape": "cylinder", "radius": 1, "length": 6}, [1, 1, 3]),
        ({"shape": "capsule", "radius": 1, "length": 6, "orientation": [0, "90 deg", 0]}, [1, 4, 1]),
    ],
)
def test_a_primitive_fills_its_box_and_moves_with_its_body(visual, half):
    scene = Scene(posed({"arm": HINGE | {"visuals": [visual | {"position": [5, 0, 0]}]}}, QUARTER))
    np.testing.assert_allclose(box_around(scene), np.add([0, 5, 0], np.outer([-1, 1], half)), atol=1e-12)


@pytest.mark.parametrize("detail", ["fine", "rough"])
@pytest.mark.parametrize("suffix", ["stl", "STL", "obj", "dae", "glb"])
def test_a_mesh_is_scaled_mirrored_and_placed_with_its_outside_out(tmp_path, suffix, detail):
    brick().export(path := tmp_path / f"brick.{suffix}")
    visual = {"shape": "mesh", "mesh": str(path), "scale": [2, 1, -1], "position": [5, 0, 0]}
    scene = Scene(posed({"arm": HINGE | {"visuals": [visual]}}, QUARTER))
    np.testing.assert_allclose(box_around(scene, detail), [[-2, 5, -3], [0, 7, 0]], atol=1e-6)
    (batch,) = scene.bodies(0, detail)
    assert volume(batch.mesh.vertices * batch.scales[0], batch.mesh.faces) == pytest.approx(12)


def test_a_mirrored_limb_shows_the_mirror_image(tmp_path):
    brick().export(path := tmp_path / "brick.stl")
    arm = HINGE | {"visuals": [{"shape": "mesh", "mesh": str(path), "position": [1, 2, 0], "orientation": [1, 2, 3]}]}
    boxes = []
    for mirror in ("none", "y"):
        limbs = {"arms": {"parent": "world", "bodies": {"arm": arm}, "each": {"one": {"mirror": mirror}}}}
        run = posed({"one.arm": HINGE}, [[0.4]])
        run.attrs["model"] = mechanism_of(symcrab.load({"format": 1, "limbs": limbs})).json
        boxes.append(box_around(Scene(run)))
    np.testing.assert_allclose(np.sort(boxes[1] * [1, -1, 1], axis=0), boxes[0], atol=1e-12)


DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.001" name="millimetre"/><up_axis>Y_UP</up_axis></asset>
<library_effects><effect id="e"><profile_COMMON><technique sid="t">
<phong><diffuse><color>0 1 0 1</color></diffuse></phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="m"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
<source id="s"><float_array id="a" count="9">0 0 0 100 0 0 0 200 0</float_array>
<technique_common><accessor source="#a" count="3" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/>
<param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#s"/></vertices>
<triangles count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="w"><node id="n"><translate>0 0 50</translate><instance_geometry url="#g">
<bind_material><technique_common><instance_material symbol="m" target="#m"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes><scene><instance_visual_scene url="#w"/></scene>
</COLLADA>"""


def test_collada_keeps_its_unit_nodes_and_colour_and_is_not_turned_upright(tmp_path):
    (path := tmp_path / "part.dae").write_text(DAE)
    (surface,) = read_surfaces(path)
    np.testing.assert_allclose(surface.vertices[surface.faces[0]], [[0, 0, 0.05], [0.1, 0, 0.05], [0, 0.2, 0.05]])
    assert surface.color == (0, 1, 0)
    path.write_text(DAE.replace('url="#e"', 'url="#lost"'))
    np.testing.assert_array_equal(read_surfaces(path)[0].vertices, surface.vertices)


def test_meshes_that_cannot_be_had_give_one_note_and_a_skeleton(tmp_path):
    (tmp_path / "cut.glb").write_bytes(brick().export(file_type="glb")[:100])
    (tmp_path / "bomb.dae").write_text('<!DOCTYPE a [<!ENTITY b "c">]>' + DAE)
    (tmp_path / "nan.obj").write_text("v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    names = [
        "package://robot/lost.stl",
        *(str(tmp_path / each) for each in ("cut.glb", "bomb.dae", "nan.obj", "a.ply")),
    ]
    arm = HINGE | {"center_of_mass": [1, 0, 0]}
    with pytest.warns(symcrab.SymcrabWarning, match="lost.stl' is missing.*is damaged.*entities; and 2 more") as caught:
        scene = Scene(posed({"arm": arm | {"visuals": [{"shape": "mesh", "mesh": each} for each in names]}}, QUARTER))
    assert len(caught) == 1
    np.testing.assert_array_equal(vertices(scene.bodies(0)), vertices(Scene(posed({"arm": arm}, QUARTER)).bodies(0)))


@pytest.mark.parametrize("limit", ["MAX_MESH_BYTES", "MAX_MESH_FACES"])
def test_a_mesh_beyond_a_limit_is_not_used(tmp_path, monkeypatch, limit):
    brick().export(path := tmp_path / "brick.stl")
    monkeypatch.setattr(surfaces, limit, 11)
    with pytest.raises(MeshError, match="over"):
        read_surfaces(path)


@settings(max_examples=60)
@given(st.sampled_from(["stl", "stl_ascii", "obj", "dae", "glb"]), st.floats(0, 1), st.integers(0, 999), st.binary())
def test_any_damage_gives_finite_triangles_or_a_mesh_error(tmp_path_factory, kind, where, lost, noise):
    data = brick().export(file_type=kind)
    data, cut = data.encode() if isinstance(data, str) else data, int(where * len(data))
    (path := tmp_path_factory.getbasetemp() / f"damaged.{kind[:3]}").write_bytes(
        data[:cut] + noise + data[cut + lost :]
    )
    try:
        found = read_surfaces(path)
    except MeshError:
        return
    assert all(np.isfinite(each.vertices[each.faces]).all() and len(each.faces) for each in found)


def test_thinning_keeps_a_spheres_volume_and_a_boxs_corners():
    sphere, box = trimesh.creation.icosphere(5), brick().subdivide(iterations=5)
    thin = thinned([Surface(np.array(each.vertices), np.array(each.faces)) for each in (sphere, box)], [2, 1], 4000)
    assert 2000 < 2 * len(thin[0].faces) + len(thin[1].faces) <= 4000
    assert volume(*thin[0][:2]) == pytest.approx(4 / 3 * np.pi, rel=0.02)
    assert volume(*thin[1][:2]) == pytest.approx(6, rel=0.01)


def test_a_large_mesh_is_thinned_for_a_picture_and_looks_the_same(tmp_path):
    trimesh.creation.icosphere(6).export(path := tmp_path / "ball.stl")
    visuals = [{"shape": "mesh", "mesh": str(path)}, {"shape": "sphere", "radius": 1}]
    scenes = [Scene(posed({"arm": HINGE | {"visuals": [each]}}, [[0]])) for each in visuals]
    assert [len(scenes[0].bodies(0, detail)[0].mesh.faces) < 30_000 for detail in ("fine", "rough")] == [False, True]
    meshed, exact = (pixels.mechanism(Renderer(each, 160, 100).picture(0)) for each in scenes)
    assert (meshed != exact).sum() < 0.03 * exact.sum()
