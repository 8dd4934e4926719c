"""Run the benchmarks named on the command line, or all of them. Run nothing else meanwhile."""

import argparse
import os
import platform
from importlib.metadata import version

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
if hasattr(os, "sched_setaffinity"):  # compilers and other child processes inherit this
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

# NumPy reads those variables on import.
from benchmarks import derivatives, dynamics, exported, generation, robots, scaling, sympy_models, walking  # noqa: E402

BENCHMARKS = {
    "dynamics": dynamics,
    "derivatives": derivatives,
    "walking": walking,
    "exported": exported,
    "scaling": scaling,
    "generation": generation,
    "robots": robots,
    "sympy": sympy_models,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=" or ".join(BENCHMARKS))
names = parser.parse_args().names or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"no benchmark is called {', '.join(unknown)}")

packages = ", ".join(f"{name} {version(name)}" for name in ("mujoco", "pin", "pydy", "sympy", "Cython"))
print(f"{platform.machine()}, Python {platform.python_version()}, {packages}")
verdicts = []
for name in names:
    print(f"\n{name}: {BENCHMARKS[name].__doc__.splitlines()[0]}", flush=True)
    verdicts.append(BENCHMARKS[name].main())
raise SystemExit(0 if all(verdicts) else 1)
