"""Walk the crab on two floors, and look at its equations."""

import numpy as np

import symcrab

crab = symcrab.load("crab")
for friction in (0.2, 0.6):
    run = symcrab.simulate(crab.with_parameters({"ground.friction": friction}), duration=10)
    figures = symcrab.summary(run)
    print(f"friction {friction}: {figures['distance']:.3f} m, cost of transport {figures['cost_of_transport']:.2f}")

eq = symcrab.generate(crab)
q = eq.initial_state[: len(eq.coordinates)]
hip = eq.speeds.index("R1.basis")
print(f"inertia of the front right leg about its hip: {1e7 * eq.mass_matrix(q)[hip, hip]:.0f} g cm^2")
lift = eq.point_jacobian(q, "R1").T @ np.array([0, 0, crab.mass * 9.81 / 8])
print(f"torque of an eighth of the weight about that hip: {-1e3 * lift[hip]:.0f} mN m")
print(f"the generated code is in {eq.source}")
