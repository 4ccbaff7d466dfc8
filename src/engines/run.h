/* Runs a plan over any number of rows: tile by tile, on either engine, on one thread or several. */
#ifndef FPI_ENGINES_RUN_H
#define FPI_ENGINES_RUN_H

#include "base/memory.h"
#include "engines/plan.h"
#include "engines/schedule.h"
#include "platform/float_modes.h"

#include <stdalign.h>

/* A checked call of at least one row. */
typedef struct {
    const fpi_plan *plan;
    const fpi_policy *policy;
    size_t rows;
    fpi_matrix x;
    fpi_matrix y;     /* no data for a trace */
    float *workspace; /* policy->workspace_floats, or NULL */
    float *const *z;  /* a trace's, as fp_forward_trace takes them */
    float *const *a;
} fpi_call;

/* Fails only for lack of memory, and then before it writes anything. */
fp_status fpi_engine_run(const fpi_call *call);

/* What fpi_engine_run would do for up to policy->plain_rows contiguous rows, without the set-up
 * that would rival the work. `workspace` may be NULL. */
static inline void fpi_engine_run_plain(const fpi_plan *plan, const fpi_policy *policy,
                                        const float *x, size_t rows, float *y, float *workspace) {
    alignas(FPI_CACHE_LINE) float stack[FPI_STACK_FLOATS];
    fpi_tile tile;
    tile.layout = (fpi_layout)(policy->plain_layouts >> (rows - 1) & 1);
    tile.rows = rows;
    tile.span = fpi_span(tile.layout, rows, policy->lanes);
    tile.scratch = workspace != NULL ? workspace : stack;
    tile.x = fpi_row_major(x, plan->program.input.width);
    tile.y = fpi_row_major(y, plan->output_width);
    tile.reads_x_in_place = tile.layout == FPI_BY_ROW && plan->program.only_dense_reads_input;

    tile.upcoming_bytes = 0;
    tile.run_dense = NULL;
    tile.observe = NULL;
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    plan->kernels->run(&plan->program, &tile);
    fpi_float_modes_leave(&modes);
}

#endif
