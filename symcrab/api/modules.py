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


def find_compiled(structure: Structure) -> Compiled | None:
    """Return the module if it is built already. This needs neither SymPy, Cython nor a compiler."""
    key = structure_key(structure)
    if key not in _loaded:
        if shipped := load_shipped(key):
            _loaded[key] = Compiled(*shipped)
        elif module := (entry := CacheEntry(key)).load():
            _loaded[key] = Compiled(module, entry.source)
    return _loaded.get(key)


def compiled_for(structure: Structure, name: str, force: bool = False) -> Compiled:
    """Return the module, building it with progress on standard error if need be, or if `force` is set."""
    if not force and (found := find_compiled(structure)):
        return found
    started = time.perf_counter()

    def report(stage: str) -> None:
        print(f"symcrab: {name!r} [{time.perf_counter() - started:4.1f} s] {stage}", file=sys.stderr, flush=True)

    def derive_and_emit() -> str:
        report("deriving Kane's equations")
        return emit(structure)

    key = structure_key(structure)
    entry = CacheEntry(key)
    _loaded[key] = Compiled(entry.build(derive_and_emit, report, force), entry.source)
    report("ready, and cached for next time")
    return _loaded[key]
