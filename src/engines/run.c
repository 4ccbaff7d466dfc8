#include "engines/run.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "engines/openblas.h"
#include "platform/float_modes.h"
#include "platform/pool.h"

#include <limits.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const fpi_call *call;
    fpi_schedule schedule;
    float *scratch;
    size_t scratch_floats; /* for each seat */
    alignas(FPI_CACHE_LINE) atomic_size_t next_row;
} job;

static void dense_on_blas(const fpi_instruction *dense, fpi_tile *tile) {
    const job *work = tile->context;
    const fpi_lines source = fpi_dense_source(tile, dense);
    const fpi_lines target = fpi_tile_lines(tile, &dense->target);
    const size_t depth = dense->operands->width;
    const size_t neurons = dense->target.width;
    const fpi_factor values = {source.data, (size_t)source.stride, false};
    const fpi_factor weights = {dense->weights, neurons, tile->layout == FPI_BY_COLUMN};
    if (tile->layout == FPI_BY_ROW) {
        fpi_openblas_multiply(tile->rows, neurons, depth, values, weights, target);
    } else {
        fpi_openblas_multiply(neurons, tile->rows, depth, weights, values, target);
    }
    work->call->plan->kernels->activate(dense, tile, dense->bias);
}

typedef struct {
    const fpi_kernels *kernels;
    const fpi_instruction *dense;
    const fpi_tile *tile;
    size_t share_width;
    size_t shares;
    atomic_flag is_claimed[64];
} shared_layer;

/* Each seat starts at its own share, whose weights its cache may hold from the last call. */
static void multiply_shares(void *context, size_t seat) {
    shared_layer *layer = context;
    for (size_t i = 0; i < layer->shares; i++) {
        const size_t share = (seat + i) % layer->shares;
        if (!atomic_flag_test_and_set(&layer->is_claimed[share])) {
            const size_t first = share * layer->share_width;
            layer->kernels->multiply(
                layer->dense, layer->tile, first,
                fpi_min(layer->share_width, layer->dense->target.width - first));
        }
    }
}

static void dense_by_shared_columns(const fpi_instruction *dense, fpi_tile *tile) {
    const job *work = tile->context;
    shared_layer layer = {.kernels = work->call->plan->kernels, .dense = dense, .tile = tile};
    const size_t width = dense->target.width;
    const size_t worthwhile = 2 * dense->operands->width * width / FPI_LARGE_WEIGHTS;
    const size_t threads =
        fpi_min(fpi_min(work->schedule.threads, worthwhile), FPI_COUNT_OF(layer.is_claimed));
    layer.share_width =
        fpi_round_up(fpi_divide_up(width, fpi_max(threads, 1)), layer.kernels->panel_width);
    layer.shares = fpi_divide_up(width, layer.share_width);
    fpi_pool_run(layer.shares, work->schedule.is_brief, multiply_shares, &layer);
    layer.kernels->activate(dense, tile, NULL);
}

static void record_stage(const fpi_instruction *instruction, const fpi_tile *tile,
                         bool is_activated) {
    const fpi_call *call = ((const job *)tile->context)->call;
    float *const *stages = is_activated ? call->a : call->z;
    float *stage = stages != NULL ? stages[instruction - call->plan->instructions] : NULL;
    if (stage != NULL) {
        const ptrdiff_t row = (tile->x.data - call->x.data) / call->x.row_stride;
        const ptrdiff_t width = (ptrdiff_t)instruction->target.width;
        call->plan->kernels->store(tile, &instruction->target,
                                   &(fpi_matrix){stage + row * width, width, 1});
    }
}

static void prefetch(const float *start, size_t floats) {
    for (size_t i = 0; i < floats; i += FPI_LINE_FLOATS) {
        FPI_PREFETCH(start + i);
    }
}

/* What the dense kernels don't fetch ahead: this tile's output and, from column-major data, whose
 * streams are too many for the CPU to follow, the next tile's input. */
static void prefetch_edges(const fpi_call *call, const fpi_tile *tile) {
    const size_t outputs = tile->rows * call->plan->output_width;
    if (call->y.data != NULL && fpi_is_row_major(&call->y, call->plan->output_width) &&
        outputs <= 1024) {
        prefetch(tile->y.data, outputs);
    }
    for (size_t i = 0; call->x.row_stride == 1 && i < call->plan->program.input.width; i++) {
        prefetch(tile->x.data + (ptrdiff_t)i * call->x.column_stride + tile->rows, tile->rows);
    }
}

static void run_rows(const job *work, size_t first, size_t end, float *scratch) {
    const fpi_call *call = work->call;
    const fpi_schedule *schedule = &work->schedule;
    const size_t input_width = call->plan->program.input.width;
    const ptrdiff_t stride = call->x.row_stride;
    const bool suits_sgemm = stride >= (ptrdiff_t)input_width && stride <= INT_MAX;
    const bool is_contiguous = fpi_is_row_major(&call->x, input_width);
    fpi_tile tile = {.layout = schedule->layout,
                     .scratch = scratch,
                     .x = call->x,
                     .y = call->y,
                     .reads_x_in_place = schedule->layout == FPI_BY_ROW &&
                                         call->plan->program.only_dense_reads_input &&
                                         call->x.column_stride == 1 &&
                                         (suits_sgemm || !schedule->uses_blas),
                     .run_dense = schedule->uses_blas        ? dense_on_blas
                                  : schedule->shares_columns ? dense_by_shared_columns
                                                             : NULL,
                     .observe = call->y.data == NULL ? record_stage : NULL,
                     .context = work};
    for (size_t row = first; row < end; row += tile.rows) {
        tile.rows = fpi_min(schedule->tile_rows, end - row);
        tile.span = fpi_span(tile.layout, tile.rows, call->policy->lanes);
        tile.x.data = call->x.data + (ptrdiff_t)row * stride;
        if (call->y.data != NULL) {
            tile.y.data = call->y.data + (ptrdiff_t)row * call->y.row_stride;
        }
        if (is_contiguous) {
            tile.upcoming = (const char *)(tile.x.data + tile.rows * input_width);
            tile.upcoming_bytes =
                fpi_min(tile.rows, end - row - tile.rows) * input_width * sizeof(float);
        }
        if (end - first > 8 * tile.rows) {
            prefetch_edges(call, &tile);
        }
        call->plan->kernels->run(&call->plan->program, &tile);
    }
}

/* Threads claim runs of tiles that shrink towards the end, so that all finish together. */
static void run_claimed_rows(void *context, size_t seat) {
    job *work = context;
    const size_t rows = work->call->rows;
    const size_t tile_rows = work->schedule.tile_rows;
    size_t first = atomic_load_explicit(&work->next_row, memory_order_relaxed);
    while (first < rows) {
        const size_t tiles = (rows - first) / tile_rows / (2 * work->schedule.threads);
        const size_t end = fpi_min(first + fpi_max(tiles, 1) * tile_rows, rows);
        if (atomic_compare_exchange_weak(&work->next_row, &first, end)) {
            run_rows(work, first, end, work->scratch + seat * work->scratch_floats);
            first = end;
        }
    }
}

static fp_status run_scheduled(const fpi_call *call, float *stack) {
    job work;
    work.call = call;
    work.schedule = fpi_schedule_call(call->policy, call->rows, call->workspace != NULL);
    atomic_init(&work.next_row, 0);
    const fpi_layout layout = work.schedule.layout;
    const size_t seats = work.schedule.shares_columns ? 1 : work.schedule.threads;
    work.scratch_floats =
        fpi_span(layout, fpi_min(work.schedule.tile_rows, call->rows), call->policy->lanes) *
        call->plan->scratch_width[layout];
    float *allocated = NULL;
    if (call->workspace != NULL) {
        work.scratch = call->workspace;
    } else if (seats == 1 && work.scratch_floats <= FPI_STACK_FLOATS) {
        work.scratch = stack;
    } else {
        /* A page apart, or one core's prefetcher takes lines from the next core's memory. */
        work.scratch_floats = fpi_round_up(work.scratch_floats, 1024) + 1024;
        work.scratch = allocated = fpi_allocate_floats(seats * work.scratch_floats);
        if (allocated == NULL) {
            return FWDPROP_ERROR_MEMORY;
        }
    }
    if (seats == 1) {
        run_rows(&work, 0, call->rows, work.scratch);
    } else {
        fpi_pool_run(seats, work.schedule.is_brief, run_claimed_rows, &work);
    }
    if (allocated != NULL) {
        free(allocated);
    }
    return FWDPROP_OK;
}

fp_status fpi_engine_run(const fpi_call *call) {
    alignas(FPI_CACHE_LINE) float stack[FPI_STACK_FLOATS];
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    const fp_status status = run_scheduled(call, stack);
    fpi_float_modes_leave(&modes);
    return status;
}
