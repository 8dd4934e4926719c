"""A robot's links as a checked tree, and where they are in a pose."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from symcrab.errors import InputError, suggest
from symcrab.formats.robots.robot import Joint, Link, Robot
from symcrab.model.geometry import SAME, Frame


class Tree:
    """`links` has parents before children. A link's `part` is the nearest with a joint, or None if it is fixed."""

    def __init__(self, robot: Robot) -> None:
        self.joints = {joint.name: joint for link in robot.links for joint in link.joints}
        _refuse_repeats(robot.links)
        _refuse_repeats(joint for link in robot.links for joint in link.joints)
        by_name = {link.name: link for link in robot.links}
        self.children: defaultdict[str | None, list[Link]] = defaultdict(list)
        for link in robot.links:
            if link.parent is not None and link.parent not in by_name:
                raise InputError(f"{link.place}: has no parent {link.parent!r}; {suggest(link.parent, by_name)}")
            self.children[link.parent].append(link)
        self.links = {link.name: link for link in self.beyond(None)}
        if len(self.links) < len(by_name):
            _refuse_cycle(next(link for link in robot.links if link.name not in self.links), by_name)
        self.part: dict[str | None, str | None] = {None: None}
        self.floats: dict[str | None, bool] = {None: False}
        for name, link in self.links.items():
            self.part[name] = name if link.joints else self.part[link.parent]
            self.floats[name] = self.floats[link.parent] or any(joint.type == "free" for joint in link.joints)

    def beyond(self, name: str | None) -> list[Link]:
        """Return all that hangs from a link, parents first."""
        links = list(self.children[name])
        for link in links:  # grows as it is walked
            links.extend(self.children[link.name])
        return links

    def frames(self, pose: Mapping[str, float]) -> dict[str | None, Frame]:
        """Return each link's frame in the world. Joints that `pose` does not name are as the file draws them."""
        frames: dict[str | None, Frame] = {None: SAME}
        for name, link in self.links.items():
            frame = frames[link.parent].then(link.frame)
            for joint in link.joints:
                frame = frame.then(joint.displacement(pose.get(joint.name, joint.reference)))
            frames[name] = frame
        return frames


def _refuse_repeats(parts: Iterable[Link | Joint]) -> None:
    seen = set()
    for part in parts:
        if part.name in seen:
            raise InputError(f"{part.place}: another has this name too; rename one")
        seen.add(part.name)


def _refuse_cycle(link: Link, by_name: Mapping[str, Link]) -> None:
    walked: dict[str, None] = {}
    while link.name not in walked:
        walked[link.name] = None
        link = by_name[str(link.parent)]
    cycle = list(walked)[list(walked).index(link.name) :]
    raise InputError(
        f"{link.place}: the links {', '.join(map(repr, cycle[:12]))} form a cycle; remove one of its joints, and "
        "close the loop in a model file that extends this one"
    )
