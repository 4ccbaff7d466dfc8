#include "engines/table_schedule.h"

#include "base/sizes.h"
#include "engines/cost.h"
#include "engines/tuning.h"
#include "kernels/io/tables.h"

static void add_sparse_costs(fpi_policy *policy, const fpi_table_tile *from) {
    policy->tile_rows[FPI_FUSED][FPI_BY_COLUMN] = 0;
    if (!from->multiplies_sparse) {
        return;
    }
    fpi_program rest = *policy->program;
    rest.instructions = rest.sparse_product + 1;
    rest.count -= (size_t)(rest.instructions - policy->program->instructions);
    const fpi_block *block = from->table->blocks.items;
    const size_t vectors = fpi_divide_up(rest.sparse_product->target.width, policy->lanes);
    policy->cost[FPI_BY_ROW] = fpi_program_cost(&rest, FPI_BY_ROW, policy->lanes);
    policy->cost[FPI_BY_ROW].per_row +=
        (float)block->length / (float)block->rows * (float)vectors * FPI_CYCLES_PER_SPARSE_VECTOR;
    policy->shared_column_rows = 0;
}

static void add_cell_costs(fpi_policy *policy, size_t across_rows) {
    const float with_rows = (float)across_rows;
    const float with_columns = (float)(policy->program->input.width - across_rows);
    policy->cost[FPI_BY_ROW].per_row +=
        with_rows * FPI_CYCLES_PER_CELL + with_columns * FPI_CYCLES_PER_TRANSPOSED_CELL;
    policy->cost[FPI_BY_COLUMN].per_row +=
        with_columns * FPI_CYCLES_PER_CELL + with_rows * FPI_CYCLES_PER_TRANSPOSED_CELL;
    /* Threads that share a layer would leave the reading to one of them. */
    policy->shared_column_rows =
        fpi_min(policy->shared_column_rows, 2 * policy->block_lines * policy->threads);
}

/* A tile takes a run from each column, and a short run is mostly the wait for its start. */
static void lengthen_column_tiles(fpi_policy *policy) {
    const fpi_program *program = policy->program;
    const size_t width =
        program->scratch_width[FPI_BY_COLUMN] + 2 * program->float64_width[FPI_BY_COLUMN];
    size_t *rows = &policy->tile_rows[FPI_FUSED][FPI_BY_COLUMN];
    if (*rows > 0 && width <= FPI_HUGE_TILE / FPI_TABLE_TILE_LEAST_ROWS) {
        /* Lines that are a large power of two apart would share a few sets of the cache. */
        const size_t units =
            fpi_min(FPI_TABLE_TILE / width, FPI_COLUMN_TILE_ROWS) / FPI_WIDE_COLUMN_TILE_ROWS;
        const size_t odd_rows = ((fpi_max(units, 1) - 1) | 1) * FPI_WIDE_COLUMN_TILE_ROWS;
        *rows = fpi_max(*rows, fpi_max(odd_rows, FPI_TABLE_TILE_LEAST_ROWS));
    }
}

fpi_schedule fpi_schedule_table(const fpi_policy *policy, const fpi_table_tile *from, size_t rows,
                                bool real_time) {
    fpi_policy adjusted = *policy;
    if (fpi_table_sparse_block(from->table) != NULL) {
        add_sparse_costs(&adjusted, from);
    } else {
        add_cell_costs(&adjusted, from->table->across_rows);
    }
    if (!real_time && 2 * from->table->across_rows < from->table->width) {
        lengthen_column_tiles(&adjusted);
    }
    return fpi_schedule_call(&adjusted, rows, real_time);
}

fpi_schedule fpi_schedule_column_major(const fpi_policy *policy, size_t rows) {
    fpi_policy adjusted = *policy;
    add_cell_costs(&adjusted, 0);
    return fpi_schedule_call(&adjusted, rows, false);
}
