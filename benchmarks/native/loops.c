// Loops that keep Python out of a peer's time, and two that measure the core.
#include <string.h>

void loop_mujoco(void (*forward)(void*, void*), void* model, void* data, double* qpos, double* qvel,
                 const double* states, int count, int nq, int nv) {
    for (const double* state = states; count--; state += nq + nv) {
        memcpy(qpos, state, nq * sizeof(double));
        memcpy(qvel, state + nq, nv * sizeof(double));
        forward(model, data);
    }
}

// A function of CasADi's scalar expressions needs no work arrays.
void loop_casadi(int (*aba)(const double**, double**, void*, void*, int), const double* q, const double* u,
                 const double* tau, double* udot, int count, int nq, int nv) {
    for (; count--; q += nq, u += nv, tau += nv, udot += nv) aba((const double*[]){q, u, tau}, &udot, 0, 0, 0);
}

// Returns its cycles: each addition of two registers waits one for the last. The empty `asm` keeps them apart.
int chain(int turns) {
    unsigned long sum = 0, term = 1;
    __asm__ volatile("" : "+r"(term));
    for (int turn = 0; turn < turns; turn++) {
#pragma GCC unroll 64
        for (int n = 0; n < 64; n++) {
            sum += term;
            __asm__ volatile("" : "+r"(sum));
        }
    }
    return (int)sum;
}

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX__)
#define LANES 4
#else
#define LANES 2
#endif
#define CHAINS 12  // more than a multiply-add's latency times the units that do them
typedef double vector __attribute__((vector_size(8 * LANES)));
static volatile vector unknown;

// Returns its operations, of which a multiply-add is two in each lane.
int multiply_adds(int turns) {
    vector factor = unknown + 0.5, term = unknown + 1.0, x[CHAINS];
#pragma GCC unroll 12
    for (int n = 0; n < CHAINS; n++) x[n] = unknown;
    for (int turn = 0; turn < turns; turn++) {
#pragma GCC unroll 12
        for (int n = 0; n < CHAINS; n++) x[n] = x[n] * factor + term;
    }
#pragma GCC unroll 12
    for (int n = 0; n < CHAINS; n++) unknown = x[n];
    return turns * CHAINS * LANES * 2;
}
