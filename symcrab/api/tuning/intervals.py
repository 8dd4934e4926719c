"""How well the data determines each fitted value, from the model linearised at the fit."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from symcrab.model.geometry import Array

CONFIDENCE = 0.95
_BLIND = 2e-5  # of the largest singular value, which is about the error of a difference
_INVOLVED = 1e-2  # of a direction in which the fit does not change


class Certainty(NamedTuple):
    """Half of each interval, which is infinite for the sets of `confounded` columns. A set of one has no effect."""

    half_widths: Array
    confounded: list[list[int]]


def certainty(slopes: Array, scatter: Array) -> Certainty:
    """Take the weighted residuals' Jacobian, and the standard deviation of each, which need not be the same."""
    from scipy.sparse.csgraph import connected_components
    from scipy.stats import t

    lengths = np.linalg.norm(slopes, axis=0)
    lengths[lengths == 0] = 1.0
    left, singular, right = np.linalg.svd(slopes / lengths, full_matrices=False)
    seen = singular > _BLIND * singular[0]
    blind = np.abs(right[~seen].T @ right[~seen])
    is_lost = blind.diagonal() > _INVOLVED**2

    informative = max(int(slopes.any(axis=1).sum()), 1)
    freedoms = max(informative - int(seen.sum()), 1)
    by_residual = (right[seen].T / singular[seen]) @ left[:, seen].T  # how each value follows each residual
    deviations = np.linalg.norm(by_residual * scatter, axis=1) / lengths * np.sqrt(informative / freedoms)
    sets = connected_components(blind > _INVOLVED**2, directed=False)[1]
    confounded = [np.flatnonzero(is_lost & (sets == each)).tolist() for each in np.unique(sets[is_lost])]
    return Certainty(np.where(is_lost, np.inf, t.ppf((1 + CONFIDENCE) / 2, freedoms) * deviations), confounded)
