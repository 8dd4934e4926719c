"""A user's KanesMethod through `symcrab.generate` and through PyDy's Cython generator.

Both sides are given the formed KanesMethod, in a new process with an empty cache. PyDy is tried with each of its
linear solvers, and is called with arrays, which is its fastest way. Each ratio is against the better solver.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import symcrab
from benchmarks.timing import interleaved
from examples.bicycle import TILT, bicycle
from tests.support.models import relative_error
from tests.support.sympy_models import chain

SOLVERS = ("numpy", "sympy")
ROUNDS = 3
CALLS = 2000


def pendulum():
    model = chain(10)
    return model.kane, model.values | {model.torque: 0.0}, {f"{kind}{n}": 0.1 * n for kind in "qu" for n in range(10)}


def leaning_bicycle():
    return *bicycle(), {"lean": 0.2, "steer": 0.3, "pitch": TILT, "lean_rate": 0.5, "rear_rate": -15}


MODELS = {"10-link pendulum": pendulum, "bicycle": leaning_bicycle}


def generated(side: str, kane, values: dict, initial: dict):
    """Return the right-hand side, and its arguments after `t` and `x`."""
    if side == "symcrab":
        return symcrab.generate(kane, parameters=values, initial=initial).rhs, ()
    from pydy.codegen.ode_function_generators import generate_ode_function

    rhs = generate_ode_function(
        kane.forcing,
        list(kane.q),
        list(kane.u),
        list(values),
        mass_matrix=kane.mass_matrix,
        coordinate_derivatives=kane.q.diff().xreplace(kane.kindiffdict()),
        constants_arg_type="array",
        linear_sys_solver=side,
        generator="cython",
    )
    return rhs, (np.array(list(values.values())),)


def seconds_to_generate(model: str, side: str, cache: str) -> float:
    command = [sys.executable, "-m", __name__, model, side]
    done = subprocess.run(command, env=os.environ | {"SYMCRAB_CACHE": cache}, capture_output=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def compare_generation(model: str) -> bool:
    seconds = {side: [] for side in ("symcrab", "again", *SOLVERS)}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as cache:
            for side, times in seconds.items():
                times.append(seconds_to_generate(model, "symcrab" if side == "again" else side, cache))
    ours, again, *peers = (np.median(times) for times in seconds.values())
    theirs = ", ".join(f"{each:.1f} s with {solver}" for solver, each in zip(SOLVERS, peers, strict=True))
    print(f"  {model}: generating takes {ours:.1f} s, and {again:.2f} s in the next process; PyDy {theirs}")
    print(f"    {min(peers) / ours:.1f} times faster; the goal of 1 is {'met' if min(peers) > ours else 'MISSED'}")
    return min(peers) > ours


def compare_calls(model: str) -> bool:
    kane, values, initial = MODELS[model]()
    x = symcrab.generate(kane, parameters=values, initial=initial).initial_state
    (ours, _), *peers = (generated(side, kane, values, initial) for side in ("symcrab", *SOLVERS))
    error = max(relative_error(ours(0.0, x), np.ravel(rhs(x, 0.0, *rest))) for rhs, rest in peers)

    def many(rhs, *arguments):
        def call() -> None:
            for _ in range(CALLS):
                rhs(*arguments)

        return call

    sides = {"symcrab": many(ours, 0.0, x)}
    sides |= {solver: many(rhs, x, 0.0, *rest) for solver, (rhs, rest) in zip(SOLVERS, peers, strict=True)}
    mine, *theirs = (np.median(times) / CALLS * 1e6 for times in interleaved(sides, 30).values())
    listed = ", ".join(f"{each:.1f} us with {solver}" for solver, each in zip(SOLVERS, theirs, strict=True))
    ratio = min(theirs) / mine
    print(f"  {model}: the right-hand side takes {mine:.2f} us; PyDy {listed}. They differ by {error:.1e}")
    print(f"    {ratio:.1f} times faster; the goal of 5 is {'met' if ratio >= 5 else 'MISSED'}")
    return ratio >= 5 and error < 1e-10


def main() -> bool:
    verdicts = [compare(model) for model in MODELS for compare in (compare_generation, compare_calls)]
    return all(verdicts)


if __name__ == "__main__":
    formed = MODELS[sys.argv[1]]()
    started = time.perf_counter()
    generated(sys.argv[2], *formed)
    print(time.perf_counter() - started)
