"""A thin uniform disc that rolls without slip. Upright at a speed v, a small lean has the frequency w, where

5/4 w^2 = 3 v^2 / r^2 - g / r

so it is stable above the critical speed sqrt(g r / 3). Units are SI.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import sympy as sp
from sympy.physics import mechanics as me

from symcrab.api.equations import Equations
from symcrab.api.load import generate
from symcrab.verification.check import Check, compared

MASS, RADIUS, GRAVITY = 2.0, 0.5, 9.81
_TOLERANCE = 1e-9


def rolling_disc() -> Equations:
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
    return generate(system, parameters={m: MASS, r: RADIUS, g: GRAVITY}, initial=initial, name="rolling disc")


def squared_frequency(equations: Equations, speed: float) -> float:
    """Return w^2 [1/s^2] about upright rolling at a speed [m/s]. It is negative where the disc falls."""
    x = equations.initial_state
    x[len(equations.coordinates) :] *= speed
    slopes = equations.linearize(x).A
    return float(-np.trace(slopes @ slopes) / 2)  # the eigenvalues are +-iw, and zeros


def checks() -> Iterator[Check]:
    """Linearize the nonlinear disc, and compare it with the closed form."""
    from scipy.optimize import brentq

    equations, speed = rolling_disc(), 2.0
    critical = brentq(lambda each: squared_frequency(equations, each), 0, speed, xtol=1e-13)
    yield compared("rolling disc: critical speed [m/s]", math.sqrt(GRAVITY * RADIUS / 3), critical, _TOLERANCE)
    wanted = math.sqrt(4 / 5 * (3 * speed**2 / RADIUS**2 - GRAVITY / RADIUS))
    found = math.sqrt(abs(squared_frequency(equations, speed)))
    yield compared("rolling disc: frequency of the lean at 2 m/s [rad/s]", wanted, found, _TOLERANCE)
