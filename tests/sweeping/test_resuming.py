import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import symcrab
from symcrab.api.batch import Batch
from symcrab.api.sweeping import pace
from symcrab.formats.slabs import slabs
from tests.support.processes import finish, python, start
from tests.support.sweeps import wait_until

VARY, SETTINGS = {"k": "1:20:20"}, {"duration": 0.1, "step": 0.01, "workers": 1}


def chunks():
    return sorted(Path().glob("runs.nc.*.chunks/0*.chunk"))


@pytest.fixture
def stop_a_sweep(spring, monkeypatch):
    """Leaves the first twelve runs in three chunks."""
    monkeypatch.setattr(pace, "_MOST_RUNS", 4)

    def stopped(**changes):
        run = Batch.run

        def interrupted(self, variations, workers):
            if variations[0].parameters["k"] > 12:
                raise KeyboardInterrupt
            return run(self, variations, workers)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Batch, "run", interrupted)
            symcrab.sweep(spring, VARY, out="runs.nc", **SETTINGS | changes)

    return stopped


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_stopped_command_goes_on_from_its_chunks(crab, how):
    line = "-m symcrab sweep crab --vary ground.friction=0.2:0.8:40 --duration 10 --workers 1 --out runs.nc --json"
    Path("runs.nc").write_text("an older file")
    process = start(*line.split())
    wait_until(chunks, process)
    process.send_signal(how)
    assert finish(process).returncode == (130 if how == signal.SIGINT else -how)
    assert Path("runs.nc").read_text() == "an older file"
    kept = int(chunks()[-1].stem.split("-")[1]) + 1
    assert 0 < json.loads(python(*line.split()).stdout)["resumed"] == kept < 40
    expected = symcrab.sweep(crab, {"ground.friction": "0.2:0.8:40"}, duration=10)
    xr.testing.assert_identical(symcrab.load_run("runs.nc"), expected)
    assert os.listdir() == ["runs.nc"]


@pytest.mark.parametrize("damage", ["none", "a flipped bit", "cut short", "another's place", "another sweep"])
def test_only_runs_without_a_sound_chunk_are_made_again(spring, stop_a_sweep, batches, damage):
    stop_a_sweep(duration=0.2)
    foreign = chunks()[1].read_bytes()
    shutil.rmtree(chunks()[0].parent)
    stop_a_sweep()
    first, second, _ = chunks()
    data, note = second.read_bytes(), first.parent / "notes.txt"
    spoilt = {"a flipped bit": data[:-3] + bytes([data[-3] ^ 1]) + data[-2:], "cut short": data[:-8]}
    second.write_bytes((spoilt | {"another's place": first.read_bytes(), "another sweep": foreign}).get(damage, data))
    note.write_text("mine")
    batches.clear()
    runs = symcrab.sweep(spring, VARY, out="runs.nc", **SETTINGS | {"workers": 2})
    made = [variation.parameters["k"] for batch in batches for variation in batch]
    assert made == [*([] if damage == "none" else range(5, 9)), *range(13, 21)]
    xr.testing.assert_identical(runs, symcrab.sweep(spring, VARY, **SETTINGS))
    assert list(note.parent.iterdir()) == [note]


@pytest.mark.parametrize(
    "change", [{"duration": 0.2}, {"parameters": {"blast": 0.1}}, {"trajectories": True}, {"vary": {"k": "2:21:20"}}]
)
def test_another_sweep_neither_uses_nor_removes_the_chunks(spring, stop_a_sweep, change):
    stop_a_sweep()
    before, arguments = chunks(), {"vary": VARY} | SETTINGS | change
    with pytest.warns(symcrab.SymcrabWarning, match="holds part of a sweep with another"):
        runs = symcrab.sweep(spring, out="runs.nc", **arguments)
    xr.testing.assert_identical(runs, symcrab.sweep(spring, **arguments))
    assert chunks() == before


def test_one_sweep_is_not_made_twice_at_once(spring, monkeypatch):
    monkeypatch.setattr(Batch, "run", lambda *_: symcrab.sweep(spring, VARY, out="runs.nc", **SETTINGS))
    with pytest.raises(symcrab.InputError, match="another process is making this very sweep"):
        symcrab.sweep(spring, VARY, out="runs.nc", **SETTINGS)


def test_a_full_disk_at_the_end_costs_no_run(spring, monkeypatch, batches):
    def fill_the_disk(*_, **__):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(symcrab.InputError, match=r"No space left.*the runs are kept"):
        patch.setattr(xr.Dataset, "to_netcdf", fill_the_disk)
        symcrab.sweep(spring, VARY, out="runs.nc", **SETTINGS)
    batches.clear()
    assert (symcrab.sweep(spring, VARY, out="runs.nc", **SETTINGS)["status"] == "ok").all()
    assert not batches


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.data())
def test_slabs_hold_just_the_entries_asked_for(shape, data):
    numbered = np.arange(np.prod(shape)).reshape(shape)
    entries = range(*sorted(data.draw(st.tuples(*[st.integers(0, numbered.size)] * 2))))
    pieces = list(slabs(entries, shape))
    assert all(numbered[index].ravel().tolist() == list(held) for index, held in pieces)
    assert [entry for _, held in pieces for entry in held] == list(entries)
    assert len(pieces) < 2 * len(shape)
