import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symcrab import InputError, SymcrabWarning
from symcrab.api.tuning.recorded import signals_of
from symcrab.formats.series import Signal, read_series

CLEAN = "time (s),L1.merus (deg),L1 Fz (N)\n0,1.5,0.25\n0.013,,0.5\n0.02,-3,\n"
VALUES = [[np.radians(1.5), 0.25], [np.nan, 0.5], [np.radians(-3), np.nan]]


@pytest.fixture(scope="module")
def read(walk, tmp_path_factory):
    signals, path = list(signals_of(walk)), tmp_path_factory.mktemp("series") / "lab.csv"

    def read_text(text, encoding="utf-8", signals=signals):
        path.write_bytes(text.encode(encoding))
        return read_series(path, signals)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper(),
        CLEAN.replace("\n", "\ns,-,N\n", 1),
        "Trial 4,,\n\n" + CLEAN.replace("\n", "\r\n") + ",,\nMean,1,2\n",
        CLEAN.replace(",", ";").replace(".", ",").replace("L1,merus", "L1.merus"),
        CLEAN.replace(",,", ",#N/A,").replace("-3,", "\N{MINUS SIGN}3,NaN").replace(",", "\t"),
        "Time,L1.merus,L1 z\nms,°,mN\n0,1.5,250\n13,,500\n20,-3\n",
        "t_ms,l1_merus_angle_deg,force_L1_z_N\n0,1.5,0.25\n13,,0.5\n20,-3,\n",
        "time (s),q[L1.merus] [deg],contact_force[L1][z] (N)" + CLEAN[CLEAN.index("\n") :],
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_table_reads_the_same_however_it_was_saved(read, text, encoding):
    series = read(text, encoding)
    assert [signal.name for signal in series.signals] == ["q[L1.merus]", "contact_force[L1][z]"]
    np.testing.assert_allclose(series.times, [0, 0.013, 0.02])
    np.testing.assert_allclose(series.values, VALUES)


def test_a_workbook_is_read(walk, tmp_path):
    book = openpyxl.Workbook()
    for row in (CLEAN.split("\n")[0].split(","), [0, 1.5, 0.25], [0.013, None, 0.5], [0.02, -3]):
        book.active.append(row)
    book.save(tmp_path / "lab.xlsx")
    np.testing.assert_allclose(read_series(tmp_path / "lab.xlsx", list(signals_of(walk))).values, VALUES)


@pytest.mark.parametrize(
    ("header", "name", "factor"),
    [
        ("L1.merus (deg/s)", "u[L1.merus]", np.pi / 180),
        ("L1.merus.rate (rad/s)", "u[L1.merus]", 1),
        ("L1_merus_speed_deg_per_s", "u[L1.merus]", np.pi / 180),
        ("L1.merus (Nm)", "torque[L1.merus]", 1),
        ("L1.merus torque [mN m]", "torque[L1.merus]", 1e-3),
        ("L1 x (mm)", "position[L1][x]", 1e-3),
        ("L1.knee.z (cm)", "position[L1.knee][z]", 1e-2),
        ("base.vx (km/h)", "u[base.vx]", 1 / 3.6),
        ("base.qw", "q[base.qw]", 1),
        ("CoM z (in)", "center_of_mass[z]", 0.0254),
    ],
)
def test_a_header_and_its_unit_name_a_signal(read, header, name, factor):
    series = read(f"time (s),{header}\n0,2\n")
    assert series.signals[0].name == name and series.values[0, 0] == pytest.approx(2 * factor)


def test_guesses_and_unknown_columns_are_told(read):
    with pytest.warns(SymcrabWarning, match="'t', 'L1.merus': no unit is given"):
        assert read("t,L1.merus\n0,2\n").values[0, 0] == 2
    with pytest.warns(SymcrabWarning, match=r"ignored, as unknown: 'L1.merus sd \(deg\)'"):
        assert read("time (s),L1.merus (rad),L1.merus sd (deg)\n0,2,3\n").values.tolist() == [[2]]


def test_names_that_differ_only_in_punctuation_are_kept_apart(read):
    signals = [Signal(f"q[{name}]", "q", (name,), "m", (name,)) for name in ("a-b", "a.b")]
    assert read("time (s),a.b (m)\n0,1\n", signals=signals).signals == signals[1:]
    with pytest.raises(InputError, match="may be"):
        read("time (s),a b (m)\n0,1\n", signals=signals)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no row has headers"),
        ("frame,L1.merus (deg)\n1,2\n", "no column holds the time"),
        ("time (s),L1.meros (deg)\n1,2\n", "did you mean"),
        ("time (s),L1.merus (kg)\n1,2\n", r"line 1, column 'L1.merus \(kg\)': \(kg\) is no unit"),
        ("time (s),L1.merus (deg),q[L1.merus] (rad)\n1,2,3\n", "mean the same"),
        ("time (s),L1.merus (deg)\n0,1\n1,two\n", "line 3.*cannot read 'two'"),
        ("time (s),L1.merus (deg)\n-1,1\n", "line 2.*zero or more"),
        ("time (s),L1.merus (deg)\n0,1\n0,5,1,5\n", "line 3: has 4 cells"),
        ("time (s),L1.merus (deg)\n00:00:01,1\n", "is a date or a span"),
    ],
)
def test_a_fault_is_placed(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(0, 1e4), st.floats(-1e9, 1e9)), min_size=1, max_size=5))
def test_numbers_are_read_exactly(read, rows):
    series = read("time (s),L1.merus (rad)\n" + "".join(f"{time!r},{value!r}\n" for time, value in rows))
    assert list(zip(series.times, series.values[:, 0], strict=True)) == rows
