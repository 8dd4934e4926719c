"""Contact with the ground."""

from __future__ import annotations

from symcrab.laws.law import Value, law


@law(stiffness="N/m", damping="N s/m")
def ground_push(depth: Value, rate: Value, *, stiffness: Value, damping: Value) -> Value:
    """Return the normal force [N] at `depth` [m], sinking at `rate` [m/s]. It acts only while positive."""
    return stiffness * depth + damping * rate


@law(slip_speed="m/s")
def smoothed_slip(along_x: Value, along_y: Value, *, slip_speed: Value) -> Value:
    """Return the slip speed [m/s], rounded off near rest so that friction is a function of velocity."""
    from sympy import sqrt

    return sqrt(along_x**2 + along_y**2 + slip_speed**2)


@law(friction="")
def ground_drag(normal: Value, slip: Value, *, friction: Value) -> Value:
    """Return Coulomb friction per unit of slip velocity [N s/m], under a `normal` force [N]."""
    return friction * normal / slip
