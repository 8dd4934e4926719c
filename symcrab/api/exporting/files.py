"""Name the files of exported code, and write all of them or none."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from symcrab.backends.portable.text import MARK, identifier
from symcrab.errors import InputError
from symcrab.formats.files import check_destination, written_aside


def destinations(
    out: str | os.PathLike[str], suffixes: Sequence[str], model_name: str, accepts: Callable[[str], bool]
) -> list[Path]:
    """Return a path for each suffix. `out` is one of them, or else a folder, in which they take the model's name."""
    path = Path(os.path.expanduser(out))

    def allowed(name: str) -> str:
        return next(each for each in (identifier(name), f"{identifier(name)}_model") if accepts(each))

    if os.path.isdir(path) or not path.suffix or os.fspath(out).endswith(("/", os.sep)):
        path /= allowed(model_name) + suffixes[0]
    check_destination(path, suffixes)
    if not accepts(path.stem):
        raise InputError(
            f"{path}: code in this language cannot have that name; call it {allowed(path.stem)}{suffixes[0]}"
        )
    paths = [check_destination(path.with_suffix(suffix), suffixes) for suffix in suffixes]
    for each in paths:
        if os.path.exists(each) and not _is_replaceable(each):
            raise InputError(
                f"{each}: is there already, and symcrab did not write it; choose another name, or remove it"
            )
    return paths


def _is_replaceable(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(200)
    except OSError:
        return False
    return not start or MARK.encode() in start


def write_together(paths: Sequence[Path], texts: Sequence[str]) -> None:
    """Replace no file until all are written."""
    with ExitStack() as stack:
        for path, text in zip(paths, texts, strict=True):
            with stack.enter_context(written_aside(path)).open("wb") as file:
                file.write(text.encode("ascii"))
                file.flush()
                os.fsync(file.fileno())  # a full disk may show only now
