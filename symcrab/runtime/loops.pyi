"""Run compiled programs over a batch, along directions or through time. Slots are indices into a module's memory."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Slots = NDArray[np.intp]

class Program:
    """A generated function, with the start and lane count of each group, and its operations per call."""

    def __init__(self, capsule: object, groups: Sequence[int], operations: int) -> None: ...
    def __call__(self, memory: _Floats) -> None: ...

class Function:
    """A program with its inputs and its output at given slots."""

    time: int  # the input that `once` takes as a float, or -1
    width: int  # of a row of the output

    def __init__(self, program: Program, inputs: Sequence[_Slots], output: _Slots) -> None: ...
    def once(self, memory: _Floats, arguments: tuple[object, ...]) -> _Floats | None:
        """Return the output for one row, given as plain vectors of floats. Anything else gives None, as does NaN."""

    def __call__(self, memory: _Floats, arguments: tuple[_Floats, ...], out: _Floats) -> int:
        """Fill each row of `out`; an argument of one row serves all. More than one row releases the GIL.

        Returns the first row that is not finite, or -1.
        """

class Shortcut:
    """Answers as `function.once` does, with no frame of Python's. Any other call goes to the method `otherwise`."""

    def __init__(self, function: Function, memory: _Floats, otherwise: Callable[..., _Floats]) -> None: ...
    def __call__(self, *arguments: object, **keywords: object) -> _Floats: ...

_Indices = Sequence[int] | _Slots
_Column = tuple[int, _Indices, _Indices, _Indices, _Indices]

class Jacobian(Function):
    """Runs `point`, then a program for each direction. A row of its output is a matrix, column after column.

    A direction is a program, the slots of its seeds, their values, and the columns that it fills. All other seeds
    must be zero in memory. A column is its index; some rows, and the slots that hold them; and some earlier
    columns to add, and the slots of their weights.
    """

    def __init__(
        self,
        point: Program,
        inputs: Sequence[_Slots],
        height: int,
        directions: Sequence[tuple[Program, _Indices, Sequence[float] | _Floats, Sequence[_Column]]],
    ) -> None: ...

class Stepper:
    """Advances the state in a memory by one step. `clock` is the slot of the time."""

    clocks: int  # how many slots from there hold it

class ProgramStepper(Stepper):
    """A whole step is one generated program."""

    def __init__(self, memory: _Floats, clock: int, step: Program) -> None: ...

class RungeKutta(Stepper):
    """The classical method of order four. `rhs` must have run on the memory before the first step."""

    def __init__(
        self, memory: _Floats, clock: int, rhs: Program, tidy: Program, states: _Slots, rates: _Slots, step: float
    ) -> None: ...

class Recorder:
    """Fills `rows` with the slots `recorded`, after running `observe`."""

    filled: int
    reached: int  # the number of the last step taken
    halted: Callable[[], bool] | None  # `run` raises KeyboardInterrupt once this says so

    def __init__(self, observe: Program, recorded: _Slots, rows: _Floats, watched: _Slots, bound: float) -> None: ...
    def record(self, memory: _Floats) -> bool:
        """Add a row, unless it is not finite."""

    def run(self, stepper: Stepper, origin: float, step: float, first: int, last: int, every: int) -> bool:
        """Step from time `origin + first * step` to `origin + last * step` without the GIL.

        Records each `every` steps, and at the end. Returns False at once if a `watched` slot leaves the bound.
        """

class Command:
    """Values from outside, of at most `bound` in size. Each slot gets its offset plus the entry `source` of `held`."""

    def __init__(self, slots: _Slots, sources: _Slots, offsets: _Floats, held: _Floats, bound: float) -> None: ...

class Driver:
    """Takes `count` steps at a time from time zero, and records each `every`. `refresh` runs after a new command."""

    steps: int
    commanded: bool

    def __init__(
        self,
        stepper: Stepper,
        recorder: Recorder,
        torques: Command,
        targets: Command,
        refresh: Sequence[Program],
        step: float,
        count: int,
        every: int,
    ) -> None: ...
    def empty(self) -> None:
        """Have the recorder fill its rows from the first again."""

    def advance(self, torques: object, targets: object) -> int:
        """Apply the commands that are not None, take the steps without the GIL, and return 0.

        With nothing changed, returns 1 if a command is no plain vector of floats within its bound, and 2 if the
        recorder lacks room. Returns 3 if the motion diverged.
        """
