"""Save and load runs and sweeps, as NetCDF or CSV. Either holds the whole Dataset."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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


def is_sweep(candidate: object) -> bool:
    """Tell whether something is a sweep, or a selection from one."""
    return is_run(candidate) and "design" in candidate.attrs


def refuse_sweep(candidate: object) -> None:
    """Raise if a sweep is given where one run is needed."""
    if is_sweep(candidate):
        raise InputError(
            "this is a sweep, and a single run is needed here; `plot` draws a sweep, and `simulate` makes one of its "
            "runs from the model, with that run's values as `parameters` (--set) and `initial`"
        )


def stored_tables(run: xr.Dataset, attribute: str) -> dict[str, Any]:
    """Return the "model" or the "settings" that a run holds, or a sweep's "design"."""
    try:
        return dict(json.loads(run.attrs[attribute]))
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"this is not a run of symcrab's, or it has lost its attribute {attribute!r}") from None


def save(run: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write a run or a sweep to a `.nc` or `.csv` file. An older file is replaced only once the new one is whole."""
    from symcrab.formats import results_csv, sweep_csv, sweep_netcdf

    if not is_run(run):
        raise InputError(f"expected a run and then a path, not {type(run).__name__} first")
    path = check_destination(path, RUN_SUFFIXES)
    with written_aside(path) as aside:
        if path.suffix.lower() == ".csv":
            (sweep_csv.write_sweep_csv if is_sweep(run) else results_csv.write_csv)(run, aside)
        else:
            stored = sweep_netcdf.as_stored(run) if is_sweep(run) else run
            stored.drop_encoding().to_netcdf(aside, engine="h5netcdf")


def load_run(path: str | os.PathLike[str]) -> xr.Dataset:
    """Read a run or a sweep that was saved, wholly into memory."""
    with _reading(path) as file, open_run(file) as run:
        return run.load()


def open_run(path: str | os.PathLike[str]) -> xr.Dataset:
    """Return what a file holds. A `.nc` file is read only as its variables are used, and is open until `close`."""
    from symcrab.formats import results_csv, sweep_csv, sweep_netcdf

    with _reading(path) as file:
        if file.suffix.lower() == ".csv":
            table = results_csv.SavedTable(file)
            run = sweep_csv.sweep_in(table) if "design" in table.metadata["attrs"] else results_csv.run_in(table)
        else:
            run = sweep_netcdf.open_netcdf(file)
        version = int(run.attrs["format"])
    if version != RESULTS_VERSION:
        run.close()
        raise InputError(f"{file}: has format {version}, but this symcrab reads format {RESULTS_VERSION}; upgrade it")
    return run


@contextmanager
def _reading(given: str | os.PathLike[str]) -> Iterator[Path]:
    path = Path(os.path.expanduser(given))
    if not os.path.isfile(path):
        raise InputError(f"{path}: no such file; check the path")
    try:
        yield path
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).strip()
        raise InputError(f"{path}: is damaged, or is not a run of symcrab's ({cause}); save the run again") from None
