"""Pieces of URDF text."""

import numpy as np


def words(values):
    return " ".join(repr(float(each)) for each in np.ravel(values))


def origin(xyz=(0, 0, 0), rpy=(0, 0, 0)):
    return f'<origin xyz="{words(xyz)}" rpy="{words(rpy)}"/>'


def inertial(mass=1.0, moments=(0.02, 0.03, 0.04), products=(0, 0, 0), place=""):
    keys = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")
    entries = " ".join(f'{key}="{words(value)}"' for key, value in zip(keys, [*moments, *products], strict=True))
    return f'<inertial>{place}<mass value="{words(mass)}"/><inertia {entries}/></inertial>'


def collision(geometry, place=""):
    return f"<collision>{place}<geometry>{geometry}</geometry></collision>"


def link(name, *inner, solid=True):
    return f'<link name="{name}">{inertial(place=origin((0.1, 0, -0.2))) if solid else ""}{"".join(inner)}</link>'


def bare(name, *inner):
    return link(name, *inner, solid=False)


def joint(name, parent, child, *inner, kind="continuous"):
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>{"".join(inner)}</joint>'
    )


def axis(*direction):
    return f'<axis xyz="{words(direction)}"/>'


def limit(lower, upper):
    return f'<limit lower="{lower}" upper="{upper}" effort="1" velocity="1"/>'


def robot(*parts):
    """Each part is on a line of its own, and the first on line 2."""
    return "\n".join(['<robot name="r">', *parts, "</robot>\n"])


def written(folder, *parts, name="r.urdf"):
    (folder / name).write_text(robot(*parts), encoding="utf-8")
    return folder / name
