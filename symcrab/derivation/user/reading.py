"""Turn a user's equations into formulas, and say what they lack."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import sympy as sp

from symcrab.derivation.user.given import Given
from symcrab.derivation.user.methods import Motion
from symcrab.errors import InputError
from symcrab.limits import MAX_USER_SPEEDS
from symcrab.model.user_model import name_of
from symcrab.model.user_structure import MAY_READ, Sizes, UserStructure
from symcrab.program.capture import Capture
from symcrab.program.formulas import Formulas

_PLACES = {
    "kinematic": "a kinematic equation",
    "drift": "a kinematic equation",
    "holonomic": "a holonomic constraint",
    "mass": "the mass matrix",
    "forcing": "the forcing",
    "constraints": "a velocity constraint",
    "inputs": "the formula of an input",
    "state_rates": "the rate of a state",
    "outputs": "an output",
}
_MOST_NAMED = 20


def read_held(motion: Motion, given: Given) -> tuple[Formulas, dict[str, int]]:
    """Return the equations as SymPy holds them, with all of `mass` and with `sources`, and each block's length."""
    if max(len(motion.q), len(motion.u)) > MAX_USER_SPEEDS:
        raise InputError(f"the limit is {MAX_USER_SPEEDS} coordinates and speeds; write so large a mechanism as a file")
    arguments, capture = _arguments(motion, given), Capture(given.time, {**motion.known, **given.known})
    lines = _captured(capture, motion, given, motion.mass)
    results, order = _joined(lines.values()), _joined(arguments.values())
    moving = _joined(lines[block] for block in ("kinematic", "drift", "constraints"))
    # The constraints are differentiated once more, and so need the rates of the inputs in them.
    rates = [
        each.diff(given.time) for each in capture.leaves_of(moving) if each in given.unspecified and motion.constraints
    ]
    if missing := [
        each for each in dict.fromkeys(capture.leaves_of(results) + rates) if each != 0 and each not in order
    ]:
        raise InputError(_lacking(missing, given))
    if "states" in {kind for kind, each in arguments.items() if set(each) & set(capture.leaves_of(moving))}:
        needs = {**MAY_READ, "state_rates": MAY_READ["constraints"]}  # the constraints' rates have the states' rates
    else:
        needs = MAY_READ
    late = {each: kind for kind in MAY_READ["outputs"] for each in arguments[kind]}
    for block, kinds in needs.items():
        if early := [each for each in capture.leaves_of(lines[block]) if each in late and late[each] not in kinds]:
            raise InputError(
                f"{_PLACES[block]} depends on {early[0]}, which is found from it in turn; write it in terms of the "
                "coordinates and the speeds, and give any added mass as a body"
            )
    lines["sources"] = [capture.line(each, "a body or a load") for each in motion.sources]
    spare = [each for each in capture.leaves_of(lines["sources"]) if each not in order]
    return capture.formulas(results + lines["sources"], order + spare), {key: len(each) for key, each in lines.items()}


def read_structure(motion: Motion, given: Given) -> UserStructure:
    """Return the structure to compile, for equations that `read_held` has accepted in their other form."""
    order, known = _joined(_arguments(motion, given).values()), {**motion.known, **given.known}
    lower = [motion.mass[i, j] for i in range(motion.mass.rows) for j in range(i + 1)]
    capture = Capture(given.time, known)
    results = _joined(_captured(capture, motion, given, lower).values())
    if idle := [each for each in capture.leaves_of(results) if each not in order]:
        if motion.constraints and not motion.has_auxiliary:
            raise InputError(_lacking(idle, given))
        # The other form did without these, so they are the forces that auxiliary speeds bring into evidence.
        capture = Capture(given.time, known | dict.fromkeys(idle, sp.S.Zero))
        results = _joined(_captured(capture, motion, given, lower).values())
    parts = (motion.q, motion.u, given.states, given.inputs, given.parameters, given.outputs)
    q, u, states, inputs, parameters, outputs = map(len, parts)
    holonomic, constraints = len(motion.holonomic), len(motion.constraints)
    sizes = Sizes(q, u, states, inputs, parameters, outputs, holonomic, constraints, motion.rates_are_speeds)
    return UserStructure(sizes, tuple(map(given.rate_of_input, given.inputs)), capture.formulas(results, order))


def _joined(parts: Iterable[Iterable[Any]]) -> list[Any]:
    return [each for part in parts for each in part]


def _arguments(motion: Motion, given: Given) -> dict[str, Sequence[sp.Expr]]:
    """Return the symbol of each of `Sizes.arguments`. Lagrange's rates are its speeds, and have no second place."""
    time, speeds = given.time, list(motion.u)
    u_rates = [each.diff(time) for each in speeds]

    def unless_among(symbols: Iterable[sp.Expr], taken: Sequence[sp.Expr]) -> list[sp.Expr]:
        return [sp.Dummy() if each in taken else each for each in symbols]

    return {
        "time": [time],
        "q": motion.q,
        "u": speeds,
        "states": list(given.states),
        "amounts": list(given.amounts),
        "parameters": list(given.parameters),
        "q_rates": unless_among((each.diff(time) for each in motion.q), speeds),
        "u_rates": u_rates,
        "q_accelerations": unless_among((each.diff(time, 2) for each in motion.q), u_rates),
        "multipliers": unless_among(motion.multipliers, list(given.names)) or [sp.Dummy() for _ in motion.constraints],
    }


def _captured(capture: Capture, motion: Motion, given: Given, mass: Iterable[sp.Expr]) -> dict[str, list[int]]:
    blocks = {"mass": mass, "inputs": given.inputs, "state_rates": given.states.values(), "outputs": ()}
    lines = {
        block: [capture.line(each, _PLACES[block]) for each in blocks.get(block, getattr(motion, block, ()))]
        for block in MAY_READ
    }
    return lines | {"outputs": [capture.line(each, f"the output {name!r}") for name, each in given.outputs.items()]}


def _lacking(missing: Sequence[sp.Expr], given: Given) -> str:
    def listed(symbols: Iterable[sp.Expr]) -> str:
        names = sorted(map(str, symbols))
        return ", ".join(names[:_MOST_NAMED]) + (", ..." if len(names) > _MOST_NAMED else "")

    problems = []
    if constants := [each for each in missing if each.is_Symbol]:
        problems.append(f"no value is given for {listed(constants)}; add to `parameters`")
    if varying := [each for each in missing if not each.is_Symbol]:
        problems.append(
            f"nothing says how to find {listed(varying)}; add to `inputs`, "
            "or give there a formula of time, which also gives its derivatives"
        )
    if twins := [each for each in missing if name_of(each) in given.names.values()]:
        problems.append(f"the {listed(twins)} that you gave is another symbol of the same name; check its assumptions")
    return ". Also, ".join(problems)
