#include "engines/schedule.h"

#include "base/sizes.h"
#include "engines/openblas.h"
#include "engines/tuning.h"

static float cycles_of(const fpi_policy *policy, fpi_layout layout, size_t rows) {
    const fpi_cost cost = policy->cost[layout];
    return cost.fixed + cost.per_row * (float)fpi_span(layout, rows, policy->lanes);
}

fpi_schedule fpi_schedule_call(const fpi_policy *policy, size_t rows, bool real_time) {
    const bool by_column =
        rows > 2 * policy->block_lines && rows >= policy->lanes &&
        policy->tile_rows[FPI_FUSED][FPI_BY_COLUMN] > 0 &&
        cycles_of(policy, FPI_BY_COLUMN, rows) < cycles_of(policy, FPI_BY_ROW, rows);
    const bool uses_blas =
        policy->choice == FPI_ONLY_BLAS || (!real_time && rows >= policy->blas_from_rows);
    fpi_schedule schedule = {.engine = uses_blas ? FPI_BLAS : FPI_FUSED,
                             .layout = by_column ? FPI_BY_COLUMN : FPI_BY_ROW,
                             .threads = 1};
    schedule.tile_rows = policy->tile_rows[schedule.engine][schedule.layout];
    if (real_time || policy->threads == 1) {
        return schedule;
    }

    const float cycles = cycles_of(policy, schedule.layout, fpi_max(rows, FPI_LEAST_COSTED_ROWS));
    schedule.is_short = cycles < FPI_CYCLES_TO_WAKE;
    if (!uses_blas && !by_column && rows <= policy->shared_column_rows) {
        schedule.shares_columns = true;
        schedule.threads = policy->threads;
        return schedule;
    }

    const float worthwhile = cycles / FPI_CYCLES_PER_THREAD;
    size_t threads = worthwhile < (float)policy->threads ? (size_t)worthwhile : policy->threads;
    threads = fpi_min(threads, rows / (by_column ? policy->lanes : policy->block_lines));
    if (uses_blas) {
        threads = fpi_min(threads, fpi_openblas_caller_limit());
    }
    if (threads > 1) {
        /* Equal tiles, as many for each thread. */
        const size_t tiles = fpi_round_up(fpi_divide_up(rows, schedule.tile_rows), threads);
        schedule.tile_rows =
            fpi_min(schedule.tile_rows,
                    fpi_span(schedule.layout, fpi_divide_up(rows, tiles), policy->lanes));
        schedule.threads = threads;
    }
    return schedule;
}

fpi_small_calls fpi_find_small_calls(const fpi_policy *policy) {
    fpi_small_calls small = {0};
    for (size_t rows = 1; rows <= 8 * sizeof small.layouts; rows++) {
        const fpi_schedule schedule = fpi_schedule_call(policy, rows, false);
        const size_t floats = fpi_span(schedule.layout, rows, policy->lanes) *
                              policy->program->scratch_width[schedule.layout];
        if (schedule.engine != FPI_FUSED || schedule.threads > 1 || rows > schedule.tile_rows ||
            floats > FPI_STACK_FLOATS) {
            break;
        }
        small.most_rows = rows;
        small.layouts |= (uint64_t)schedule.layout << (rows - 1);
    }
    return small;
}
