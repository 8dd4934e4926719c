# cython: language_level=3, cdivision=True, boundscheck=False, wraparound=False
"""Run compiled programs over a batch or through time. `loops.pyi` documents the interface."""

from cpython.buffer cimport PyBUF_FORMAT, PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.time cimport CLOCKS_PER_SEC, clock as cpu_clock, clock_t

import numpy as np

cdef object ndarray = np.ndarray, empty = np.empty

ctypedef void (*program_t)(double* memory, const Py_ssize_t* groups) noexcept nogil

# Work between two looks at Ctrl-C: a few hundredths of a second.
cdef double OPERATIONS_BETWEEN_SIGNALS = 2e8
cdef double LARGEST_FINITE = 1.7976931348623157e308


cdef class Program:
    cdef program_t function
    cdef const Py_ssize_t[::1] groups
    cdef readonly int64_t calls_between_signals

    def __init__(self, capsule, groups, operations):
        self.function = <program_t> PyCapsule_GetPointer(capsule, "symcrab.program")
        self.groups = np.array([*groups, 0], dtype=np.intp)  # never empty
        self.calls_between_signals = 1 + <int64_t> (OPERATIONS_BETWEEN_SIGNALS / (operations + 100))

    cdef inline void run(self, double* memory) noexcept nogil:
        self.function(memory, &self.groups[0])

    def __call__(self, double[::1] memory):
        self.run(&memory[0])


cdef inline void scatter(double* memory, const Py_ssize_t* slots, Py_ssize_t count, const double* values) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        memory[slots[i]] = values[i]


cdef inline bint gather(
    const double* memory, const Py_ssize_t* slots, Py_ssize_t count, double* values, double bound
) noexcept nogil:
    """Copy values out, and tell whether all are within the bound, which a NaN is not."""
    cdef Py_ssize_t i
    cdef double value
    cdef bint within = True
    for i in range(count):
        value = memory[slots[i]]
        values[i] = value
        within &= fabs(value) <= bound
    return within


cdef struct Operand:
    const Py_ssize_t* slots
    Py_ssize_t count
    const double* values
    Py_ssize_t stride


cdef enum:
    MAX_OPERANDS = 4


cdef class Function:
    cdef Program program
    cdef list inputs
    cdef Operand operands[MAX_OPERANDS]
    cdef const Py_ssize_t[::1] output

    def __init__(self, Program program, inputs, output):
        cdef const Py_ssize_t[::1] slots
        if len(inputs) > MAX_OPERANDS:
            raise ValueError("too many operands")
        self.program, self.inputs, self.output = program, list(inputs), output
        for index, slots in enumerate(self.inputs):
            self.operands[index].slots = &slots[0]
            self.operands[index].count = slots.shape[0]

    def once(self, memory, tuple arguments):
        # Plain buffers, since making a memoryview for each argument would cost more than the equations.
        cdef Py_buffer work, view
        cdef Py_ssize_t index
        cdef Operand* operand
        cdef bint fits = True
        if len(arguments) != len(self.inputs):
            return None
        out = empty(self.output.shape[0])
        PyObject_GetBuffer(memory, &work, PyBUF_STRIDES)
        try:
            for index in range(len(arguments)):
                argument, operand = arguments[index], &self.operands[index]
                if type(argument) is not ndarray or argument.dtype.char != "d":
                    return None
                PyObject_GetBuffer(argument, &view, PyBUF_STRIDES | PyBUF_FORMAT)
                fits = view.ndim == 1 and view.shape[0] == operand.count and view.strides[0] == sizeof(double)
                fits = fits and view.format[0] == c"d"  # a prefix would mean another byte order or alignment
                if fits:
                    scatter(<double*> work.buf, operand.slots, operand.count, <double*> view.buf)
                PyBuffer_Release(&view)
                if not fits:
                    return None
            self.program.run(<double*> work.buf)
            PyObject_GetBuffer(out, &view, PyBUF_STRIDES)
            fits = gather(<double*> work.buf, &self.output[0], self.output.shape[0], <double*> view.buf, LARGEST_FINITE)
            PyBuffer_Release(&view)
            return out if fits else None
        finally:
            PyBuffer_Release(&work)

    def __call__(self, double[::1] memory, tuple arguments, double[:, ::1] out):
        cdef Operand[MAX_OPERANDS] operands = self.operands
        cdef const double[:, ::1] argument
        cdef Py_ssize_t index, count = len(self.inputs), rows = out.shape[0], row = 0, stop, failed = -1
        if len(arguments) != count or out.shape[1] != self.output.shape[0]:
            raise ValueError("the arguments do not fit the function")
        for index in range(count):
            argument = arguments[index]
            if argument.shape[1] != operands[index].count or argument.shape[0] not in (1, rows):
                raise ValueError("the arguments do not fit the function")
            operands[index].values = &argument[0, 0]
            operands[index].stride = 0 if argument.shape[0] == 1 else argument.shape[1]
        if rows == 1:
            return self.evaluate(&memory[0], operands, count, 0, 1, &out[0, 0])
        while row < rows and failed < 0:
            stop = min(rows, row + self.program.calls_between_signals)
            with nogil:
                failed = self.evaluate(&memory[0], operands, count, row, stop, &out[0, 0])
            row = stop
            PyErr_CheckSignals()
        return failed

    cdef Py_ssize_t evaluate(
        self, double* memory, Operand* operands, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop, double* out
    ) noexcept nogil:
        cdef Py_ssize_t row, index, width = self.output.shape[0]
        for row in range(start, stop):
            for index in range(count):
                if row == start or operands[index].stride:  # no program overwrites its inputs
                    scatter(
                        memory, operands[index].slots, operands[index].count,
                        operands[index].values + row * operands[index].stride,
                    )
            self.program.run(memory)
            if not gather(memory, &self.output[0], width, out + row * width, LARGEST_FINITE):
                return row
        return -1


cdef class Stepper:
    cdef double[::1] memory
    cdef Py_ssize_t clock
    cdef int64_t steps_between_looks  # at how long the loop has run

    cdef void advance(self, double now, double then) noexcept nogil:
        pass


cdef class ProgramStepper(Stepper):
    cdef Program step

    def __init__(self, double[::1] memory, Py_ssize_t clock, Program step):
        self.memory, self.clock, self.step = memory, clock, step
        self.steps_between_looks = 1 + step.calls_between_signals // 100  # a step may take hundreds of passes

    cdef void advance(self, double now, double then) noexcept nogil:
        self.memory[self.clock] = now
        self.step.run(&self.memory[0])


cdef class RungeKutta(Stepper):
    cdef Program rhs, tidy
    cdef const Py_ssize_t[::1] states, rates
    cdef double[::1] start, total
    cdef double step

    def __init__(self, double[::1] memory, Py_ssize_t clock, Program rhs, Program tidy, states, rates, double step):
        self.memory, self.clock, self.rhs, self.tidy = memory, clock, rhs, tidy
        self.states, self.rates, self.step = states, rates, step
        self.start, self.total = np.empty(len(states)), np.empty(len(states))
        self.steps_between_looks = 1 + rhs.calls_between_signals // 100

    cdef void advance(self, double now, double then) noexcept nogil:
        # The rates at `now` are in memory already: the step before left them there.
        cdef double* memory = &self.memory[0]
        cdef double h = self.step
        cdef Py_ssize_t i
        for i in range(self.states.shape[0]):
            self.start[i] = memory[self.states[i]]
            self.total[i] = 0.0
        self.stage(1.0, 0.5 * h, now + 0.5 * h)
        self.stage(2.0, 0.5 * h, now + 0.5 * h)
        self.stage(2.0, h, then)
        for i in range(self.states.shape[0]):
            memory[self.states[i]] = self.start[i] + h / 6.0 * (self.total[i] + memory[self.rates[i]])
        self.tidy.run(memory)
        self.rhs.run(memory)

    cdef void stage(self, double weight, double reach, double time) noexcept nogil:
        cdef double* memory = &self.memory[0]
        cdef double rate
        cdef Py_ssize_t i
        for i in range(self.states.shape[0]):
            rate = memory[self.rates[i]]
            self.total[i] += weight * rate
            memory[self.states[i]] = self.start[i] + reach * rate
        memory[self.clock] = time
        self.rhs.run(memory)


cdef class Recorder:
    cdef Program observe
    cdef const Py_ssize_t[::1] recorded, watched
    cdef double[:, ::1] rows
    cdef double[::1] scratch
    cdef double bound
    cdef readonly Py_ssize_t filled
    cdef readonly int64_t reached

    def __init__(self, Program observe, recorded, double[:, ::1] rows, watched, double bound):
        if rows.shape[1] != len(recorded):
            raise ValueError("the rows do not fit what is recorded")
        self.observe, self.recorded, self.rows, self.watched, self.bound = observe, recorded, rows, watched, bound
        self.scratch = np.empty(len(watched))

    cdef bint sample(self, double* memory) noexcept nogil:
        if self.filled == self.rows.shape[0]:
            return False
        self.observe.run(memory)
        if not gather(memory, &self.recorded[0], self.recorded.shape[0], &self.rows[self.filled, 0], LARGEST_FINITE):
            return False
        self.filled += 1
        return True

    def record(self, double[::1] memory):
        return self.sample(&memory[0])

    def run(self, Stepper stepper, double origin, double step, int64_t first, int64_t last, int64_t every):
        cdef double* memory = &stepper.memory[0]
        cdef int64_t stop, n = first
        cdef double now, then
        cdef clock_t started
        cdef bint sound = True
        then = origin + first * step
        while n < last and sound:
            with nogil:
                started, stop = cpu_clock(), n
                while n < last and sound:
                    if n == stop:
                        if cpu_clock() - started > CLOCKS_PER_SEC // 20:
                            break
                        stop += stepper.steps_between_looks
                    n += 1
                    now, then = then, origin + n * step
                    stepper.advance(now, then)
                    memory[stepper.clock] = then
                    sound = gather(memory, &self.watched[0], self.watched.shape[0], &self.scratch[0], self.bound)
                    if sound and (n % every == 0 or n == last):
                        sound = self.sample(memory)
            self.reached = n
            PyErr_CheckSignals()
        return sound
