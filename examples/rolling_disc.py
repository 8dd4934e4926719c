"""How fast must a thin disc roll to stay upright? A System with nonholonomic constraints, compiled and linearized."""

import numpy as np
import sympy as sp
from scipy.optimize import brentq
from sympy.physics import mechanics as me

import symcrab

MASS, RADIUS, GRAVITY = 2.0, 0.5, 9.81


def rolling_disc():
    """Return the equations of a System in Lagrange's form, whose contact is at (x, y). It starts upright at 1 m/s."""
    lean, spin, yaw, x, y = coordinates = me.dynamicsymbols("lean spin yaw x y")
    m, r, g = sp.symbols("m r g")
    system = me.System()
    ground = system.frame
    heading = ground.orientnew("heading", "Axis", (yaw, ground.z))
    leaning = heading.orientnew("leaning", "Axis", (lean, heading.x))
    turning = leaning.orientnew("turning", "Axis", (spin, leaning.y))
    centre = system.fixed_point.locatenew("centre", x * ground.x + y * ground.y + r * leaning.z)
    inertia = m * r**2 / 4 * me.inertia(leaning, 1, 2, 1)
    system.add_coordinates(*coordinates)
    system.add_bodies(me.RigidBody("disc", centre, turning, m, (inertia, centre)))
    system.apply_uniform_gravity(-g * ground.z)
    slip = centre.vel(ground) + turning.ang_vel_in(ground).cross(-r * leaning.z)
    system.add_nonholonomic_constraints(slip.dot(heading.x), slip.dot(heading.y))
    initial = {lean.diff(): 0, yaw.diff(): 0, x.diff(): 1.0}
    return symcrab.generate(system, parameters={m: MASS, r: RADIUS, g: GRAVITY}, initial=initial, name="rolling disc")


def squared_frequency(equations, speed):
    """Return the lean's squared frequency [1/s^2] about upright rolling at a speed [m/s]. Below zero, it falls."""
    x = equations.initial_state
    x[len(equations.coordinates) :] *= speed
    slopes = equations.linearize(x).A
    return float(-np.trace(slopes @ slopes) / 2)  # the eigenvalues are +-i times the frequency, and zeros


def critical_speed(equations):
    """Return the least speed [m/s] at which a small lean does not grow."""
    return brentq(lambda speed: squared_frequency(equations, speed), 0, 10, xtol=1e-13)


if __name__ == "__main__":
    print(f"the critical speed is {critical_speed(rolling_disc()):.9f} m/s")
