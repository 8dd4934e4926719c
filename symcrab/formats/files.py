"""Write a file whole or not at all."""

from __future__ import annotations

import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from symcrab.errors import InputError


def check_destination(path: str | os.PathLike[str], suffixes: Collection[str]) -> Path:
    """Return the path of a file to be written, or say why it cannot be, before any work is spent on it."""
    path = Path(os.path.expanduser(path))
    if os.path.isdir(path):
        raise InputError(f"{path}: is a folder; name a file in it")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: cannot write this kind of file; end its name in {' or '.join(suffixes)}")
    folder = next(parent for parent in path.absolute().parents if os.path.exists(parent))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot write in {folder}; choose another place")
    return path


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` only if all goes well. Missing folders are made."""
    target = Path(os.path.realpath(path))
    aside = target.with_name(f".{target.stem[:40]}.{secrets.token_hex(4)}.partial{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield aside
            with aside.open("rb+") as file:
                os.fsync(file.fileno())
            os.replace(aside, target)
        finally:
            aside.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error}); choose another place") from error
