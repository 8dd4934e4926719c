"""The directions that fill a tree's three Jacobians of the accelerations, in a number of runs that no lane adds to.

A limb's column is its own response while the hub's sums are held, plus the tree's responses to those sums, each
weighted by what the limb adds to it. That is the Schur complement on the hub.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from symcrab.api.calculus.slopes import Column, Direction, Slopes, singly
from symcrab.api.engine import Place
from symcrab.model.structure import HUB
from symcrab.program.roles import SEED, SLOPE, in_role


def arrow_directions(slopes: Slopes, varied: Mapping[str, Sequence[Place]]) -> list[Direction]:
    """Return directions for the places `varied`, by "q", "u" and "tau". Working columns follow theirs."""
    group_of = {field: group for group, fields in slopes.fields.items() for field in fields}
    size = len(slopes.results)
    sums = {
        (kind, group): [field.removesuffix(ending) for field in fields if field.endswith(ending)]
        for kind in varied
        for ending in [in_role("", f"limb_{kind}")]
        for group, fields in slopes.fields.items()
    }
    totals = dict.fromkeys(total for each in sums.values() for total in each)
    responses = {total: len(varied) * size + number for number, total in enumerate(totals)}
    directions = _whole(slopes, "hub_tau", {number: (total, 0) for total, number in responses.items()})

    rows_of: defaultdict[tuple[str, int], list[int]] = defaultdict(list)
    for row, (field, lane) in enumerate(slopes.results):
        rows_of[group_of[field], lane].append(row)
    results = slopes.slots(slopes.results, SLOPE)
    for block, (kind, places) in enumerate(varied.items()):
        first, program = block * size, f"limb_{kind}"
        directions += _whole(slopes, f"hub_{kind}", {first + row: places[row] for row in rows_of[HUB, 0]})
        # The n-th speed of every limb, of whatever group, goes in one run.
        runs: defaultdict[int, dict[Place, Column]] = defaultdict(dict)
        for (group, lane), rows in rows_of.items():
            if group != HUB:
                earlier = [responses[total] for total in sums[kind, group]]
                weights = slopes.slots([(total, lane) for total in sums[kind, group]], program)
                own = np.array(rows), results[rows], np.array(earlier), weights
                for n, row in enumerate(rows):
                    runs[n][places[row]] = Column(first + row, *own)
        directions += [
            Direction(slopes.programs[program], slopes.slots(run, SEED), [1.0] * len(run), list(run.values()))
            for run in runs.values()
        ]
    return directions


def _whole(slopes: Slopes, program: str, places: Mapping[int, Place]) -> list[Direction]:
    """Return a direction for each place, which fills the whole column of that number."""
    return [
        direction._replace(columns=[direction.columns[0]._replace(number=number)])
        for number, direction in zip(places, slopes.along(singly(places.values()), program), strict=True)
    ]
