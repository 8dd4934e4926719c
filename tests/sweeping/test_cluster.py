"""A real scheduler and real workers, each a process that listens on 127.0.0.1 alone."""

import json
import socket
import sys
from pathlib import Path

import pytest
import xarray as xr
from distributed import Client

import symcrab
from tests.support.processes import finish, start
from tests.support.sweeps import wait_until

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Dask can find its own address by asking for the route to a public one.
LOOPBACK = "import distributed.utils; distributed.utils._get_ip = lambda *_, **__: '127.0.0.1'"
# A worker that never finishes its chunk, so that it is sure to hold one when it dies.
STALL = """
import pathlib, time, symcrab.api.batch
symcrab.api.batch.Batch.run = lambda *_: (pathlib.Path("stalled").touch(), time.sleep(600))
"""
FRICTION = "ground.friction"


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self.scheduler = self.started("dask_scheduler", "pass", "--port", 0, "--scheduler-file", file)
        wait_until(lambda: file.exists() and file.read_text().endswith("}"), self.scheduler)
        self.address = json.loads(file.read_text())["address"]

    def started(self, program, prelude, *arguments, **environment):
        script = f"{LOOPBACK}\n{prelude}\nfrom distributed.cli.{program} import main\nmain()"
        quiet = {"DASK_LOGGING__DISTRIBUTED": "critical", "DASK_TEMPORARY_DIRECTORY": self.folder}
        self.processes.append(start("-c", script, *arguments, *LOCAL, **quiet, **environment))
        return self.processes[-1]

    def worker(self, name, prelude="pass", **environment):
        options = (self.address, "--no-nanny", "--nthreads", 1, "--name", name)
        return self.started("dask_worker", prelude, *options, SYMCRAB_CACHE=self.folder / name, **environment)

    def sweep(self, line):
        self.processes.append(start("-m", "symcrab", "sweep", *line.split(), "--scheduler", self.address))
        return self.processes[-1]

    def stop(self, since=0):
        while self.processes[since:]:
            self.processes[-1].kill()
            finish(self.processes.pop())


@pytest.fixture(scope="module")
def _shared(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(_shared):
    """A scheduler with no workers."""
    yield _shared
    _shared.stop(since=1)


def chunks():
    return list(Path().glob("runs.nc.*.chunks/0*.chunk"))


def test_a_worker_dies_midway_and_the_result_is_the_local_one(crab, cluster):
    doomed, _ = cluster.worker("doomed", STALL), cluster.worker("survivor")
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        process = cluster.sweep(f"crab --vary {FRICTION}=0.2:0.8:40 --duration 0.1 --out runs.nc")
        in_flight = []

        def is_midway():
            in_flight.append(sum(map(len, client.processing().values())))
            return chunks() and Path("stalled").exists()

        wait_until(is_midway, process)
        doomed.kill()
    assert 0 < max(in_flight) <= 4
    assert finish(process).returncode == 0
    expected = symcrab.sweep(crab, {FRICTION: "0.2:0.8:40"}, duration=0.1)
    xr.testing.assert_identical(symcrab.load_run("runs.nc"), expected)


def test_a_worker_compiles_a_users_equations_into_its_own_cache(spring, cluster, batches):
    cluster.worker("builder")
    arguments = {"vary": {"k": (1, 9), "x": (0, 1)}, "latin": 30, "duration": 0.1, "step": 0.01, "trajectories": True}
    runs = symcrab.sweep(spring, scheduler=cluster.address, **arguments)
    assert not batches
    assert len(list((cluster.folder / "builder").glob("*.pyx"))) == 1
    xr.testing.assert_identical(runs, symcrab.sweep(spring, **arguments))


@pytest.mark.parametrize(
    ("prelude", "words"),
    [
        ("pass", r"on the worker at tcp://127.0.0.1:\d+: .* there is no C compiler"),
        ("import symcrab; symcrab.__version__ = '0.0.1'", r"has symcrab 0\.0\.1 .* install the same one there"),
        ("import sys; sys.modules['symcrab'] = None", "has no symcrab"),
    ],
)
def test_a_worker_says_what_it_lacks(spring, cluster, prelude, words):
    cluster.worker("lacking", prelude, CC="no-such-compiler")
    with pytest.raises(symcrab.SymcrabError, match=words):
        symcrab.sweep(spring, {"k": [1, 2]}, scheduler=cluster.address)


def test_a_lost_scheduler_ends_the_sweep_and_its_chunks_stay(tmp_path):
    cluster = Cluster(tmp_path)
    try:
        cluster.worker("only")
        process = cluster.sweep(f"crab --vary {FRICTION}=0.2:0.8:5000 --out runs.nc")
        wait_until(chunks, process)
        cluster.scheduler.kill()
        done = finish(process)
    finally:
        cluster.stop()
    assert done.returncode == 1
    assert "error: lost the scheduler" in done.stderr
    assert chunks()


def test_a_scheduler_that_is_not_there(crab):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(symcrab.InputError, match="no Dask scheduler answers at"):
            symcrab.sweep(crab, {FRICTION: [1]}, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}", out="runs.nc")
    assert not list(Path().iterdir())


def test_the_extra_is_named_where_dask_is_missing(crab, cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(symcrab.InputError, match='its extra "cluster"'):
        symcrab.sweep(crab, {FRICTION: [1]}, scheduler=cluster.address)
