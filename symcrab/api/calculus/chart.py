"""Independent coordinates about a state. All that `equilibrium` and `linearize` know of constraints is here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from symcrab.api.machine import Machine
from symcrab.errors import InputError
from symcrab.model.closing import RANK_FLOOR
from symcrab.model.document import Fault
from symcrab.model.geometry import Array, rotation_from_quaternion
from symcrab.model.structure import AXES

_NEARLY_SINGULAR = 3e-3  # the regularised solve then shows in the derivatives
_TOLERATED_GAP = 1e-6


class Chart(NamedTuple):
    """Allowed states near `x` are `x + offset + basis @ z`, and a change of state has `z = projection @ change`.

    `offset` is a Newton step on the constraints, and so is zero at a state that keeps them.
    """

    names: list[str]  # of the entries of z
    basis: Array
    projection: Array
    offset: Array
    flaw: str | None = None  # why no linear model holds at `x`, and the remedy


def chart_at(machine: Machine, states: Sequence[str], x: Array) -> Chart:
    """Return the chart about one state. A quaternion gives way to a small turn [rad] about its body's own axes."""
    names, basis, projection, offset = list(states), np.eye(len(x)), np.eye(len(x)), np.zeros(len(x))
    kept = np.ones(len(x), bool)
    end = 0
    for node in machine.mechanism.nodes:
        end += len(node.coordinates)
        if len(node.coordinates) > 1:
            whole, vector = slice(end - 4, end), slice(end - 3, end)
            length = np.linalg.norm(x[whole])
            if not length:
                raise InputError(f"the quaternion of {node.name!r} is zero; set {states[end - 4]!r} to 1")
            w, a, b, c = x[whole]
            turns = np.array([[-a, -b, -c], [w, -c, b], [c, w, -a], [-b, a, w]]) / 2
            basis[whole, vector], projection[vector, whole] = turns, 4 * turns.T / length**2
            offset[whole] = x[whole] / length - x[whole]
            names[vector], kept[end - 4] = [f"{node.name}.r{axis}" for axis in AXES], False
    names = [name for name, keep in zip(names, kept, strict=True) if keep]
    chart = Chart(names, basis[:, kept], projection[kept], offset)
    return _within_loops(machine, chart, x) if machine.lanes.loops else chart


def _within_loops(machine: Machine, chart: Chart, x: Array) -> Chart:
    """Return a tree's chart less the coordinates and speeds that its loops determine."""
    looped, speeds, moving = machine.mechanism.looped, len(machine.u), slice(len(machine.q) + len(machine.u))
    try:
        closed = looped.closed_from(x[moving])
    except Fault as fault:
        raise fault.in_source(machine.model.name) from None
    by_speed, by_move = looped.slopes(closed)
    # A free joint's position is in the world's frame, and its speeds are in its own.
    to_moves, start, first = np.eye(speeds), 0, 0
    for node in machine.mechanism.nodes:
        if node.motion == "free":
            to_moves[start : start + 3, start : start + 3] = rotation_from_quaternion(closed[first + 3 : first + 7]).T
        start, first = start + len(node.speeds), first + len(node.coordinates)
    by_place = by_speed @ to_moves
    constraints = np.zeros((2 * len(by_speed), len(chart.names)))
    constraints[:, : 2 * speeds] = np.block([[by_place, 0 * by_speed], [by_move @ to_moves, by_speed]])

    on_pose, on_speeds = np.split(constraints, 2)
    free, within = tangents([(on_pose, dependent_columns(by_place)), (on_speeds, speeds + dependent_columns(by_speed))])
    offset = np.append(closed - x[moving], np.zeros(len(x) - len(closed)))
    flaw = None
    if not np.allclose(x + chart.offset, x + offset, rtol=_TOLERATED_GAP, atol=_TOLERATED_GAP):
        flaw = "leaves a loop open, or has speeds that open one; take it from a run or from `equilibrium`"
    elif machine.loops and is_nearly_singular(by_speed, machine.constraints):
        flaw = "is at or beside a singular pose of the loops, where the motions that they allow jump; move it away"
    return Chart([chart.names[n] for n in free], chart.basis @ within, chart.projection[free], offset, flaw)


def tangents(levels: Sequence[tuple[Array, NDArray[np.intp]]]) -> tuple[NDArray[np.intp], Array]:
    """Return the independent entries, and how all change with each, given constraints' slopes and what they fix."""
    size = levels[0][0].shape[1]
    free = np.setdiff1d(np.arange(size), np.concatenate([dependent for _, dependent in levels]))
    within = np.eye(size)[:, free]
    for rows, dependent in levels:
        within[dependent] = -np.linalg.lstsq(rows[:, dependent], rows @ within)[0]
    return free, within


def is_nearly_singular(jacobian: Array, usual_rank: int) -> bool:
    """Tell whether constraints all but lose some of their rank."""
    values = np.linalg.svd(_with_unit_columns(jacobian), compute_uv=False)
    rank = max(usual_rank, int(np.count_nonzero(values > RANK_FLOOR)))
    return bool(rank and values[rank - 1] < _NEARLY_SINGULAR)


def _with_unit_columns(jacobian: Array) -> Array:
    """Return columns of length one, but for those of mere rounding, which become zero."""
    lengths = np.linalg.norm(jacobian, axis=0)
    return np.asarray(jacobian / np.where(lengths > RANK_FLOOR, lengths, np.inf))


def dependent_columns(jacobian: Array) -> NDArray[np.intp]:
    """Return the columns that the others determine: the later ones, unless they would do so badly."""
    from scipy.linalg import qr

    if not len(jacobian):
        return np.empty(0, np.intp)
    scaled = _with_unit_columns(jacobian)
    order = qr(scaled * np.geomspace(0.01, 1, jacobian.shape[1]), mode="r", pivoting=True)[1]
    return np.asarray(order[: np.linalg.matrix_rank(scaled, RANK_FLOOR)], np.intp)
