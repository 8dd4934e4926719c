# cython: language_level=3, cdivision=True, boundscheck=False, wraparound=False
"""Run compiled programs over a batch, along directions or through time. `loops.pyi` documents the interface."""

from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport fabs
from libc.stdint cimport int64_t
from libc.string cimport memset
from libc.time cimport CLOCKS_PER_SEC, clock as cpu_clock, clock_t

import numpy as np

cimport numpy as cnp

cnp.import_array()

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


cdef inline bint is_within(const double* memory, const Py_ssize_t* slots, Py_ssize_t count, double bound) noexcept nogil:
    """Tell whether all values are within the bound. Their squares nearly always show that, and cost less."""
    cdef Py_ssize_t i = 0
    cdef double a = 0.0, b = 0.0, c = 0.0, d = 0.0
    while i + 4 <= count:
        a += memory[slots[i]] * memory[slots[i]]
        b += memory[slots[i + 1]] * memory[slots[i + 1]]
        c += memory[slots[i + 2]] * memory[slots[i + 2]]
        d += memory[slots[i + 3]] * memory[slots[i + 3]]
        i += 4
    for i in range(i if (a + b) + (c + d) < bound * bound else 0, count):
        if not fabs(memory[slots[i]]) <= bound:
            return False
    return True


cdef inline bint is_plain(values, Py_ssize_t count):
    """Tell whether this is a vector of so many floats, side by side and in this machine's byte order."""
    if not cnp.PyArray_CheckExact(values):
        return False
    cdef cnp.ndarray array = <cnp.ndarray> values
    return (
        cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE
        and cnp.PyArray_NDIM(array) == 1
        and cnp.PyArray_DIM(array, 0) == count
        and cnp.PyArray_ISCARRAY_RO(array)
    )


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
    cdef readonly Py_ssize_t width
    cdef public Py_ssize_t time
    cdef int64_t rows_between_signals

    def __init__(self, Program program, inputs, output):
        cdef const Py_ssize_t[::1] slots
        if len(inputs) > MAX_OPERANDS:
            raise ValueError("too many operands")
        self.program, self.inputs, self.output, self.time = program, list(inputs), output, -1
        self.width, self.rows_between_signals = len(output), program.calls_between_signals
        for index, slots in enumerate(self.inputs):
            self.operands[index].slots = &slots[0]
            self.operands[index].count = slots.shape[0]

    cdef bint compute(self, double* memory, double* out) noexcept nogil:
        """Fill one row of the output from the inputs in memory, and tell whether it is finite."""
        self.program.run(memory)
        return gather(memory, &self.output[0], self.width, out, LARGEST_FINITE)

    def once(self, cnp.ndarray memory not None, tuple arguments not None):
        return self.one_row(memory, arguments)

    cdef object one_row(self, cnp.ndarray memory, tuple arguments):
        # NumPy's own interface, since taking a buffer of each argument would cost more than small equations do.
        cdef double* work = <double*> cnp.PyArray_DATA(memory)
        cdef cnp.npy_intp width = self.width
        cdef Py_ssize_t index
        cdef Operand* operand
        if len(arguments) != len(self.inputs):
            return None
        out = cnp.PyArray_SimpleNew(1, &width, cnp.NPY_DOUBLE)  # first, since it may let another thread run
        for index in range(len(arguments)):
            argument, operand = arguments[index], &self.operands[index]
            if index == self.time and isinstance(argument, float):
                work[operand.slots[0]] = PyFloat_AS_DOUBLE(argument)
            elif index != self.time and is_plain(argument, operand.count):
                scatter(work, operand.slots, operand.count, <double*> cnp.PyArray_DATA(<cnp.ndarray> argument))
            else:
                return None
        return out if self.compute(work, <double*> cnp.PyArray_DATA(<cnp.ndarray> out)) else None

    def __call__(self, double[::1] memory, tuple arguments, double[:, ::1] out):
        cdef Operand[MAX_OPERANDS] operands = self.operands
        cdef const double[:, ::1] argument
        cdef Py_ssize_t index, count = len(self.inputs), rows = out.shape[0], row = 0, stop, failed = -1
        if len(arguments) != count or out.shape[1] != self.width:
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
            stop = min(rows, row + self.rows_between_signals)
            with nogil:
                failed = self.evaluate(&memory[0], operands, count, row, stop, &out[0, 0])
            row = stop
            PyErr_CheckSignals()
        return failed

    cdef Py_ssize_t evaluate(
        self, double* memory, Operand* operands, Py_ssize_t count, Py_ssize_t start, Py_ssize_t stop, double* out
    ) noexcept nogil:
        cdef Py_ssize_t row, index
        for row in range(start, stop):
            for index in range(count):
                if row == start or operands[index].stride:  # no program overwrites its inputs
                    scatter(
                        memory, operands[index].slots, operands[index].count,
                        operands[index].values + row * operands[index].stride,
                    )
            if not self.compute(memory, out + row * self.width):
                return row
        return -1


cdef class Shortcut:
    cdef Function function
    cdef cnp.ndarray memory
    cdef object otherwise
    cdef dict __dict__

    def __init__(self, Function function not None, cnp.ndarray memory not None, otherwise):
        self.function, self.memory, self.otherwise = function, memory, otherwise

    def __call__(self, *arguments, **keywords):
        quick = None if keywords else self.function.one_row(self.memory, arguments)
        return self.otherwise(*arguments, **keywords) if quick is None else quick

    def __reduce__(self):
        return self.otherwise.__reduce__()


cdef struct Pairs:
    const Py_ssize_t* indices
    const Py_ssize_t* slots
    Py_ssize_t count


cdef struct Column:
    Py_ssize_t index
    bint whole  # its entries are all rows in order, and it blends nothing
    Pairs entries  # rows, and the slots that add to them
    Pairs blend  # earlier columns, and the slots of their weights


cdef struct Direction:
    program_t function
    const Py_ssize_t* groups
    Operand seeds
    Py_ssize_t columns


cdef enum:
    BLENDED_AT_ONCE = 6

# No sum of products of such numbers overflows, which saves looking at each entry of a blend.
cdef double LARGEST_FACTOR = 1e150


cdef extern from *:
    ctypedef double* Alone "double* __restrict"  # aliases nothing, which lets the C compiler vectorise


cdef inline void add_six(Alone into, Py_ssize_t height, const double** c, const double* w, bint first) noexcept nogil:
    """Add the columns `c` times the weights `w`. The `first` call overwrites."""
    cdef Py_ssize_t i
    cdef double total
    for i in range(height):
        total = (w[0] * c[0][i] + w[1] * c[1][i]) + (w[2] * c[2][i] + w[3] * c[3][i])
        total += w[4] * c[4][i] + w[5] * c[5][i]
        into[i] = total if first else into[i] + total


cdef inline bint blend(const double* memory, Pairs* pairs, double* out, Py_ssize_t height, double* into) noexcept nogil:
    """Set a column to a weighted sum of others, and tell whether the weights are within bounds."""
    cdef double[BLENDED_AT_ONCE] weights
    cdef const double* columns[BLENDED_AT_ONCE]
    cdef Py_ssize_t i, k, done = 0
    cdef bint within = True
    while done < pairs.count:
        for k in range(BLENDED_AT_ONCE):
            i = min(done + k, pairs.count - 1)
            columns[k] = out + height * pairs.indices[i]
            weights[k] = memory[pairs.slots[i]] if i == done + k else 0.0
            within &= fabs(weights[k]) <= LARGEST_FACTOR
        add_six(into, height, columns, weights, done == 0)
        done += BLENDED_AT_ONCE
    return within


cdef inline bint fill(const double* memory, Column* column, double* out, Py_ssize_t height) noexcept nogil:
    """Fill one column of a matrix, and tell whether it is finite."""
    cdef double* into = out + height * column.index
    cdef double value
    cdef Py_ssize_t i
    cdef bint within = True
    if column.whole:
        return gather(memory, column.entries.slots, height, into, LARGEST_FACTOR)
    if column.blend.count:
        within = blend(memory, &column.blend, out, height, into)
    else:
        memset(into, 0, height * sizeof(double))
    for i in range(column.entries.count):
        value = memory[column.entries.slots[i]]
        into[column.entries.indices[i]] += value
        within &= fabs(value) <= LARGEST_FACTOR
    return within


cdef class Jacobian(Function):
    cdef Direction* directions
    cdef Column* columns
    cdef Py_ssize_t count, height
    cdef list kept  # all that the two tables point into

    def __init__(self, Program point, inputs, Py_ssize_t height, directions):
        cdef Program program
        cdef const double[::1] amounts
        cdef Operand operand
        cdef Py_ssize_t number, filled = 0, total = sum([len(each[3]) for each in directions])
        cdef double share = 1.0 / point.calls_between_signals
        Function.__init__(self, point, inputs, np.empty(0, dtype=np.intp))
        self.height, self.count, self.width, self.kept = height, len(directions), height * total, []
        self.directions = <Direction*> PyMem_Malloc(self.count * sizeof(Direction))
        self.columns = <Column*> PyMem_Malloc(total * sizeof(Column))
        if not self.directions or not self.columns:
            raise MemoryError
        done = set()
        for number, (program, seeds, values, columns) in enumerate(directions):
            if len(values) != len(seeds):
                raise ValueError("each seed needs a value")
            amounts = np.append(values, 0.0)  # never empty
            self.kept += [program, amounts]
            operand = Operand(self.keep(seeds), len(seeds), &amounts[0], 0)
            self.directions[number] = Direction(program.function, &program.groups[0], operand, len(columns))
            share += 1.0 / program.calls_between_signals
            for index, rows, slots, earlier, weights in columns:
                if index in done or not 0 <= index < total or not done.issuperset(earlier):
                    raise ValueError("each column must be filled once, and after those that it blends")
                done.add(index)
                whole = not len(earlier) and np.array_equal(rows, range(height))
                self.columns[filled] = Column(index, whole, self.pairs(rows, slots), self.pairs(earlier, weights))
                filled += 1
        self.rows_between_signals = 1 + <int64_t> (1.0 / share)

    def __dealloc__(self):
        PyMem_Free(self.directions)
        PyMem_Free(self.columns)

    cdef const Py_ssize_t* keep(self, indices) except NULL:
        cdef const Py_ssize_t[::1] array = np.ascontiguousarray(indices if len(indices) else [0], dtype=np.intp)
        self.kept.append(array)
        return &array[0]

    cdef Pairs pairs(self, indices, slots) except *:
        if len(indices) != len(slots):
            raise ValueError("a column needs a slot for each index")
        return Pairs(self.keep(indices), self.keep(slots), len(slots))

    cdef bint compute(self, double* memory, double* out) noexcept nogil:
        cdef Direction* direction
        cdef Column* column = self.columns
        cdef Py_ssize_t number, i, _
        cdef bint within = True
        self.program.run(memory)
        for number in range(self.count):
            direction = self.directions + number
            scatter(memory, direction.seeds.slots, direction.seeds.count, direction.seeds.values)
            direction.function(memory, direction.groups)
            for i in range(direction.seeds.count):
                memory[direction.seeds.slots[i]] = 0.0
            for _ in range(direction.columns):
                within &= fill(memory, column, out, self.height)
                column += 1
        return within


cdef class Stepper:
    cdef double[::1] memory
    cdef Py_ssize_t clock
    cdef int64_t steps_between_looks  # at how long the loop has run
    cdef public Py_ssize_t clocks

    def __cinit__(self):
        self.clocks = 1

    cdef inline void set_time(self, double time) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.clocks):
            self.memory[self.clock + i] = time

    cdef void advance(self, double now, double then) noexcept nogil:
        pass


cdef class ProgramStepper(Stepper):
    cdef Program step

    def __init__(self, double[::1] memory, Py_ssize_t clock, Program step):
        self.memory, self.clock, self.step = memory, clock, step
        self.steps_between_looks = 1 + step.calls_between_signals // 100  # a step may take hundreds of passes

    cdef void advance(self, double now, double then) noexcept nogil:
        self.set_time(now)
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
        self.set_time(time)
        self.rhs.run(memory)


cdef class Recorder:
    cdef Program observe
    cdef const Py_ssize_t[::1] recorded, watched
    cdef double[:, ::1] rows
    cdef double bound
    cdef readonly Py_ssize_t filled
    cdef readonly int64_t reached
    cdef public object halted

    def __init__(self, Program observe, recorded, double[:, ::1] rows, watched, double bound):
        if rows.shape[1] != len(recorded):
            raise ValueError("the rows do not fit what is recorded")
        self.observe, self.recorded, self.rows, self.watched, self.bound = observe, recorded, rows, watched, bound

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
                    stepper.set_time(then)
                    sound = is_within(memory, &self.watched[0], self.watched.shape[0], self.bound)
                    if sound and (n % every == 0 or n == last):
                        sound = self.sample(memory)
            self.reached = n
            PyErr_CheckSignals()
            if self.halted is not None and self.halted():  # only the main thread gets signals
                raise KeyboardInterrupt
        return sound


cdef enum:
    ADVANCED, UNREADABLE, FULL, DIVERGED


cdef class Command:
    cdef const Py_ssize_t[::1] slots, sources
    cdef const double[::1] offsets
    cdef double[::1] held, offered
    cdef double bound

    def __init__(self, slots, sources, offsets, held, double bound):
        if not len(slots) == len(sources) == len(offsets) or any([not 0 <= each < len(held) for each in sources]):
            raise ValueError("each slot needs a source and an offset")
        self.slots, self.sources, self.offsets, self.held, self.bound = slots, sources, offsets, held, bound
        self.offered = np.empty(len(held))

    cdef bint offer(self, values) except -1:
        """Take a copy of a plain vector of floats within the bound, or tell that this is none."""
        cdef Py_ssize_t i
        cdef bint fits = self.held.shape[0] and is_plain(values, self.held.shape[0])
        for i in range(self.held.shape[0] if fits else 0):
            self.offered[i] = (<double*> cnp.PyArray_DATA(<cnp.ndarray> values))[i]
            fits &= fabs(self.offered[i]) <= self.bound
        return fits

    cdef void apply(self, double* memory) noexcept:
        cdef Py_ssize_t i
        for i in range(self.held.shape[0]):
            self.held[i] = self.offered[i]
        for i in range(self.slots.shape[0]):
            memory[self.slots[i]] = self.offsets[i] + self.held[self.sources[i]]


cdef class Driver:
    cdef Stepper stepper
    cdef Recorder recorder
    cdef Command torques, targets
    cdef list refresh
    cdef double step
    cdef int64_t count, every
    cdef public int64_t steps
    cdef public bint commanded

    def __init__(self, stepper, recorder, torques, targets, refresh, double step, int64_t count, int64_t every):
        self.stepper, self.recorder, self.torques, self.targets = stepper, recorder, torques, targets
        self.refresh, self.step, self.count, self.every = list(refresh), step, count, every

    def empty(self):
        self.recorder.filled = 0

    def advance(self, torques, targets):
        cdef Stepper stepper = self.stepper
        cdef Recorder recorder = self.recorder
        cdef Program program
        cdef double* memory = &stepper.memory[0]
        cdef int64_t n = self.steps, last = n + self.count, stop
        cdef bint sound = True
        if torques is not None and not self.torques.offer(torques):
            return UNREADABLE
        if targets is not None and not self.targets.offer(targets):
            return UNREADABLE
        if recorder.filled + last // self.every - n // self.every > recorder.rows.shape[0]:
            return FULL
        if torques is not None:
            self.torques.apply(memory)
        if targets is not None:
            self.targets.apply(memory)
        if torques is not None or targets is not None:
            self.commanded = True
            for program in self.refresh:
                program.run(memory)
        while True:
            stop = min(last, n + stepper.steps_between_looks)
            with nogil:
                while n < stop and sound:
                    n += 1
                    stepper.advance((n - 1) * self.step, n * self.step)
                    memory[stepper.clock] = n * self.step
                    sound = is_within(memory, &recorder.watched[0], recorder.watched.shape[0], recorder.bound)
                    if sound and n % self.every == 0:
                        sound = recorder.sample(memory)
            self.steps = n
            if n == last or not sound:
                return ADVANCED if sound else DIVERGED
            PyErr_CheckSignals()
