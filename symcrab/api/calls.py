"""Call compiled programs with checked arrays, singly or in batches."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial, update_wrapper

import numpy as np
from numpy.typing import ArrayLike

from symcrab.api.engine import Engine, Slots, aligned_copy
from symcrab.api.packed import Packed
from symcrab.backends.layout import WIDTH
from symcrab.errors import InputError
from symcrab.model.geometry import Array
from symcrab.runtime.loops import Function, Shortcut

_WORTH_PACKING = 2e8  # operations in one batch, from which its states become vector lanes


class Call:
    """A function of named arrays, whose leading axes are a batch. `inputs` are those that it was made with.

    The input "t" is a time, and has no last axis. `advice` is the remedy for a result that is not finite.
    """

    def __init__(self, function: Function, memory: Array, inputs: Mapping[str, Slots], advice: str) -> None:
        self._function, self._advice = function, advice
        self._inputs = [(name, len(slots)) for name, slots in inputs.items()]
        self._width, function.time = function.width, list(inputs).index("t") if "t" in inputs else -1
        self._memory = memory
        self.once = partial(function.once, memory)  # gives None unless the arguments are one row of plain floats

    def __call__(self, *arguments: ArrayLike) -> Array:
        if (quick := self.once(arguments)) is not None:
            return quick
        pairs = zip(self._inputs, arguments, strict=True)
        arrays = [checked(name, as_time(value) if name == "t" else value, width) for (name, width), value in pairs]
        batch = batch_shape(arrays)
        rows = math.prod(batch)
        out = np.empty((*batch, self._width))
        if rows:
            flat = tuple(_as_rows(array, batch) for array in arrays)
            if (failed := self._fill(flat, out.reshape(rows, self._width))) >= 0:
                raise self._not_finite(flat, failed, batch)
        return out

    def in_front_of(self, method: Callable[..., Array]) -> Callable[..., Array]:
        """Return a stand-in for a method that passes its arguments on to this call. It saves a sixth of a small one."""
        return update_wrapper(Shortcut(self._function, self._memory, method), method)

    def _fill(self, arguments: tuple[Array, ...], out: Array) -> int:
        """Fill each row, and return the first that is not finite, or -1."""
        # One row keeps the GIL, and so may use the shared memory. A batch lets other threads run.
        return self._function(self._memory if len(out) == 1 else aligned_copy(self._memory), arguments, out)

    def _not_finite(self, flat: Sequence[Array], row: int, batch: tuple[int, ...]) -> InputError:
        where = f" at index {tuple(map(int, np.unravel_index(row, batch)))}" if batch else ""
        for (name, _), array in zip(self._inputs, flat, strict=True):
            if not np.isfinite(array[row % len(array)]).all():
                return InputError(f"{name} holds NaN or infinity{where}; pass finite numbers")
        return InputError(f"the result{where} is not finite; {self._advice}")


class ProgramCall(Call):
    """Runs one program of an engine, and reads some slots."""

    def __init__(self, engine: Engine, program: str, memory: Array, inputs: Mapping[str, Slots], output: Slots) -> None:
        super().__init__(
            Function(engine.programs[program], list(inputs.values()), output), memory, inputs, engine.advice
        )
        self._engine, self._program, self._slots = engine, program, [*inputs.values(), output]

    def _fill(self, arguments: tuple[Array, ...], out: Array) -> int:
        rows = len(out) - len(out) % WIDTH
        if rows * self._engine.operations(self._program) < _WORTH_PACKING or not self._packed:
            return super()._fill(arguments, out)
        function, memory = self._packed
        packs = tuple(
            np.tile(each, WIDTH) if len(each) == 1 else each[:rows].reshape(-1, WIDTH * each.shape[1])
            for each in arguments
        )
        failed = function(aligned_copy(memory), packs, out[:rows].reshape(-1, WIDTH * self._width))
        # What is left over goes one by one, and so does all from a fault on, to find its row.
        done = rows if failed < 0 else WIDTH * failed
        rest = tuple(each if len(each) == 1 else each[done:] for each in arguments)
        failed = super()._fill(rest, out[done:]) if done < len(out) else -1
        return failed if failed < 0 else done + failed

    @cached_property
    def _packed(self) -> tuple[Function, Array] | None:
        if (packed := Packed.of(self._engine, (self._program,))) is None:
            return None
        *inputs, output = (packed.spread(slots).reshape(-1, WIDTH).T.flatten() for slots in self._slots)
        return Function(packed.programs[self._program], inputs, output), packed.pack([self._memory] * WIDTH)


def checked(name: str, value: ArrayLike, width: int) -> Array:
    """Return an argument as floats, whose last axis has `width` entries."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "fiub":
            raise TypeError(f"its entries are of type {array.dtype}")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.shape[-1:] != (width,):
        raise InputError(f"{name} has shape {array.shape}, but needs ({width},), or (..., {width}) for a batch")
    return np.ascontiguousarray(array, dtype=np.float64)


def batch_shape(arrays: Sequence[Array]) -> tuple[int, ...]:
    """Return the shape that the arrays' leading axes broadcast to."""
    leading = {array.shape[:-1] for array in arrays}
    try:
        return leading.pop() if len(leading) == 1 else np.broadcast_shapes(*leading)
    except ValueError:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise InputError(f"the shapes {shapes} do not form one batch; give them the same leading axes") from None


def one_batch(arguments: Mapping[str, Array]) -> list[Array]:
    """Return checked arguments with the same leading axes, and refuse any that is not finite."""
    for name, array in arguments.items():
        if not np.isfinite(array).all():
            raise InputError(f"{name} holds NaN or infinity; pass finite numbers")
    batch = batch_shape(list(arguments.values()))
    return [np.broadcast_to(array, (*batch, array.shape[-1])) for array in arguments.values()]


def as_time(t: ArrayLike) -> ArrayLike:
    """Return times as arguments of one entry each."""
    return np.asarray(t)[..., None]


def _as_rows(array: Array, batch: tuple[int, ...]) -> Array:
    width = array.shape[-1]
    if array.size != width and array.shape[:-1] != batch:
        array = np.ascontiguousarray(np.broadcast_to(array, (*batch, width)))
    return array.reshape(-1, width)
