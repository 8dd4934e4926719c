"""The conditions that close a model's loops."""

from __future__ import annotations

from collections.abc import Iterator

from symcrab.algebra.outline import Outline, index_of
from symcrab.latex import labels, tables, text
from symcrab.model.loops import Loop
from symcrab.model.nodes import Node
from symcrab.model.structure import AXES, CLOSURES

_ENDS = r"""A loop joins two frames $a$ and $b$, each fixed in a link. Their axes are $\bm{x}$, $\bm{y}$ and
$\bm{z} = \bm{x}\times\bm{y}$, and $\bm{\delta}$ leads from the origin of $a$ to that of $b$. The table gives each frame
in its link's own."""

_FORCES = r"""With all conditions written as $\bm{\phi}(\bm{q}) = \bm{0}$, and $\dot{\bm{\phi}} = \bm{C}\bm{u}$, the
loops add $\bm{C}^{\mathsf T}\bm{\Lambda}$ to $\bm{\tau}$, where $\bm{\Lambda}$ is such that
$\bm{C}\dot{\bm{u}} + \dot{\bm{C}}\bm{u} = \bm{0}$."""


def describe(outline: Outline) -> Iterator[str]:
    """Yield the conditions of each kind of loop that the model has, and the frames that they hold between."""
    loops = outline.mechanism.looped.loops
    joins = [loop for loop in loops if loop.kind != "coupling"]
    yield _FORCES
    if joins:
        yield _ENDS
        for kind in dict.fromkeys(loop.kind for loop in joins):
            yield rf"A {kind} loop holds \[ {_conditions(kind)}. \]"
        headings = ["Loop", "Type", "Frame", "Origin (m)", r"$\bm{x}$", r"$\bm{y}$"]
        rows = (row for loop in joins for row in _rows(outline, loop))
        yield tables.table("L{20mm}L{15mm}L{28mm}L{40mm}L{30mm}L{30mm}", headings, rows, size="footnotesize")
    for loop in loops:
        if loop.kind == "coupling":
            first, second = (_coordinate(outline, end.node) for end in loop.ends)
            ratio, offset = map(tables.number, (loop.ratio, loop.offset))
            yield f"The coupling {text.name(loop.name)} holds {second} at {ratio} times {first}, plus {offset}."


def _conditions(kind: str) -> str:
    offsets, turns = CLOSURES[kind]
    terms = [rf"\bm{{{AXES[axis]}}}_a\cdot\bm{{\delta}}" for axis in offsets]
    if len(turns) == len(AXES):
        terms += [rf"\bm{{{a}}}_a\cdot\bm{{{b}}}_b - \bm{{{b}}}_a\cdot\bm{{{a}}}_b" for a, b in ("zy", "xz", "yx")]
    else:
        terms += [rf"\bm{{{AXES[axis]}}}_a\cdot\bm{{x}}_b" for axis in turns]
    return " = ".join([*terms, "0"])


def _rows(outline: Outline, loop: Loop) -> Iterator[list[str]]:
    label, lane = outline.lanes.loops[loop]
    folded = dict(next(each for each in outline.lanes.structure.closures if each.label == label).folded)

    def vector(pattern: str) -> str:
        names = [f"{label}_{pattern.format(axis)}" for axis in AXES]
        values = (folded[name] if name in folded else outline.lanes.values[name][lane] for name in names)
        return ", ".join(tables.number(value + 0.0) for value in values)

    for letter, role, end in zip("ab", ("first", "second"), loop.ends, strict=True):
        frame = f"${letter}$ in {labels.link(outline.seats[end.node][0])}{_of_limb(outline, end.node)}"
        vectors = [vector(role + ending) for ending in ("_{}", "_axes_{}_x", "_axes_{}_y")]
        yield [*([text.name(loop.name), loop.kind] if letter == "a" else ["", ""]), frame, *vectors]


def _coordinate(outline: Outline, node: Node) -> str:
    return f"$q_{{{index_of(outline.seats[node][0].q[0])}}}${_of_limb(outline, node)}"


def _of_limb(outline: Outline, node: Node) -> str:
    segment, lane = outline.seats[node]
    return "" if segment.kind is outline.body else f" of {text.name(segment.kind.names[lane])}"
