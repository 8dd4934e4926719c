"""A user's SymPy object to a model: read, checked against the equations that the object holds, and cached."""

from __future__ import annotations

import contextlib
import json
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from symcrab.api.user.machine import UserMachine, numbered
from symcrab.backends.cache import cache_folder
from symcrab.backends.fingerprint import structure_key
from symcrab.errors import InputError
from symcrab.formats.files import written_aside
from symcrab.model.geometry import Array
from symcrab.model.schema import FORMAT_VERSION
from symcrab.model.user_model import KIND, UserModel, equation_tables
from symcrab.model.user_structure import split
from symcrab.program.floats import evaluate
from symcrab.program.formulas import Formulas

_SPREADS = (0.5, 0.3, 0.1, 1e-2, 1e-4)  # of the states tried, about the initial one
_AGREEMENT = 1e-7  # of the sum of an equation's terms


def is_from_sympy(source: object) -> bool:
    """Tell whether something is a KanesMethod, a LagrangesMethod or a System, without importing SymPy to find out."""
    mechanics = sys.modules.get("sympy.physics.mechanics")
    kinds = (mechanics.KanesMethod, mechanics.LagrangesMethod, mechanics.System) if mechanics else ()
    return isinstance(source, kinds)


def refuse_wrappers(source: object) -> None:
    """Point from PyDy's System, or from a JointsMethod, to the object in it."""
    for package, kind, member in (("pydy", "System", "eom_method"), ("sympy", "JointsMethod", "method")):
        if any(each.__name__ == kind and each.__module__.startswith(package) for each in type(source).__mro__):
            raise InputError(
                f"give `symcrab.generate` the `{member}` of this {kind}, and its constants as `parameters`"
            )


def read_user_model(source: Any, name: str | None, initial: Any, force: bool, **arguments: Any) -> UserModel:
    """Return the model, with its module built. `arguments` are the parameters, inputs, states and outputs."""
    from symcrab.derivation.user.given import Given
    from symcrab.derivation.user.methods import motions_of
    from symcrab.derivation.user.reading import read_held, read_structure

    held, attempts = motions_of(source)
    given = Given(held, **arguments)
    formulas, blocks = read_held(held, given)
    names = given.names
    if initial is None or isinstance(initial, Mapping):
        initial = {key: given.evaluated(value) for key, value in (initial or {}).items()}
    tables: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "kind": KIND,
        "name": type(source).__name__ if name is None else name,
        **{key: [names[each] for each in symbols] for key, symbols in (("coordinates", held.q), ("speeds", held.u))},
        "states": [names[each] for each in given.states],
        "dependent": [names[each] for each in held.dependent],
        "inputs": dict(zip((names[each] for each in given.inputs), given.amounts.values(), strict=True)),
        "parameters": {names[each]: value for each, value in given.parameters.items()},
        "initial": {},
        "outputs": list(given.outputs),
    }

    def model_with(equations: Any) -> UserModel:
        model = UserModel(tables | {"equations": equations}, names)
        values = model.by_name("initial", initial, model.states)
        return UserModel(model.to_dict() | {"initial": values}, names) if values else model

    # Forming the equations again can take as long as the user's own script, so the result is kept.
    counts = [len(tables[key]) for key in ("states", "inputs", "parameters")]
    key = structure_key(formulas, blocks, counts, list(map(given.rate_of_input, given.inputs)))
    kept = cache_folder() / f"symcrab_{key[:24]}.json"
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # a damaged entry is made again
        entry = json.loads(kept.read_bytes())
        if not force and entry["checksum"] == structure_key(entry["equations"]):
            return model_with(entry["equations"])
    for attempt in attempts if _is_symmetric(formulas, blocks, len(held.u)) else ():
        equations = equation_tables(read_structure(attempt(), given))
        model = model_with(equations)
        if _agrees(UserMachine(model, model.settings(None, {}), force), formulas, blocks):
            with contextlib.suppress(InputError), written_aside(kept) as aside:
                aside.write_text(json.dumps({"checksum": structure_key(equations), "equations": equations}))
            return model
    raise InputError(
        f"{tables['name']}: its equations do not follow from a symmetric mass matrix and from its bodies and loads as "
        "they are now. If those have changed since, form the equations again; and give any added mass as a body"
    )


def _is_symmetric(held: Formulas, blocks: Mapping[str, int], size: int) -> bool:
    """Try a square mass matrix at random values of everything, since the entry in the cache will serve any."""
    for seed in range(len(_SPREADS) if blocks["mass"] == size**2 else 0):
        values = np.random.default_rng(seed).uniform(0.1, 1, _argument_count(held))
        mass = np.reshape(split(evaluate(held, values.tolist()), blocks)["mass"], (size, size))
        if (np.abs(mass - mass.T) > _AGREEMENT * np.abs(mass).max()).any():
            return False
    return True


def _argument_count(formulas: Formulas) -> int:
    return 1 + max(formulas.inputs_of(formulas.results), default=0)


def _agrees(machine: UserMachine, held: Formulas, blocks: Mapping[str, int]) -> bool:
    """Put the compiled rates into the equations that SymPy holds, at states where those are finite."""
    random, x = np.random.default_rng(0), machine.slots(machine.x)
    judged = False
    for spread in _SPREADS:
        memory = machine.numbers()
        memory[x] += spread * random.normal(size=len(x))
        memory[machine.clock] = spread
        if np.isfinite(terms := _held_terms(machine, memory, held, blocks)).all():
            scales = np.abs(terms).sum(axis=1)
            if (np.abs(terms.sum(axis=1)) <= _AGREEMENT * (scales + _AGREEMENT * scales.max(initial=0.0))).all():
                return True
            judged = True
    return not judged


def _held_terms(machine: UserMachine, memory: Array, held: Formulas, blocks: Mapping[str, int]) -> Array:
    """Return a row of terms for each equation, which should add up to zero."""
    sizes, document, time = machine.sizes, machine.model.document, memory[machine.clock]
    machine.programs["observe"](memory)
    x, q_rates = memory[machine.slots(machine.x)], memory[machine.slots(machine.coordinates, "rate")]
    arguments = [time, *x, *document.inputs.values(), *document.parameters.values(), *q_rates]
    values = split(evaluate(held, arguments + [0.0] * _argument_count(held)), blocks)
    mass = np.reshape(values["mass"], (-1, sizes.speeds))
    terms = [mass * memory[machine.slots(machine.speeds, "rate")], np.negative(values["forcing"])]
    if len(mass) == sizes.speeds:  # Lagrange's equations keep the constraints' forces, and Kane's do not
        multipliers = memory[machine.slots(numbered("constraint", "multiplier", sizes.constraints))]
        terms.append(machine.constraints_at(x, time).by_speed.T * multipliers)
    return np.column_stack(terms)
