#include "engines/cost.h"

#include "base/sizes.h"
#include "engines/tuning.h"

static float cycles_per_vector(const fpi_instruction *instruction) {
    const fpi_activation_kind kind = instruction->activation.kind;
    return (kind == FPI_IDENTITY || kind == FPI_RELU ? 0 : FPI_CYCLES_PER_FUNCTION) +
           (instruction->kind == FPI_STEP_DENSE ? FPI_CYCLES_PER_STORE : FPI_CYCLES_PER_PASS);
}

static float extra_cycles_by_row(const fpi_instruction *instruction) {
    const float width = (float)instruction->target.width;
    if (instruction->kind == FPI_STEP_COLUMNS) {
        return instruction->runs != NULL ? FPI_CYCLES_PER_COPY * (float)instruction->run_count
                                         : width;
    }
    if (fpi_step_has(instruction->kind, FPI_REDUCES)) {
        return FPI_CYCLES_TO_REDUCE_ROW * width;
    }
    return fpi_activation_is_rowwise(instruction->activation.kind) ||
                   instruction->kind == FPI_STEP_LAYER_NORM
               ? FPI_CYCLES_TO_REDUCE_ROW
               : 0;
}

fpi_cost fpi_program_cost(const fpi_program *program, fpi_layout layout, size_t lanes) {
    const size_t moved = program->input.width + program->output.width;
    const float transposing =
        (moved > FPI_WIDE_TRANSPOSE ? FPI_CYCLES_TO_TRANSPOSE_WIDE : FPI_CYCLES_TO_TRANSPOSE) +
        FPI_CYCLES_TO_TRANSPOSE_VECTOR / (float)lanes;
    fpi_cost cost = {.per_row =
                         layout == FPI_BY_ROW ? FPI_CYCLES_PER_ROW : transposing * (float)moved};
    for (size_t i = 0; i < program->count; i++) {
        const fpi_instruction *instruction = &program->instructions[i];
        const size_t width = instruction->target.width;
        if (instruction->is_idle) {
            continue;
        }
        if (layout == FPI_BY_ROW) {
            cost.per_row += (float)fpi_divide_up(width, lanes) * cycles_per_vector(instruction);
            cost.per_row += extra_cycles_by_row(instruction);
        } else {
            cost.per_row += (float)width * cycles_per_vector(instruction) / (float)lanes;
        }
        if (instruction->kind == FPI_STEP_LOOKUP && layout == FPI_BY_COLUMN) {
            cost.per_row += (float)width * transposing;
        }
        if (instruction->mapping != NULL) {
            cost.per_row += (float)width * FPI_CYCLES_TO_SEARCH;
        }
        if (instruction->kind == FPI_STEP_PRODUCT) {
            const fpi_layer *sizes = &instruction->layer;
            const size_t columns =
                layout == FPI_BY_ROW ? fpi_round_up(sizes->neurons, lanes) : sizes->neurons;
            cost.per_row += (float)(sizes->groups * sizes->depth * columns) / (float)lanes;
        }
        if (instruction->kind == FPI_STEP_DENSE) {
            const fpi_layer *layer = &instruction->layer;
            const fpi_cost group =
                layer->packed[FPI_FUSED].kernel->cost(layer->depth, layer->neurons, layout);
            cost.fixed += (float)layer->groups * group.fixed;
            cost.per_row += (float)layer->groups * group.per_row;
        }
    }
    return cost;
}
