"""1,024 walks with different lengths, masses, ground and gains on all cores, against MuJoCo's threaded rollout."""

from collections.abc import Callable
from functools import partial

import mujoco
import numpy as np
import pandas as pd
from mujoco import rollout
from scipy.stats import qmc

import symcrab
from benchmarks.hardware import CORES, use_cores
from benchmarks.timing import Row, agree, interleaved
from benchmarks.walking import ALIKE, fastest_settings
from tests.support.mujoco_walk import MujocoWalk

WALKS, ROUNDS = 1024, 2
# MuJoCo walks only the first of them, since its time for one does not depend on how many there are.
PEER_WALKS = min(16 * len(CORES), WALKS)
# Each parameter that a pattern matches is scaled by the same factor, which is drawn between these.
FACTORS = {
    "legs.*.merus.length": (0.95, 1.1),
    "legs.*.propodus.length": (0.95, 1.1),
    "legs.*.merus.mass": (0.7, 1.3),
    "bodies.carapace.mass": (0.8, 1.2),
    "ground.stiffness": (0.7, 1.5),
    "ground.friction": (1, 3),
    "control.kp": (0.8, 1.5),
    "control.kd": (0.8, 1.5),
}


def samples(model: symcrab.Model) -> list[dict[str, float]]:
    """Return each walk's parameters, from a seeded Latin hypercube."""
    given, legs = model.parameters, [side + leg for side in "RL" for leg in "1234"]
    names = [dict.fromkeys(pattern.replace("*", leg) for leg in legs) for pattern in FACTORS]
    factors = qmc.scale(qmc.LatinHypercube(len(FACTORS), seed=0).random(WALKS), *np.transpose(list(FACTORS.values())))
    return [
        {name: given[name] * factor for matches, factor in zip(names, row, strict=True) for name in matches}
        for row in factors.tolist()
    ]


def our_distances(model: symcrab.Model, changes: list[dict[str, float]], threads: int) -> np.ndarray:
    """Return how far each walk goes [m], or NaN for one that fails."""
    return symcrab.sweep(model, pd.DataFrame(changes), workers=threads)["distance"].values


def threaded_rollout(model: symcrab.Model, changes: list[dict[str, float]]) -> Callable[[int], np.ndarray]:
    """Return a function of the number of threads that walks a MuJoCo model for each, and returns their distances."""
    equations = [symcrab.generate(model.with_parameters(each)) for each in changes]
    walks = [MujocoWalk(eq, symcrab.simulate(eq, sample=1e-3), fastest_settings()) for eq in equations]
    models, starts = [walk.twin.model for walk in walks], np.array([walk.start for walk in walks])
    targets, states = np.array([walk.targets for walk in walks]), np.ones((len(walks), *walks[0].states.shape))
    data = [mujoco.MjData(models[0]) for _ in CORES]

    def distances(threads: int) -> np.ndarray:
        with rollout.Rollout(nthread=threads) as pool:
            pool.rollout(models, data[:threads], starts, targets, state=states, chunk_size=1)
        return np.hypot(*(states[:, -1, 1:3] - starts[:, 1:3]).T)

    return distances


def on_cores(count: int, work: Callable[[int], np.ndarray]) -> np.ndarray:
    use_cores(count)
    try:
        return work(count)
    finally:
        use_cores(1)


def rows() -> list[Row]:
    model, cores = symcrab.load("crab"), len(CORES)
    changes = samples(model)
    ours = {count: partial(on_cores, count, partial(our_distances, model, changes)) for count in (cores, 1, 2)}
    peer = partial(on_cores, cores, threaded_rollout(model, changes[:PEER_WALKS]))
    distances = ours[cores]()  # which also builds any module that so large a batch is worth
    print(f"  our walks go from {distances.min():.4f} to {distances.max():.4f} m")
    errors = np.abs(peer() / distances[:PEER_WALKS] - 1)
    agree("MuJoCo's distances and ours", [*errors, *0 * distances], ALIKE)  # a walk that failed makes it NaN
    seconds = interleaved({"peer": peer, **ours}, ROUNDS, warm_up=0)
    differs = (
        "Ours is timed whole, from the parameters to each walk's figures. MuJoCo's models and joint targets are made "
        f"beforehand. It has a model for each walk and its fastest settings; its time is that of the first "
        f"{PEER_WALKS} walks, times {WALKS / PEER_WALKS:g}. It follows the ground's stiffness by its time constant."
    )
    work, theirs = f"{WALKS:,} different walks on {cores} cores", seconds["peer"] * WALKS / PEER_WALKS
    return [
        Row(work, "MuJoCo's threaded rollout", seconds[cores], theirs, 25, differs),
        Row("The same on two threads", "symcrab on one", seconds[2], seconds[1], 1.8),
    ]
