"""A Gymnasium environment over a `Simulation`."""
