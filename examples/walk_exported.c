/* Walks the exported crab for ten seconds, with nothing but a C compiler:
 *
 *     symcrab export crab --to c --out out/crab.c
 *     cc -O2 -Iout examples/walk_exported.c out/crab.c -lm -o out/walk && out/walk
 */
#include <stdio.h>

#include "crab.h"

int main(void) {
    static crab_model crab;
    double start[CRAB_N_STATES], end[CRAB_N_STATES], forces[3 * CRAB_N_CONTACTS];

    crab_init(&crab);
    crab_get_state(&crab, start);
    while (crab_get_time(&crab) < 10.0 - CRAB_STEP / 2) {
        /* A controller would read the state here, and call crab_set_inputs or crab_set_targets. */
        if (crab_step(&crab, CRAB_STEP) != CRAB_OK) {
            fprintf(stderr, "diverged at %g s\n", crab_get_time(&crab));
            return 1;
        }
    }
    crab_get_state(&crab, end);
    crab_get_contact_forces(&crab, forces);

    printf("%s moved by %.9f m\n", crab_states[0], end[0] - start[0]);
    for (int i = 0; i < CRAB_N_CONTACTS; i++)
        if (forces[3 * i + 2] > 0.0) printf("%s bears %.3f N\n", crab_contacts[i], forces[3 * i + 2]);
    return 0;
}
