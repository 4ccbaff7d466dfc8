#include "engines/policy.h"

#include "base/sizes.h"
#include "engines/cost.h"
#include "engines/openblas.h"
#include "engines/tuning.h"

static size_t rows_that_fit(size_t floats, size_t width, size_t unit, size_t most) {
    return fpi_min(floats / width, most) / unit * unit;
}

static void choose_tile_rows(fpi_policy *policy, size_t panel) {
    size_t *fused = policy->tile_rows[FPI_FUSED];
    size_t *blas = policy->tile_rows[FPI_BLAS];

    size_t width = policy->program->scratch_width[FPI_BY_ROW];
    const size_t least =
        rows_that_fit(FPI_HUGE_TILE, width, 1, FPI_ROW_TILE_LEAST_BLOCKS * policy->block_lines);
    fused[FPI_BY_ROW] =
        fpi_max(rows_that_fit(FPI_LARGE_TILE, width, 2 * policy->block_lines, FPI_ROW_TILE_ROWS),
                fpi_max(least, 1));
    blas[FPI_BY_ROW] = fpi_max(rows_that_fit(FPI_HUGE_TILE, width, 1, FPI_BLAS_ROW_TILE_ROWS), 1);

    width = policy->program->scratch_width[FPI_BY_COLUMN];
    if (panel * width <= FPI_HUGE_TILE) {
        const size_t unit =
            rows_that_fit(FPI_SMALL_TILE, width, 2 * panel, FPI_COLUMN_TILE_ROWS) > 0 ? 2 * panel
                                                                                      : panel;
        /* Wider lines would crowd a panel of a deep layer's values into a few sets of the cache. */
        const size_t most = width <= FPI_NARROW_SCRATCH ? FPI_WIDE_COLUMN_TILE_ROWS : panel;
        fused[FPI_BY_COLUMN] =
            fpi_max(rows_that_fit(FPI_SMALL_TILE, width, unit, FPI_COLUMN_TILE_ROWS),
                    fpi_max(rows_that_fit(FPI_LARGE_TILE, width, FPI_COLUMN_TILE_LEAST_ROWS, most),
                            FPI_COLUMN_TILE_LEAST_ROWS));
        blas[FPI_BY_COLUMN] =
            fpi_max(rows_that_fit(FPI_BLAS_NARROW_TILE, width, panel, FPI_BLAS_COLUMN_TILE_ROWS),
                    FPI_BLAS_COLUMN_TILE_LEAST_PANELS * panel);
    }
}

static size_t multiplications(const fpi_instruction *instruction) {
    return instruction->kind == FPI_STEP_DENSE
               ? instruction->layer.depth * instruction->target.width
               : 0;
}

/* docs/architecture.md has this as a table. */
static size_t rows_for_blas(const fpi_program *program, const fpi_unit *unit, size_t threads) {
    size_t work = 0;
    size_t widths = 1;
    bool makes_zeros = false; /* which only the fused engine skips */
    for (size_t i = 0; i < program->count; i++) {
        const fpi_instruction *instruction = &program->instructions[i];
        makes_zeros |= instruction->activation.kind == FPI_RELU;
        widths += instruction->operands->width + instruction->target.width;
        work += multiplications(instruction);
        const fpi_dense_kernel *kernel = instruction->layer.packed[FPI_FUSED].kernel;
        if (kernel != NULL && kernel->precision != FPI_FLOAT32_PRECISION) {
            return SIZE_MAX;
        }
    }
    const size_t intensity = work / widths;
    const size_t blas_lanes = fpi_openblas_lanes();
    const size_t lanes = unit->kernels->lanes;
    if (blas_lanes < lanes || threads > fpi_openblas_caller_limit()) {
        return SIZE_MAX;
    }
    if (!unit->has_fma && blas_lanes > lanes) {
        return intensity >= FPI_PORTABLE_HIGH_INTENSITY  ? FPI_PORTABLE_HIGH_ROWS
               : intensity >= FPI_PORTABLE_LOW_INTENSITY ? FPI_PORTABLE_LOW_ROWS
                                                         : SIZE_MAX;
    }
    const bool is_as_fast = lanes <= FPI_BLAS_WIDEST_LANES && intensity >= FPI_BLAS_INTENSITY &&
                            !makes_zeros && fpi_openblas_takes_whole_products();
    return is_as_fast ? FPI_BLAS_ROWS_PER_THREAD * threads : SIZE_MAX;
}

/* With few rows, reading the weights is the cost to share, and threads that take rows would each
 * read them all. If nearly all the work is in large layers, that holds for a whole tile. */
static size_t rows_for_shared_columns(const fpi_policy *policy) {
    float large_cycles = 0;
    for (size_t i = 0; i < policy->program->count; i++) {
        const fpi_instruction *instruction = &policy->program->instructions[i];
        const fpi_layer *layer = &instruction->layer;
        const fpi_dense_kernel *kernel = layer->packed[FPI_FUSED].kernel;
        if (kernel != NULL && layer->depth * layer->neurons >= FPI_LARGE_WEIGHTS &&
            layer->neurons >= 2 * kernel->neuron_step && layer->groups_per_matrix == 1) {
            large_cycles += (float)layer->groups *
                            kernel->cost(layer->depth, layer->neurons, FPI_BY_ROW).per_row;
        }
    }
    const size_t tile_rows = policy->tile_rows[FPI_FUSED][FPI_BY_ROW];
    return large_cycles == 0 ? 0
           : large_cycles > FPI_MOSTLY_LARGE * policy->cost[FPI_BY_ROW].per_row
               ? tile_rows
               : fpi_min(tile_rows, 2 * policy->block_lines * policy->threads);
}

fpi_policy fpi_policy_make(const fpi_program *program, const fpi_unit *unit,
                           fpi_engine_choice choice, size_t threads) {
    const fpi_dense_kernel *dense = fpi_unit_dense_kernel(unit, FPI_FLOAT32_PRECISION);
    fpi_policy policy = {.program = program,
                         .kernels = unit->kernels,
                         .choice = choice,
                         .threads = threads,
                         .lanes = unit->kernels->lanes,
                         .block_lines = dense->block_lines};
    choose_tile_rows(&policy, dense->neuron_step);
    for (fpi_layout layout = 0; layout < FPI_LAYOUTS; layout++) {
        const size_t rows =
            policy.tile_rows[choice == FPI_ONLY_BLAS ? FPI_BLAS : FPI_FUSED][layout];
        policy.workspace_floats =
            fpi_max(policy.workspace_floats,
                    rows * (program->scratch_width[layout] + 2 * program->float64_width[layout]));
        policy.cost[layout] = fpi_program_cost(program, layout, policy.lanes);
    }
    policy.blas_from_rows =
        choice == FPI_AUTO_ENGINE ? rows_for_blas(program, unit, threads) : SIZE_MAX;
    policy.shared_column_rows = rows_for_shared_columns(&policy);
    return policy;
}
