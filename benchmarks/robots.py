"""Every URDF of example-robot-data against Pinocchio, and the time to generate a humanoid against the crab's.

Each robot is read with a fixed and with a free base. Its programs are interpreted, since compiling them all would
take half an hour; the tests compare compiled ones.
"""

import tempfile
import warnings
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

import symcrab
from benchmarks.generation import cold_generate
from tests.support.interpreter import Interpreted
from tests.support.urdf_peer import disagreement, example_robots

# The files that are at fault, with words of the refusal. Any other refusal fails the benchmark.
FAULTY = {
    "alex_description/alex_psyonic_hands": "it mimics 'index_q1', but no hinge or slide has that name",
    "romeo_description/romeo": "moves no mass",
    "romeo_description/romeo_laas_small": "moves no mass",
    "ur_description/ur3": "has no <link>",
}
NO_JOINTS = {"hector_description/quadrotor_base", "iris_description/iris_simple"}  # so only a free base moves
GOAL = 3


def agrees(name: str, path: Path) -> bool:
    cells, good = [], True
    for floating in (True,) if name in NO_JOINTS else (True, False):
        try:
            with warnings.catch_warnings(action="ignore"):
                eq = Interpreted(symcrab.load(path, floating=floating))
        except symcrab.InputError as error:
            print(f"  {name:58} refused: {str(error).removeprefix(f'{path}: ')[:100]}", flush=True)
            return name in FAULTY and FAULTY[name] in str(error)
        error, allowed = disagreement(eq, path, floating)
        cells.append(f"{len(eq.speeds):4} {error:8.1e} {allowed:8.1e}")
        good &= error <= allowed
    print(f"  {name:58} {'  '.join(cells)}{'' if good else '  FAILS'}", flush=True)
    return good


def without_symmetry(path: Path, out: Path) -> Path:
    """Copy a humanoid, with no limits on the joints of its left side, so that no two limbs share a kernel."""
    tree = ET.parse(path)
    for joint in tree.getroot().findall("joint"):
        if joint.get("type") == "revolute" and "left" in joint.get("name"):
            joint.set("type", "continuous")
    share = next(folder.parent for folder in path.parents if folder.name == "example-robot-data")
    for mesh in tree.iter("mesh"):
        mesh.set("filename", mesh.get("filename").replace("package:/", str(share)))
    tree.write(out)
    return out


def generates_in_time(robots: dict[str, Path]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        talos = robots["talos_data/talos_reduced"]
        humanoids = {
            "Talos, 38 speeds": talos,
            "Talos with no symmetry": without_symmetry(talos, Path(folder, "talos.urdf")),
            "Talos with 12 mimic joints, 50 speeds": robots["talos_data/talos_full_v2"],
        }
        rounds = np.array(
            [
                [cold_generate("crab"), *(cold_generate(str(each), "--floating") for each in humanoids.values())]
                for _ in range(3)
            ]
        )
    crab, *times = np.median(rounds, axis=0)
    for label, seconds in zip(humanoids, times, strict=True):
        verdict = "met" if seconds <= GOAL * crab else "MISSED"
        print(f"  {label}: {seconds:.1f} s, {seconds / crab:.1f} times the crab's; the goal of {GOAL} is {verdict}")
    return max(times) <= GOAL * crab


def main() -> bool:
    robots = example_robots()
    print(f"  {'speeds, relative error and its bound':58} {'with a free base':22}  with a fixed one")
    verdicts = [agrees(name, path) for name, path in robots.items()]
    print(f"  {sum(verdicts)} of {len(robots)} agree, or are refused for their known fault")
    return generates_in_time(robots) and all(verdicts)
