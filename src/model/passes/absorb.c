/* Absorbs the steps that follow a dense or layer normalisation step into its weights and bias.
 *
 * Nothing that comes before such a step is absorbed: a large mean that is subtracted from the input
 * would cancel catastrophically inside the weighted sum. */
#include "base/error.h"
#include "base/memory.h"
#include "model/passes/rewriter.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A neuron of the result so far: scale * (the step's neuron `source`, less its bias) + bias. The
 * run of steps is gathered first, so the weights are rewritten once however long it is. */
typedef struct {
    size_t source;
    double scale;
    double bias;
    double offset; /* the largest number that went into the bias, as far as it was scaled down */
} column;

/* Layer normalisation's scale counts as a matrix of one row. A *neuron* is a column of a matrix,
 * and gives one column of the step for each group that uses that matrix. */
typedef struct {
    fpi_weights weights;
    float *bias;
    bool has_groups;
    float *largest; /* of each original neuron's weights, once a scale has needed it */
    column *columns;
    column *next;
    column *settled; /* as they were after the latest step at which the run may end */
    size_t neurons;
} absorption;

static const fpi_operand *constant_of(const fpi_step *step) {
    const fpi_operand *operands = step->operands;
    return operands[1].constant != NULL   ? &operands[1]
           : operands[0].constant != NULL ? &operands[0]
                                          : NULL;
}

/* The step that alone reads `value`, if it is of a kind that can go into `target`; else 0. */
static fpi_value absorbable_reader(const fpi_rewriter *rewriter, const fpi_step *target,
                                   fpi_value value) {
    const fpi_value reader = rewriter->last_reader[value];
    if (rewriter->readers[value] != 1 || reader == 0) {
        return 0;
    }
    const fpi_step *step = fpi_rewriter_step(rewriter, reader);
    const size_t width = fpi_model_width(rewriter->model, value);
    if (step->kind == FPI_STEP_COLUMNS) {
        return target->kind == FPI_STEP_DENSE && step->width <= width ? reader : 0;
    }
    /* Whole numbers are to stay so. */
    if (target->whole_numbers != FPI_NOT_WHOLE) {
        return 0;
    }
    const bool is_affine = step->kind == FPI_STEP_DIV ? step->operands[1].constant != NULL
                                                      : fpi_step_has(step->kind, FPI_ARITHMETIC);
    return is_affine && step->width == width && constant_of(step) != NULL ? reader : 0;
}

static column through(const fpi_step *step, column before, double number) {
    if (step->kind == FPI_STEP_MUL) {
        return (column){before.source, before.scale * number, before.bias * number,
                        before.offset * fmin(fabs(number), 1)};
    }
    if (step->kind == FPI_STEP_DIV) {
        return (column){before.source, before.scale / number, before.bias / number,
                        before.offset / fmax(fabs(number), 1)};
    }
    const double offset = fmax(before.offset, fabs(number));
    if (step->kind == FPI_STEP_SUB && step->operands[0].constant != NULL) {
        return (column){before.source, -before.scale, number - before.bias, offset};
    }
    return (column){before.source, before.scale,
                    before.bias + (step->kind == FPI_STEP_SUB ? -number : number), offset};
}

static fp_status find_largest(absorption *self) {
    const fpi_weights *weights = &self->weights;
    self->largest = fpi_allocate_zeroed(weights->matrices * weights->outputs, sizeof(float));
    if (self->largest == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t row = 0; row < weights->matrices * weights->inputs; row++) {
        float *largest = self->largest + row / weights->inputs * weights->outputs;
        for (size_t i = 0; i < weights->outputs; i++) {
            const float size = fabsf(weights->numbers[row * weights->outputs + i]);
            largest[i] = size > largest[i] ? size : largest[i];
        }
    }
    return FWDPROP_OK;
}

/* Weights must not come near overflow or underflow, where the separate steps might not. */
static bool is_safe_size(double size) { return size == 0 || (size > 0x1p-60 && size < 0x1p60); }

/* Within the weighted sum, a large offset would round otherwise than it does in a step of its own.
 * That shows only if something cancels it, so it may be scaled down, or come last. */
static bool is_large(column neuron) { return neuron.offset > FPI_LARGEST_MOVED_OFFSET; }

/* Fills `next`, and tells whether it is as good as the step. */
static bool follow(absorption *self, const fpi_step *step) {
    if (step->kind == FPI_STEP_COLUMNS) {
        for (size_t i = 0; i < step->width && !self->has_groups; i++) {
            self->next[i] = self->columns[step->columns[i]];
        }
        return !self->has_groups && self->weights.users == 1;
    }
    const bool scales = step->kind == FPI_STEP_MUL || step->kind == FPI_STEP_DIV;
    const fpi_operand constant = *constant_of(step);
    const size_t outputs = self->weights.outputs;
    const size_t run = step->width / self->weights.matrices; /* the columns of one matrix */
    for (size_t i = 0; i < step->width; i++) {
        const size_t neuron = self->has_groups ? i / run * outputs + i % outputs : i;
        const double number = fpi_operand_at(constant, i);
        const column before = self->columns[neuron];
        const column after = self->next[neuron] = through(step, before, number);
        const bool is_safe = scales ? is_safe_size(fabs(after.scale) * self->largest[after.source])
                                    : !is_large(before) || fabs(after.bias) >= fabs(before.bias);
        if (!is_safe || !(fabs(after.bias) <= FLT_MAX) ||
            (self->has_groups && number != fpi_operand_at(constant, i / run * run + i % outputs)) ||
            (after.scale != 1 && self->weights.users > 1)) {
            return false;
        }
    }
    return true;
}

/* In place: no row grows, so each can be put together in `row` and moved down. */
static void rewrite_arrays(const absorption *self, float *row) {
    const fpi_weights *weights = &self->weights;
    const size_t outputs = self->neurons / weights->matrices;
    bool keeps_weights = outputs == weights->outputs;
    for (size_t i = 0; i < self->neurons; i++) {
        self->bias[i] = (float)self->settled[i].bias;
        keeps_weights =
            keeps_weights && self->settled[i].source == i && self->settled[i].scale == 1;
    }
    for (size_t r = 0; r < weights->matrices * weights->inputs && !keeps_weights; r++) {
        const size_t first = r / weights->inputs * outputs;
        const float *source = weights->numbers + r * weights->outputs;
        for (size_t i = 0; i < outputs; i++) {
            const column *from = &self->settled[first + i];
            row[i] = (float)(source[from->source - first] * from->scale);
        }
        memcpy(weights->numbers + r * outputs, row, outputs * sizeof *row);
    }
}

static fp_status absorb_run(fpi_rewriter *rewriter, fpi_value target, absorption *self) {
    fpi_step *step = fpi_rewriter_step(rewriter, target);
    for (size_t i = 0; i < self->neurons; i++) {
        self->columns[i] = (column){i, 1, self->bias[i], fabsf(self->bias[i])};
    }
    fpi_value last = target;
    for (fpi_value reader = absorbable_reader(rewriter, step, target); reader != 0;
         reader = absorbable_reader(rewriter, step, reader)) {
        const fpi_step *next = fpi_rewriter_step(rewriter, reader);
        if ((next->kind == FPI_STEP_MUL || next->kind == FPI_STEP_DIV) && self->largest == NULL) {
            FPI_TRY(find_largest(self));
        }
        if (!follow(self, next)) {
            break;
        }
        self->neurons = self->has_groups ? self->neurons : next->width;
        bool has_large_offset = false;
        for (size_t i = 0; i < self->neurons; i++) {
            self->columns[i] = self->next[i];
            has_large_offset = has_large_offset || is_large(self->next[i]);
        }
        if (!has_large_offset ||
            (rewriter->readers[reader] == 1 && rewriter->last_reader[reader] == 0)) {
            memcpy(self->settled, self->next, self->neurons * sizeof *self->next);
            last = reader;
        }
    }
    if (last != target) {
        step->width = fpi_model_width(rewriter->model, last);
        self->neurons = self->has_groups ? self->neurons : step->width;
        rewrite_arrays(self, (float *)self->next);
        if (step->kind == FPI_STEP_DENSE && !self->has_groups) {
            step->weights->outputs = step->width;
        }
        fpi_rewriter_set_activation(rewriter, fpi_rewriter_step(rewriter, last), target,
                                    (fpi_activation){0});
    }
    return FWDPROP_OK;
}

static fp_status absorb_into(fpi_rewriter *rewriter, fpi_value target, fpi_weights weights,
                             float *bias) {
    const size_t neurons = weights.matrices * weights.outputs;
    column *columns = fpi_allocate_zeroed(3 * neurons, sizeof *columns);
    if (columns == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    absorption self = {.weights = weights,
                       .bias = bias,
                       .has_groups = fpi_model_width(rewriter->model, target) > weights.outputs,
                       .columns = columns,
                       .next = columns + neurons,
                       .settled = columns + 2 * neurons,
                       .neurons = neurons};
    const fp_status status = absorb_run(rewriter, target, &self);
    free(self.largest);
    free(columns);
    return status;
}

static fp_status widen(fpi_operand *constant, size_t width) {
    float *numbers = fpi_allocate_zeroed(width, sizeof(float));
    if (numbers == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t i = 0; i < width; i++) {
        numbers[i] = fpi_operand_at(*constant, i);
    }
    free((float *)constant->constant);
    *constant = fpi_constant_operand(numbers, width);
    return FWDPROP_OK;
}

fp_status fpi_rewriter_absorb(fpi_rewriter *rewriter) {
    for (fpi_value value = 1; value <= rewriter->model->step_count; value++) {
        fpi_step *step = fpi_rewriter_step(rewriter, value);
        const bool is_dense = step->kind == FPI_STEP_DENSE;
        if ((!is_dense && step->kind != FPI_STEP_LAYER_NORM) ||
            absorbable_reader(rewriter, step, value) == 0) {
            continue;
        }
        if (is_dense) {
            FPI_TRY(absorb_into(rewriter, value, *step->weights, step->bias));
        } else {
            FPI_TRY(widen(&step->operands[1], step->width));
            FPI_TRY(widen(&step->operands[2], step->width));
            const fpi_weights scale = {.numbers = (float *)step->operands[1].constant,
                                       .matrices = 1,
                                       .inputs = 1,
                                       .outputs = step->width,
                                       .users = 1};
            FPI_TRY(absorb_into(rewriter, value, scale, (float *)step->operands[2].constant));
        }
    }
    return FWDPROP_OK;
}
