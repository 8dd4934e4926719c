"""Balance a pole on a cart: design a regulator on the linear model, and compile it in as a law."""

import numpy as np
import sympy as sp
from scipy.linalg import solve_continuous_are

import symcrab

cart = {"joint": {"type": "prismatic", "axis": "x"}, "shape": "box", "size": [0.3, 0.2, 0.1], "mass": 1}
pole = {"joint": {"type": "revolute", "axis": "y"}, "shape": "rod", "length": 0.6, "direction": "z", "mass": 0.2}
model = symcrab.load({"format": 1, "name": "cart-pole", "bodies": {"cart": cart, "pole": pole}})

# The linear-quadratic regulator about the upright pose, with a motor on the cart alone.
linear = symcrab.generate(model).linearize()
B = linear.B[:, :1]
gains = (B.T @ solve_continuous_are(linear.A, B, np.diag([100, 10, 1, 1]), np.eye(1)))[0]

s = model.symbols
K, (goal, limit) = sp.symbols("K:4"), sp.symbols("goal limit")
error = [s.q["cart"] - goal, s.q["pole"], s.u["cart"], s.u["pole"]]
wanted = -sum(gain * each for gain, each in zip(K, error, strict=True))
balanced = model.with_law(
    "regulator",
    efforts={"cart": sp.Max(-limit, sp.Min(wanted, limit))},
    parameters={goal: 0.5, limit: 8, **dict(zip(K, gains, strict=True))},
)

run = symcrab.simulate(balanced, duration=8, initial={"pole": "-10 deg"})
x, lean = run["q"].values[-1]
print(f"the cart is at {x:.3f} m, leaning {abs(lean):.3f} rad, after up to {symcrab.summary(run)['peak_torque']:g} N")
