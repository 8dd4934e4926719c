"""The equations that SymPy's objects hold, and the same equations without SymPy's symbolic solves.

A `KanesMethod` solves its kinematic equations and its constraints by symbolic LU, and builds the solutions into its
matrices. A pivot such as sin(q3) then gives NaN at an ordinary pose, and loses digits near it. So the equations are
formed again on the same bodies and loads, with no constraint and, if need be, the coordinates' rates as further speeds.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import sympy as sp
from sympy.physics import mechanics

from symcrab.derivation.user.kane_sums import kane_sums
from symcrab.errors import InputError


@dataclass(frozen=True)
class Motion:
    """Equations in the form of model/user_structure.py. As SymPy holds them, dependent speeds have no rows."""

    q: Sequence[sp.Expr]
    u: Sequence[sp.Expr]
    kinematic: sp.Matrix
    drift: sp.Matrix
    mass: sp.Matrix
    forcing: sp.Matrix
    holonomic: Sequence[sp.Expr]
    constraints: Sequence[sp.Expr]
    frame: Any
    dependent: Sequence[sp.Expr] = ()
    multipliers: Sequence[sp.Expr] = ()
    known: Mapping[sp.Expr, sp.Expr] = field(default_factory=dict)  # what some symbols in these stand for
    sources: Sequence[sp.Expr] = ()  # all that forming the equations again would read of the bodies and the loads
    has_auxiliary: bool = False  # speeds, which bring the constraints' forces into evidence

    @property
    def rates_are_speeds(self) -> bool:
        """Whether `mass` and `forcing` go on, after the speeds, with the rates of the coordinates."""
        return bool(self.mass.cols > len(self.u))


Attempt = Callable[[], Motion]


def motions_of(source: Any) -> tuple[Motion, list[Attempt]]:
    """Return the equations as an object holds them, and the ways to state them for compiling, the best first."""
    try:
        return _motions_of(source)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"SymPy cannot form the equations of this {type(source).__name__}: {error}") from error


def _motions_of(source: Any) -> tuple[Motion, list[Attempt]]:
    constraints, dependent = None, []
    if isinstance(source, mechanics.System):
        constraints, dependent = list(source.velocity_constraints), list(source.q_dep)
        source = source.eom_method or _formed(source)
    if isinstance(source, mechanics.LagrangesMethod):
        rates = [each.diff(mechanics.dynamicsymbols._t) for each in dependent]
        held = replace(_of_lagrange(source), dependent=[*dependent, *rates])
        return held, [lambda: held]
    kane = copy.copy(source)  # the user's object stays as it is
    held = _of_kane(kane, constraints)
    attempts: list[Attempt] = []
    if _was_solved_by_pivots(held.kinematic):
        attempts.append(partial(_unconstrained, kane, held, True))
    if held.constraints:
        return replace(held, sources=_sources(kane)), [*attempts, partial(_unconstrained, kane, held, False)]
    return held, [*attempts, lambda: held]


def _sources(kane: Any) -> list[sp.Expr]:
    """The constraints take up some loads wholly, so the equations that SymPy holds do not tell all of them."""
    frame, vectors, scalars = kane._inertial, [], []
    for place, load in kane.loads or ():
        vectors += [place.vel(frame) if isinstance(place, mechanics.Point) else place.ang_vel_in(frame), load]
    for body in kane.bodies:
        scalars.append(body.mass)
        vectors += [body.masscenter.vel(frame), body.masscenter.acc(frame)]
        if isinstance(body, mechanics.RigidBody):
            vectors += [body.frame.ang_vel_in(frame), body.frame.ang_acc_in(frame)]
            vectors += [each for factor, *units in body.central_inertia.args for each in (factor * units[0], units[1])]
    for vector in vectors:
        parts = vector.args if isinstance(vector, mechanics.Vector) else []
        scalars += [sp.S(len(parts)), *(each for measures, basis in parts for each in (*measures, *basis.dcm(frame)))]
    return scalars


def _formed(system: Any) -> Any:
    system = copy.copy(system)
    if not system.q or not system.bodies:
        raise InputError("this System has no coordinates or no bodies; add them first")
    system.form_eoms(mechanics.KanesMethod if system.kdes else mechanics.LagrangesMethod)
    return system.eom_method


def _of_lagrange(method: Any) -> Motion:
    if method.eom is None:
        method = copy.copy(method)
        method.form_lagranges_equations()
    q, u = list(method.q), list(method.u)
    mass, forcing, holonomic = method.mass_matrix[:, : len(q)], method.forcing, list(method._hol_coneqs)
    motion = Motion(q, u, sp.eye(len(q)), -method.u, mass, forcing, holonomic, list(method.coneqs), method.inertial)
    return replace(motion, multipliers=list(method.lam_vec))


def _of_kane(kane: Any, constraints: Sequence[sp.Expr] | None) -> Motion:
    if kane._qdot_u_map is None or not any(kane._k_kqdot_implicit):
        raise InputError("this KanesMethod has no kinematic equations; make it with coordinates and `kd_eqs`")
    if kane._frstar is None:
        if kane.bodies is None:
            raise InputError("this KanesMethod has no equations yet; call its `kanes_equations(bodies, loads)` first")
        kane.kanes_equations()
    kane.explicit_kinematics = False
    if constraints is None:
        constraints = list(kane._k_nh * kane.u + kane._f_nh) if kane._udep else []
    auxiliary = {each: sp.S.Zero for speed in kane._uaux for each in (speed, speed.diff(mechanics.dynamicsymbols._t))}
    return Motion(
        q=list(kane.q),
        u=list(kane.u),
        kinematic=kane.mass_matrix_kin,
        drift=-kane.forcing_kin,
        mass=kane._k_d,
        forcing=-kane._f_d,
        holonomic=list(kane._f_h),
        constraints=constraints,
        frame=kane._inertial,
        dependent=[*kane._qdep, *kane._udep],
        known=auxiliary,
        has_auxiliary=bool(auxiliary),
    )


def _was_solved_by_pivots(kinematic: sp.Matrix) -> bool:
    """Tell whether an equation has several rates, of which one has a factor that can vanish."""
    rows = ([entry for entry in row if entry != 0] for row in kinematic.tolist())
    return any(len(row) > 1 and not all(entry.is_number for entry in row) for row in rows)


def _unconstrained(kane: Any, held: Motion, rates_are_speeds: bool) -> Motion:
    rates, known = dict(kane.kindiffdict()), dict(held.known)
    if rates_are_speeds:
        time = mechanics.dynamicsymbols._t
        rates = {each.diff(time): sp.Function(f"rate of coordinate {n}")(time) for n, each in enumerate(held.q)}
        known |= {speed: rate for rate, speed in rates.items()}
    mass, forcing = kane_sums(kane, [*held.u, *(rates.values() if rates_are_speeds else ())], rates)
    return replace(held, mass=mass, forcing=forcing, known=known)
