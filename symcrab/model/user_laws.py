"""A document's own laws, with every name in them found in the mechanism. docs/laws.md describes them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from symcrab.errors import suggest
from symcrab.model import schema
from symcrab.model.bodies import Body
from symcrab.model.document import Fault, Path
from symcrab.model.geometry import SAME, ZERO, Frame
from symcrab.model.nodes import Node, Seats
from symcrab.model.structure import LAW_INPUTS, LAW_OUTPUTS, WORLD
from symcrab.program.formulas import Formulas

EACH_LIMB = "*"
_REDEFINE = "define the law again with `with_law`"


class Spot(NamedTuple):
    """Where a name is: entry `number` of a node's joint, or a frame on the node. A law's own names are on the world."""

    node: Node
    number: int = 0
    frame: Frame = SAME


@dataclass(frozen=True, eq=False)
class Use:
    """A law in one limb, or in the whole model. `spots` has one for each of its inputs and then of its outputs."""

    name: str
    law: str
    table: schema.UserLaw
    formulas: Formulas
    spots: tuple[Spot, ...]
    parameters: tuple[float, ...]
    states: Mapping[str, float]  # initial values, by public name


class Names:
    """All that a law may name, by what it is."""

    def __init__(self, document: schema.Document, bodies: list[Body], nodes: list[Node], seats: Seats) -> None:
        self.world = seats[WORLD][0]
        self.limbs = [name for limbs in document.limbs.values() for name, limb in limbs.each.items() if limb.present]
        self.known: dict[str, dict[str, Spot]] = {
            "coordinate": {name: Spot(node, n) for node in nodes for n, name in enumerate(node.coordinates)},
            "speed": {name: Spot(node, n) for node in nodes for n, name in enumerate(node.speeds)},
            "point": {},
            "body": {},
        }
        for body in bodies:
            node, seat = seats[body.name]
            # A mirrored body's axes are the mirror images of the original's, in which its file's numbers hold.
            self.known["body"][body.name] = Spot(node, 0, Frame(ZERO, body.sense * seat.rotation))
            self.known["point"] |= {each.name: Spot(node, 0, Frame(seat.locate(each.position))) for each in body.points}


def in_limb(name: str, limb: str | None) -> str:
    """Return what a name such as `*.knee` stands for in one limb."""
    return limb + name[1:] if limb is not None and name.partition(".")[0] == EACH_LIMB else name


def read_laws(document: schema.Document, names: Names, taken: Collection[str]) -> list[Use]:
    """Return each law, once for each of its limbs if it has any. `taken` are the names of the mechanism's states."""
    uses: dict[str, Use] = {}
    states = set(taken)
    for law, table in document.laws.items():
        path = ("laws", law)
        formulas = _formulas(table, path)
        for limb in _limbs(document, table, path):
            name = law if limb is None else f"{limb}.{law}"
            initial = {f"{name}.{key}": x for key, x in _values(table.states, limb, (*path, "states")).items()}
            for clash in [name] if name in uses else sorted(states & initial.keys()):
                raise Fault(path, f"the name {clash!r} is in use already; rename the law or its state")
            states |= initial.keys()
            parameters = _values(table.parameters, limb, (*path, "parameters"))
            spots = tuple(_spots(table, names, limb, path))
            uses[name] = Use(name, law, table, formulas, spots, tuple(parameters.values()), initial)
    return list(uses.values())


def _formulas(table: schema.UserLaw, path: Path) -> Formulas:
    """Return a law's formulas, once they and its inputs and outputs are seen to fit together."""
    for key, ports, kinds in (("inputs", table.inputs, LAW_INPUTS), ("outputs", table.outputs, LAW_OUTPUTS)):
        for kind, name, entry in ports:
            if kind not in kinds or not 0 <= entry < kinds[kind].entries:
                raise Fault([*path, key], f"no law has {[kind, name, entry]!r:.80}; {_REDEFINE}")
        if len(set(ports)) < len(ports):
            raise Fault([*path, key], f"an entry is repeated; {_REDEFINE}")
    if [name for kind, name, _ in table.outputs if kind == "rate"] != list(table.states):
        raise Fault([*path, "outputs"], f"each state needs one rate, in their order; {_REDEFINE}")
    try:
        formulas = Formulas.from_tables(table.formulas, len(table.inputs), len(table.outputs))
    except ValueError as error:
        raise Fault([*path, "formulas"], f"{error}; or {_REDEFINE}") from None
    stored = [line for (kind, _, _), line in zip(table.outputs, formulas.results, strict=True) if kind == "potential"]
    for kind, name, _ in (table.inputs[number] for number in sorted(formulas.inputs_of(stored))):
        if LAW_INPUTS[kind].moves:
            raise Fault(
                path, f"a potential cannot depend on {kind}[{name!r}]; give that part in `efforts` or in `forces`"
            )
    return formulas


def _limbs(document: schema.Document, table: schema.UserLaw, path: Path) -> list[str | None]:
    if table.limbs is not None and table.limbs not in document.limbs:
        raise Fault(
            [*path, "limbs"], f"there is no set of limbs {table.limbs!r}; {suggest(table.limbs, document.limbs)}"
        )
    each = {} if table.limbs is None else document.limbs[table.limbs].each
    for key in ("parameters", "states"):
        for name, value in getattr(table, key).items():
            for limb in sorted(value.keys() - each.keys()) if isinstance(value, Mapping) else ():
                remedy = suggest(limb, each) if each else "give one number, or name a set of limbs in `limbs`"
                raise Fault([*path, key, name], f"this law has no limb {limb!r}; {remedy}")
    return [name for name, limb in each.items() if limb.present] if each else [None]


def _values(given: Mapping[str, float | dict[str, float]], limb: str | None, path: Path) -> dict[str, float]:
    values = {}
    for name, value in given.items():
        if isinstance(value, Mapping) and limb not in value:
            raise Fault([*path, name], f"has no value for limb {limb!r}; add one")
        values[name] = value[str(limb)] if isinstance(value, Mapping) else value
    return values


def _spots(table: schema.UserLaw, names: Names, limb: str | None, path: Path) -> Iterator[Spot]:
    known = names.known | {
        what: {name: Spot(names.world, number) for number, name in enumerate(own)}
        for what, own in (("parameter", table.parameters), ("state", table.states), ("name", {"": 0.0}))
    }
    for kind, name, _ in (*table.inputs, *table.outputs):
        what, name = (LAW_INPUTS | LAW_OUTPUTS)[kind].of, in_limb(name, limb)
        if name not in known[what]:
            starred = limb is None and in_limb(name, "") != name
            remedy = "name the set of limbs that `*` stands for, in `limbs`" if starred else suggest(name, known[what])
            raise Fault(path, f"there is no {what} {name!r}; {remedy}")
        yield known[what][name]
