"""Run candidates within a budget, and remember the best."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from symcrab.api.batch import Batch, Result
from symcrab.api.tuning.space import Space
from symcrab.model.geometry import Array

Judge = Callable[[Result], tuple[float, Array | None]]  # a finished run's cost, and any residuals


class Spent(Exception):
    """The budget has no room for more runs."""


@dataclass(frozen=True)
class Trial:
    """A lower `cost` is better, and a candidate that failed has an infinite one. The model as it is has no `values`."""

    point: Array | None
    values: list[float] | None
    cost: float
    residuals: Array | None
    doubts: Sequence[str]


class Trials:
    """`reserve` is a part of the budget that is kept back, and `report` is told the runs and the best cost so far."""

    def __init__(
        self,
        batch: Batch,
        space: Space,
        judge: Judge,
        budget: int,
        workers: int | None,
        report: Callable[[int, float], None],
    ) -> None:
        self.space, self.budget, self.reserve, self.runs = space, budget, 0, 0
        self._batch, self._judge, self._workers, self._report = batch, judge, workers, report
        self.first = self.best = Trial(None, None, math.inf, None, ())
        self._last: list[Trial] = []
        self.failures = 0
        self.first_failure: Result | None = None

    def begin(self) -> None:
        """Run the model as it is, which stays the best until a candidate beats it."""
        self.first = self.best = self._run([self.space.start if self.space.holds_model else None], [None])[0]

    def at(self, points: Sequence[Array] | Array, short: bool = False) -> list[Trial]:
        """Run points of the unit cube as one batch. `short` rounds their values."""
        inside = [point.clip(0, 1) for point in points]
        values = [self.space.values(point, short) for point in inside]
        if values != [trial.values for trial in self._last] or short:  # a fit with new weights starts where it stopped
            if self.runs + len(points) > self.budget - self.reserve:
                raise Spent
            self._last = self._run(inside, values)
        return self._last

    def _run(self, points: Sequence[Array | None], values: Sequence[list[float] | None]) -> list[Trial]:
        results, trials = self._batch.run([self.space.variation(each) for each in values], self._workers), []
        for point, numbers, result in zip(points, values, results, strict=True):
            cost, residuals = self._judge(result) if result.status == "ok" else (math.inf, None)
            if not math.isfinite(cost):
                cost, residuals = math.inf, None
                self.failures, self.first_failure = self.failures + 1, self.first_failure or result
            trials.append(Trial(point, numbers, cost, residuals, result.doubts))
            self.runs += 1
            if cost < self.best.cost:
                self.best = trials[-1]
        self._report(self.runs, self.best.cost)
        return trials
