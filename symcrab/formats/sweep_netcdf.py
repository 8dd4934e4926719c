"""A sweep in a NetCDF file, which is written a chunk at a time and read as it is used."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import xarray as xr


class Blank(NamedTuple):
    """A variable whose values are yet to be written."""

    dimensions: Sequence[str]
    kind: type  # float, or object for texts
    attributes: Mapping[str, str]


def as_stored(sweep: xr.Dataset) -> xr.Dataset:
    """Work round NetCDF, where a slash in a name opens a group, and spaces part the names of coordinates."""
    varied = [label for label in _labels(sweep) if label in sweep.coords]
    spaced = [label for label in varied if label not in sweep.dims and label.split() != [label]]
    return sweep.reset_coords(spaced).rename({label: _key(label) for label in varied if _key(label) != label})


def open_netcdf(path: Path) -> xr.Dataset:
    """Open a run or a sweep, and undo `as_stored`."""
    store: Any = xr.backends.H5NetCDFStore
    store = store.open(path)
    try:
        variables, attributes = store.load()
        if "design" in attributes:
            for variable in variables.values():  # or each text is read at once, and padded to the longest
                variable.encoding.pop("dtype", None)
        run = xr.decode_cf(xr.Dataset(variables, attrs=attributes), decode_times=False, decode_timedelta=False)
        keys = {_key(label): label for label in _labels(run) if _key(label) in run.variables}
        run = run.set_coords(list(keys)).rename({key: label for key, label in keys.items() if key != label})
    except BaseException:
        store.close()
        raise
    for variable in run.variables.values():
        variable.encoding = {}
    run.set_close(store.close)
    return run


@contextmanager
def filling(path: Path, labelled: xr.Dataset, blanks: Mapping[str, Blank]) -> Iterator[dict[str, Any]]:
    """Write the labels and attributes of a sweep, and yield for each variable an array in the file to fill."""
    import h5netcdf
    import h5py

    as_stored(labelled).to_netcdf(path, engine="h5netcdf")
    with h5netcdf.File(path, "a") as file:
        for name, (dimensions, kind, attributes) in blanks.items():
            dtype = h5py.string_dtype() if kind is object else kind
            file.create_variable(name, [_key(each) for each in dimensions], dtype).attrs.update(attributes)
    with h5py.File(path, "a") as file:  # whose indexing costs a small part of h5netcdf's
        # Texts pass through the cache of metadata, which would grow with their number.
        cache = file.id.get_mdc_config()
        cache.max_size = cache.min_size = cache.initial_size = 2**20
        file.id.set_mdc_config(cache)
        yield {name: file[name] for name in blanks}


def _labels(run: xr.Dataset) -> list[str]:
    return list(json.loads(run.attrs["design"])["varied"]) if "design" in run.attrs else []


def _key(label: str) -> str:
    return quote(label, safe="") if "/" in label else label
