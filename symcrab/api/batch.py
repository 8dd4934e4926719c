"""Many runs of one model, each with its own numbers. Sweeps and optimisers stand on this."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from symcrab.api.simulate import prepare, run_prepared
from symcrab.api.summary import summary
from symcrab.errors import DivergenceError, InputError
from symcrab.model.model import Model
from symcrab.model.user_model import UserModel

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class Variation:
    """How one run differs, as the arguments of `simulate` would say it."""

    parameters: Mapping[str, Any] = field(default_factory=dict)
    initial: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """`reason` says why a run diverged, or why its numbers were refused. A run that finished has its `figures`."""

    status: Literal["ok", "diverged", "refused"]
    reason: str = ""
    figures: Mapping[str, Any] = field(default_factory=dict)
    doubts: Sequence[str] = ()  # what `simulate` would warn of
    run: xr.Dataset | None = None


@dataclass(frozen=True)
class Batch:
    """What the runs share. `settings` are keyword arguments of `simulate`. It can be pickled, to run elsewhere."""

    model: Model | UserModel
    scenario: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    trajectories: bool = False

    def run(self, variations: Sequence[Variation], workers: int | None = None) -> list[Result]:
        """Return a result for each, in order. It does not depend on the others, nor on the number of threads."""
        with ThreadPoolExecutor(workers or available_cores()) as pool:
            try:
                return list(pool.map(self._one, variations))
            finally:
                pool.shutdown(cancel_futures=True)

    def _one(self, variation: Variation) -> Result:
        initial, doubts = {**self.settings.get("initial", {}), **variation.initial}, list[str]()
        try:
            model = self.model.with_parameters(variation.parameters) if variation.parameters else self.model
            scenario, sampler = prepare(model, self.scenario, {**self.settings, "initial": initial})
            run = run_prepared(sampler, scenario, doubts.append)
        except InputError as error:
            return Result("refused", str(error))
        except DivergenceError as error:
            return Result("diverged", str(error), {}, doubts, error.run if self.trajectories else None)
        return Result("ok", "", summary(run), doubts, run if self.trajectories else None)


def available_cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
