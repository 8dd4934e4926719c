"""The names, units and initial values of a model's coordinates and speeds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symcrab.errors import suggest
from symcrab.model.document import Fault, Path
from symcrab.model.geometry import quaternion_from_angles
from symcrab.model.many import hypot
from symcrab.model.nodes import Node
from symcrab.model.units import to_si

_COORDINATE_UNITS = {"turn": ["rad"], "slide": ["m"], "ball": [""] * 4, "free": ["m"] * 3 + [""] * 4}
_SLIDES = {"turn": [False], "slide": [True], "ball": [False] * 3, "free": [True] * 3 + [False] * 3}


class Coordinates:
    """Units by name, in the order of `q` and `u`."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self.q_units: dict[str, str] = {}
        self.u_units: dict[str, str] = {}
        self.effort_units: dict[str, str] = {}
        # A one-axis joint's speed has its coordinate's name, so in the state it is `<name>.rate`.
        self.state_units: dict[str, str] = {}
        rates = {}
        for node in nodes:
            coordinates, speeds = node.coordinates, node.speeds
            in_state = [f"{speeds[0]}.rate"] if len(speeds) == 1 else speeds
            for name in coordinates + in_state:
                if name in self.q_units or name in rates:
                    assert node.body is not None
                    raise Fault([*node.body.path, "joint"], f"another joint uses the name {name!r} too; rename one")
            self.q_units.update(zip(coordinates, _COORDINATE_UNITS[node.motion], strict=True))
            for speed, state, slides in zip(speeds, in_state, _SLIDES[node.motion], strict=True):
                self.u_units[speed] = rates[state] = "m/s" if slides else "rad/s"
                self.effort_units[speed] = "N" if slides else "N m"
        self.state_units = {**self.q_units, **rates}

    def check_quaternions(self, initial: Mapping[str, float]) -> None:
        """Refuse initial values that leave a quaternion with no length."""
        if any(self.state_units.get(name) == "" for name in initial):
            self.initial_state(initial)

    def initial_state(self, initial: Mapping[str, float]) -> list[float]:
        """Return (q, u): the model's own pose at rest, then `initial` by name, with unit quaternions."""
        state = dict.fromkeys(self.state_units, 0.0)
        for node in self._nodes:
            assert node.body is not None
            if node.motion == "free":
                own = [*node.body.frame.origin.tolist(), *quaternion_from_angles(node.body.table.orientation)]
            else:
                own = [1.0, 0.0, 0.0, 0.0] if node.motion == "ball" else [node.initial]
            names = node.coordinates
            state.update(zip(names, own, strict=True))
            state.update({name: initial[name] for name in names if name in initial})
            if len(names) > 1:
                norm = hypot(*(state[name] for name in names[-4:]))
                if norm == 0:
                    raise Fault((), f"the initial quaternion of {node.name!r} is zero; set {names[-4]!r} to 1")
                state.update({name: state[name] / norm for name in names[-4:]})
        state.update({name: value for name, value in initial.items() if name in state and name not in self.q_units})
        return list(state.values())


def in_si(values: Mapping[str, Any], units: Mapping[str, str], path: Path) -> dict[str, float]:
    """Return values by name as SI numbers, given the unit of every name that is allowed."""
    converted = {}
    for name, value in values.items():
        if name not in units:
            raise Fault([*path, name], f"the model has no such name; {suggest(name, units)}")
        try:
            converted[name] = to_si(value, units[name])
        except ValueError as error:
            raise Fault([*path, name], str(error)) from None
    return converted
