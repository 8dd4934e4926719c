"""Sweep the crab's stride and its floor, find the cheapest walk that keeps up a pace, and draw the maps."""

import symcrab

runs = symcrab.sweep("crab", {"gait.stride": "30mm:80mm:6", "ground.friction": [0.1, 0.2, 0.4, 0.8]}, duration=5)

brisk = runs["cost_of_transport"].where(runs["mean_speed"] > 0.02)
best = runs.isel(brisk.argmin(...))
stride, friction, cost = (best[name].item() for name in ("gait.stride", "ground.friction", "cost_of_transport"))
print(f"cheapest above 20 mm/s: a stride of {1e3 * stride:.0f} mm on friction {friction}, cost of transport {cost:.2f}")
symcrab.plot(runs, "gaits.png")
