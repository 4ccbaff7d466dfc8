#include "engines/plan.h"

#include "base/error.h"
#include "base/float_range.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "engines/places.h"
#include "engines/precision.h"
#include "engines/sgemm.h"
#include "engines/tuning.h"
#include "model/classes.h"

#include <stdlib.h>
#include <string.h>

/* Where each value lies, and what each operand of each step reads. */
typedef struct {
    fpi_place *places;
    fpi_window *windows;
} arrangement;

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

static const double *pack_doubles(packer *pack, fpi_operand constant) {
    double *target = (double *)take(pack, 2 * constant.width);
    for (size_t i = 0; target != NULL && i < constant.width; i++) {
        target[i] = fpi_operand_double_at(constant, i);
    }
    return target;
}

static fpi_place place_constant(packer *pack, const fpi_step *step, fpi_operand constant) {
    fpi_place place = {.constant = pack_constant(pack, constant.constant, constant.width),
                       .width = constant.width};
    place.doubles = step->in_float64 ? pack_doubles(pack, constant) : NULL;
    return place;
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

static fpi_column_run run_at(const fpi_step *step, size_t start) {
    const uint32_t *columns = step->columns + start;
    const size_t most = step->width - start;
    fpi_column_run run = {columns[0], 1, most > 1 && columns[1] == columns[0]};
    while (run.count < most && columns[run.count] == run.first + (run.repeats ? 0 : run.count)) {
        run.count++;
    }
    return run;
}

static void write_runs(const fpi_step *step, packer *pack, fpi_instruction *instruction) {
    size_t count = 0;
    for (size_t at = 0; at < step->width; at += run_at(step, at).count) {
        count++;
    }
    if (count > 1 && count * FPI_LEAST_COPIED_RUN > step->width) {
        return;
    }
    fpi_column_run *runs = (fpi_column_run *)take(pack, count * sizeof *runs / sizeof(float));
    for (size_t i = 0, at = 0; runs != NULL && i < count; at += runs[i++].count) {
        runs[i] = run_at(step, at);
    }
    instruction->runs = runs;
    instruction->run_count = count;
}

static fpi_layer sizes_of(const fpi_step *step, const fpi_window *windows) {
    if (step->kind != FPI_STEP_PRODUCT) {
        const size_t period = fpi_period(step, windows);
        return (fpi_layer){.neurons = period, .groups = step->width / period};
    }
    const fpi_product_shape product = step->product;
    return (fpi_layer){.depth = product.depth,
                       .neurons = product.columns,
                       .groups = product.groups * product.rows,
                       .matrices = product.groups,
                       .groups_per_matrix = product.rows};
}

static unsigned char reading_of(const fpi_step *step) {
    return step->in_float64 ? FPI_AS_FLOAT64 : FPI_AS_FLOAT32;
}

static void write_instructions(fpi_plan *plan, const fpi_model *model, arrangement at,
                               packer *pack) {
    fpi_place *operands = plan->operands;
    const fpi_window *window = at.windows;
    for (size_t i = 0; i < model->step_count; i++) {
        const fpi_step *step = &model->steps[i];
        fpi_instruction *instruction = &plan->instructions[i];
        const bool is_result = i + 1 == model->output || i + 1 == model->step_count;
        *instruction = (fpi_instruction){.kind = step->kind,
                                         .activation = step->activation,
                                         .may_be_rough = plan->precision != FPI_FLOAT32_PRECISION,
                                         .target = at.places[i + 1],
                                         .operands = operands,
                                         .operand_count = step->operand_count,
                                         .columns = step->columns,
                                         .layer = sizes_of(step, window),
                                         .limit = step->limit,
                                         .epsilon = step->epsilon,
                                         .mapping = step->mapping,
                                         .in_float64 = step->in_float64,
                                         .is_idle = !is_result && step->kind == FPI_STEP_COLUMNS,
                                         .read_as = is_result ? FPI_AS_FLOAT32 : 0};
        if (step->weights != NULL) {
            write_layer(plan, step, pack, &instruction->layer);
        } else if (step->columns != NULL) {
            write_runs(step, pack, instruction);
        }
        for (size_t j = 0; j < step->operand_count; j++, operands++, window++) {
            if (step->operands[j].constant != NULL) {
                *operands = place_constant(pack, step, step->operands[j]);
                continue;
            }
            *operands = at.places[window->value];
            operands->first = window->first;
            operands->width = window->width;
            if (window->value != FPI_INPUT_VALUE) {
                plan->instructions[window->value - 1].read_as |= reading_of(step);
                plan->instructions[window->value - 1].is_idle = false;
            }
        }
    }
}

static void make_room(size_t width[FPI_LAYOUTS], const fpi_place *place) {
    width[FPI_BY_ROW] = fpi_max(width[FPI_BY_ROW], place->offset[FPI_BY_ROW] + place->row_stride);
    width[FPI_BY_COLUMN] =
        fpi_max(width[FPI_BY_COLUMN], place->offset[FPI_BY_COLUMN] + place->width);
}

/* Whether the step after `value` scales that, so that zeros stay zeros. */
static bool keeps_zeros(const fpi_step *step, fpi_value value) {
    if ((step->kind != FPI_STEP_MUL && step->kind != FPI_STEP_DIV) ||
        step->activation.kind != FPI_IDENTITY) {
        return false;
    }
    const size_t side = step->kind == FPI_STEP_MUL && step->operands[0].constant != NULL;
    const fpi_operand x = step->operands[side];
    const fpi_operand by = step->operands[1 - side];
    bool keeps =
        x.constant == NULL && x.value == value && x.width == step->width && by.constant != NULL;
    for (size_t i = 0; i < by.width && keeps; i++) {
        keeps = step->kind == FPI_STEP_MUL ? isfinite(by.constant[i]) : isnormal(by.constant[i]);
    }
    return keeps;
}

static const fpi_instruction *find_sparse_product(const fpi_plan *plan, const fpi_model *model) {
    fpi_value scaled = FPI_INPUT_VALUE;
    while (scaled + 1 < model->output && keeps_zeros(&model->steps[scaled], scaled)) {
        scaled++;
    }
    const fpi_step *dense = &model->steps[scaled];
    bool is_alone = dense->kind == FPI_STEP_DENSE && fpi_step_groups(dense) == 1 &&
                    dense->operands->value == scaled;
    for (const fpi_step *step = dense + 1; step < model->steps + model->step_count; step++) {
        for (size_t i = 0; i < step->operand_count; i++) {
            is_alone &= step->operands[i].constant != NULL || step->operands[i].value > scaled;
        }
    }
    return is_alone ? &plan->instructions[scaled] : NULL;
}

/* Whether it reads to the end of a vector that may start anywhere in an operand. */
static bool reads_on(const fpi_instruction *instruction) {
    bool found = instruction->kind != FPI_STEP_DENSE && instruction->layer.groups > 1;
    for (size_t i = 0; i < instruction->operand_count; i++) {
        found |= instruction->operands[i].first > 0;
    }
    return found || instruction->kind == FPI_STEP_PRODUCT ||
           (fpi_step_has(instruction->kind, FPI_REDUCES) && instruction->target.width > 1);
}

static void note_reading(fpi_program *program, const fpi_step *step, bool is_idle) {
    program->input_read_as |= reading_of(step);
    if (step->kind != FPI_STEP_DENSE && !is_idle) {
        program->only_dense_reads_input = false;
        program->flushes_input |= !fpi_step_has(step->kind, FPI_ARITHMETIC);
    }
}

/* The steps after the value `start`, up to `end`; or none, if they read an earlier value. */
static fpi_program program_of(const fpi_plan *plan, const fpi_model *model, arrangement at,
                              fpi_value start, fpi_value end) {
    fpi_program program = {.instructions = plan->instructions + start,
                           .count = end - start,
                           .input = at.places[start],
                           .output = at.places[model->output],
                           .class_count = end > model->output ? fpi_model_class_count(model) : 0,
                           .only_dense_reads_input = start == FPI_INPUT_VALUE};
    bool needs_margin = false;
    make_room(program.scratch_width, &program.input);
    for (size_t i = start; i < end; i++) {
        const fpi_instruction *instruction = &plan->instructions[i];
        make_room(program.scratch_width, &instruction->target);
        make_room(program.scratch_width, &instruction->layer.staging);
        if (instruction->in_float64 || (instruction->read_as & FPI_AS_FLOAT64) != 0) {
            make_room(program.float64_width, &instruction->target);
        }
        needs_margin |= reads_on(instruction);
        const fpi_window *windows = at.windows + (instruction->operands - plan->operands);
        for (size_t j = 0; j < instruction->operand_count; j++) {
            if (windows[j].width > 0 && windows[j].value < start) {
                return (fpi_program){0};
            }
            if (windows[j].width > 0 && windows[j].value == start) {
                note_reading(&program, &model->steps[i], instruction->is_idle);
            }
        }
    }
    program.scratch_width[FPI_BY_ROW] += needs_margin ? FPI_LINE_FLOATS : 0;
    if ((program.input_read_as & FPI_AS_FLOAT64) != 0) {
        make_room(program.float64_width, &program.input);
    }
    program.sparse_product = start == FPI_INPUT_VALUE ? find_sparse_product(plan, model) : NULL;
    return program;
}

static fp_status fill(fpi_plan *plan, const fpi_model *model, arrangement at, packer *pack) {
    for (size_t i = 0, first = 0; i < model->step_count; first += model->steps[i++].operand_count) {
        fpi_find_windows(model, &model->steps[i], at.windows + first);
    }
    FPI_TRY(fpi_assign_places(model, at.windows, plan->unit->kernels->lanes, at.places));
    fpi_program all = {0};
    for (fpi_value value = 0; value <= model->step_count; value++) {
        make_room(all.scratch_width, &at.places[value]);
    }
    pack->staging.offset[FPI_BY_ROW] = all.scratch_width[FPI_BY_ROW];
    write_instructions(plan, model, at, pack);
    plan->numbers = fpi_allocate_weights(pack->used + FPI_LINE_FLOATS); /* a step may read on */
    if (plan->numbers == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    pack->memory = plan->numbers;
    pack->used = 0;
    write_instructions(plan, model, at, pack);

    plan->programs[FPI_TASK_FORWARD] = program_of(plan, model, at, FPI_INPUT_VALUE, model->output);
    if (model->step_count > model->output) {
        plan->programs[FPI_TASK_CLASSIFY] =
            program_of(plan, model, at, FPI_INPUT_VALUE, model->step_count);
        plan->programs[FPI_TASK_DECIDE] =
            program_of(plan, model, at, model->output, model->step_count);
    }
    return FWDPROP_OK;
}

fp_status fpi_plan_init(fpi_plan *plan, const fpi_model *model, const fpi_unit *unit,
                        fpi_precision precision, bool runs_fused) {
    plan->unit = unit;
    plan->precision = precision;
    size_t operand_count = 0;
    for (size_t i = 0; i < model->step_count; i++) {
        operand_count += model->steps[i].operand_count;
    }
    plan->instructions = fpi_allocate_zeroed(model->step_count, sizeof *plan->instructions);
    plan->operands = fpi_allocate_zeroed(operand_count, sizeof *plan->operands);
    const arrangement at = {fpi_allocate_zeroed(model->step_count + 1, sizeof *at.places),
                            fpi_allocate_zeroed(operand_count, sizeof *at.windows)};
    const fp_status status = plan->instructions != NULL && plan->operands != NULL &&
                                     at.places != NULL && at.windows != NULL
                                 ? fill(plan, model, at, &(packer){.runs_fused = runs_fused})
                                 : FWDPROP_ERROR_MEMORY;
    free(at.places);
    free(at.windows);
    return status;
}

void fpi_plan_clear(fpi_plan *plan) {
    free(plan->instructions);
    free(plan->operands);
    fpi_aligned_free(plan->numbers);
    *plan = (fpi_plan){0};
}
