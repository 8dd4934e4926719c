import numpy as np
import pytest

import symcrab
from tests.support.models import random_state, relative_error
from tests.support.stock_kane import StockKane


def part_of_the_crab(crab, joint, legs, segments):
    tables = crab.to_dict()
    body = {key: tables["bodies"]["carapace"][key] for key in ("shape", "size", "mass")} | {"joint": {"type": joint}}
    each = {name: tables["limbs"]["legs"]["each"][name] for name in legs}
    for limb in each.values():
        del limb["phase"]
        limb["bodies"] = {name: limb["bodies"][name] | {"points": {}} for name in segments or limb["bodies"]}
        for table in limb["bodies"].values():
            table["joint"] = {key: table["joint"][key] for key in ("type", "axis")}
    return {"format": 1, "bodies": {"carapace": body}, "limbs": {"legs": {"each": each}}}


@pytest.mark.parametrize(
    ("joint", "legs", "segments", "speeds"),
    [
        pytest.param("welded", ["R1"], None, 6, id="a whole leg"),
        pytest.param("free", ["R1", "R4", "L2"], ["merus", "carpus"], 12, id="a small animal"),
    ],
)
def test_mass_matrix_and_forcing_are_those_of_kanes_method(crab, joint, legs, segments, speeds):
    tables = part_of_the_crab(crab, joint, legs, segments)
    eq, stock = symcrab.generate(tables), StockKane(tables).functions()
    assert len(eq.speeds) == speeds
    random = np.random.default_rng(0)
    for _ in range(5):
        q, u, _ = random_state(eq, random)
        mass_matrix, forcing = stock(q, 5 * u)
        # Entries span five orders, so each is measured against its own row and column.
        scale = np.sqrt(np.outer(np.diag(mass_matrix), np.diag(mass_matrix)))
        assert np.abs((eq.mass_matrix(q) - mass_matrix) / scale).max() < 1e-13
        assert relative_error(eq.forcing(q, 5 * u), forcing[:, 0]) < 1e-13
        np.testing.assert_allclose(eq.forcing(q, 5 * u), forcing[:, 0], rtol=1e-10)
