/* The obvious way to run a chain of dense layers: one sgemm for the whole batch, then a scalar loop
 * that adds the bias and calls expf or the like. */
#ifndef BENCH_BASELINE_H
#define BENCH_BASELINE_H

#include "support/harness.h"

typedef struct {
    forward_call call;
    float *layers[2];
    int threads;
} baseline;

/* It runs networks for which is_plain_chain holds. */
baseline baseline_create(forward_call call, size_t threads);
void baseline_run(void *plain);
void baseline_free(baseline *plain);

#endif
