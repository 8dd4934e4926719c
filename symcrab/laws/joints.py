"""Efforts at a joint: N m about a hinge, N along a slide."""

from __future__ import annotations

from symcrab.laws.law import Value, law


@law(kp="{effort}/{q}", kd="{effort} s/{q}", torque="{effort}")
def servo(error: Value, speed: Value, *, kp: Value, kd: Value, torque: Value) -> Value:
    """Return the actuator's effort: a constant, and PD control on `error`, the target less the coordinate."""
    return torque + kp * error - kd * speed


@law(filter="1/s")
def derivative_filter(error: Value, filtered: Value, *, filter: Value) -> Value:
    """Return the rate of `filtered`, which is also the estimate N s / (s + N) of the rate of `error`.

    With it in place of `-speed`, the servo is equation 14 of Rynkevic 2012.
    """
    return filter * (error - filtered)


@law(damping="{effort} s/{q}")
def damper(speed: Value, *, damping: Value) -> Value:
    """Return the effort of viscous friction."""
    return -damping * speed


@law(stop_stiffness="{effort}/{q}", stop_damping="{effort} s/{q}")
def stop_push(depth: Value, rate: Value, *, stop_stiffness: Value, stop_damping: Value) -> Value:
    """Return the effort with which a stop resists `depth` past a limit. It acts only while positive."""
    return stop_stiffness * depth + stop_damping * rate


@law(stiffness="{effort}/{q}", rest="{q}")
def spring(q: Value, *, stiffness: Value, rest: Value) -> Value:
    """Return the effort of a linear spring."""
    return -stiffness * (q - rest)


@law(slip_speed="{q}/s")
def smoothed_slip(speed: Value, *, slip_speed: Value) -> Value:
    """Return the size of a speed, rounded off near rest so that dry friction is a function of the speed."""
    from sympy import sqrt

    return sqrt(speed**2 + slip_speed**2)


@law(friction="{effort}")
def dry_drag(slip: Value, *, friction: Value) -> Value:
    """Return Coulomb friction per unit of speed."""
    return friction / slip
