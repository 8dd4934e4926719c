"""Trees that are unlike the crab's."""

import numpy as np
import pytest

import symcrab

ARM = {"joint": {"type": "revolute", "axis": "z"}, "shape": "cylinder", "length": 0.2, "radius": 0.01, "mass": 0.1}


def slide(axis, mass=0.1, **joint):
    return {"joint": {"type": "prismatic", "axis": axis} | joint, "mass": mass}


def test_what_hangs_from_a_mirrored_limb_is_mirrored_and_its_gait_lifts_upward():
    """Each finger's lifting slide starts on its lower limit."""
    finger = {"reach": slide("x"), "lift": slide("z", limits=[0, 0.05]) | {"points": {"foot": {}}}}
    tools = {
        side: {"parent": f"{side}.arm", "joint": "welded", "mass": 0.1, "points": {f"{side} tool": {}}} for side in "RL"
    }
    arms = {"R": {"position": [0.1, 0, 0], "orientation": [0, 0, 0.3]}, "L": {"like": "R", "mirror": "x"}}
    fingers = {f"{side} finger": {"parent": f"{side}.arm"} for side in "RL"}
    tables = {
        "format": 1,
        "gravity": [0, 0, 0],
        "control": {"kp": 100, "kd": 1},
        "gait": {"period": 1, "duty": 0.5, "stride": 0.02, "lift": 0.01},
        "bodies": tools,
        "limbs": {
            "arms": {"parent": "world", "bodies": {"arm": ARM}, "each": arms},
            "fingers": {"position": [0.2, 0.05, 0], "phase": 0, "bodies": finger, "each": fingers},
        },
        "scenarios": {"wave": {"drive": "gait", "duration": 2}},
    }
    position = symcrab.simulate(tables)["position"]
    np.testing.assert_allclose(position.sel(point="R tool")[0], [0.1 + 0.2 * np.cos(0.3), 0.2 * np.sin(0.3), 0])
    for point in ("tool", "finger"):
        np.testing.assert_allclose(
            position.sel(point=f"L {point}"), position.sel(point=f"R {point}") * [-1, 1, 1], atol=1e-12
        )
    height = position.sel(point="L finger", axis="z")
    assert [height.min(), height.max()] == pytest.approx([0, 0.01], abs=5e-4)


def test_clearance_places_the_base_by_its_own_contacts_and_a_turned_ellipsoid_touches_at_its_lowest_point():
    size = [0.4, 0.3, 0.1]

    def egg(name, **place):
        body = {"joint": "free", "shape": "ellipsoid", "size": size, "mass": 1}
        return body | {"points": {name: {"contact": True, "size": size}}} | place

    tables = {"format": 1, "bodies": {"a": egg("a", orientation=[0, 0.6, 1]), "b": egg("b", position=[1, 0, 0.05])}}
    run = symcrab.simulate(tables, "drop", duration=0.1)
    lowest = np.hypot(0.2 * np.sin(0.6), 0.05 * np.cos(0.6))
    assert run["q"].sel(coordinate=["base.z", "b.z"])[0].values == pytest.approx([0.2 + lowest, 0.05])
    assert run["contact_force"].sel(axis="z")[-1].values == pytest.approx([0, 9.81], rel=0.05)


def test_joints_that_undo_each_other_are_named():
    with pytest.raises(symcrab.InputError, match="the joint of 'first' moves no mass"):
        symcrab.generate({"format": 1, "bodies": {"first": slide("x", mass=0), "second": slide("x")}})
