"""Andrews' squeezer: a model file with three closed loops, and a spring written in SymPy."""

from pathlib import Path

import numpy as np
import sympy as sp

import symcrab


def squeezer():
    """Return the mechanism with its spring."""
    linkage = symcrab.load(Path(__file__).with_suffix(".toml"))
    s, (k, free_length) = linkage.symbols, sp.symbols("stiffness free_length")
    stretch = (s.position("D") - s.position("C")).norm() - free_length
    return linkage.with_law("spring", potential=k * stretch**2 / 2, parameters={k: 4530, free_length: 0.07785})


if __name__ == "__main__":
    for stiffness in (4530, 3000):  # the published value, and then another with no recompiling
        run = symcrab.simulate(squeezer(), parameters={"laws.spring.stiffness": stiffness})
        crank = run["q"].sel(coordinate="beta")[-1].item()
        pin = np.linalg.norm(run["loop_force"].sel(loop="pin3"), axis=-1).max()
        print(f"{stiffness} N/m: the crank is at {crank:.6f} rad after 30 ms, and its pin has borne up to {pin:.0f} N")
