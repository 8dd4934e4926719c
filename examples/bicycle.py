"""At what speeds does a bicycle balance itself? A KanesMethod with rolling constraints, compiled and linearized.

This is the Whipple bicycle of Meijaard, Papadopoulos, Ruina and Schwab 2007, Proc. R. Soc. A 463:1955.
Its data are as DynamicistToolKit transcribes them. In the upright pose the origin is the rear contact, x is forward
and z is down. Units are SI.
"""

import math

import numpy as np
import sympy as sp
from scipy.optimize import brentq
from sympy.physics import mechanics as me

import symcrab

GRAVITY, WHEELBASE, TRAIL, TILT = 9.81, 1.02, 0.08, math.pi / 10
# The radius, the mass, and the inertias about a diameter and about the axle.
WHEELS = {"rear": (0.3, 2.0, 0.0603, 0.12), "front": (0.35, 3.0, 0.1405, 0.28)}
# The mass, the x and z of its centre, and the inertias xx, yy, zz and xz.
FRAMES = {
    "frame": (85.0, 0.3, -0.9, 9.2, 11.0, 2.8, 2.4),
    "fork": (4.0, 0.9, -0.7, 0.05892, 0.06, 0.00708, -0.00756),
}


def bicycle():
    """Return the nonlinear bicycle as a KanesMethod, and its parameters. Upright, its `pitch` is `TILT`."""
    angles = ("lean", "rear", "steer", "yaw", "front", "pitch")
    q = dict(zip(angles, me.dynamicsymbols(angles), strict=True))
    u = {name: me.dynamicsymbols(f"{name}_rate") for name in angles}
    values = {}

    def constant(name, value):
        values[sp.Symbol(name)] = float(value)
        return sp.Symbol(name)

    def turned(parent, name, axis):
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

    def fixed(name, start, part, upright_offset):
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


def running_upright():
    """Return the bicycle's equations, which start upright at 1 m/s."""
    kane, values = bicycle()
    initial = {"pitch": TILT, "rear_rate": -1 / WHEELS["rear"][0]}
    return symcrab.generate(kane, parameters=values, initial=initial, name="bicycle")


def eigenvalues(equations, speed):
    """Return the four eigenvalues [1/s] of the lean and the steer, about upright running at a speed [m/s]."""
    x = equations.initial_state
    x[len(equations.coordinates) :] *= speed
    linear = equations.linearize(x)
    lateral = [linear.states.index(name) for name in ("lean", "steer", "lean_rate", "steer_rate")]
    return np.sort_complex(np.linalg.eigvals(linear.A[np.ix_(lateral, lateral)]))


def stable_speeds(equations):
    """Return the weave speed and the capsize speed [m/s], between which no eigenvalue has a positive real part."""
    return [brentq(lambda v: eigenvalues(equations, v).real.max(), *ends, xtol=1e-13) for ends in ((3, 5), (5, 8))]


if __name__ == "__main__":
    equations = running_upright()
    print("it balances itself from {:.9f} to {:.9f} m/s".format(*stable_speeds(equations)))
    run = symcrab.simulate(equations, initial={"rear_rate": -4.6 / 0.3, "lean_rate": 0.5}, duration=10)
    lean = abs(run.q.sel(coordinate="lean"))
    print(f"pushed at 4.6 m/s, it leans by {lean.max():.3f} rad, and after 10 s by {lean[-1]:.3f} rad")
