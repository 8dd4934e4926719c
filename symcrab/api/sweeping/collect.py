"""Put a sweep's chunks together, in memory or in a file, and count how its runs went."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from symcrab.api.sweeping.design import Design
from symcrab.errors import InputError
from symcrab.formats.chunk_folder import ChunkFolder
from symcrab.formats.chunks import TEXTS, Chunk, Layout
from symcrab.formats.slabs import slabs
from symcrab.formats.sweep_csv import write_sweep_csv
from symcrab.formats.sweep_netcdf import Blank, filling, open_netcdf

_TROUBLES = {"refused": "refused", "diverged": "diverged", "warned": "with warnings"}


@dataclass
class Tally:
    """How many runs have each status or were "warned" of, the first of each with its message, and figures' ranges."""

    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, tuple[int, str]] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float, str]] = field(default_factory=dict)  # with the unit

    def add(self, chunk: Chunk) -> None:
        """Count the next runs."""
        for run, status, reason, doubts in zip(chunk.runs, *(chunk.texts[name] for name in TEXTS), strict=True):
            self.counts.update([status, "warned"] if doubts else [status])
            self.first.setdefault(status, (run, reason))
            if doubts:
                self.first.setdefault("warned", (run, doubts.partition("\n")[0]))
        for name, values in chunk.numbers.items():
            if values.ndim == 1 and len(finite := values[np.isfinite(values)]):
                low, high, unit = self.ranges.get(name, (np.inf, -np.inf, chunk.layout.variables[name][1]))
                self.ranges[name] = (min(low, float(finite.min())), max(high, float(finite.max())), unit)

    def warning(self, design: Design) -> str | None:
        """Return one message for all that went amiss."""
        lines = []
        for trouble, words in _TROUBLES.items():
            if self.counts[trouble]:
                run, message = self.first[trouble]
                values = (column.item() for column in design.columns(range(run, run + 1)))
                place = ", ".join(
                    f"{each.label} = {value:{'' if each.words else '.6g'}}"
                    for each, value in zip(design.varied, values, strict=True)
                )
                lines.append(f"  {self.counts[trouble]} {words}, first at {place}: {message}")
        start = f"of the sweep's {design.total} runs (see `status`, `reason` and `warnings` for each):"
        return "\n".join([start, *lines]) if lines else None


def in_memory(chunks: Iterable[Chunk], design: Design, attributes: Mapping[str, Any], tally: Tally) -> xr.Dataset:
    """Return the sweep. `chunks` come in order, and are gone through twice."""
    layout = Layout.covering(chunk.layout for chunk in chunks)
    labelled, blanks = _labelled(design, layout, attributes), _blanks(design, layout)
    arrays: dict[str, Any] = {
        name: np.empty([labelled.sizes[each] for each in blank.dimensions], blank.kind)
        for name, blank in blanks.items()
    }
    _fill(arrays, chunks, design, layout, tally)
    return labelled.assign({name: (blank.dimensions, arrays[name], blank.attributes) for name, blank in blanks.items()})


def to_file(folder: ChunkFolder, design: Design, attributes: Mapping[str, Any], tally: Tally, out: Path) -> None:
    """Write the sweep with one chunk in memory at a time. An older file is replaced only once this one is whole."""
    layout, whole = Layout.covering(chunk.layout for chunk in folder), folder.scratch(".nc")
    try:
        with filling(whole, _labelled(design, layout, attributes), _blanks(design, layout)) as arrays:
            _fill(arrays, folder, design, layout, tally)
        if out.suffix.lower() == ".csv":
            with open_netcdf(whole) as sweep:
                write_sweep_csv(sweep, whole := folder.scratch(".csv"))
        with whole.open("rb+") as file:
            os.fsync(file.fileno())
        os.replace(whole, os.path.realpath(out))
    except OSError as error:
        raise InputError(
            f"{out}: cannot be written ({error.strerror or error}); the runs are kept in {folder.path}, so mend "
            "that and call the sweep again"
        ) from error


def _labelled(design: Design, layout: Layout, attributes: Mapping[str, Any]) -> xr.Dataset:
    """Return a Dataset of only the labels."""
    sizes = design.sizes
    coordinates: dict[str, Any] = {"run": pd.RangeIndex(design.total)} if "run" in sizes else {}
    for each, values in zip(design.varied, design.values, strict=True):
        about = {"units": each.unit} if each.unit else {}
        is_axis = each.label in sizes
        labels = pd.Index(values, dtype=values.dtype) if is_axis else values
        coordinates[each.label] = (each.label if is_axis else "run", labels, about)
    for name, entries in layout.labels.items():
        timed = name == "time"
        coordinates[name] = (name, pd.Index(entries, dtype=float if timed else object), {"units": "s"} if timed else {})
    for name, (along, units) in layout.entry_units.items():
        coordinates[name] = (along, np.array([units.get(label, "") for label in layout.labels[along]], str))
    return xr.Dataset(coords=coordinates, attrs=attributes)


def _blanks(design: Design, layout: Layout) -> dict[str, Blank]:
    numbers = {
        name: Blank((*design.sizes, *dimensions), float, {"units": unit} if unit else {})
        for name, (dimensions, unit) in layout.variables.items()
    }
    text = Blank(tuple(design.sizes), object, {})
    return {"status": text} | numbers | dict.fromkeys(TEXTS, text)


def _fill(arrays: Mapping[str, Any], chunks: Iterable[Chunk], design: Design, layout: Layout, tally: Tally) -> None:
    for chunk in chunks:
        tally.add(chunk)
        pieces, first = list(slabs(chunk.runs, tuple(design.sizes.values()))), chunk.runs.start
        for name, array in arrays.items():
            values = np.array(chunk.texts[name], dtype=object) if name in TEXTS else chunk.fitted(name, layout)
            for index, runs in pieces:
                shape = (*(each.stop - each.start for each in index), *values.shape[1:])
                array[index] = values[runs.start - first : runs.stop - first].reshape(shape)
