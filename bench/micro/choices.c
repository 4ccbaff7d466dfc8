/* The schedule that a call gets, beside those that were passed over. This is the measurement behind
 * src/engines/tuning.h: a ratio below 1 shows a number there that does not suit this machine. */
#include "api/objects.h"
#include "base/sizes.h"
#include "engines/run.h"
#include "support/harness.h"

#include <cblas.h>
#include <string.h>

enum { MOST_TRIALS = 8 };

typedef struct {
    const char *name;
    fpi_call call;
    fpi_schedule schedule;
} trial;

typedef struct {
    trial items[MOST_TRIALS];
    size_t count;
} trials;

static const char *mode;

static void run_trial(void *context) {
    const trial *self = context;
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    must_succeed(fpi_run_as(&self->call, self->schedule, &(fpi_failure){0}));
    fpi_float_modes_leave(&modes);
}

/* Another trial like the first, for the caller to change. */
static fpi_schedule *vary(trials *all, const char *name) {
    trial *next = &all->items[all->count++];
    *next = all->items[0];
    next->name = name;
    return &next->schedule;
}

static void use_tiles_of(const trials *all, fpi_schedule *schedule) {
    const fpi_call *call = &all->items[0].call;
    const size_t share = fpi_span(schedule->layout, fpi_divide_up(call->rows, schedule->threads),
                                  call->policy->lanes);
    schedule->tile_rows = fpi_min(call->policy->tile_rows[schedule->engine][schedule->layout],
                                  schedule->shares_columns ? call->rows : share);
}

static void list_trials(trials *all) {
    const fpi_policy *policy = all->items[0].call.policy;
    const fpi_schedule chosen = all->items[0].schedule;
    fpi_schedule *other = NULL;
    if (strcmp(mode, "tiles") == 0) {
        vary(all, "half")->tile_rows =
            fpi_span(chosen.layout, fpi_divide_up(chosen.tile_rows, 2), policy->lanes);
        vary(all, "twice")->tile_rows = 2 * chosen.tile_rows;
    } else if (strcmp(mode, "layouts") == 0 && policy->tile_rows[FPI_FUSED][FPI_BY_COLUMN] > 0) {
        other = vary(all, chosen.layout == FPI_BY_ROW ? "by column" : "by row");
        other->layout = chosen.layout == FPI_BY_ROW ? FPI_BY_COLUMN : FPI_BY_ROW;
        other->shares_columns = false;
        use_tiles_of(all, other);
    } else if (strcmp(mode, "engines") == 0) {
        other = vary(all, chosen.engine == FPI_FUSED ? "blas" : "fused");
        other->engine = chosen.engine == FPI_FUSED ? FPI_BLAS : FPI_FUSED;
        other->shares_columns = false;
        use_tiles_of(all, other);
    } else if (strcmp(mode, "threads") == 0) {
        static const char *const NAMES[] = {"one thread", "shared rows", "shared columns"};
        for (size_t i = 0;
             i < COUNT_OF(NAMES) - (chosen.layout == FPI_BY_COLUMN || chosen.engine == FPI_BLAS);
             i++) {
            other = vary(all, NAMES[i]);
            other->threads = i == 0 ? 1 : policy->threads;
            other->shares_columns = i == 2;
            use_tiles_of(all, other);
        }
    }
}

static void measure(const bench_arguments *chosen, const char *name, size_t threads,
                    forward_call call) {
    (void)chosen;
    const fpi_policy *policy = &call.net->policies[FPI_TASK_FORWARD];
    const fpi_schedule schedule = fpi_schedule_call(policy, call.rows, false);
    const fpi_call whole = {.policy = policy,
                            .rows = call.rows,
                            .x = fpi_row_major(call.x, fp_network_input_width(call.net)),
                            .y = fpi_row_major(call.y, fp_network_output_width(call.net))};
    trials all = {{{"chosen", whole, schedule}}, 1};
    list_trials(&all);
    contender timed[MOST_TRIALS];
    for (size_t i = 0; i < all.count; i++) {
        timed[i] = (contender){run_trial, &all.items[i], 0};
    }
    time_in_turns(timed, all.count);
    printf("%-8s %8zu rows, %zu of %zu threads, %s, %s, tiles of %zu: %.3f us", name, call.rows,
           schedule.threads, threads, schedule.engine == FPI_FUSED ? "fused" : "blas",
           schedule.shares_columns         ? "shared columns"
           : schedule.layout == FPI_BY_ROW ? "by row"
                                           : "by column",
           schedule.tile_rows, timed[0].seconds * 1e6);
    for (size_t i = 1; i < all.count; i++) {
        printf("; %s %.2f", all.items[i].name, timed[i].seconds / timed[0].seconds);
    }
    printf("\n");
}

int main(int argc, char **argv) {
    mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "layouts") != 0 && strcmp(mode, "tiles") != 0 &&
        strcmp(mode, "threads") != 0 && strcmp(mode, "engines") != 0) {
        die("Usage: choices layouts|tiles|threads|engines [--help | OPTION... NETWORK...]");
    }
    const bench_arguments chosen = parse_arguments(
        argc - 1, argv + 1, "Times each call's schedule, and others relative to it.");
    openblas_set_num_threads(1);
    for_each_cell(&chosen, measure);
    return EXIT_SUCCESS;
}
