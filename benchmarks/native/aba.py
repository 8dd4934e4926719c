"""Pinocchio's forward dynamics with no Python in its loop, in every build that might be the fastest.

Each loop fills `udot` from `q`, `u` and `tau`, which have a row for each state, in Pinocchio's order.
"""

import ctypes
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pinocchio as pin

from benchmarks.native.build import HERE, compilers, from_conda, kept, library, own_loops, pointers

Loops = dict[str, Callable[[], object]]
# Pinocchio has more kinds of joint than Boost's lists hold by default.
BOOST = [
    "-DBOOST_MPL_LIMIT_LIST_SIZE=30",
    "-DBOOST_MPL_LIMIT_VECTOR_SIZE=30",
    "-DBOOST_MPL_CFG_NO_PREPROCESSED_HEADERS",
]


def exact(values: np.ndarray) -> np.ndarray:
    """Return the zeros and ones that rounding has blurred, since CasADi drops only exact ones."""
    blurred = np.abs(values - values.round()) < 1e-14 * np.abs(values).max()
    return np.where(blurred, values.round(), values).ravel()


def joints_of(model: pin.Model) -> list[tuple[int, str, list[float]]]:
    """Return each joint's parent, kind and numbers, as `add_joint` of aba_loop.cpp takes them."""
    joints = []
    for number in range(1, model.njoints):
        seat, body = model.jointPlacements[number], model.inertias[number]
        numbers = np.r_[
            exact(seat.rotation), exact(seat.translation), body.mass, exact(body.lever), exact(body.inertia)
        ]
        joints.append((model.parents[number], model.joints[number].shortname(), numbers.tolist()))
    return joints


def looped(model: pin.Model, q: np.ndarray, u: np.ndarray, tau: np.ndarray, udot: np.ndarray) -> Loops:
    """Return `aba` in C++, from the headers of the `pin` wheel, which lacks only Eigen's."""
    wheel = next(each for each in Path(pin.__file__).parents if (each / "include" / "pinocchio").is_dir())
    flags = ["-O3", "-std=c++17", "-fvisibility-inlines-hidden", *BOOST]
    flags += [f"-isystem{wheel.resolve() / 'include'}", f"-isystem{from_conda('include/eigen3')}"]
    loops = {}
    for compiler in compilers("g++", "clang++"):
        built = library(HERE / "aba_loop.cpp", compiler, *flags, headers=pin.__version__)
        built.robot.restype, built.add_joint.restype = ctypes.c_void_p, ctypes.c_bool
        robot = ctypes.c_void_p(built.robot(*pointers(np.array(model.gravity.linear))))
        for parent, kind, numbers in joints_of(model):
            if not built.add_joint(robot, ctypes.c_long(parent), kind.encode(), *pointers(np.array(numbers))):
                raise NotImplementedError(f"aba_loop.cpp knows no {kind}")
        for world, convention in enumerate(("LOCAL", "WORLD")):
            loop = partial(built.loop, robot, world, *pointers(q, u, tau, udot), ctypes.c_long(len(q)))
            loops[f"{compiler} -O3 and the {convention} convention"] = loop
    return loops


def generated(model: pin.Model, q: np.ndarray, u: np.ndarray, tau: np.ndarray, udot: np.ndarray) -> tuple[str, Loops]:
    """Return words on the C that CasADi writes for `aba`, and its loops."""
    description = json.dumps({"gravity": model.gravity.linear.tolist(), "joints": joints_of(model)})
    script, python = HERE / "casadi_aba.py", from_conda("bin/python")
    with tempfile.TemporaryDirectory() as folder:
        words = subprocess.check_output([python, "-I", script], input=description, text=True, cwd=folder)
        text = Path(folder, "aba.c").read_text()
    source, loops = kept("aba.c", text), {}
    source.write_text(text)
    for compiler, level in product(compilers("gcc", "clang"), ("-O1", "-O2", "-O3")):
        aba = library(source, compiler, level).aba
        loops[f"{compiler} {level}"] = partial(
            own_loops().loop_casadi, aba, *pointers(q, u, tau, udot), len(q), model.nq, model.nv
        )
    return words.strip(), loops
