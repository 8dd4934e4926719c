"""Save and load runs, as NetCDF or CSV. Either holds the whole Dataset."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from symcrab.errors import InputError
from symcrab.formats.files import check_destination, written_aside

if TYPE_CHECKING:
    import xarray as xr

RESULTS_VERSION = 1
RUN_SUFFIXES = (".nc", ".csv")


def is_run(candidate: object) -> TypeGuard[xr.Dataset]:
    """Tell whether something is a Dataset, without the cost of importing xarray to find out."""
    return "xarray" in sys.modules and isinstance(candidate, sys.modules["xarray"].Dataset)


def stored_tables(run: xr.Dataset, attribute: str) -> dict[str, Any]:
    """Return the "model" or the "settings" that a run holds."""
    try:
        return dict(json.loads(run.attrs[attribute]))
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"this is not a run of symcrab's, or it has lost its attribute {attribute!r}") from None


def save(run: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a run to a `.nc` or `.csv` file. An older file of that name is replaced only once the new one is whole."""
    if not is_run(run):
        raise InputError(f"expected a run and then a path, not {type(run).__name__} first")
    path = check_destination(path, RUN_SUFFIXES)
    with written_aside(path) as aside:
        if path.suffix.lower() == ".csv":
            from symcrab.formats.results_csv import write_csv

            write_csv(run, aside)
        else:
            run.drop_encoding().to_netcdf(aside, engine="h5netcdf")


def load_run(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a run that `save` wrote, wholly into memory."""
    import xarray as xr

    path = Path(os.path.expanduser(path))
    if not os.path.isfile(path):
        raise InputError(f"{path}: no such file; check the path")
    try:
        if path.suffix.lower() == ".csv":
            from symcrab.formats.results_csv import read_csv

            run = read_csv(path)
        else:
            run = xr.load_dataset(path, engine="h5netcdf", decode_times=False, decode_timedelta=False).drop_encoding()
        version = int(run.attrs["format"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).strip()
        raise InputError(f"{path}: is damaged, or is not a run of symcrab's ({cause}); save the run again") from None
    if version != RESULTS_VERSION:
        raise InputError(f"{path}: has format {version}, but this symcrab reads format {RESULTS_VERSION}; upgrade it")
    return run
