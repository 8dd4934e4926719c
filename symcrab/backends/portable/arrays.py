"""What NumPy and MATLAB share. Their memory has a row for each lane of each field, and a column for each case."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from symcrab.backends.portable.description import Argument, Description, Function
from symcrab.backends.portable.memory import Memory, Tables, laid_out


class Plan(NamedTuple):
    """A function with the names of its tables of slots. Each column of a matrix is a case, so all run at once."""

    function: Function
    memory: Memory
    inputs: list[tuple[Argument, str]]
    zeroed: str
    varied: str
    results: str
    height: int  # of one case's results
    lengths: list[int]  # of the output's axes
    programs: list[str]

    def parameters(self) -> list[tuple[str, bool]]:
        """Return the name of each argument in order, and whether it is required."""
        given = [(each.name, each.kind == "required") for each, _ in self.inputs]
        chosen = [(self.function.choice[0], True)] if self.function.choice else []
        return sorted(given + chosen, key=lambda each: not each[1])


class Arrays:
    """A description, laid out and planned."""

    def __init__(self, description: Description) -> None:
        self.description = description
        self.memories = laid_out(description, blocked=False)
        self.main = next(iter(self.memories.values()))
        self.tables = Tables()
        self.state = self.tables.of(self.main, "x", description.state)
        self.plans = [self._plan(function) for function in description.offered()]

    def start(self, memory: Memory) -> Iterator[tuple[str, list[float]]]:
        """Yield each field that does not start at zero, with its lanes."""
        for name, lanes in self.description.start.items():
            if name in memory.layout and any(lanes):
                yield name, list(lanes)

    def workspaces(self) -> Iterator[tuple[str, Memory, list[int]]]:
        """Yield each workspace that is in use, with the slots that it clears."""
        for name in dict.fromkeys(plan.function.workspace for plan in self.plans):
            module, cleared = self.description.workspaces[name]
            memory = self.memories[module]
            yield name, memory, memory.slots(memory.every_lane(cleared))

    def _plan(self, function: Function) -> Plan:
        memory, table = self.memories[self.description.workspaces[function.workspace].module], self.tables.of
        return Plan(
            function,
            memory,
            [(each, table(memory, each.name, each.places)) for each in function.inputs],
            table(memory, "zeroed", function.zeroed) if function.zeroed else "",
            table(memory, "varied", function.varied) if function.varied else "",
            table(memory, function.outputs[0], function.results),
            self.description.read_at_once(function),
            self.description.lengths(function.shape),
            memory.programs_of(function) + [function.along] * bool(function.varied),
        )
