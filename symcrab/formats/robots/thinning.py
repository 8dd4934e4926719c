"""Choose the few contacts that best stand for a robot's shapes, since each one takes time to compile."""

from __future__ import annotations

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

import numpy as np

from symcrab.formats.robots.touches import Contact, around
from symcrab.formats.robots.tree import Tree
from symcrab.model.geometry import IDENTITY, Array, Frame, unit

# With like limbs counted once. A contact takes nearly as long to compile as a joint, so the two share a budget.
MOST_CONTACTS, _FEWEST_CONTACTS, _CONTACTS_AND_JOINTS = 24, 12, 44
_SOLE_WEIGHT = 30.0  # of the nearly downward directions of a part that the robot stands on, against all its others
_SOLE_HEIGHT = 0.015  # of the robot's size, within which a part counts as one that it stands on
_LEAST_GAIN = 0.003  # of the robot's size, in a part's mean reach, once not all can be kept
_DEPTH = 0.25  # of the robot's size, at which a part within its outline counts 1/e as much

# Ways for the ground to lie. They have the symmetries of mirrored limbs, so those choose mirrored contacts.
_ALL_ROUND = np.array([unit(each) for each in itertools.product((-4, -1, 0, 1, 4), repeat=3) if 4 in map(abs, each)])
_DOWNWARD = np.array([unit((tilt * each - IDENTITY[2]).tolist()) for tilt in (0.02, 0.1, 0.3) for each in around(8)])
DIRECTIONS = np.concatenate([_ALL_ROUND, _DOWNWARD, -IDENTITY[2:]])  # straight down comes last


class _Part:
    """A rigid part's candidates, and how far its outline falls short of theirs with those chosen so far."""

    def __init__(self, candidates: list[Contact], reaches: Array, outline: Array, size: float, stands: bool) -> None:
        self.candidates, self._reaches, self.chosen = candidates, reaches, list[int]()
        self.stands = stands
        self._reached = reaches.min(axis=0) - 0.1 * size
        self._weights = np.exp((reaches.max(axis=0) - outline) / (_DEPTH * size)) / (len(_ALL_ROUND) * size)
        self._weights[len(_ALL_ROUND) :] *= stands * _SOLE_WEIGHT * len(_ALL_ROUND) / len(_DOWNWARD)
        self._look()

    def take(self) -> None:
        """Choose the candidate that adds most."""
        if len(self.chosen) < len(self.candidates):
            self.chosen.append(self._best)
            self._reached = np.maximum(self._reached, self._reaches[self._best])
            self._look()

    def _look(self) -> None:
        gains = (np.maximum(self._reaches - self._reached, 0) @ self._weights).round(9)
        gains[self.chosen] = -1
        self._best, self.gain = int(gains.argmax()), max(float(gains.max()), 0.0)


def thinned(
    by_part: Mapping[str, list[Contact]], tree: Tree, posed: Mapping[str | None, Frame], rough: bool
) -> tuple[list[Contact], list[str]]:
    """Return the contacts to keep, as many on each of like limbs, and the parts that lose some of their outline.

    Nothing is lost if the budget allows, unless the candidates are `rough` anyway.
    """
    reaches = {name: np.array([c.reach(posed[c.link], DIRECTIONS) for c in each]) for name, each in by_part.items()}
    outline = np.max([each.max(axis=0) for each in reaches.values()], axis=0)
    size = float((outline - np.min([each.min(axis=0) for each in reaches.values()], axis=0)).max()) or 1.0
    depths = {name: float(each[:, -1].max()) for name, each in reaches.items()}
    floor = max(depths.values()) - _SOLE_HEIGHT * size
    roles = _roles(tree)
    members = Counter(roles.values())
    budget = min(max(_CONTACTS_AND_JOINTS - len(members), _FEWEST_CONTACTS), MOST_CONTACTS)
    for evenly in (rough, True):  # what must be coarse anyway may as well leave like limbs alike
        parts = {
            name: _Part(each, reaches[name], outline, size, tree.floats[name] and depths[name] >= floor)
            for name, each in by_part.items()
        }
        alike = defaultdict(list)
        for name, part in parts.items():
            alike[roles[name]].append(part)
        _choose([(each, members[role]) for role, each in alike.items()], budget, evenly)
        if not any(part.gain for part in parts.values()):
            break
    kept = [part.candidates[number] for part in parts.values() for number in sorted(part.chosen)]
    return kept, [name for name, part in parts.items() if part.gain]


def _choose(sets: list[tuple[list[_Part], int]], budget: int, evenly: bool) -> None:
    """Give each contact to the like parts that gain most. With each set comes the number of limbs that have one."""

    def gain(parts: list[_Part], limbs: int) -> float:
        uneven = sum(len(part.chosen) < len(part.candidates) for part in parts) < limbs
        most = max(part.gain for part in parts)
        needless = most < _LEAST_GAIN or (uneven and not any(part.stands for part in parts))
        return 0.0 if evenly and needless else most

    for _ in range(budget):
        best = max(sets, key=lambda each: gain(*each))
        for part in best[0] if gain(*best) else ():
            part.take()
    for parts, _ in sets:  # however many there are, what the robot stands on must not sink
        for part in parts if any(part.stands and not part.chosen for part in parts) else ():
            part.take()


def _roles(tree: Tree) -> dict[str | None, int]:
    """Return a number for each moving part, which it shares with those in its place on like limbs."""
    moving = [link for link in tree.links.values() if link.joints]
    children = defaultdict(list)
    for link in moving:
        children[tree.part[link.parent]].append(link.name)
    numbers: dict[Hashable, int] = {}
    kinds: dict[str, int] = {}
    for link in reversed(moving):
        joints = tuple((joint.type, joint.limits is None) for joint in link.joints)
        kinds[link.name] = numbers.setdefault((joints, *(kinds[each] for each in children[link.name])), len(numbers))
    roles: dict[str | None, int] = {None: -1}
    in_limbs = set()
    for parent in (None, *(link.name for link in moving)):
        siblings = [kinds[each] for each in children[parent]]
        for place, name in enumerate(children[parent]):
            key = (roles[parent], "place", place) if parent in in_limbs else (roles[parent], "kind", kinds[name])
            roles[name] = numbers.setdefault(key, len(numbers))
            if parent in in_limbs or siblings.count(kinds[name]) > 1:
                in_limbs.add(name)
    return roles
