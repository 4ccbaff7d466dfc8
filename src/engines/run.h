/* Runs a program over any number of rows: tile by tile, on either engine, on one thread or several.
 */
#ifndef FPI_ENGINES_RUN_H
#define FPI_ENGINES_RUN_H

#include "base/memory.h"
#include "engines/schedule.h"
#include "platform/compiler.h"
#include "platform/float_modes.h"

#include <fwdprop.h>

#include <stdalign.h>

/* A checked call of at least one row. */
typedef struct {
    const fpi_policy *policy;
    size_t rows;
    fpi_matrix x;
    fpi_matrix y; /* no data if it is not wanted */
    fpi_class_matrix classes;
    float *workspace; /* policy->workspace_floats, or NULL */
    float *const *z;  /* a trace's, as fp_forward_trace takes them */
    float *const *a;
    const fpi_table_tile *table; /* NULL, or all the rows; read unless x has data */
} fpi_call;

/* These fail for lack of memory, and then before they write anything. Or they set `*failure` to
 * that of the first row that has one and give FWDPROP_ERROR_ARGUMENT, without a message. But with a
 * workspace, a row that a step refuses only gets NaN and the class -1.
 *
 * The second is for measuring other schedules, and needs the modes of platform/float_modes.h. */
fp_status fpi_run(const fpi_call *call, fpi_failure *failure);
fp_status fpi_run_as(const fpi_call *call, fpi_schedule schedule, fpi_failure *failure);

/* A tile of the call's first `rows`. Every field is named, or GCC clears the whole with a string
 * instruction that takes as long as a small layer. */
FPI_ALWAYS_INLINE fpi_tile fpi_first_tile(const fpi_call *call, fpi_layout layout, size_t rows,
                                          float *scratch) {
    const fpi_policy *policy = call->policy;
    return (fpi_tile){.kernels = policy->kernels,
                      .engine = FPI_FUSED,
                      .layout = layout,
                      .rows = rows,
                      .span = fpi_span(layout, rows, policy->lanes),
                      .scratch = scratch,
                      .x = call->x,
                      .y = call->y,
                      .classes = call->classes,
                      .reads_x_in_place = layout == FPI_BY_ROW &&
                                          policy->program->only_dense_reads_input &&
                                          call->x.column_stride == 1,
                      .upcoming = {{NULL, NULL}, NULL, 0},
                      .hooks = NULL};
}

/* What fpi_run would do for a small call, without the set-up that would rival the work. */
FPI_ALWAYS_INLINE void fpi_run_small(const fpi_call *call, fpi_small_calls small) {
    alignas(FPI_CACHE_LINE) float stack[FPI_STACK_FLOATS];
    fpi_tile tile = fpi_first_tile(call, (fpi_layout)(small.layouts >> (call->rows - 1) & 1),
                                   call->rows, call->workspace != NULL ? call->workspace : stack);
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    tile.kernels->run(call->policy->program, &tile);
    fpi_float_modes_leave(&modes);
}

#endif
