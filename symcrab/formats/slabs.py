"""Consecutive entries of an array of several dimensions, as the few rectangular pieces that a file can take at once."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np


def slabs(entries: range, shape: Sequence[int]) -> Iterator[tuple[tuple[slice, ...], range]]:
    """Yield the index of each piece in order, with the entries that it holds. They are counted in C's order."""
    if not shape:
        yield (), entries
        return
    start, strides = entries.start, [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    while start < entries.stop:
        axis = next(
            axis for axis, stride in enumerate(strides) if start % stride == 0 and start + stride <= entries.stop
        )
        corner = [int(each) for each in np.unravel_index(start, shape)]
        count = min((entries.stop - start) // strides[axis], shape[axis] - corner[axis])
        lengths = [*[1] * axis, count, *shape[axis + 1 :]]
        held = range(start, start + count * strides[axis])
        yield tuple(slice(first, first + length) for first, length in zip(corner, lengths, strict=True)), held
        start = held.stop
