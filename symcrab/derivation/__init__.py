"""A model's structure in, Programs out, through `sympy.physics.mechanics`. Touches no file."""
