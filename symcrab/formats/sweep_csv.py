"""A sweep as one plain table: a row per run, with its varied values and its figures. The last column is as a run's."""

from __future__ import annotations

import csv
import math
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from symcrab.errors import InputError
from symcrab.formats.results_csv import METADATA, ROW, SavedTable, headers, metadata_cells
from symcrab.formats.slabs import slabs

_ROWS_AT_ONCE = 1024
_GUARDED = ("'", "=", "+", "-", "@", " ", "\t", "\r")  # an apostrophe goes first, so that no text becomes a formula


def write_sweep_csv(sweep: xr.Dataset, path: Path) -> None:
    """Write a sweep with every digit, reading no more than some rows of it at a time."""
    if "status" not in sweep or not sweep["status"].size:
        raise InputError("a CSV file has a row for each run, and this Dataset has no `status` of any; save it as .nc")
    along, shape, count = sweep["status"].dims, sweep["status"].shape, sweep["status"].size
    if "time" in set(sweep.dims) - set(along):
        raise InputError("a CSV file has a row for each run, and no room for trajectories; save them as .nc")
    shown = [str(name) for name in chain(sweep.coords, sweep.data_vars) if _has_columns(sweep, name)]
    columns = {
        name: [
            _guarded(each) for each in headers(sweep, name, [each for each in sweep[name].dims if each not in along])
        ]
        for name in shown
    }
    # The labels of a dimension are in the metadata, and their columns only repeat them.
    read_back = {name: each for name, each in columns.items() if name not in along}
    kinds = {name: "text" if sweep[name].dtype.kind in "OU" else sweep[name].dtype.name for name in read_back}
    pieces = iter(metadata_cells(sweep.assign_attrs(column_kinds=kinds), read_back, count))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([ROW, *chain(*columns.values()), METADATA])
        for first in range(0, count, _ROWS_AT_ONCE):
            for index, rows in slabs(range(first, min(count, first + _ROWS_AT_ONCE)), shape):
                part = sweep.isel(dict(zip(along, index, strict=True)))
                blocks = [_by_row(part, name, along).tolist() for name in shown]
                for row, *cells in zip(rows, *blocks, strict=True):
                    writer.writerow([row, *map(_cell, chain(*cells)), next(pieces, "")])


def sweep_in(table: SavedTable) -> xr.Dataset:
    """Return the sweep that `write_sweep_csv` wrote, in whatever order its rows are now."""
    described, kinds = table.metadata["variables"], table.metadata["attrs"].pop("column_kinds")
    along, count = described["status"]["dims"], math.prod(described["status"]["shape"])
    table.check_rows(count)
    if table.numbers(ROW) != list(range(count)):
        raise ValueError(f"its column {ROW!r} was changed")
    read = {}
    for name, kind in kinds.items():
        each = described[name]
        if kind == "text":
            columns = [
                [text.removeprefix("'") for text in table.cells(header).fillna("")] for header in each["columns"]
            ]
            values = np.array(columns, dtype=object)
        else:
            values = np.array([table.numbers(header, may_be_empty=True) for header in each["columns"]]).astype(kind)
        sizes = dict(zip(each["dims"], each["shape"], strict=True))
        order = [*along, *(dimension for dimension in sizes if dimension not in along)]
        read[name] = values.T.reshape([sizes[each] for each in order]).transpose([order.index(each) for each in sizes])
    return table.dataset(read)


def _has_columns(sweep: xr.Dataset, name: Any) -> bool:
    along, dimensions = sweep["status"].dims, sweep[name].dims
    if name == "run":  # the column of row numbers says it, unless these are a selection
        return not np.array_equal(sweep["run"], np.arange(sweep["status"].size))
    return name in along or (set(along) <= set(dimensions) and (bool(along) or name in sweep.data_vars))


def _by_row(part: xr.Dataset, name: str, along: tuple[Any, ...]) -> Any:
    variable: Any = part.variables[name]
    sizes = {dimension: part.sizes[dimension] for dimension in (*along, *variable.dims)}
    return variable.set_dims(sizes).values.reshape(part["status"].size, -1)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return _guarded(value)
    return "" if math.isnan(value) else int(value) if isinstance(value, bool) else value


def _guarded(text: str) -> str:
    return f"'{text}" if text.startswith(_GUARDED) else text
