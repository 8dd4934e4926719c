"""Find the compiled module for a structure: in this process, among those installed, in the cache, or by building it."""

from __future__ import annotations

import sys
import time
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from symcrab.backends.cache import CacheEntry
from symcrab.backends.fingerprint import structure_key
from symcrab.backends.shipped import load_shipped
from symcrab.model.structure import Structure


class Compiled(NamedTuple):
    """A loaded module, and the file with the Cython text that it was built from."""

    module: ModuleType
    source: Path


_loaded: dict[str, Compiled] = {}


def emit(structure: Structure) -> str:
    """Derive a structure's equations, and return them as Cython text."""
    from symcrab.backends.cython import emit_cython
    from symcrab.derivation.programs import derive

    return emit_cython(derive(structure))


def compiled_for(structure: Structure, name: str, force: bool = False) -> Compiled:
    """Return the module, building it with progress on standard error if need be, or if `force` is set."""
    key = structure_key(structure)
    if not force and key in _loaded:
        return _loaded[key]
    shipped = None if force else load_shipped(key)
    _loaded[key] = Compiled(*shipped) if shipped else _from_cache(structure, key, name, force)
    return _loaded[key]


def _from_cache(structure: Structure, key: str, name: str, force: bool) -> Compiled:
    entry = CacheEntry(key)
    module = None if force else entry.load()
    if module is None:
        started = time.perf_counter()

        def report(stage: str) -> None:
            print(f"symcrab: {name!r} [{time.perf_counter() - started:4.1f} s] {stage}", file=sys.stderr, flush=True)

        def derive_and_emit() -> str:
            report("deriving Kane's equations")
            return emit(structure)

        module = entry.build(derive_and_emit, report, force)
        report("ready, and cached for next time")
    return Compiled(module, entry.source)
