"""A user's own KanesMethod, LagrangesMethod or System in, Programs out."""
