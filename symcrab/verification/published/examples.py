"""The folder examples/, installed as `symcrab._examples` so that `verify` checks the very files people read."""

from __future__ import annotations

import importlib
from importlib.resources import files
from pathlib import Path
from types import ModuleType

_PACKAGE = "symcrab._examples"


def example(name: str) -> ModuleType:
    """Return the module of a script."""
    return importlib.import_module(f"{_PACKAGE}.{name}")


def example_file(name: str) -> Path:
    """Return the path of a model file."""
    return Path(str(files(_PACKAGE) / name))
