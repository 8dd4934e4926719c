"""The fixed text of exported C. It loops and copies, and holds no equation."""

from __future__ import annotations

from symcrab.backends.layout import WIDTH

OPENING = """\
#include <float.h>
#include <math.h>
#include <string.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || DBL_MANT_DIG != 53
#error "This code needs IEEE doubles, with sums taken as written. Leave out -ffast-math and -Ofast."
#endif

#if defined(__GNUC__) && __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC optimize("no-thread-jumps") /* which would turn selections on one test into branches */
#endif

/* A kernel's loop vectorises only with its helpers inside it. Kernels stay apart, so that they compile quickly. */
#ifdef __GNUC__
#define HELPER static inline __attribute__((always_inline))
#define KERNEL static __attribute__((noinline))
#else
#define HELPER static inline
#define KERNEL static
#endif"""

SPARSE_TYPES = """\
/* Column `number` has what `slots` hold in its `rows`, plus `earlier` working columns times `weights`. */
struct column {
    int number, entries, blended;
    const int *rows, *slots, *earlier, *weights;
};

/* One run of a program with 1 in its seeds, which fills the next `columns` of a list. */
struct direction {
    void (*program)(double *);
    int seeds, columns;
    const int *slots;
};"""

_LANES = [f"terms[{WIDTH}*field + {lane}]" for lane in range(WIDTH)]

# Each comes after those that it calls. Those that return a flag tell whether all is within bounds, which NaN is not.
FUNCTIONS = {
    "accumulate": f"""\
/* Add up neighbouring fields over the lanes of a group. */
HELPER void accumulate(double *restrict sums, const double *restrict terms, int fields, int lanes, int block) {{
    for (int field = 0; field < fields; field++) sums[field] = 0.0;
    for (; lanes >= {WIDTH}; lanes -= {WIDTH}) {{
        for (int field = 0; field < fields; field++)
            sums[field] += ({_LANES[0]} + {_LANES[1]}) + ({_LANES[2]} + {_LANES[3]});
        if (lanes > {WIDTH}) terms += block;
    }}
    for (int lane = 0; lane < lanes; lane++)
        for (int field = 0; field < fields; field++) sums[field] += terms[{WIDTH}*field + lane];
}}""",
    "fill": """\
static void fill(double *memory, const int *slots, int count, double value) {
    for (int i = 0; i < count; i++) memory[slots[i]] = value;
}""",
    "scatter": """\
static void scatter(double *memory, const int *slots, int count, const double *values) {
    for (int i = 0; i < count; i++) memory[slots[i]] = values[i];
}""",
    "add": """\
static void add(double *memory, const int *slots, int count, const double *values) {
    for (int i = 0; i < count; i++) memory[slots[i]] += values[i];
}""",
    "transfer": """\
static void transfer(double *memory, const int *slots, int count, const double *source, const int *sources) {
    for (int i = 0; i < count; i++) memory[slots[i]] = source[sources[i]];
}""",
    "gather": """\
static int gather(const double *memory, const int *slots, int count, double *values, long stride) {
    int finite = 1;
    for (int i = 0; i < count; i++) {
        double value = memory[slots[i]];
        values[i*stride] = value;
        finite &= fabs(value) <= DBL_MAX;
    }
    return finite;
}""",
    "bounded": """\
static int bounded(const double *memory, const int *slots, int count, double bound) {
    int within = 1;
    for (int i = 0; i < count; i++) within &= fabs(memory[slots[i]]) <= bound;
    return within;
}""",
    "all_finite": """\
static int all_finite(const double *values, int count) {
    int finite = 1;
    for (int i = 0; i < count; i++) finite &= fabs(values[i]) <= DBL_MAX;
    return finite;
}""",
    "negate": """\
static void negate(double *values, long count) {
    for (long i = 0; i < count; i++) values[i] = 0.0 - values[i];
}""",
    "symmetrize": """\
static void symmetrize(double *matrix, long size) {
    for (long i = 0; i < size; i++)
        for (long j = 0; j < i; j++)
            matrix[i*size + j] = matrix[j*size + i] = (matrix[i*size + j] + matrix[j*size + i])/2;
}""",
    "fill_columns": """\
/* Column n has the results of a program with 1 in slot n of those varied, and 0 in the others. */
static int fill_columns(double *memory, void (*program)(double *), const int *varied, int width,
                        const int *results, int height, double *matrix) {
    int finite = 1;
    fill(memory, varied, width, 0.0);
    for (int n = 0; n < width; n++) {
        memory[varied[n]] = 1.0;
        program(memory);
        memory[varied[n]] = 0.0;
        finite &= gather(memory, results, height, matrix + n, width);
    }
    return finite;
}""",
    "add_multiple": """\
HELPER void add_multiple(double *restrict sum, const double *restrict term, int count, double weight) {
    for (int i = 0; i < count; i++) sum[i] += weight*term[i];
}""",
    "fill_sparse": """\
/* Fill matrices side by side, `wanted` columns in all. `spare` has room for one column, and then the working ones. */
static int fill_sparse(double *memory, const struct direction *direction, int directions, const struct column *column,
                       double *const *matrices, int height, int width, int wanted, double *spare) {
    const int padded = (height + 3)/4*4; /* to whole vectors */
    int finite = 1;
    for (; directions > 0; directions--, direction++) {
        fill(memory, direction->slots, direction->seeds, 1.0);
        direction->program(memory);
        fill(memory, direction->slots, direction->seeds, 0.0);
        for (int n = 0; n < direction->columns; n++, column++) {
            double *into = column->number < wanted ? spare : spare + (long) padded*(1 + column->number - wanted);
            memset(into, 0, (size_t) padded*sizeof *into);
            for (int i = 0; i < column->blended; i++)
                add_multiple(into, spare + (long) padded*(1 + column->earlier[i] - wanted), padded,
                             memory[column->weights[i]]);
            for (int i = 0; i < column->entries; i++) into[column->rows[i]] += memory[column->slots[i]];
            if (column->number < wanted) {
                double *top = matrices[column->number/width] + column->number%width;
                for (long i = 0; i < height; i++) top[i*width] = into[i];
                finite &= all_finite(into, height);
            }
        }
    }
    return finite;
}""",
    "runge_kutta": """\
/* One classical step of length h, from the rates that are in memory. `spare` has room for twice the states. */
static void runge_kutta(double *memory, void (*program)(double *), const int *states, const int *rates, int count,
                        int clock, double now, double then, double h, double *spare) {
    double *start = spare, *total = spare + count;
    for (int i = 0; i < count; i++) {
        start[i] = memory[states[i]];
        total[i] = 0.0;
    }
    for (int stage = 0; stage < 3; stage++) {
        double weight = stage == 0 ? 1.0 : 2.0, reach = stage == 2 ? h : 0.5*h;
        for (int i = 0; i < count; i++) {
            total[i] += weight*memory[rates[i]];
            memory[states[i]] = start[i] + reach*memory[rates[i]];
        }
        memory[clock] = stage == 2 ? then : now + reach;
        program(memory);
    }
    for (int i = 0; i < count; i++) memory[states[i]] = start[i] + h/6.0*(total[i] + memory[rates[i]]);
}""",
}
