import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import symcrab
from symcrab.formats import results_csv

DATA = Path(__file__).parents[1] / "data"
SUFFIXES = pytest.mark.parametrize("suffix", [".nc", ".csv"])


@pytest.fixture(scope="module")
def run(crab):
    return symcrab.simulate(crab, duration=0.1)


@SUFFIXES
@pytest.mark.parametrize("samples", [1, 11])
def test_a_run_comes_back_identical(run, tmp_path, suffix, samples):
    part = run.isel(time=slice(samples))
    symcrab.save(part, tmp_path / "new folder" / f"run{suffix}")
    xr.testing.assert_identical(symcrab.load_run(tmp_path / "new folder" / f"run{suffix}"), part)


def test_a_csv_file_is_a_plain_table_with_units(run, tmp_path):
    symcrab.save(run, tmp_path / "run.csv")
    table = pd.read_csv(tmp_path / "run.csv")
    np.testing.assert_allclose(table["time (s)"], run["time"])
    np.testing.assert_allclose(table["q[L1.merus] (rad)"], run["q"].sel(coordinate="L1.merus"))
    np.testing.assert_allclose(table["contact_force[R2][z] (N)"], run["contact_force"].sel(contact="R2", axis="z"))


def test_a_csv_file_opens_after_an_editor_has_saved_it(run, tmp_path):
    path = tmp_path / "run.csv"
    symcrab.save(run, path)
    path.write_text(path.read_text() + "\n\n", encoding="utf-8-sig", newline="\n")
    xr.testing.assert_identical(symcrab.load_run(path), run)


@SUFFIXES
def test_format_1_opens_whole_and_goes_on(suffix):
    """The samples are 20 ms of a crab's walk, with friction 0.6."""
    stored = symcrab.load_run(DATA / f"run-format-1{suffix}")
    repeated = symcrab.simulate(stored)
    assert symcrab.load(stored).parameters["ground.friction"] == 0.6
    assert symcrab.summary(stored).keys() == symcrab.summary(repeated).keys()
    for name in ("q", "position", "center_of_mass"):
        xr.testing.assert_allclose(stored[name], repeated[name], atol=1e-6)
    resumed, unbroken = symcrab.simulate(stored, resume=True), symcrab.simulate(stored, duration=0.04)
    np.testing.assert_allclose(resumed["q"][-1], unbroken["q"][-1], atol=1e-6)


@SUFFIXES
def test_a_failed_save_leaves_the_older_file(run, tmp_path, monkeypatch, suffix):
    path = tmp_path / f"run{suffix}"
    symcrab.save(run, path)

    def fill_the_disk(_, aside, **__):
        aside.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(xr.Dataset, "to_netcdf", fill_the_disk)
    monkeypatch.setattr(results_csv, "write_csv", fill_the_disk)
    with pytest.raises(symcrab.InputError, match="No space left"):
        symcrab.save(run.isel(time=[0]), path)
    assert list(tmp_path.iterdir()) == [path]
    xr.testing.assert_identical(symcrab.load_run(path), run)


@SUFFIXES
@pytest.mark.parametrize("kept", [0, 0.3, 0.9])
def test_a_file_cut_short_is_refused(run, tmp_path, suffix, kept):
    path = tmp_path / f"run{suffix}"
    symcrab.save(run, path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(symcrab.InputError, match="is damaged, or is not a run"):
        symcrab.load_run(path)


def rewritten(run, path, change, **dialect):
    symcrab.save(run, path)
    rows = [change(number, row) for number, row in enumerate(csv.reader(path.read_text().splitlines()))]
    with path.open("w", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def test_a_csv_file_opens_after_a_spreadsheet_has_moved_columns_and_used_decimal_commas(run, tmp_path):
    def change(number, row):
        numbers = [cell.replace(".", ",") if number else cell.upper() for cell in row[:-1]]
        return ["checked", *reversed(numbers), row[-1]]

    xr.testing.assert_identical(symcrab.load_run(rewritten(run, tmp_path / "run.csv", change, delimiter=";")), run)


def test_a_spoilt_cell_is_named(run, tmp_path):
    path = rewritten(run, tmp_path / "run.csv", lambda number, row: [row[0], "#N/A", *row[2:]] if number == 3 else row)
    with pytest.raises(symcrab.InputError, match=r"row 4 of column 'q\[base.x\] \(m\)' holds no number"):
        symcrab.load_run(path)


@SUFFIXES
def test_a_newer_format_is_refused(run, tmp_path, suffix):
    symcrab.save(run.assign_attrs(format=2), tmp_path / f"run{suffix}")
    with pytest.raises(symcrab.InputError, match=r"has format 2.*upgrade"):
        symcrab.load_run(tmp_path / f"run{suffix}")


@pytest.mark.parametrize("name", ["run-format-1-sympy.csv", "run-format-1-law.csv"])
def test_the_formulas_in_a_stored_run_still_give_that_run(name):
    stored = symcrab.load_run(DATA / name)
    assert stored["u"][-1].all()
    xr.testing.assert_allclose(symcrab.simulate(stored), stored, rtol=1e-9, atol=1e-12)
    resumed, unbroken = symcrab.simulate(stored, resume=True), symcrab.simulate(stored, duration=0.06)
    xr.testing.assert_allclose(resumed["q"][-1], unbroken["q"][-1], rtol=1e-9)
