"""The Whipple bicycle of Meijaard, Papadopoulos, Ruina and Schwab 2007, Proc. R. Soc. A 463:1955.

Its data are as DynamicistToolKit transcribes them. In the upright pose the origin is the rear contact, x is forward
and z is down. Units are SI.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray
from sympy.physics import mechanics as me

from symcrab.api.equations import Equations
from symcrab.api.load import generate
from symcrab.model.geometry import Array
from symcrab.verification.check import Check, compared

GRAVITY, WHEELBASE, TRAIL, TILT = 9.81, 1.02, 0.08, math.pi / 10
# The radius, the mass, and the inertias about a diameter and about the axle.
WHEELS = {"rear": (0.3, 2.0, 0.0603, 0.12), "front": (0.35, 3.0, 0.1405, 0.28)}
# The mass, the x and z of its centre, and the inertias xx, yy, zz and xz.
FRAMES = {
    "frame": (85.0, 0.3, -0.9, 9.2, 11.0, 2.8, 2.4),
    "fork": (4.0, 0.9, -0.7, 0.05892, 0.06, 0.00708, -0.00756),
}

# The paper's M q'' + v C1 q' + (g K0 + v^2 K2) q = 0 for the lean and the steer, and where that is stable [m/s].
M = np.array([[80.81722, 2.31941332208709], [2.31941332208709, 0.29784188199686]])
C1 = np.array([[0, 33.86641391492494], [-0.85035641456978, 1.68540397397560]])
K0 = np.array([[-80.95, -2.59951685249872], [-2.59951685249872, -0.80329488458618]])
K2 = np.array([[0, 76.59734589573222], [0, 2.65431523794604]])
WEAVE_SPEED, CAPSIZE_SPEED = 4.29238253634111, 6.02426201538837

Roots = NDArray[np.complex128]

_LATERAL = ("lean", "steer", "lean_rate", "steer_rate")
_TOLERANCE = 1e-9


def bicycle() -> tuple[Any, dict[Any, float]]:
    """Return the nonlinear bicycle as a KanesMethod, and its parameters. Upright, its `pitch` is `TILT`."""
    angles = ("lean", "rear", "steer", "yaw", "front", "pitch")
    q = dict(zip(angles, me.dynamicsymbols(angles), strict=True))
    u = {name: me.dynamicsymbols(f"{name}_rate") for name in angles}
    values: dict[Any, float] = {}

    def constant(name: str, value: float) -> Any:
        values[sp.Symbol(name)] = float(value)
        return sp.Symbol(name)

    def turned(parent: Any, name: str, axis: Any) -> Any:
        frame = parent.orientnew(name, "Axis", (q[name], axis))
        frame.set_ang_vel(parent, u[name] * axis)
        return frame

    ground = me.ReferenceFrame("ground")
    heading = turned(ground, "yaw", ground.z)
    leaning = turned(heading, "lean", heading.x)
    axes = {"frame": turned(leaning, "pitch", leaning.y)}  # its z is the steer axis
    axes["fork"] = turned(axes["frame"], "steer", axes["frame"].z)
    axes["rear"], axes["front"] = (
        turned(axes["frame"], "rear", leaning.y),
        turned(axes["fork"], "front", axes["fork"].y),
    )
    to_tilted = np.array([[math.cos(TILT), -math.sin(TILT)], [math.sin(TILT), math.cos(TILT)]])

    def fixed(name: str, start: Any, part: str, upright_offset: Array) -> Any:
        x, z = (constant(f"{name}_{axis}", each) for axis, each in zip("xz", to_tilted @ upright_offset, strict=True))
        point = start.locatenew(name, x * axes[part].x + z * axes[part].z)
        point.v2pt_theory(start, ground, axes[part])
        return point

    radius = {name: constant(f"{name}_radius", wheel[0]) for name, wheel in WHEELS.items()}
    contact = me.Point("contact")
    contact.set_vel(ground, 0)
    centre = {"rear": contact.locatenew("rear", -radius["rear"] * leaning.z)}
    centre["rear"].v2pt_theory(contact, ground, axes["rear"])
    rear, front, on_axis = np.array([[0, -WHEELS["rear"][0]], [WHEELBASE, -WHEELS["front"][0]], [WHEELBASE + TRAIL, 0]])
    pivot = fixed("pivot", centre["rear"], "frame", on_axis - rear)
    centre["frame"] = fixed("frame", centre["rear"], "frame", FRAMES["frame"][1:3] - rear)
    centre["fork"] = fixed("fork", pivot, "fork", FRAMES["fork"][1:3] - on_axis)
    centre["front"] = fixed("front", pivot, "fork", front - on_axis)

    axle = axes["fork"].y
    to_ground = radius["front"] * axle.cross(heading.z).cross(axle).normalize()
    slip = centre["front"].vel(ground) + axes["front"].ang_vel_in(ground).cross(to_ground)

    inertias = {}
    for name, carrier in (("rear", leaning), ("front", axes["fork"])):
        across, along = constant(f"{name}_across", WHEELS[name][2]), constant(f"{name}_along", WHEELS[name][3])
        inertias[name] = me.inertia(carrier, across, along, across)
    for name, (_, _, _, xx, yy, zz, xz) in FRAMES.items():
        (xx, xz), (_, zz) = to_tilted @ [[xx, xz], [xz, zz]] @ to_tilted.T
        entries = {"ixx": xx, "iyy": yy, "izz": zz, "izx": xz}
        inertias[name] = me.inertia(axes[name], **{key: constant(f"{name}_{key}", x) for key, x in entries.items()})
    masses = {name: each[1] for name, each in WHEELS.items()} | {name: each[0] for name, each in FRAMES.items()}
    bodies = [
        me.RigidBody(name, centre[name], axes[name], constant(f"{name}_mass", mass), (inertias[name], centre[name]))
        for name, mass in masses.items()
    ]

    kane = me.KanesMethod(
        ground,
        q_ind=[q[name] for name in angles[:5]],
        u_ind=[u[name] for name in angles[:3]],
        kd_eqs=[q[name].diff() - u[name] for name in angles],
        q_dependent=[q["pitch"]],
        configuration_constraints=[(centre["front"].pos_from(contact) + to_ground).dot(heading.z)],
        u_dependent=[u[name] for name in angles[3:]],
        velocity_constraints=[slip.dot(axis) for axis in heading],
    )
    g = constant("g", GRAVITY)
    kane.kanes_equations(bodies, [(body.masscenter, body.mass * g * ground.z) for body in bodies])
    return kane, values


def running_upright() -> Equations:
    """Return the bicycle's equations, which start upright at 1 m/s."""
    kane, values = bicycle()
    initial = {"pitch": TILT, "rear_rate": -1 / WHEELS["rear"][0]}
    return generate(kane, parameters=values, initial=initial, name="bicycle")


def eigenvalues(equations: Equations, speed: float) -> Roots:
    """Return the four eigenvalues [1/s] of the lean and the steer, about upright running at a speed [m/s]."""
    x = equations.initial_state
    x[len(equations.coordinates) :] *= speed
    linear = equations.linearize(x)
    lateral = [linear.states.index(name) for name in _LATERAL]
    return _in_order(linear.A[np.ix_(lateral, lateral)])


def _published_eigenvalues(speed: float) -> Roots:
    stiffness, damping = GRAVITY * K0 + speed**2 * K2, speed * C1
    return _in_order(np.vstack([np.eye(2, 4, 2), -np.linalg.solve(M, np.hstack([stiffness, damping]))]))


def _in_order(matrix: Array) -> Roots:
    return np.sort_complex(np.linalg.eigvals(matrix))


def checks() -> Iterator[Check]:
    """Linearize the nonlinear bicycle, and compare it with the paper's linear one."""
    from scipy.optimize import brentq

    equations, speeds = running_upright(), range(11)
    found, published = (
        np.array([each(speed) for speed in speeds]).view(float)
        for each in (lambda speed: eigenvalues(equations, speed), _published_eigenvalues)
    )
    labels = (
        [f"{speed} m/s" for speed in speeds],
        [f"{part} part {n}" for n in "1234" for part in ("real", "imaginary")],
    )
    yield compared("bicycle: eigenvalues [1/s]", published, found, _TOLERANCE, labels, "Meijaard et al. 2007")
    for name, wanted, between in (("weave", WEAVE_SPEED, (3, 5)), ("capsize", CAPSIZE_SPEED, (5, 8))):
        crossing = brentq(lambda speed: eigenvalues(equations, speed).real.max(), *between, xtol=1e-13)
        yield compared(f"bicycle: {name} speed [m/s]", wanted, crossing, _TOLERANCE, note="Meijaard et al. 2007")
