"""Where a compiled module's symbols live.

Memory is one array of doubles: the hub, then each group's blocks. A block holds `WIDTH` lanes, each
symbol's values side by side, so that a kernel's loop over a block is one run of vector instructions.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

WIDTH = 4
MAX_NESTING = 2  # of repeats in a packed module
CACHE_LINE = 8  # doubles


class Layout:
    """The place in memory of each lane of each field. `fields` lists them by group, the hub first.

    Unless it is `blocked`, a group is one block of all its lanes, as languages of arrays want.
    """

    def __init__(self, fields: Mapping[str, Sequence[str]], lanes: Mapping[str, int], blocked: bool = True) -> None:
        hub, *limbs = fields
        self._places = {name: (index, 0, 1, 1) for index, name in enumerate(fields[hub])}
        self.groups: list[int] = []  # the start and the number of lanes of each group, as programs take them
        self.size = len(fields[hub])
        for group in limbs:
            start = -(-self.size // CACHE_LINE) * CACHE_LINE
            width = WIDTH if blocked else lanes[group]
            block = width * len(fields[group])
            self._places.update(
                {name: (start + width * i, block, lanes[group], width) for i, name in enumerate(fields[group])}
            )
            self.groups += [start, lanes[group]]
            self.size = start + block * -(-lanes[group] // width)

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def slot(self, name: str, lane: int = 0) -> int:
        """Return the index of one lane of a field."""
        start, block, _, width = self._places[name]
        return start + block * (lane // width) + lane % width

    def lanes(self, name: str) -> int:
        """Return how many lanes a field has."""
        return self._places[name][2]

    def slots(self, name: str) -> list[int]:
        """Return the index of each lane of a field."""
        start, block, lanes, width = self._places[name]
        return [start + block * (lane // width) + lane % width for lane in range(lanes)]


class PackedLayout:
    """The same for a module whose lanes are `WIDTH` runs. A slot is that of the first run, and the others follow it.

    After the `size` doubles in use, each level of nested repeats has as many again, for runs that it puts aside.
    """

    def __init__(self, fields: Mapping[str, Sequence[str]], lanes: Mapping[str, int]) -> None:
        self.places: list[tuple[str, int]] = []  # the field and the limb of each `WIDTH` doubles
        self.groups: list[int] = []
        for group, names in fields.items():
            self.groups += [WIDTH * len(self.places), lanes[group]]
            self.places += [(name, lane) for lane in range(lanes[group]) for name in names]
        self.size = WIDTH * len(self.places)
        self.groups = [*self.groups[2:], self.size]
