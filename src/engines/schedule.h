/* How a call is run: the engine, the layout, the rows in a tile and the threads. It follows from
 * the network, the row count, the CPU and the settings, never from timings. */
#ifndef FPI_ENGINES_SCHEDULE_H
#define FPI_ENGINES_SCHEDULE_H

#include "engines/policy.h"

typedef struct {
    fpi_engine engine;
    fpi_layout layout;
    size_t tile_rows;
    size_t threads;
    bool is_short;       /* too short to wake a thread for */
    bool shares_columns; /* threads share each large layer instead of the rows */
} fpi_schedule;

/* `rows` is at least 1. A call with a workspace is `real_time`. */
fpi_schedule fpi_schedule_call(const fpi_policy *policy, size_t rows, bool real_time);

/* Scratch memory up to this size comes from the stack. */
enum { FPI_STACK_FLOATS = 6 * 1024 };

/* The calls that are one fused tile on the stack, with their schedules worked out beforehand. */
typedef struct {
    size_t most_rows;
    uint64_t layouts; /* in bit rows - 1 */
} fpi_small_calls;

fpi_small_calls fpi_find_small_calls(const fpi_policy *policy);

#endif
