"""The mechanics that everything else is assembled from, derived by SymPy once per process.

A link's motion is six numbers in its own frame: the velocity of its origin, then its angular velocity.
Its acceleration is six as well: that of its origin as the world sees it, then the angular one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import sympy as sp
from sympy.physics import mechanics as me

Vector = Sequence[sp.Expr]
Matrix = Sequence[Sequence[sp.Expr]]

_MOTION = me.dynamicsymbols("v1:4 w1:4")
_RELATIVE = me.dynamicsymbols("s1:7")


@dataclass(frozen=True)
class Formula:
    """A matrix of expressions, as a function of the placeholders in it."""

    placeholders: tuple[sp.Expr, ...]
    rows: tuple[tuple[sp.Expr, ...], ...]

    def __call__(self, *arguments: Vector) -> list[list[sp.Expr]]:
        values = [sp.S(value) for argument in arguments for value in argument]
        replacements = dict(zip(self.placeholders, values, strict=True))
        return [[entry.xreplace(replacements) for entry in row] for row in self.rows]

    def column(self, *arguments: Vector) -> list[sp.Expr]:
        """Evaluate a formula of one column."""
        return [row[0] for row in self(*arguments)]


def _formula(matrix: sp.Matrix, *placeholders: Vector) -> Formula:
    flat = tuple(each for group in placeholders for each in group)
    return Formula(flat, tuple(tuple(row) for row in matrix.tolist()))


def spin_products(spin: Vector) -> list[sp.Expr]:
    """Return the six products of two components of an angular velocity."""
    return [a * b for a, b in combinations_with_replacement(spin, 2)]


def _per_spin_product(column: sp.Matrix) -> sp.Matrix:
    """Return the coefficients of `spin_products`, which depend on constants alone."""
    spin = _MOTION[3:]
    return sp.Matrix([[sp.Poly(row, *spin).coeff_monomial(term) for term in spin_products(spin)] for row in column])


def _vector(frame: me.ReferenceFrame, components: Vector) -> me.Vector:
    return sum((value * axis for value, axis in zip(components, frame, strict=True)), me.Vector(0))


def _six(linear: me.Vector, angular: me.Vector, frame: me.ReferenceFrame) -> sp.Matrix:
    return linear.to_matrix(frame).col_join(angular.to_matrix(frame))


def _moving_frame() -> tuple[me.ReferenceFrame, me.ReferenceFrame, me.Point]:
    """Return the world, and a frame with an origin that move at `_MOTION`, lined up with it just now."""
    world, frame, origin = me.ReferenceFrame("N"), me.ReferenceFrame("B"), me.Point("O")
    frame.orient_axis(world, world.x, 0)
    frame.set_ang_vel(world, _vector(frame, _MOTION[3:]))
    origin.set_vel(world, _vector(frame, _MOTION[:3]))
    return world, frame, origin


def _remainder(accelerations: sp.Matrix) -> sp.Matrix:
    """Return the part of accelerations that is left when the frame's own and the joint's rates are zero.

    An observer who moves with the frame's origin sees the same accelerations, so its velocity drops out.
    """
    steady = accelerations.xreplace({speed.diff(): 0 for speed in (*_MOTION, *_RELATIVE)})
    return steady.xreplace(dict.fromkeys(_MOTION[:3], sp.S.Zero)).expand()


@cache
def rigid_body() -> tuple[Formula, Formula]:
    """Return Kane's equations for one body, `mass_matrix @ acceleration = forcing @ spin_products`.

    Both take the mass [kg], the centre of mass [m] and the central inertia (xx, yy, zz, xy, xz, yz)
    [kg m^2], in the body's frame.
    """
    world, frame, origin = _moving_frame()
    mass, center = sp.symbols("m,"), sp.symbols("c1:4")
    xx, yy, zz, xy, xz, yz = inertia = sp.symbols("i1:7")
    mass_center = origin.locatenew("G", _vector(frame, center))
    mass_center.v2pt_theory(origin, world, frame)
    body = me.RigidBody("body", mass_center, frame, mass[0], (me.inertia(frame, xx, yy, zz, xy, yz, xz), mass_center))
    # No force depends on where the body is, so any coordinates serve.
    coordinates = me.dynamicsymbols("q1:7")
    rates = [coordinate.diff() - speed for coordinate, speed in zip(coordinates, _MOTION, strict=True)]
    kane = me.KanesMethod(world, coordinates, _MOTION, rates)
    kane.kanes_equations([body], [])
    return (
        _formula(kane.mass_matrix.expand(), mass, center, inertia),
        _formula(_per_spin_product(_remainder(kane.forcing)), mass, center, inertia),
    )


@cache
def offset() -> tuple[Formula, Formula]:
    """Return the partial velocities of a point fixed in a frame, and its remainder per spin product.

    Both take the point's position [m] in that frame.
    """
    world, frame, origin = _moving_frame()
    position = sp.symbols("r1:4")
    point = origin.locatenew("P", _vector(frame, position))
    motion = _six(point.v2pt_theory(origin, world, frame), frame.ang_vel_in(world), frame)
    acceleration = _six(point.a2pt_theory(origin, world, frame), frame.ang_acc_in(world), frame)
    return _formula(motion.jacobian(_MOTION), position), _formula(_per_spin_product(_remainder(acceleration)), position)


@cache
def turn() -> Formula:
    """Return the partial velocities of a turned frame. Takes, row by row, its axes as columns in the first."""
    world, frame, origin = _moving_frame()
    entries = sp.symbols("e1:10")
    turned = me.ReferenceFrame("C")
    turned.orient_explicit(frame, sp.Matrix(3, 3, entries))
    return _formula(_six(origin.vel(world), frame.ang_vel_in(world), turned).jacobian(_MOTION), entries)


@cache
def joint_remainder() -> Formula:
    """Return the acceleration that a joint adds at steady speeds, in the child's frame.

    Takes the angular velocity of the joint's mount and the child's six speeds on it, both in that frame.
    """
    world, mount, origin = _moving_frame()
    child = me.ReferenceFrame("C")
    child.orient_axis(mount, mount.x, 0)
    child.set_ang_vel(mount, _vector(child, _RELATIVE[3:]))
    point = origin.locatenew("P", 0)
    point.set_vel(mount, _vector(child, _RELATIVE[:3]))
    acceleration = _six(point.a1pt_theory(origin, world, mount), child.ang_vel_in(world).dt(child), child)
    return _formula(_remainder(acceleration), _MOTION[3:], _RELATIVE)


@cache
def hinge_rotation(axis: int) -> Formula:
    """Return the child's axes as columns in the mount. Takes the cosine and the sine of the angle."""
    mount, child, angle = me.ReferenceFrame("A"), me.ReferenceFrame("B"), sp.Symbol("angle")
    child.orient_axis(mount, list(mount)[axis], angle)
    return _formula(mount.dcm(child), [sp.cos(angle), sp.sin(angle)])


@cache
def quaternion_rotation() -> Formula:
    """Return the child's axes as columns in the mount, times the quaternion's squared norm. Takes (w, x, y, z)."""
    mount, child, quaternion = me.ReferenceFrame("A"), me.ReferenceFrame("B"), sp.symbols("e0:4")
    child.orient_quaternion(mount, quaternion)
    return _formula(mount.dcm(child), quaternion)


@cache
def quaternion_rate() -> Formula:
    """Return the rate of a quaternion (w, x, y, z). Takes it, and the angular velocity in the child's frame."""
    quaternion, spin = me.dynamicsymbols("e0:4"), _MOTION[3:]
    rates = {}
    for residual in me.kinematic_equations(spin, quaternion, "quaternion"):
        (rate,) = residual.atoms(sp.Derivative)
        rates[rate] = (rate - residual).replace(lambda part: part.is_Float, sp.Rational)
    return _formula(sp.Matrix([rates[each.diff()] for each in quaternion]), quaternion, spin)
