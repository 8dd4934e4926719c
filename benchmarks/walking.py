"""The crab's 10 s walk against MuJoCo's compiled rollout of the same crab and joint targets, both at 1 ms.

Ours is the whole of `symcrab.simulate` at its defaults: the gait's inverse kinematics, the energy ledger,
recording and the Dataset. MuJoCo gets the targets ready-made, and the fastest of its settings that walk as far.
"""

from itertools import product

import symcrab
from benchmarks.timing import interleaved, report
from tests.support.mujoco_walk import MujocoWalk

SETTINGS = list(product(["NEWTON", "CG"], ["PYRAMIDAL", "ELLIPTIC"], ["DENSE", "SPARSE"], [1e-8, 1e-4], [True, False]))


def travel(run) -> float:
    return (run["q"][-1, 0] - run["q"][0, 0]).item()


def main() -> bool:
    eq = symcrab.generate("crab")
    ours, converged = travel(symcrab.simulate(eq)), travel(symcrab.simulate(eq, step=2e-5))
    print(f"  symcrab walks {ours:.5f} m, and {converged:.5f} m at a step of 20 us")

    every_step = symcrab.simulate(eq, sample=1e-3)
    peers = {settings: MujocoWalk(eq, every_step, *settings) for settings in SETTINGS}
    peers = {settings: peer for settings, peer in peers.items() if abs(peer()[0] / ours - 1) < 0.03}
    trials = interleaved(peers, rounds=3)
    best = min(trials, key=lambda settings: trials[settings].min())
    print(f"  MuJoCo walks {peers[best]()[0]:.5f} m with its fastest of {len(peers)} valid settings:")
    print("  solver {}, cone {}, Jacobian {}, tolerance {:g}, islands {}".format(*best))

    rivals = {"ours": lambda: symcrab.simulate(eq), "peer": peers[best], "usual": MujocoWalk(eq, every_step)}
    seconds = interleaved(rivals, rounds=30)
    report("with MuJoCo's default solver", seconds["ours"], seconds["usual"], "ms", 1e3, goal=None)
    return (
        report("with its fastest", seconds["ours"], seconds["peer"], "ms", 1e3, goal=10)
        and abs(ours / converged - 1) < 0.01
    )
