"""Repeat a run at finer steps, and see how far its figures move."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from symcrab.api.clock import Clock
from symcrab.api.load import Source
from symcrab.api.sampler import BOOKKEEPING
from symcrab.api.simulate import simulate
from symcrab.api.summary import summary
from symcrab.errors import DivergenceError, InputError, SymcrabWarning
from symcrab.formats.results import stored_tables

if TYPE_CHECKING:
    import xarray as xr

_DIVISORS = {"step": (2, 4), "tolerance": (10, 100)}
_LEAST_TOLERANCE = 100 * sys.float_info.epsilon  # SciPy's solvers put this in place of a smaller one
_NOT_RESULTS = ("step", "duration", "wall_time")


@dataclass(frozen=True)
class Figure:
    """A figure of the summary in each run, or None where that run cannot give it.

    `change` is the furthest that a finer run takes it from the first, in SI units, and `relative_change` is that
    over its largest magnitude. Both are None unless the first run and a finer one give the figure.
    """

    values: tuple[float | None, ...]
    change: float | None
    relative_change: float | None

    @classmethod
    def of(cls, values: tuple[float | None, ...]) -> Figure:
        """Measure how far the values move."""
        first, finer = values[0], [value for value in values[1:] if value is not None]
        if first is None or not finer:
            return cls(values, None, None)
        change = max(abs(value - first) for value in finer)
        return cls(values, change, change / max(map(abs, [first, *finer])) if change else 0.0)


@dataclass(frozen=True, repr=False)
class Refinement:
    """The run that was asked for and two finer ones, which had these `levels` of a `setting`: "step" or "tolerance".

    A finer run that did not finish is None. `figures` has every number of the summary, by names such as "distance"
    and "mean_load.L1". `messages` are the warnings and failures of the finer runs.
    """

    setting: str
    levels: tuple[float, ...]
    runs: tuple[xr.Dataset | None, ...]
    figures: Mapping[str, Figure]
    messages: tuple[str, ...]

    @property
    def complete(self) -> bool:
        """Whether every run finished."""
        return all(map(_finished, self.runs))

    def to_dict(self) -> dict[str, Any]:
        """Return all but the runs, as `--json` prints it."""
        return {
            "status": "ok" if self.complete else "incomplete",
            "setting": self.setting,
            "levels": self.levels,
            "figures": {name: asdict(figure) for name, figure in self.figures.items()},
            "messages": self.messages,
        }

    def __repr__(self) -> str:
        levels = ", ".join(f"{level:g}" for level in self.levels)
        return f"<Refinement of {len(self.figures)} figures at {self.setting} {levels}>"


def refine(model: Source, scenario: str | None = None, **settings: Any) -> Refinement:
    """Run as `simulate` does, then again at a half and a quarter of the step, with the same sample times.

    SciPy's methods are repeated at a tenth and a hundredth of their tolerance. A finer run that warns or does not
    finish gives a `SymcrabWarning`, which names its step.

    Raises:
        InputError: A setting or the model cannot be used.
        DivergenceError: The run that was asked for diverged.
    """
    return refinement_of(simulate(model, scenario, **settings))


def refinement_of(run: xr.Dataset) -> Refinement:
    """Repeat a whole run, which may have diverged, from the model and the settings that it holds."""
    settings = stored_tables(run, "settings")
    setting = "step" if summary(run)["step"] else "tolerance"
    runs: list[xr.Dataset | None] = [run]
    messages: list[str] = []
    for divisor in _DIVISORS[setting]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", SymcrabWarning)
            failures = []
            try:
                runs.append((_with_shorter_step if setting == "step" else _with_less_tolerance)(run, settings, divisor))
            except (DivergenceError, InputError) as error:
                runs.append(None)
                failures.append(error)
        where = f"at a {setting} of {settings[setting] / divisor:g}{' s' if setting == 'step' else ''}"
        messages += [f"{where}: {each}" for each in [*(warning.message for warning in caught), *failures]]
    for message in messages:
        warnings.warn(message, SymcrabWarning, stacklevel=3)

    numbers = [dict(_numbers(summary(each))) if each is not None and _finished(each) else {} for each in runs]
    names = dict.fromkeys(name for each in numbers for name in each)
    figures = {name: Figure.of(tuple(each.get(name) for each in numbers)) for name in names}
    levels = tuple(settings[setting] / divisor for divisor in (1, *_DIVISORS[setting]))
    return Refinement(setting, levels, tuple(runs), figures, tuple(messages))


def _finished(run: xr.Dataset | None) -> bool:
    return run is not None and run.attrs["status"] == "ok"


def _with_shorter_step(run: xr.Dataset, settings: Mapping[str, Any], divisor: int) -> xr.Dataset:
    step = settings["step"]
    if "initial_state" in run:
        # Samples fall on counts of steps from the clock's origin, which a resumed run has from the one before it.
        state, entries = run["initial_state"].copy(), {"state": list(BOOKKEEPING[:3])}
        origin, steps, earlier_step = state.loc[entries].values.tolist()
        clock = Clock(origin, int(steps), earlier_step).at_step(step)
        state.loc[entries] = [clock.origin, clock.steps * divisor, step / divisor]
        run = run.assign(initial_state=state)
    sample = step * max(1, round(settings["sample"] / step))  # as the first run rounded it
    return simulate(run, step=step / divisor, sample=sample)


def _with_less_tolerance(run: xr.Dataset, settings: Mapping[str, Any], divisor: int) -> xr.Dataset:
    if settings["tolerance"] / divisor < _LEAST_TOLERANCE:
        raise InputError(f"SciPy's solvers take none below {_LEAST_TOLERANCE:.1e}; start from a larger tolerance")
    return simulate(run, tolerance=settings["tolerance"] / divisor)


def _numbers(figures: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for key, value in figures.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{name}", each) for name, each in value.items())
        elif isinstance(value, float) and key not in _NOT_RESULTS:
            yield key, value
