"""Cut the runs that are still to be made into chunks of about a second each, and make them in this process."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Generator, Iterable

from symcrab.api.batch import available_cores
from symcrab.api.sweeping.design import Design
from symcrab.api.sweeping.job import Job
from symcrab.formats.chunks import Chunk

_SECONDS = 1.0  # of a chunk, which is what a kill may cost
_RUNS_A_THREAD = 4  # a chunk has a multiple of this, which fills a vector's lanes
_MOST_RUNS, _MOST_NUMBERS = 1024, 2**21  # of a chunk, which bound the memory
_GROWTH = 4


class Pace:
    """Hands out the runs that no range in `finished` has. It is true while there are any."""

    def __init__(self, total: int, finished: Iterable[range], threads: int) -> None:
        edges = [0, *sorted(edge for runs in finished for edge in (runs.start, runs.stop)), total]
        self._gaps = deque(filter(None, map(range, edges[::2], edges[1::2])))
        self._least = self._size = _RUNS_A_THREAD * threads

    def __bool__(self) -> bool:
        return bool(self._gaps)

    def take(self, shared_by: int = 1) -> range:
        """Return the next runs. Near the end they are fewer, so that those who share the rest finish together."""
        gap = self._gaps.popleft()
        size = min(self._size, max(self._least, len(gap) // shared_by))
        if rest := gap[size:]:
            self._gaps.appendleft(rest)
        return gap[:size]

    def learn(self, chunk: Chunk, seconds: float) -> None:
        """Fit the size of later chunks to how long this one took, and to how much it holds."""
        count = len(chunk.runs)
        fitting = count * min(_SECONDS / max(seconds, 1e-6), _MOST_NUMBERS / max(chunk.size, 1))
        size = int(min(fitting, _GROWTH * max(count, self._least), _MOST_RUNS))
        self._size = max(1, size // self._least) * self._least


def in_threads(
    job: Job, design: Design, finished: Iterable[range], workers: int | None
) -> Generator[Chunk, None, None]:
    """Yield a chunk at a time of the runs that are not `finished`."""
    pace = Pace(design.total, finished, workers or available_cores())
    while pace:
        runs, started = pace.take(), time.perf_counter()
        chunk = job.run(runs, design.columns(runs), workers)
        pace.learn(chunk, time.perf_counter() - started)
        yield chunk
