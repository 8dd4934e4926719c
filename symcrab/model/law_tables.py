"""Turn a law that a user wrote in SymPy into the plain table that a model's document holds."""

from __future__ import annotations

import numbers
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.function import AppliedUndef

from symcrab.errors import InputError, suggest
from symcrab.model.structure import AXES
from symcrab.model.symbols import TIME, Port, port_of, rate_of
from symcrab.model.user_laws import Names, in_limb
from symcrab.program.capture import Capture

Expressions = dict[Port, tuple[sp.Expr, str]]  # each output, and what messages call it


def law_table(names: Names, given: Mapping[str, Any], potential: object) -> dict[str, Any]:
    """Return the table for the arguments of `Model.with_law`. Parameters that it does not read are left out."""
    tables = {key: _mapping(key, value) for key, value in given.items()}
    states, parameters = _by_name("states", tables["states"]), _by_name("parameters", tables["parameters"])
    initial = _by_name("initial", tables["initial"])
    for name in sorted(initial.keys() - states.keys()):
        raise InputError(f"`initial` has {name!r}, which is not in `states`; {suggest(name, states)}")
    for name in sorted(parameters.keys() & states.keys()):
        raise InputError(f"{name!r} is both a state and a parameter; rename one")
    outputs = dict(_loads(tables, potential))
    outputs |= {
        ("rate", name, 0): _scalar(tables["states"][key], f"the rate of {name!r}") for name, key in states.items()
    }
    if not outputs:
        raise InputError("it does nothing; give it `efforts`, `forces`, `torques`, a `potential` or `states`")

    def port(leaf: Any) -> Port | None:
        if isinstance(leaf, sp.Derivative):
            return None
        for kind, own in (("state", states), ("parameter", parameters)):
            if leaf != TIME and leaf.name in own and own[leaf.name] in (leaf, leaf.name):
                return kind, leaf.name, 0
        return port_of(leaf)

    rates = {}
    for leaf in _captured(outputs, {})[0].leaves:
        if isinstance(leaf, sp.Derivative) and leaf.derivative_count == 1 and (of := port(leaf.expr)):
            rates[leaf] = outputs["rate", of[1], 0][0] if of[0] == "state" else _rate(names, of)
    capture, lines = _captured(outputs, {leaf: rate for leaf, rate in rates.items() if rate is not None})
    leaves = capture.leaves_of(lines)
    inputs = [each for leaf in leaves if (each := port(leaf))]
    if len(inputs) < len(leaves):
        raise InputError(_unknown([leaf for leaf in leaves if not port(leaf)], parameters | states))
    for twice in sorted(each[1] for each in inputs if inputs.count(each) > 1):
        raise InputError(f"two different symbols are called {twice!r}; use the same one throughout")
    return {
        "parameters": {
            name: tables["parameters"][key] for name, key in parameters.items() if ("parameter", name, 0) in inputs
        },
        "states": {name: tables["initial"][initial[name]] if name in initial else 0.0 for name in states},
        "inputs": inputs,
        "outputs": list(outputs),
        "formulas": capture.formulas(lines, leaves).to_tables(),
    }


def _captured(outputs: Expressions, known: Mapping[Any, Any]) -> tuple[Capture, list[int]]:
    capture = Capture(TIME, known)
    return capture, [capture.line(expression, place) for expression, place in outputs.values()]


def _rate(names: Names, port: Port) -> sp.Expr | None:
    """Only a hinge's or a slide's coordinate has a speed of the same name for its rate."""
    kind, name, _ = port
    if kind == "q" and not any(in_limb(name, limb) in names.known["speed"] for limb in (None, *names.limbs)):
        return None
    return rate_of(port)


def _unknown(leaves: list[Any], declared: Mapping[str, Any]) -> str:
    for leaf in leaves:
        if isinstance(leaf, sp.Derivative):
            return f"it cannot read {leaf}; write it with speeds, velocities and the law's own states"
        if leaf.name in declared:
            return f"two different symbols are called {leaf.name!r}; check their assumptions, such as `positive`"
    listed = ", ".join(sorted(repr(leaf.name) for leaf in leaves))
    clock = ". The time is `model.symbols.t`" if any(leaf.name == TIME.name for leaf in leaves) else ""
    return f"there is no value for {listed}; add each to `parameters`, or with its rate to `states`{clock}"


def _mapping(argument: str, value: object) -> Mapping[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InputError(f"`{argument}` must be a dict, not {reprlib.repr(value)}")
    return value or {}


def _by_name(argument: str, table: Mapping[Any, Any]) -> dict[str, Any]:
    """Return a table's keys, which are the user's own symbols or their names, by name."""
    keys: dict[str, Any] = {}
    for key in table:
        if not isinstance(key, str | sp.Symbol | AppliedUndef) or port_of(key):
            raise InputError(f"the keys of `{argument}` must be symbols of your own, and {key!s:.80} is not")
        if (name := key if isinstance(key, str) else key.name) in keys:
            raise InputError(f"`{argument}` has two symbols called {name!r}; rename one")
        keys[name] = key
    return keys


def _loads(tables: Mapping[str, Mapping[Any, Any]], potential: object) -> Iterator[tuple[Port, tuple[sp.Expr, str]]]:
    for kind in ("effort", "force", "torque"):
        for name, value in tables[f"{kind}s"].items():
            if not isinstance(name, str):
                raise InputError(f"the keys of `{kind}s` must be names, as texts, and {name!s:.80} is not")
            place = f"the {kind} on {name!r}"
            entries = [value] if kind == "effort" else _vector(value, place)
            yield from (((kind, name, n), _scalar(each, place)) for n, each in enumerate(entries))
    if potential is not None:
        yield ("potential", "", 0), _scalar(potential, "the potential")


def _vector(value: Any, place: str) -> list[Any]:
    value = value.as_explicit() if isinstance(value, sp.MatrixExpr) else value
    entries = sp.flatten(value.tolist()) if isinstance(value, np.ndarray | sp.NDimArray) else value
    if not isinstance(entries, list | tuple | sp.MatrixBase) or len(entries) != len(AXES):
        raise InputError(f"{place} must be its x, y and z in the world, as a list or a matrix, not {value!s:.80}")
    return list(entries)


def _scalar(value: Any, place: str) -> tuple[sp.Expr, str]:
    if isinstance(value, sp.MatrixBase) and len(value) == 1:
        value = value[0]
    if isinstance(value, sp.Expr) and not value.is_Matrix:
        return value, place
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return sp.Float(value), place
    raise InputError(f"{place} must be one SymPy expression or number, not {reprlib.repr(value)}")
