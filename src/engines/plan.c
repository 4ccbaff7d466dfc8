#include "engines/plan.h"

#include "base/float_range.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "engines/places.h"
#include "engines/precision.h"
#include "engines/sgemm.h"
#include "model/classes.h"

#include <stdlib.h>
#include <string.h>

/* Hands out parts of the plan's numbers. With no memory yet, it only counts. */
typedef struct {
    float *memory;
    size_t used;
    bool runs_fused;
    fpi_place staging; /* past every value */
} packer;

static float *take(packer *pack, size_t count) {
    float *part = pack->memory != NULL ? pack->memory + pack->used : NULL;
    pack->used += fpi_round_up(count, FPI_LINE_FLOATS);
    return part;
}

/* Zeros follow, to a whole cache line. Subnormals are flushed, for the reason that fpi_program
 * gives. */
static const float *pack_constant(packer *pack, const float *source, size_t count) {
    float *target = take(pack, count);
    if (target != NULL) {
        memset(target, 0, fpi_round_up(count, FPI_LINE_FLOATS) * sizeof *target);
        fpi_floats_flush(memcpy(target, source, count * sizeof *target), count);
    }
    return target;
}

static const float *pack_bias(packer *pack, const fpi_layer *layer, const float *bias) {
    const size_t width = layer->groups * layer->neurons;
    const size_t padded = fpi_round_up(
        width - layer->neurons + fpi_round_up(layer->neurons, FPI_LINE_FLOATS), FPI_LINE_FLOATS);
    float *target = take(pack, padded);
    if (target != NULL) {
        memset(target, 0, padded * sizeof *target);
        for (size_t group = 0; group < layer->groups; group++) {
            memcpy(target + group * layer->neurons,
                   bias + group / layer->groups_per_matrix * layer->neurons,
                   layer->neurons * sizeof *target);
        }
        fpi_floats_flush(target, width);
    }
    return target;
}

static void pack_weights(packer *pack, const fpi_layer *layer, fpi_packed *packed) {
    if (packed->kernel->pack == NULL) {
        return;
    }
    packed->matrix_bytes = packed->kernel->matrix_bytes(layer->depth, layer->neurons);
    float *memory =
        take(pack, fpi_divide_up(layer->matrices * packed->matrix_bytes, sizeof(float)));
    packed->data = memory;
    if (memory != NULL) {
        packed->kernel->pack(layer, memory, packed);
    }
}

static void write_layer(const fpi_plan *plan, const fpi_step *step, packer *pack,
                        fpi_layer *layer) {
    const fpi_weights *weights = step->weights;
    *layer = (fpi_layer){.depth = weights->inputs,
                         .neurons = weights->outputs,
                         .groups = fpi_step_groups(step),
                         .matrices = weights->matrices,
                         .groups_per_matrix = fpi_step_groups(step) / weights->matrices,
                         .segment = fpi_segment_length(weights->inputs, weights->outputs),
                         .weights = weights->numbers};
    if (step->kind != FPI_STEP_DENSE) {
        return;
    }
    layer->bias = pack_bias(pack, layer, step->bias);
    layer->has_whole_numbers = step->whole_numbers != FPI_NOT_WHOLE;
    const fpi_dense_kernel *kernel =
        fpi_unit_dense_kernel(plan->unit, fpi_step_precision(step, plan->precision));
    if (kernel->staged_floats != NULL) {
        layer->staging = pack->staging;
        layer->staging.row_stride = layer->groups * kernel->staged_floats(layer->depth);
    }
    layer->packed[FPI_FUSED].kernel = kernel;
    layer->packed[FPI_BLAS].kernel = &fpi_sgemm;
    const fpi_layer *first = &plan->instructions[weights->first_user - 1].layer;
    if (first != layer && first->packed[FPI_FUSED].kernel == kernel &&
        first->has_whole_numbers == layer->has_whole_numbers) {
        memcpy(layer->packed, first->packed, sizeof layer->packed);
        return;
    }
    for (size_t engine = pack->runs_fused ? FPI_FUSED : FPI_BLAS; engine < FPI_ENGINES; engine++) {
        pack_weights(pack, layer, &layer->packed[engine]);
    }
}

static bool are_adjacent(const uint32_t *columns, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (columns[i] != columns[0] + i) {
            return false;
        }
    }
    return true;
}

static void write_instructions(fpi_plan *plan, const fpi_model *model, const fpi_place *places,
                               packer *pack) {
    fpi_place *operands = plan->operands;
    for (size_t i = 0; i < model->step_count; i++) {
        const fpi_step *step = &model->steps[i];
        fpi_instruction *instruction = &plan->instructions[i];
        *instruction =
            (fpi_instruction){.kind = step->kind,
                              .activation = step->activation,
                              .may_be_rough = plan->precision != FPI_FLOAT32_PRECISION,
                              .target = places[i + 1],
                              .operands = operands,
                              .operand_count = step->operand_count,
                              .columns = step->columns,
                              .columns_are_adjacent =
                                  step->columns != NULL && are_adjacent(step->columns, step->width),
                              .epsilon = step->epsilon};
        if (step->weights != NULL) {
            write_layer(plan, step, pack, &instruction->layer);
        }
        for (size_t j = 0; j < step->operand_count; j++) {
            const fpi_operand *operand = &step->operands[j];
            *operands++ = operand->constant == NULL
                              ? places[operand->value]
                              : (fpi_place){.constant = pack_constant(pack, operand->constant,
                                                                      operand->width),
                                            .width = operand->width};
        }
    }
}

static void make_room(fpi_program *program, const fpi_place *place) {
    size_t *width = program->scratch_width;
    width[FPI_BY_ROW] = fpi_max(width[FPI_BY_ROW], place->offset[FPI_BY_ROW] + place->row_stride);
    width[FPI_BY_COLUMN] =
        fpi_max(width[FPI_BY_COLUMN], place->offset[FPI_BY_COLUMN] + place->width);
}

/* The steps after the value `start`, up to `end`; or none, if they read an earlier value. */
static fpi_program program_of(const fpi_plan *plan, const fpi_model *model, const fpi_place *places,
                              fpi_value start, fpi_value end) {
    fpi_program program = {.instructions = plan->instructions + start,
                           .count = end - start,
                           .input = places[start],
                           .output = places[model->output],
                           .class_count = end > model->output ? fpi_model_class_count(model) : 0,
                           .only_dense_reads_input = start == FPI_INPUT_VALUE};
    make_room(&program, &program.input);
    for (size_t i = start; i < end; i++) {
        const fpi_step *step = &model->steps[i];
        make_room(&program, &places[i + 1]);
        make_room(&program, &plan->instructions[i].layer.staging);
        for (size_t j = 0; j < step->operand_count; j++) {
            const fpi_operand *operand = &step->operands[j];
            if (operand->constant == NULL && operand->value < start) {
                return (fpi_program){0};
            }
            if (operand->constant == NULL && operand->value == start &&
                step->kind != FPI_STEP_DENSE) {
                program.only_dense_reads_input = false;
                program.flushes_input |= !fpi_step_has(step->kind, FPI_ARITHMETIC);
            }
        }
    }
    return program;
}

static fp_status fill(fpi_plan *plan, const fpi_model *model, fpi_place *places, packer *pack) {
    size_t operand_count = 0;
    for (size_t i = 0; i < model->step_count; i++) {
        operand_count += model->steps[i].operand_count;
    }
    plan->instructions = fpi_allocate_zeroed(model->step_count, sizeof *plan->instructions);
    plan->operands = fpi_allocate_zeroed(operand_count, sizeof *plan->operands);
    if (places == NULL || plan->instructions == NULL || plan->operands == NULL ||
        fpi_assign_places(model, plan->unit->kernels->lanes, places) != FWDPROP_OK) {
        return FWDPROP_ERROR_MEMORY;
    }
    fpi_program all = {0};
    for (fpi_value value = 0; value <= model->step_count; value++) {
        make_room(&all, &places[value]);
    }
    pack->staging.offset[FPI_BY_ROW] = all.scratch_width[FPI_BY_ROW];
    write_instructions(plan, model, places, pack);
    plan->numbers = fpi_allocate_weights(pack->used);
    if (plan->numbers == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    pack->memory = plan->numbers;
    pack->used = 0;
    write_instructions(plan, model, places, pack);

    plan->programs[FPI_TASK_FORWARD] =
        program_of(plan, model, places, FPI_INPUT_VALUE, model->output);
    if (model->step_count > model->output) {
        plan->programs[FPI_TASK_CLASSIFY] =
            program_of(plan, model, places, FPI_INPUT_VALUE, model->step_count);
        plan->programs[FPI_TASK_DECIDE] =
            program_of(plan, model, places, model->output, model->step_count);
    }
    return FWDPROP_OK;
}

fp_status fpi_plan_init(fpi_plan *plan, const fpi_model *model, const fpi_unit *unit,
                        fpi_precision precision, bool runs_fused) {
    plan->unit = unit;
    plan->precision = precision;
    fpi_place *places = fpi_allocate_zeroed(model->step_count + 1, sizeof *places);
    const fp_status status = fill(plan, model, places, &(packer){.runs_fused = runs_fused});
    free(places);
    return status;
}

void fpi_plan_clear(fpi_plan *plan) {
    free(plan->instructions);
    free(plan->operands);
    fpi_aligned_free(plan->numbers);
    *plan = (fpi_plan){0};
}
