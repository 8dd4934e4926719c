"""The results of consecutive runs of a sweep as arrays, and as bytes that show any damage."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

TEXTS = ("status", "reason", "warnings")
_FLOAT = np.dtype("<f8")
_SEAL = hashlib.sha256().digest_size


@dataclass
class Layout:
    """What the numbers of one run are. Runs may differ in this, as when one diverges early or lacks a limb."""

    variables: dict[str, tuple[Sequence[str], str]] = field(default_factory=dict)  # the dimensions, and the unit
    labels: dict[str, list[Any]] = field(default_factory=dict)  # by dimension
    entry_units: dict[str, tuple[str, dict[str, str]]] = field(default_factory=dict)  # a dimension, and units by label

    @classmethod
    def covering(cls, layouts: Iterable[Layout]) -> Layout:
        """Return a layout with room for all. Labels keep the order in which they come, and times their own."""
        whole, last = cls(), None
        for layout in layouts:
            if layout == last:
                continue
            whole.variables |= layout.variables
            for dimension, labels in layout.labels.items():
                merged = dict.fromkeys([*whole.labels.get(dimension, ()), *labels])
                whole.labels[dimension] = sorted(merged) if dimension == "time" else list(merged)
            for name, (dimension, units) in layout.entry_units.items():
                whole.entry_units.setdefault(name, (dimension, {}))[1].update(units)
            last = layout
        return whole

    def shape(self, name: str) -> tuple[int, ...]:
        """Return the shape of a variable in one run."""
        return tuple(len(self.labels[dimension]) for dimension in self.variables[name][0])


@dataclass(frozen=True)
class Chunk:
    """`runs` are numbers in the design. `numbers` and `texts` have an entry for each, along their first axes."""

    runs: range
    layout: Layout
    numbers: dict[str, NDArray[np.float64]]
    texts: dict[str, list[str]]

    @classmethod
    def joined(cls, chunks: Sequence[Chunk]) -> Chunk:
        """Return consecutive chunks as one."""
        layout = Layout.covering(chunk.layout for chunk in chunks)
        numbers = {name: np.concatenate([each.fitted(name, layout) for each in chunks]) for name in layout.variables}
        texts = {name: [text for chunk in chunks for text in chunk.texts[name]] for name in TEXTS}
        return cls(range(chunks[0].runs.start, chunks[-1].runs.stop), layout, numbers, texts)

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        return sum(values.size for values in self.numbers.values())

    def fitted(self, name: str, layout: Layout) -> NDArray[np.float64]:
        """Return a variable in a layout that covers this one, with NaN for what these runs lack."""
        dimensions, own = layout.variables[name][0], self.layout.labels
        if name in self.numbers and all(own[each] == layout.labels[each] for each in dimensions):
            return self.numbers[name]
        values = np.full((len(self.runs), *layout.shape(name)), np.nan)
        if name in self.numbers:
            places = [{label: at for at, label in enumerate(layout.labels[each])} for each in dimensions]
            indices = [[place[label] for label in own[each]] for place, each in zip(places, dimensions, strict=True)]
            values[np.ix_(range(len(self.runs)), *indices)] = self.numbers[name]
        return values

    def to_bytes(self, identity: str) -> bytes:
        """Return a seal, a line of JSON and the numbers. The seal also covers the identity of the sweep."""
        header = json.dumps([self.runs.start, self.runs.stop, vars(self.layout), self.texts]).encode()
        numbers = (self.numbers[name].astype(_FLOAT, copy=False).tobytes() for name in self.layout.variables)
        content = b"".join([header, b"\n", *numbers])
        return _seal(identity, content) + content

    @classmethod
    def from_bytes(cls, data: bytes, identity: str) -> Chunk | None:
        """Return the chunk, unless it is damaged or belongs to another sweep."""
        if data[:_SEAL] != _seal(identity, memoryview(data)[_SEAL:]):
            return None
        offset = data.index(b"\n", _SEAL) + 1
        start, stop, tables, texts = json.loads(data[_SEAL:offset])
        layout, numbers = Layout(**tables), {}
        for name in layout.variables:
            shape = (stop - start, *layout.shape(name))
            numbers[name] = np.frombuffer(data, _FLOAT, math.prod(shape), offset).reshape(shape)
            offset += numbers[name].nbytes
        return cls(range(start, stop), layout, numbers, texts)


def _seal(identity: str, content: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(identity.encode())
    digest.update(content)
    return digest.digest()
