"""Whatever names a model, to a model and its equations."""

from __future__ import annotations

import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from symcrab.api.equations import Equations
from symcrab.errors import InputError
from symcrab.formats.model_file import ImportOptions, model_from_tables, read_model
from symcrab.formats.results import RUN_SUFFIXES, is_run, load_run, stored_tables
from symcrab.model.model import Model

if TYPE_CHECKING:
    import xarray as xr

Source: TypeAlias = "str | os.PathLike[str] | Mapping[str, Any] | Model | Equations | xr.Dataset"


def as_run(source: object) -> xr.Dataset | None:
    """Return the run that `source` is, or is the path of."""
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in RUN_SUFFIXES:
        return load_run(source)
    return source if is_run(source) else None


def checked_run(source: object) -> xr.Dataset:
    """Return the run that `source` is or names, or say what it lacks."""
    run = as_run(source)
    if run is None:
        raise InputError(f"expected a run, or its .nc or .csv file, not {reprlib.repr(source)}")
    for name, dimensions in (("energy", ("time", "term")), ("torque", ("time", "speed")), ("positive_work", ("time",))):
        if name not in run or run[name].dims != dimensions or not run[name].size:
            raise InputError(
                f"expected a run or a stretch of one, but this has no {name} over {' and '.join(dimensions)}"
            )
    return run


def load(source: Source, *, floating: bool = False, contacts: Iterable[str] = ()) -> Model:
    """Return a model: bundled (`"crab"`), from a TOML, URDF or MJCF file, from tables like a file's, or a run's.

    Args:
        floating: Free the root link of a URDF or MJCF file.
        contacts: Links of such a file that get a ground contact at their origin, under their own name.
    """
    options = ImportOptions.checked(floating, contacts)
    if isinstance(source, Model):
        return options.unused_by(source)
    if isinstance(source, Equations):
        return options.unused_by(source.model)
    if (run := as_run(source)) is not None:
        return options.unused_by(Model(stored_tables(run, "model"), "the run's model"))
    if isinstance(source, str | os.PathLike):
        return read_model(source, options)
    if isinstance(source, Mapping):
        return model_from_tables(dict(source), options)  # type: ignore[arg-type]
    raise InputError(f"expected a model, its name or its path, not {reprlib.repr(source)}")


def generate(model: Source, scenario: str | None = None, *, force: bool = False) -> Equations:
    """Return a model's compiled equations. They are derived and compiled once per structure, then cached.

    `scenario` chooses the control in `rhs` and the initial state. `force` uses nothing that was built before.
    """
    if scenario is None and isinstance(model, Equations):
        scenario = model.scenario
    elif scenario is None and (run := as_run(model)) is not None:
        model, scenario = run, run.attrs.get("scenario")
    return Equations(load(model), scenario, force)
