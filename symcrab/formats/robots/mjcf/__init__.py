"""MuJoCo's model format. `read` gives the rigid bodies of a file, and `write.py` writes a model."""

from symcrab.formats.robots.mjcf.bodies import read

__all__ = ["read"]
