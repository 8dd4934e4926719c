"""Make a sweep's chunks on the workers of a Dask scheduler. Only plain data travels, in either direction."""

from __future__ import annotations

import queue
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from symcrab.api.sweeping.design import Design
from symcrab.api.sweeping.job import Job, release
from symcrab.api.sweeping.pace import Pace
from symcrab.errors import BuildError, InputError, SymcrabError
from symcrab.formats.chunks import Chunk

_CONNECT_SECONDS = 3
_POLL_SECONDS = 0.5
_CHUNKS_A_THREAD = 2  # in flight, so that none waits for its next


def on_cluster(
    address: str, job: Job, design: Design, finished: Iterable[range], workers: int | None
) -> Generator[Chunk, None, None]:
    """Yield chunks of the runs that are not `finished`, in any order. Dask repeats those of a worker that dies."""
    pace, task, said = Pace(design.total, finished, workers or 1), _portable_task(), False
    in_flight: set[Any] = set()
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with _connected(address) as client:
        while pace or in_flight:
            threads = sum(client.nthreads().values())
            if not threads and not said:
                print(f"symcrab: waiting for a worker to join the scheduler at {address}", file=sys.stderr, flush=True)
            said, room = not threads, _CHUNKS_A_THREAD * max(threads, 1)
            while pace and len(in_flight) < room:
                runs = pace.take(shared_by=room)
                arguments = (tuple(job), runs.start, runs.stop, design.columns(runs), workers or 1)
                in_flight.add(future := client.submit(task, release(), arguments, pure=False))
                future.add_done_callback(done.put)
            try:
                future = done.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            in_flight.remove(future)
            chunk, seconds = _unpacked(*future.result())
            future.release()
            pace.learn(chunk, seconds)
            yield chunk


def work(
    job: Sequence[Any], start: int, stop: int, columns: Sequence[NDArray[Any]], workers: int
) -> tuple[bytes, float]:
    """Make a chunk on a worker. Returns it with the seconds that it took."""
    started, (*shared, names) = time.perf_counter(), job
    chunk = Job._make([*shared, tuple(map(tuple, names))]).run(range(start, stop), columns, workers)
    return chunk.to_bytes(release()), time.perf_counter() - started


def _portable_task() -> Callable[[str, Sequence[Any]], tuple[str, str, Any]]:
    """Dask sends a nested function whole, so the scheduler needs no symcrab, and a worker can say what it lacks."""

    def sweep_chunk(wanted: str, arguments: Sequence[Any]) -> tuple[str, str, Any]:
        from distributed import get_worker

        worker = get_worker().address
        try:
            from symcrab.api.sweeping import cluster, job
            from symcrab.errors import BuildError
        except ImportError as error:
            return worker, "release", f"no symcrab that can sweep ({error})"
        if job.release() != wanted:
            return worker, "release", f"symcrab {job.release()}"
        try:
            return worker, "chunk", cluster.work(*arguments)
        except BuildError as error:
            return worker, "build", str(error)

    return sweep_chunk


def _unpacked(worker: str, kind: str, content: Any) -> tuple[Chunk, float]:
    if kind == "release":
        raise SymcrabError(f"the worker at {worker} has {content}, and this is {release()}; install the same one there")
    if kind == "build":
        raise BuildError(f"on the worker at {worker}: {content}")
    if (chunk := Chunk.from_bytes(content[0], release())) is None:
        raise SymcrabError(f"results from the worker at {worker} arrived damaged; call the sweep again")
    return chunk, content[1]


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError(
            'a scheduler needs Dask, which is not installed; install symcrab with its extra "cluster", '
            "or run: pip install distributed"
        ) from None
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address!r} ({error}); start one with `dask scheduler`, "
            "and give the address that it prints, such as tcp://127.0.0.1:8786"
        ) from None
    again = "With `out`, the same call goes on from the chunks that are finished"
    try:
        yield client
    except distributed.KilledWorker as error:
        raise SymcrabError(f"one worker after another died on the same runs; check their memory. {again}") from error
    except (OSError, CancelledError) as error:
        raise SymcrabError(f"lost the scheduler at {address}; start it again. {again}") from error
    except Exception as error:
        if client.status == "running":
            raise
        raise SymcrabError(f"lost the scheduler at {address}; start it again. {again}") from error
    finally:
        client.close()
