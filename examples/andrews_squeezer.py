"""Andrews' squeezer: a model file with three closed loops, and a spring written in SymPy."""

from importlib.resources import files

import numpy as np
import sympy as sp

import symcrab

linkage = symcrab.load(files("symcrab") / "verification" / "published" / "andrews_squeezer.toml")
s, (k, free_length) = linkage.symbols, sp.symbols("k free_length")
stretch = (s.position("D") - s.position("C")).norm() - free_length
squeezer = linkage.with_law("spring", potential=k * stretch**2 / 2, parameters={k: 4530, free_length: 0.07785})

for stiffness in (4530, 3000):  # the published value, and then another with no recompiling
    run = symcrab.simulate(squeezer, parameters={"laws.spring.k": stiffness})
    crank = run["q"].sel(coordinate="beta")[-1].item()
    pin = np.linalg.norm(run["loop_force"].sel(loop="pin3"), axis=-1).max()
    print(f"{stiffness} N/m: the crank is at {crank:.6f} rad after 30 ms, and its pin has borne up to {pin:.0f} N")
