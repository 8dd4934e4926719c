"""Choose the pose that an imported robot starts in."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from symcrab.formats.robots.robot import Coupling, Joint, Link, Robot
from symcrab.formats.robots.tree import Tree
from symcrab.model.geometry import Array, Frame

_NUDGE = 1e-6  # of a joint's value, for a slope
_PASSES = 40
_MOST_JOINTS = 12  # of a leg


def initial_pose(robot: Robot, tree: Tree) -> dict[str, float]:
    """Return a value for each hinge and slide: the file's own if it is within the limits, and else their middle.

    On a floating robot, the other hinges of a limb so bent then bring its end back under its old place.
    """
    joints = [joint for joint in tree.joints.values() if joint.type in ("revolute", "prismatic")]
    pose = {joint.name: _start(joint) for joint in joints}
    coupled = {name for each in robot.couplings for name in (each.leader, each.follower)}
    bent = {joint.name for joint in joints if joint.initial is None and pose[joint.name] != joint.reference}
    drawn = tree.frames({})
    for limb in _limbs(tree, drawn) if bent and not robot.closures else ():
        names = {joint.name for link in limb for joint in link.joints}
        if names & bent and names <= pose.keys() and not names & coupled and len(names) <= _MOST_JOINTS:
            _plant(limb, drawn[limb[0].parent], pose, bent)
    for coupling in _leaders_first(robot.couplings):
        if coupling.leader in pose and coupling.follower in pose:
            pose[coupling.follower] = coupling.ratio * pose[coupling.leader] + coupling.offset
    return pose


def _start(joint: Joint) -> float:
    if joint.initial is not None:
        return joint.initial
    lower, upper = joint.limits or (joint.reference, joint.reference)
    inward = min((upper - lower) / 2, math.pi)  # one limit may be as good as infinite
    return lower + inward if joint.reference < lower else upper - inward if joint.reference > upper else joint.reference


def _leaders_first(couplings: list[Coupling]) -> list[Coupling]:
    followers = {each.follower for each in couplings}
    led: dict[str, list[Coupling]] = {}
    for each in couplings:
        led.setdefault(each.leader, []).append(each)
    ordered = [each for each in couplings if each.leader not in followers]
    for each in ordered:  # grows as it is walked
        ordered.extend(led.pop(each.follower, []))
    return ordered


def _limbs(tree: Tree, drawn: Mapping[str | None, Frame]) -> list[list[Link]]:
    """Return each unbranched run of links from a floating body out to the lowest link of its last part."""
    branches = Counter(tree.part[link.parent] for link in tree.links.values() if link.joints)
    ends: dict[str | None, Link] = {}
    for name, link in tree.links.items():
        if tree.floats[link.parent] and not branches[part := tree.part[name]]:
            ends[part] = min(link, ends.get(part, link), key=lambda each: drawn[each.name].origin[2])
    limbs = []
    for end in ends.values():
        limb = [end]
        while branches[part := tree.part[limb[-1].parent]] < 2 and tree.floats[tree.links[str(part)].parent]:
            limb.append(tree.links[str(limb[-1].parent)])
        limbs.append(limb[::-1])
    return limbs


def _plant(limb: list[Link], mount: Frame, pose: dict[str, float], bent: set[str]) -> None:
    """Turn the limb's other hinges as little as will put its end where the file draws it, as seen from above."""
    joints = [joint for link in limb for joint in link.joints]
    free = [joint for joint in joints if joint.type == "revolute" and joint.initial is None and joint.name not in bent]

    def end(values: dict[str, float]) -> Array:
        frame = mount
        for link in limb:
            frame = frame.then(link.frame)
            for joint in link.joints:
                frame = frame.then(joint.displacement(values.get(joint.name, joint.reference)))
        return frame.origin

    wanted, trial = end({}), {joint.name: pose[joint.name] for joint in joints}
    drop = mount.locate(limb[0].frame.origin)[2] - wanted[2]
    for _ in range(_PASSES if free and drop > 0 else 0):
        here = end(trial)
        if np.linalg.norm((wanted - here)[:2]) < 1e-9 * drop:
            pose.update({joint.name: round(trial[joint.name], 6) + 0.0 for joint in free})
            return
        slopes = np.array([(end(trial | {each.name: trial[each.name] + _NUDGE}) - here)[:2] / _NUDGE for each in free])
        turns = np.linalg.lstsq(slopes.T, (wanted - here)[:2], rcond=1e-3)[0]
        for joint, turn in zip(free, turns / max(1.0, 3 * np.abs(turns).max()), strict=True):
            trial[joint.name] = float(np.clip(trial[joint.name] + turn, *(joint.limits or (-np.inf, np.inf))))
