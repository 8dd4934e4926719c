"""The folder beside a sweep's file that holds its finished chunks, until the file is whole."""

from __future__ import annotations

import glob
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from symcrab.errors import InputError, SymcrabWarning
from symcrab.formats.chunks import Chunk
from symcrab.formats.files import written_aside

_CHUNK = re.compile(r"(\d+)-(\d+)\.chunk")
_WHOLE, _LOCK = "whole-sweep", "running.lock"
_ASIDE = re.compile(rf"\.(\d+-\d+|{_WHOLE})\.[0-9a-f]+\.partial\.\w+|{_WHOLE}\.\w+")
_DIGITS = 12  # of the identity, in the folder's name


class ChunkFolder:
    """Iterating reads the chunks in order, one at a time. `finished` has the runs of each."""

    def __init__(self, path: Path, identity: str) -> None:
        self.path, self._identity = path, identity
        self.finished: list[range] = []

    def append(self, chunk: Chunk) -> None:
        """Keep a chunk."""
        with written_aside(self._file(chunk.runs)) as aside:
            aside.write_bytes(chunk.to_bytes(self._identity))
        self.finished.append(chunk.runs)

    def __iter__(self) -> Iterator[Chunk]:
        for runs in sorted(self.finished, key=lambda runs: runs.start):
            if (chunk := self._read(runs)) is None:
                raise InputError(f"{self._file(runs)}: was changed during the sweep; call it again to mend that")
            yield chunk

    def scratch(self, suffix: str) -> Path:
        """Return where to put the whole sweep together, so that a kill leaves nothing outside the folder."""
        return self.path / f"{_WHOLE}{suffix}"

    def take_stock(self) -> None:
        """Find the chunks that are sound and are this sweep's. The runs of any other are made again."""
        named = (_CHUNK.fullmatch(name) for name in os.listdir(self.path))
        for start, stop in sorted((int(name[1]), int(name[2]) + 1) for name in named if name):
            if not (self.finished and start < self.finished[-1].stop) and self._read(range(start, stop)):
                self.finished.append(range(start, stop))
        self.remove(_ASIDE)

    def remove(self, *patterns: re.Pattern[str]) -> None:
        """Remove files by their names, so that what someone else has put here stays."""
        for name in os.listdir(self.path):
            if any(pattern.fullmatch(name) for pattern in patterns):
                with suppress(OSError):
                    (self.path / name).unlink()

    def _file(self, runs: range) -> Path:
        return self.path / f"{runs.start:08}-{runs.stop - 1:08}.chunk"

    def _read(self, runs: range) -> Chunk | None:
        try:
            chunk = Chunk.from_bytes(self._file(runs).read_bytes(), self._identity)
        except OSError:
            return None
        return chunk if chunk and chunk.runs == runs else None


@contextmanager
def chunks_beside(out: Path, identity: str) -> Iterator[ChunkFolder]:
    """Yield the folder of one sweep, which no other process may use meanwhile. It is removed if all goes well."""
    import filelock

    target = Path(os.path.realpath(out))
    stem = target.name[:60]
    folder = ChunkFolder(target.with_name(f"{stem}.{identity[:_DIGITS]}.chunks"), identity)
    for other in sorted(set(target.parent.glob(f"{glob.escape(stem)}.{'?' * _DIGITS}.chunks")) - {folder.path}):
        message = (
            f"{other}: holds part of a sweep with another model, design, settings or symcrab, so it is not used; "
            "repeat that call to resume it, or delete the folder"
        )
        warnings.warn(message, SymcrabWarning, stacklevel=2)
    lock = filelock.FileLock(folder.path / _LOCK)  # the system releases it when its holder dies
    try:
        folder.path.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{out}: another process is making this very sweep; wait for it, or stop it") from None
    except OSError as error:
        raise InputError(f"{folder.path}: cannot be written ({error.strerror}); choose another place") from None
    try:
        folder.take_stock()
        yield folder
        folder.remove(_CHUNK, _ASIDE)
    finally:
        lock.release()
        with suppress(OSError):
            if not any(map(_CHUNK.fullmatch, os.listdir(folder.path))):
                (folder.path / _LOCK).unlink(missing_ok=True)
                folder.path.rmdir()
