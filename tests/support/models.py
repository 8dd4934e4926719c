"""Small models. Each structure costs seconds to compile, so tests share these and vary their numbers."""

import numpy as np
from scipy.spatial.transform import Rotation

import symcrab

G = 9.81
JOINT_KINDS = ("revolute", "prismatic", "universal", "ball", "welded")


def pendulum_tables():
    """A rod of 2 kg and 0.5 m that hangs from a hinge about y, and so has 1/6 kg m^2 about it."""
    arm = {"joint": {"type": "revolute", "axis": "y"}, "shape": "rod", "length": 0.5, "direction": "-z", "mass": 2.0}
    return {"format": 1, "name": "pendulum", "bodies": {"arm": arm | {"points": {"tip": {"position": "tip"}}}}}


def slider_tables(**joint):
    """A mass of 2 kg on a slide along x, between stops at -1 m and 1 m."""
    joint = {"type": "prismatic", "axis": "x", "limits": [-1, 1]} | joint
    return {"format": 1, "name": "slider", "bodies": {"cart": {"joint": joint, "mass": 2.0}}}


def block(**changes):
    """A free box of 1 kg on its four lower corners."""
    corners = {
        f"corner{x:+}{y:+}": {"position": [x / 10, y / 10, -0.01], "contact": True} for x in (-1, 1) for y in (-1, 1)
    }
    body = {"joint": "free", "shape": "box", "size": [0.2, 0.2, 0.02], "mass": 1.0, "points": corners}
    tables = {"format": 1, "name": "block", "ground": {"stiffness": 1e5, "damping": 100}, "bodies": {"block": body}}
    return symcrab.load(tables).with_parameters(changes)


def random_tree(seed, kinds=JOINT_KINDS, free=True, limbs=0, limb_kinds=("universal", "prismatic")):
    """Return the tables of a tree with these joints on random axes, and `limbs` like limbs with their own numbers."""
    random = np.random.default_rng(seed)

    def vector(scale):
        return (scale * random.normal(size=3)).tolist()

    def body(kind):
        joint = {"type": kind}
        if kind in ("revolute", "prismatic", "universal"):
            joint["axis"] = (
                vector(1) if random.random() < 0.7 else str(random.choice(["x", "-x", "y", "-y", "z", "-z"]))
            )
        if kind == "universal":
            joint["second_axis"] = vector(1)
        if kind not in ("welded", "free") and random.random() < 0.3:
            joint["armature"] = random.uniform(0.01, 0.1)
        table = {"joint": joint, "position": vector(0.3), "orientation": vector(1), "mass": random.uniform(0.5, 2)}
        shape = str(random.choice(["sphere", "cylinder", "box", "ellipsoid", "explicit"]))
        sizes = random.uniform(0.1, 0.4, 3)
        if shape == "explicit":
            axes = Rotation.random(random_state=random).as_matrix()
            tensor = axes @ np.diag(sizes @ sizes - sizes**2) @ axes.T
            return table | {
                "center_of_mass": vector(0.1),
                "inertia": tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].tolist(),
            }
        table |= {"shape": shape, "offset": vector(0.1)}
        if shape in ("box", "ellipsoid"):
            return table | {"size": sizes.tolist()}
        return (
            table | {"radius": sizes[0]} | ({"length": sizes[1], "direction": vector(1)} if shape == "cylinder" else {})
        )

    bodies = {"b0": body("free" if free else "revolute")}
    for number, kind in enumerate(random.permutation(kinds).tolist(), start=1):
        bodies[f"b{number}"] = body(kind) | {"parent": f"b{random.integers(max(0, number - 2), number)}"}
    bodies[f"b{len(kinds)}"]["points"] = {"marker": {"position": vector(0.2)}}
    each = {
        f"limb{number}": {
            "position": vector(0.3),
            "orientation": vector(1),
            "mirror": ["none", "x", "y", "z"][number % 4],
            "bodies": {
                f"s{index}": body(kind) | {"points": {f"p{index}": {"position": vector(0.2)}}}
                for index, kind in enumerate(limb_kinds)
            },
        }
        for number in range(limbs)
    }
    tables = {"format": 1, "gravity": vector(5), "bodies": bodies}
    return tables | ({"limbs": {"limbs": {"parent": str(random.choice(list(bodies))), "each": each}}} if limbs else {})


def random_state(names, random):
    """Return random coordinates with unit quaternions, speeds and efforts, for anything that names them."""
    q = random.normal(size=len(names.coordinates))
    for index, name in enumerate(names.coordinates):
        if name.endswith(".qw"):
            q[index : index + 4] /= np.linalg.norm(q[index : index + 4])
    return q, 2 * random.normal(size=len(names.speeds)), random.normal(size=len(names.speeds))


def relative_error(found, expected):
    return np.abs(found - expected).max() / np.abs(expected).max()


def crab_with_legs(count):
    """The crab with any number of legs: its own eight, repeated."""
    tables = symcrab.load("crab").to_dict()
    legs = list(tables["limbs"]["legs"]["each"].values())
    tables["limbs"]["legs"]["each"] = {f"leg{number}": legs[number % 8] for number in range(count)}
    return tables


def chain(joints):
    """Cylinders in a row from a fixed base, on hinges that alternate between z and y."""
    link = {"shape": "cylinder", "length": 0.1, "radius": 0.01, "mass": 0.1}
    bodies = {f"link{n}": link | {"joint": {"type": "revolute", "axis": "zy"[n % 2]}} for n in range(joints)}
    return {"format": 1, "name": f"chain of {joints}", "bodies": bodies}


TREE_WITH_LIMBS = random_tree(1, free=True, limbs=5, limb_kinds=("ball", "welded", "prismatic"))
