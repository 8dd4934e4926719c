"""Recover a double pendulum's lower mass and its damping from noisy angles, at uneven times and with gaps."""

import tempfile
from pathlib import Path

import numpy as np

import symcrab

MODEL = Path(__file__).with_name("double_pendulum.toml")
START = {"upper": "40 deg"}  # a gentle swing: a chaotic one forgets its parameters
TRUTH = {"bodies.lower.mass": 0.62, "bodies.upper.joint.damping": 0.08, "bodies.lower.joint.damping": 0.01}
BOUNDS = {
    "bodies.lower.mass": ("100 g", "2 kg"),
    "bodies.upper.joint.damping": (0, 1),
    "bodies.lower.joint.damping": (0, 1),
}


def record(path: Path, seed: int = 0) -> None:
    """Write what a lab might: degrees with half a degree of noise, and one value in ten missing."""
    random = np.random.default_rng(seed)
    run = symcrab.simulate(MODEL, duration=4, sample=1e-3, initial=START, parameters=TRUTH)
    taken = run.isel(time=np.sort(random.choice(run.sizes["time"], 200, replace=False)))
    angles = np.degrees(taken.q.values) + random.normal(0, 0.5, taken.q.shape)
    cells = np.where(random.random(angles.shape) < 0.1, "", np.char.mod("%.2f", angles))
    rows = (
        f"{1000 * time:.0f},{upper},{lower}\n" for time, (upper, lower) in zip(taken.time.values, cells, strict=True)
    )
    path.write_text("Time (ms),Upper angle (deg),Lower angle (deg)\n" + "".join(rows), encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        record(table := Path(folder, "swing.csv"))
        fitted = symcrab.optimize(MODEL, BOUNDS, data=table, initial=START)
    for name, (low, high) in fitted.intervals.items():
        print(f"{name}: {fitted.parameters[name]:.4f}, within {low:.4f} to {high:.4f}; truly {TRUTH[name]}")
    print(f"{fitted.runs} runs", *fitted.notes, sep="\n")
