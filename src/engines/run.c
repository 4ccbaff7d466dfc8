#include "engines/run.h"

#include "base/sizes.h"
#include "engines/prefetch.h"
#include "engines/table_schedule.h"
#include "engines/tuning.h"
#include "kernels/io/tables.h"
#include "platform/pool.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_FLOATS = 1024,
    MOST_SHARES = 64,
    PREFETCHING_TILES = 8 /* a shorter run finds its rows in cache */
};

typedef struct {
    const fpi_call *call;
    fpi_schedule schedule;
    float *scratch;
    size_t scratch_floats; /* for each thread */
    size_t doubles_start;  /* within that, of the float64 steps' memory; 0 if none run so */
    fpi_failure *failure;
    atomic_size_t failed_row; /* SIZE_MAX if none has */
    atomic_flag is_failing;
    alignas(FPI_CACHE_LINE) atomic_size_t next_row;
} job;

/* The context of a tile's hooks. */
typedef struct {
    job *work;
    size_t first_row;
    bool has_refused_rows;
    bool is_refused[FPI_BLAS_COLUMN_TILE_ROWS]; /* no tile of a workspace has more */
} tile_context;

typedef struct {
    const fpi_instruction *dense;
    fpi_tile *tile;
    const fpi_product *whole;
    size_t share_width;
    size_t shares;
    atomic_flag is_claimed[MOST_SHARES];
} shared_product;

/* Each thread starts at its own share, whose weights its cache may hold from the last call. */
static void multiply_shares(void *context, size_t thread) {
    shared_product *self = context;
    for (size_t i = 0; i < self->shares; i++) {
        const size_t share = (thread + i) % self->shares;
        if (!atomic_flag_test_and_set(&self->is_claimed[share])) {
            fpi_product part = *self->whole;
            part.first = share * self->share_width;
            part.end = fpi_min(part.first + self->share_width, part.end);
            self->dense->layer.packed[FPI_FUSED].kernel->multiply(self->dense, self->tile, &part);
        }
    }
}

static void share_columns(const fpi_instruction *dense, fpi_tile *tile, const fpi_product *whole) {
    const job *work = ((const tile_context *)tile->hooks->context)->work;
    const fpi_layer *layer = &dense->layer;
    shared_product self = {.dense = dense, .tile = tile, .whole = whole};
    const size_t worthwhile = 2 * layer->depth * layer->neurons / FPI_LARGE_WEIGHTS;
    const size_t threads = fpi_min(fpi_min(work->schedule.threads, worthwhile), MOST_SHARES);
    self.share_width = fpi_round_up(fpi_divide_up(layer->neurons, fpi_max(threads, 1)),
                                    layer->packed[FPI_FUSED].kernel->neuron_step);
    self.shares = fpi_divide_up(layer->neurons, self.share_width);
    fpi_pool_run(self.shares, work->schedule.is_short, multiply_shares, &self);
}

/* Of a row. */
static size_t class_bytes(const fpi_call *call) {
    const fpi_program *program = call->policy->program;
    return call->classes.class_size * program->instructions[program->count - 1].target.width;
}

static void record_stage(const fpi_instruction *instruction, const fpi_tile *tile,
                         bool is_activated) {
    const tile_context *context = tile->hooks->context;
    const fpi_call *call = context->work->call;
    float *const *stages = is_activated ? call->a : call->z;
    float *stage =
        stages != NULL ? stages[instruction - call->policy->program->instructions] : NULL;
    if (stage != NULL) {
        const ptrdiff_t row = (ptrdiff_t)context->first_row;
        const ptrdiff_t width = (ptrdiff_t)instruction->target.width;
        tile->kernels->store(tile, &instruction->target,
                             &(fpi_matrix){stage + row * width, width, 1});
    }
}

static void record_failure(const fpi_tile *tile, const fpi_failure *failure) {
    tile_context *context = tile->hooks->context;
    job *work = context->work;
    if (work->call->workspace != NULL && failure->instruction != NULL) {
        if (!context->has_refused_rows) {
            memset(context->is_refused, false, tile->rows);
        }
        context->has_refused_rows = context->is_refused[failure->row] = true;
        return;
    }
    const size_t row = context->first_row + failure->row;
    while (atomic_flag_test_and_set(&work->is_failing)) {
        fpi_spin_pause();
    }
    if (row < atomic_load(&work->failed_row)) {
        *work->failure = *failure;
        work->failure->row = row;
        atomic_store(&work->failed_row, row);
    }
    atomic_flag_clear(&work->is_failing);
}

FPI_COLD static void blank_row(const fpi_call *call, size_t row) {
    const fpi_program *program = call->policy->program;
    const size_t width = program->output.width;
    for (size_t i = 0; i < width; i++) {
        if (call->y.data != NULL) {
            call->y
                .data[(ptrdiff_t)row * call->y.row_stride + (ptrdiff_t)i * call->y.column_stride] =
                NAN;
        } else if (call->table != NULL && call->table->y != NULL) {
            call->table->y[row * width + i] = NAN;
        }
    }
    if (call->classes.data != NULL) {
        memset((char *)call->classes.data + row * class_bytes(call), -1, class_bytes(call));
    }
}

/* `next_rows` are those of the next tile in this thread's run. */
static void run_matrix_tile(const fpi_call *call, fpi_tile *tile, size_t row, size_t next_rows,
                            bool prefetches) {
    const fpi_program *program = call->policy->program;
    fpi_stretch stretches[FPI_MOST_STRETCHES];
    tile->x.data = call->x.data + (ptrdiff_t)row * call->x.row_stride;
    fpi_expect_matrix_rows(tile, program->input.width, next_rows, stretches);
    if (prefetches) {
        fpi_prefetch_edges(program, tile);
    }
    tile->kernels->run(program, tile);
}

/* A table that is a float32 matrix also comes as `x`, and is then only needed for messages. */
static bool reads_table(const fpi_call *call) {
    return call->table != NULL && call->x.data == NULL;
}

static void run_table_tile(const job *work, fpi_tile *tile, size_t row, size_t next_rows) {
    const fpi_program *program = work->call->policy->program;
    fpi_table_tile from = *work->call->table;
    from.first_row += row;
    from.y = from.y != NULL ? from.y + row * program->output.width : NULL;
    from.doubles = work->doubles_start > 0 ? (double *)(tile->scratch + work->doubles_start) : NULL;
    fpi_stretch stretches[FPI_MOST_STRETCHES];
    fpi_expect_table_rows(tile, &from, next_rows, stretches);
    tile->kernels->run_table(program, tile, &from);
}

static void run_rows(job *work, size_t first, size_t end, float *scratch) {
    const fpi_call *call = work->call;
    const fpi_schedule *schedule = &work->schedule;
    const ptrdiff_t stride = call->x.row_stride;
    const bool suits_sgemm =
        stride >= (ptrdiff_t)call->policy->program->input.width && stride <= INT_MAX;
    tile_context context;
    context.work = work;
    const fpi_tile_hooks hooks = {.share = schedule->shares_columns ? share_columns : NULL,
                                  .observe =
                                      call->z != NULL || call->a != NULL ? record_stage : NULL,
                                  .fail = record_failure,
                                  .context = &context};
    fpi_tile tile = fpi_first_tile(call, schedule->layout, 0, scratch);
    tile.engine = schedule->engine;
    tile.reads_x_in_place &= (suits_sgemm || schedule->engine != FPI_BLAS) && hooks.observe == NULL;
    tile.hooks = &hooks;
    for (size_t row = first;
         row < end && row < atomic_load_explicit(&work->failed_row, memory_order_relaxed);
         row += tile.rows) {
        tile.rows = fpi_min(schedule->tile_rows, end - row);
        tile.span = fpi_span(tile.layout, tile.rows, call->policy->lanes);
        context.first_row = row;
        context.has_refused_rows = false;
        if (call->y.data != NULL) {
            tile.y.data = call->y.data + (ptrdiff_t)row * call->y.row_stride;
        }
        if (call->classes.data != NULL) {
            tile.classes.data = (char *)call->classes.data + row * class_bytes(call);
        }
        const size_t next_rows = fpi_min(tile.rows, end - row - tile.rows);
        if (reads_table(call)) {
            run_table_tile(work, &tile, row, next_rows);
        } else {
            run_matrix_tile(call, &tile, row, next_rows,
                            end - first > PREFETCHING_TILES * tile.rows);
        }
        for (size_t i = 0; context.has_refused_rows && i < tile.rows; i++) {
            if (context.is_refused[i]) {
                blank_row(call, row + i);
            }
        }
    }
}

/* Threads claim runs of tiles that shrink towards the end, so that all finish together. */
static void run_claimed_rows(void *context, size_t thread) {
    job *work = context;
    const size_t rows = work->call->rows;
    const size_t tile_rows = work->schedule.tile_rows;
    size_t first = atomic_load_explicit(&work->next_row, memory_order_relaxed);
    while (first < rows) {
        const size_t tiles = (rows - first) / tile_rows / (2 * work->schedule.threads);
        const size_t end = fpi_min(first + fpi_max(tiles, 1) * tile_rows, rows);
        if (atomic_compare_exchange_weak(&work->next_row, &first, end)) {
            run_rows(work, first, end, work->scratch + thread * work->scratch_floats);
            first = end;
        }
    }
}

fp_status fpi_run_as(const fpi_call *call, fpi_schedule schedule, fpi_failure *failure) {
    alignas(FPI_CACHE_LINE) float stack[FPI_STACK_FLOATS];
    job work;
    work.call = call;
    work.schedule = schedule;
    work.failure = failure;
    atomic_init(&work.next_row, 0);
    atomic_init(&work.failed_row, SIZE_MAX);
    atomic_flag_clear_explicit(&work.is_failing, memory_order_relaxed);
    const size_t threads = schedule.shares_columns ? 1 : schedule.threads;
    const fpi_program *program = call->policy->program;
    const size_t span =
        fpi_span(schedule.layout, fpi_min(schedule.tile_rows, call->rows), call->policy->lanes);
    const size_t doubles =
        call->table != NULL && call->table->table->has_digits && !call->table->multiplies_sparse
            ? span * program->float64_width[schedule.layout]
            : 0;
    work.scratch_floats = span * program->scratch_width[schedule.layout];
    work.doubles_start = doubles > 0 ? work.scratch_floats : 0;
    work.scratch_floats += 2 * doubles;
    float *allocated = NULL;
    if (call->workspace != NULL) {
        work.scratch = call->workspace;
    } else if (threads == 1 && work.scratch_floats <= FPI_STACK_FLOATS) {
        work.scratch = stack;
    } else {
        /* A page apart, or one core's prefetcher takes lines from the next core's memory. */
        work.scratch_floats = fpi_round_up(work.scratch_floats, PAGE_FLOATS) + PAGE_FLOATS;
        work.scratch = allocated = fpi_allocate_floats(threads * work.scratch_floats);
        if (allocated == NULL) {
            return FWDPROP_ERROR_MEMORY;
        }
    }
    if (threads == 1) {
        run_rows(&work, 0, call->rows, work.scratch);
    } else {
        fpi_pool_run(threads, schedule.is_short, run_claimed_rows, &work);
    }
    if (allocated != NULL) {
        fpi_aligned_free(allocated);
    }
    return atomic_load(&work.failed_row) == SIZE_MAX ? FWDPROP_OK : FWDPROP_ERROR_ARGUMENT;
}

static fpi_schedule schedule_of(const fpi_call *call) {
    const bool real_time = call->workspace != NULL;
    if (reads_table(call)) {
        return fpi_schedule_table(call->policy, call->table, call->rows, real_time);
    }
    return !real_time && call->x.row_stride == 1 && call->policy->program->input.width > 1
               ? fpi_schedule_column_major(call->policy, call->rows)
               : fpi_schedule_call(call->policy, call->rows, real_time);
}

fp_status fpi_run(const fpi_call *call, fpi_failure *failure) {
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    const fp_status status = fpi_run_as(call, schedule_of(call), failure);
    fpi_float_modes_leave(&modes);
    return status;
}
