"""A run as one plain table: a row per time, and a column per entry of each variable.

All that is not a function of time is JSON, spread over the first cells of the last column, so that any
reader of tables opens the file as it is. No cell begins with a user's text, so none becomes a formula.
"""

from __future__ import annotations

import csv
import json
import math
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from symcrab.errors import InputError

_METADATA = "metadata"
_MARK = "|"  # begins each piece of the JSON
_CELL = 30_000  # characters, which spreadsheets keep
_UNIT_LABELS = {"q": "coordinate_unit", "u": "speed_unit", "torque": "torque_unit", "target": "joint_unit"}


def _headers(run: xr.Dataset, name: str) -> list[str]:
    variable = run[name]
    entries = list(product(*(run[dimension].values.tolist() for dimension in variable.dims[1:])))
    units = [variable.attrs.get("units", "")] * len(entries)
    if _UNIT_LABELS.get(name) in variable.coords:
        units = np.broadcast_to(variable[_UNIT_LABELS[name]].values, len(entries)).tolist()
    return [
        name + "".join(f"[{label}]" for label in entry) + (f" ({unit})" if unit else "")
        for entry, unit in zip(entries, units, strict=True)
    ]


def write_csv(run: xr.Dataset, path: Path) -> None:
    """Write a run, with every digit."""
    if not run.sizes.get("time"):
        raise InputError("a CSV file has a row for each time, and this Dataset has no times; save it as .nc")
    run = run.transpose("time", ...)
    sampled = ["time", *(str(name) for name in run.variables if name != "time" and "time" in run[name].dims)]
    described = {
        str(name): {"dims": variable.dims, "attrs": variable.attrs, "shape": variable.shape}
        | ({} if name in sampled else {"data": variable.values})
        for name, variable in run.variables.items()
    }
    metadata = {"attrs": run.attrs, "variables": described, "coords": list(run.coords), "columns": sampled}
    text = json.dumps(metadata, default=lambda value: value.tolist(), separators=(",", ":"))
    table = np.hstack([run[name].values.reshape(run.sizes["time"], -1) for name in sampled])
    length = max(_CELL, math.ceil(len(text) / len(table)))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*(header for name in sampled for header in _headers(run, name)), _METADATA])
        for index, row in enumerate(table):
            piece = text[index * length : (index + 1) * length]
            writer.writerow([*row.tolist(), piece and _MARK + piece])


def read_csv(path: Path) -> xr.Dataset:
    """Read what `write_csv` wrote. Raises `ValueError` if the file is anything else."""
    import pandas as pd

    frame = pd.read_csv(path, encoding="utf-8-sig", dtype=object)  # Python's own parser of floats is exact
    frame = frame.dropna(how="all")
    if _METADATA not in frame:
        raise ValueError(f"it has no column {_METADATA!r}, or its separator is not a comma")
    metadata = json.loads("".join(piece.strip().removeprefix(_MARK) for piece in frame.pop(_METADATA).dropna()))
    described: dict[str, dict[str, Any]] = metadata["variables"]
    table = frame.to_numpy(dtype=float)
    widths = [math.prod(described[name]["shape"][1:]) for name in metadata["columns"]]
    if table.shape != (described["time"]["shape"][0], sum(widths)) or np.isnan(table).any():
        raise ValueError("rows, columns or cells were added or removed")
    for name, values in zip(metadata["columns"], np.split(table, np.cumsum(widths)[:-1], axis=1), strict=True):
        described[name]["data"] = values.reshape(described[name]["shape"])
    variables = {name: (each["dims"], np.array(each["data"]), each["attrs"]) for name, each in described.items()}
    run = xr.Dataset(variables, attrs=metadata["attrs"]).set_coords(metadata["coords"])
    expected = [header for name in metadata["columns"] for header in _headers(run, name)]
    if [" ".join(header.split()) for header in frame] != [" ".join(header.split()) for header in expected]:
        raise ValueError("columns were renamed or moved")
    return run
