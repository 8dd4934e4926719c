"""Mechanisms written as a user of sympy.physics.mechanics would write them."""

from types import SimpleNamespace

import sympy as sp
from sympy.physics import mechanics as me

t = me.dynamicsymbols._t


def chain(links):
    """Point masses on light rods, which hang at angles of zero from the vertical. A torque turns the first."""
    q, u = me.dynamicsymbols(f"q:{links}"), me.dynamicsymbols(f"u:{links}")
    masses, lengths, g = sp.symbols(f"m:{links}"), sp.symbols(f"l:{links}"), sp.Symbol("g")
    torque, ground, origin = me.dynamicsymbols("torque"), me.ReferenceFrame("N"), me.Point("O")
    origin.set_vel(ground, 0)
    joint, bodies, loads = origin, [], []
    for n in range(links):
        rod = ground.orientnew(f"B{n}", "Axis", (q[n], ground.z))
        rod.set_ang_vel(ground, u[n] * ground.z)
        tip = joint.locatenew(f"P{n}", -lengths[n] * rod.y)
        tip.v2pt_theory(joint, ground, rod)
        bodies.append(me.Particle(f"bob{n}", tip, masses[n]))
        loads += [(tip, -masses[n] * g * ground.y), *([] if n else [(rod, torque * ground.z)])]
        joint = tip
    kane = me.KanesMethod(ground, q, u, kd_eqs=[a.diff() - b for a, b in zip(q, u, strict=True)])
    kane.kanes_equations(bodies, loads)
    values = (
        {g: 9.81} | {m: 1 + n / 10 for n, m in enumerate(masses)} | {a: 0.5 + n / 20 for n, a in enumerate(lengths)}
    )
    return SimpleNamespace(**locals(), place=joint.pos_from(origin))


def top(explicit_spin=False):
    """A heavy symmetric top on ZXY angles, whose speeds are its spins about its own axes. It stands along z."""
    q, u = me.dynamicsymbols("q1:4"), me.dynamicsymbols("u1:4")
    m, h, g, across, along = sp.symbols("m h g across along")
    ground, origin = me.ReferenceFrame("N"), me.Point("O")
    frame = ground.orientnew("B", "Body", q, "ZXY")
    equations = [speed - frame.ang_vel_in(ground).dot(axis) for speed, axis in zip(u, frame, strict=True)]
    if explicit_spin:
        frame.set_ang_vel(ground, sum((speed * axis for speed, axis in zip(u, frame, strict=True)), me.Vector(0)))
    origin.set_vel(ground, 0)
    centre = origin.locatenew("C", h * frame.z)
    centre.v2pt_theory(origin, ground, frame)
    body = me.RigidBody("top", centre, frame, m, (me.inertia(frame, across, across, along), centre))
    kane = me.KanesMethod(ground, q, u, kd_eqs=equations)
    kane.kanes_equations([body], [(centre, -m * g * ground.z)])
    values = {m: 0.5, h: 0.1, g: 9.81, across: 0.002, along: 0.003}
    return SimpleNamespace(**locals())


def double_four_bar():
    """Three cranks and two couplers, each a rod of 1 m and 1 kg, as a System. Angles are clockwise from upright."""
    q, u = me.dynamicsymbols("crank1:4 coupler1:3"), me.dynamicsymbols("w1:6")
    system = me.System()
    ground, origin = system.frame, system.fixed_point
    ends = []
    for n, angle in enumerate(q):
        frame = ground.orientnew(f"F{n}", "Axis", (-angle, ground.z))
        start = origin.locatenew(f"S{n}", n * ground.x) if n < 3 else ends[n - 3]
        along = frame.y if n < 3 else frame.x
        centre = start.locatenew(f"C{n}", along / 2)
        ends.append(start.locatenew(f"E{n}", along))
        for point in (centre, ends[-1]):
            point.set_vel(ground, point.pos_from(origin).dt(ground))
        inertia = me.inertia(frame, 0, 0, sp.Rational(1, 12))
        system.add_bodies(me.RigidBody(f"bar{n}", centre, frame, 1, (inertia, centre)))
    system.add_coordinates(*q, independent=[True] + [False] * 4)
    system.add_speeds(*u, independent=[True] + [False] * 4)
    system.add_kdes(*(a.diff() - b for a, b in zip(q, u, strict=True)))
    system.apply_uniform_gravity(-9.81 * ground.y)
    gaps = (ends[3].pos_from(ends[1]), ends[4].pos_from(ends[2]))
    system.add_holonomic_constraints(*(gap.dot(axis) for gap in gaps for axis in (ground.x, ground.y)))
    heights = sum(body.masscenter.pos_from(origin).dot(ground.y) for body in system.bodies)
    energy = me.kinetic_energy(ground, *system.bodies) + 9.81 * heights
    return SimpleNamespace(**locals(), top=ends[0].pos_from(origin))


def particle(load, on_speeds=None, on_pose=None, mass=1):
    """A particle at (x, y) with the speeds (u, v). Any constraints make y and v dependent."""
    (x, y, u, v), ground, point = me.dynamicsymbols("x y u v"), me.ReferenceFrame("N"), me.Point("P")
    point.set_vel(ground, u * ground.x + v * ground.y)
    given = {"q_ind": [x, y], "u_ind": [u, v], "kd_eqs": [x.diff() - u, y.diff() - v]}
    if on_speeds is not None:
        given |= {"u_ind": [u], "u_dependent": [v], "velocity_constraints": [on_speeds]}
    if on_pose is not None:
        given |= {"q_ind": [x], "q_dependent": [y], "configuration_constraints": [on_pose]}
    kane = me.KanesMethod(ground, **given)
    kane.kanes_equations([me.Particle("P", point, mass)], [(point, load[0] * ground.x + load[1] * ground.y)])
    return kane
