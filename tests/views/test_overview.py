import numpy as np
import pytest

import symcrab
from tests.support.models import pendulum_tables


@pytest.mark.parametrize(("suffix", "start"), [(".png", b"\x89PNG"), (".svg", b"<?xml"), (".pdf", b"%PDF")])
def test_a_smooth_run_is_drawn_in_each_format(tmp_path, suffix, start):
    run = symcrab.simulate(pendulum_tables(), initial={"arm": 1})
    figure = symcrab.plot(run, tmp_path / f"swing{suffix}")
    assert (tmp_path / f"swing{suffix}").read_bytes().startswith(start)
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), run["q"][:, 0])


def test_a_walk_shows_the_feet_and_not_the_knees(walk):
    footfalls, heights = symcrab.plot(walk).axes[:2]
    assert sorted(label.get_text() for label in footfalls.get_yticklabels()) == [
        f"{side}{leg}" for side in "LR" for leg in "1234"
    ]
    np.testing.assert_array_equal(heights.lines[0].get_ydata(), walk["position"].sel(point="R1", axis="z"))
