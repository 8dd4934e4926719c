"""Drive an engine's memory through time, with the method that its settings name."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from symcrab.api.engine import Engine, Slots
from symcrab.errors import InputError
from symcrab.limits import MAX_RECORDED_VALUES, MAX_STEPS
from symcrab.model.geometry import Array
from symcrab.runtime.loops import Function, ProgramStepper, Recorder, RungeKutta, Stepper

# No mechanism has a speed like this [m/s or rad/s], so a run that reaches it has diverged.
SPEED_BOUND = 1e8
_NUDGE = 1e-9  # of a state, for finite differences
_STEPS_WATCHED, _MOST_STEPS = 10_000, 10**6  # of SciPy's; the second takes minutes
_SHORTEST = 1e-12  # of the duration, for a step that is tried again
_STRAY = 10  # times the tolerance
_SLACK = 1e-6  # of a step, for a duration that is a whole number of them but for rounding


@dataclass(frozen=True)
class Clock:
    """The time is `origin + steps * step` [s], so that a resumed run sees the very times of an unbroken one."""

    origin: float
    steps: int
    step: float

    @property
    def time(self) -> float:
        """The time [s]."""
        return self.origin + self.steps * self.step

    def at_step(self, step: float) -> Clock:
        """Return a clock at the same time that counts steps of this length."""
        return self if step == self.step else Clock(self.time, 0, step)


@dataclass(frozen=True)
class Outcome:
    """The samples, one a row, and when the run ended. `failure` says why, if it ended early."""

    rows: Array
    clock: Clock
    failure: str | None


class Watch(NamedTuple):
    """`warn` is told at once if a solver of SciPy's all but stalls. A thread is interrupted once `halted` says so."""

    warn: Callable[[str], None] | None = None
    halted: Callable[[], bool] | None = None


def integrate(engine: Engine, memory: Array, clock: Clock, recorded: Slots, watch: Watch | None = None) -> Outcome:
    """Advance `memory` by the duration of the engine's settings, sampling the slots `recorded`."""
    warn, halted = watch or Watch()
    if halted and halted():
        raise KeyboardInterrupt
    settings = engine.settings
    fixed_step = settings.method in ("implicit", "rk4")
    clock = clock.at_step(settings.step if fixed_step else settings.sample)
    if settings.duration / clock.step > MAX_STEPS:
        raise InputError(
            f"{settings.duration:g} s in steps of {clock.step:g} s is over {MAX_STEPS:.0e} steps; lengthen them"
        )
    steps = math.floor(settings.duration / clock.step + _SLACK)
    rest = settings.duration - steps * clock.step
    rest = rest if rest > _SLACK * clock.step or not steps else 0.0
    every = max(1, round(min(settings.sample / clock.step, MAX_STEPS)))
    samples = steps // every + 4
    if samples * len(recorded) > MAX_RECORDED_VALUES:
        raise InputError(
            f"this run would record {samples * len(recorded):.1e} numbers, and the limit is {MAX_RECORDED_VALUES:.0e}; "
            "lengthen `sample`, or run it in parts with `resume`"
        )
    rows = np.empty((samples, len(recorded)))
    recorder = Recorder(engine.programs["observe"], recorded, rows, engine.u, SPEED_BOUND)
    memory[engine.clock : engine.clock + engine.clocks], recorder.halted = clock.time, halted
    if not recorder.record(memory):
        raise InputError("the initial state is too large to compute with; check the initial values and the sizes")
    if fixed_step:
        clock, failure = _fixed_steps(engine, memory, recorder, clock, steps, rest, every)
    else:
        clock, failure = _scipy_steps(engine, memory, recorder, clock, steps, rest, warn)
    return Outcome(rows[: recorder.filled], clock, failure)


def _smooth_stretches(engine: Engine, start: float, end: float) -> Iterator[float]:
    """Yield the end [s] of each stretch of time over which the discrete state holds."""
    if period := engine.poll_period:
        for poll in range(math.floor(start / period + _SLACK) + 1, math.ceil(end / period - _SLACK)):
            yield poll * period
    yield end


def stepper_for(engine: Engine, memory: Array, step: float) -> Stepper:
    """Make a memory ready for fixed steps of this length [s], and return what takes them."""
    if (period := engine.poll_period) and step > period * (1 + _SLACK):
        raise InputError(f"the step of {step:g} s is longer than `sequence.period`, {period:g} s; shorten the step")
    programs = engine.programs
    if engine.settings.method == "implicit":
        engine.set_step(memory, step)
        return ProgramStepper(memory, engine.clock, programs["step"])
    programs["rhs"](memory)
    return RungeKutta(memory, engine.clock, programs["rhs"], programs["tidy"], *engine.continuous, step)


def _fixed_steps(
    engine: Engine, memory: Array, recorder: Recorder, clock: Clock, steps: int, rest: float, every: int
) -> tuple[Clock, str | None]:
    for step, count in ((clock.step, steps), (rest, 1)):  # a last, shorter step ends on the duration
        if step and count:
            clock = clock.at_step(step)
            stepper = stepper_for(engine, memory, step)
            stepper.clocks = engine.clocks
            sound = recorder.run(stepper, clock.origin, step, clock.steps, clock.steps + count, every)
            clock = Clock(clock.origin, recorder.reached, step)
            if not sound:
                return clock, blame(engine, memory)
    return clock, None


def blame(engine: Engine, memory: Array) -> str:
    """Return the symptom and the likely cause of a divergence under a fixed step."""
    speeds = np.abs(memory[engine.u])
    symptom = "the state is no longer finite"
    if np.isfinite(speeds).all() and speeds.max() > SPEED_BOUND:
        symptom = f"the speed of {engine.names.speeds[int(speeds.argmax())]!r} passed {SPEED_BOUND:g}"
    step = engine.settings.step
    if engine.settings.method == "rk4":
        return (
            f"{symptom}. The likely cause is a step ({step:g} s) too long for the stiffest contact, gain or damper; "
            f"shorten it, or use the method {_sturdy(engine)}"
        ) + (f". Also {engine.advice}" if engine.has_formulas else "")
    return f"{symptom}. The likely cause is a step ({step:g} s) too long for {engine.stiff_parts}; shorten it"


def _sturdy(engine: Engine) -> str:
    """Return the method that copes best with stiffness."""
    return '"implicit"' if "step" in engine.programs else '"Radau"'


def _stalled(engine: Engine, time: float, pace: float) -> str:
    return (
        f"{engine.name}: at {time:.6g} s, {engine.settings.method} is down to steps of {pace:.1e} s, and may take very "
        f"long. Smooth any jump, such as a sign by tanh; or use a fixed step, or {_sturdy(engine)} if it is stiff"
    )


class _NotFinite(Exception):
    pass


def _scipy_steps(
    engine: Engine,
    memory: Array,
    recorder: Recorder,
    clock: Clock,
    steps: int,
    rest: float,
    warn: Callable[[str], None] | None,
) -> tuple[Clock, str | None]:
    import scipy.integrate

    settings, programs = engine.settings, engine.programs
    states, rates = engine.continuous
    function = Function(programs["rhs"], [np.array([engine.clock], dtype=np.intp), states], rates)

    def rhs(time: float, state: Array) -> Array:
        rows = np.ascontiguousarray(state).reshape(-1, len(states))
        out = np.empty(rows.shape)
        if function(memory, (np.array([[time]], dtype=float), rows), out) >= 0:
            raise _NotFinite
        return out.reshape(state.shape)

    def jacobian(time: float, state: Array) -> Array:
        # SciPy's own differences keep lengthening their step along a state that nothing depends on, until it overflows.
        nudges = _NUDGE * np.maximum(np.abs(state), 1.0)
        slopes: Array = (rhs(time, state + np.diag(nudges)) - rhs(time, state)).T / nudges
        return slopes

    def settle(time: float, state: Array) -> None:
        memory[engine.clock], memory[states] = time, state
        programs["tidy"](memory)  # first, as under "rk4", so that the efforts are those after a poll
        programs["rhs"](memory)
        programs["tidy"](memory)

    end = Clock(clock.origin, clock.steps + steps, clock.step)
    end = Clock(end.time, 1, rest) if rest else end
    times = clock.origin + np.arange(clock.steps + 1, clock.steps + steps + 1) * clock.step
    times = np.append(times, end.time) if rest else times
    advice = f"Check the gains and the initial state, or use the method {_sturdy(engine)}"
    advice = f"{advice}. Also {engine.advice}" if engine.has_formulas else advice
    stiff = {"jac": jacobian} if settings.method in ("Radau", "BDF", "LSODA") else {}

    def has_strayed(state: Array) -> bool:
        return bool((np.abs(memory[states] - state) > _STRAY * settings.tolerance * (1 + np.abs(state))).any())

    def started(time: float, state: Array, until: float, **options: float) -> Any:
        method, tolerance = getattr(scipy.integrate, str(settings.method)), settings.tolerance
        # From rest, a solver would stride over a user's pulse.
        longest = settings.sample if engine.reads_time else np.inf
        return method(rhs, time, state, until, rtol=tolerance, atol=tolerance, max_step=longest, **stiff, **options)

    def stepped(solver: Any) -> tuple[Any, str | None]:
        """Take a step, and a shorter one where a trial leaves the finite numbers."""
        time, state, length = solver.t, solver.y.copy(), min(solver.step_size or np.inf, solver.t_bound - solver.t)
        while True:
            try:
                return solver, solver.step()
            except _NotFinite:
                if length < _SHORTEST * settings.duration:
                    raise
                solver, length = started(time, state, solver.t_bound, first_step=length), length / 8

    time, sampled, taken, watched_from = clock.time, 0, 0, clock.time
    try:
        for until in _smooth_stretches(engine, time, end.time):
            solver = started(time, memory[states], until)
            while solver.status == "running":
                if recorder.halted and recorder.halted():
                    raise KeyboardInterrupt
                solver, message = stepped(solver)
                if solver.status == "failed":
                    return Clock(time, 0, clock.step), f"SciPy's {settings.method} gave up: {message} {advice}"
                time, due = solver.t, int(np.searchsorted(times, solver.t, side="right"))
                if not (taken := (taken + 1) % _STEPS_WATCHED):
                    pace, watched_from = (time - watched_from) / _STEPS_WATCHED, time
                    if warn and end.time - time > _MOST_STEPS * pace:
                        warn(_stalled(engine, time, pace))
                        warn = None
                if due > sampled:
                    between = solver.dense_output()
                    for each in times[sampled:due]:
                        settle(each, between(each))
                        if not recorder.record(memory):
                            raise _NotFinite
                    sampled = due
                settle(time, solver.y)
                if not np.abs(memory[engine.u]).max() <= SPEED_BOUND:
                    raise _NotFinite
                # The solver's own state is not projected onto the constraints, so it starts afresh once it has strayed.
                if engine.is_constrained and solver.status == "running" and has_strayed(solver.y):
                    solver = started(time, memory[states], until)
    except _NotFinite:
        return Clock(time, 0, clock.step), f"the state grew without bound, or its rate is not finite. {advice}"
    return end, None
