/* What bench/interfaces.py calls in each language's shared object. */
#ifndef BENCH_INTERFACES_LOOP_H
#define BENCH_INTERFACES_LOOP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Loads a model for the life of the process. */
void *loop_open(const char *path);

/* Runs it `calls` times, and aborts on any failure. */
void loop_run(const void *net, const float *x, size_t rows, float *y, size_t calls);

#ifdef __cplusplus
}
#endif

#endif
