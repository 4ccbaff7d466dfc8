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

/* A column of the result so far: scale * (the step's column `source`, less its bias) + bias. The
 * run of steps is gathered first, so the weights are rewritten once however long it is. */
typedef struct {
    size_t source;
    double scale;
    double bias;
} column;

typedef struct {
    const float *weights; /* layer normalisation's scale counts as one row of them */
    size_t rows;
    size_t original_width;
    float *largest; /* of each original column's weights, once a scale has needed it */
    column *columns;
    column *next;
    size_t width;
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
    const bool is_affine = step->kind == FPI_STEP_DIV
                               ? step->operands[1].constant != NULL
                               : step->kind >= FPI_STEP_ADD && step->kind <= FPI_STEP_MUL;
    return is_affine && step->width == width && constant_of(step) != NULL ? reader : 0;
}

static column through(const fpi_step *step, column before, double number) {
    switch (step->kind) {
    case FPI_STEP_ADD:
        return (column){before.source, before.scale, before.bias + number};
    case FPI_STEP_SUB:
        return step->operands[1].constant != NULL
                   ? (column){before.source, before.scale, before.bias - number}
                   : (column){before.source, -before.scale, number - before.bias};
    case FPI_STEP_MUL:
        return (column){before.source, before.scale * number, before.bias * number};
    default:
        return (column){before.source, before.scale / number, before.bias / number};
    }
}

static fp_status find_largest(absorption *self) {
    self->largest = fpi_allocate_zeroed(self->original_width, sizeof(float));
    if (self->largest == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t row = 0; row < self->rows; row++) {
        const float *weights = self->weights + row * self->original_width;
        for (size_t i = 0; i < self->original_width; i++) {
            const float size = fabsf(weights[i]);
            self->largest[i] = size > self->largest[i] ? size : self->largest[i];
        }
    }
    return FWDPROP_OK;
}

/* Weights must not come near overflow or underflow, where the separate steps might not. */
static bool is_safe_size(double size) { return size == 0 || (size > 0x1p-60 && size < 0x1p60); }

static fp_status absorb(absorption *self, const fpi_step *step, bool *absorbed) {
    const bool scales = step->kind == FPI_STEP_MUL || step->kind == FPI_STEP_DIV;
    if (scales && self->largest == NULL) {
        FPI_TRY(find_largest(self));
    }
    *absorbed = false;
    for (size_t i = 0; i < step->width; i++) {
        if (step->kind == FPI_STEP_COLUMNS) {
            self->next[i] = self->columns[step->columns[i]];
            continue;
        }
        const column after = through(step, self->columns[i], fpi_operand_at(*constant_of(step), i));
        if (!(fabs(after.bias) <= FLT_MAX) ||
            (scales && !is_safe_size(fabs(after.scale) * self->largest[after.source]))) {
            return FWDPROP_OK;
        }
        self->next[i] = after;
    }
    memcpy(self->columns, self->next, step->width * sizeof *self->next);
    self->width = step->width;
    *absorbed = true;
    return FWDPROP_OK;
}

/* In place: no row grows, so each can be put together in `row` and moved down. */
static void rewrite_arrays(const absorption *self, float *weights, float *bias, float *row) {
    bool keeps_weights = self->width == self->original_width;
    for (size_t i = 0; i < self->width; i++) {
        bias[i] = (float)self->columns[i].bias;
        keeps_weights =
            keeps_weights && self->columns[i].source == i && self->columns[i].scale == 1;
    }
    for (size_t r = 0; r < self->rows && !keeps_weights; r++) {
        const float *source = weights + r * self->original_width;
        for (size_t i = 0; i < self->width; i++) {
            row[i] = (float)(source[self->columns[i].source] * self->columns[i].scale);
        }
        memcpy(weights + r * self->width, row, self->width * sizeof *row);
    }
}

/* `weights` and `bias` belong to `target`, and have its width. */
static fp_status absorb_run(fpi_rewriter *rewriter, fpi_value target, float *weights, float *bias,
                            absorption *self) {
    fpi_step *step = fpi_rewriter_step(rewriter, target);
    for (size_t i = 0; i < step->width; i++) {
        self->columns[i] = (column){i, 1, bias[i]};
    }
    fpi_value last = target;
    for (bool absorbed = true; absorbed;) {
        const fpi_value reader = absorbable_reader(rewriter, step, last);
        absorbed = reader != 0;
        if (absorbed) {
            FPI_TRY(absorb(self, fpi_rewriter_step(rewriter, reader), &absorbed));
        }
        last = absorbed ? reader : last;
    }
    if (last != target) {
        rewrite_arrays(self, weights, bias, (float *)self->next);
        step->width = self->width;
        fpi_rewriter_set_activation(rewriter, fpi_rewriter_step(rewriter, last), target,
                                    (fpi_activation){0});
    }
    return FWDPROP_OK;
}

static fp_status absorb_into(fpi_rewriter *rewriter, fpi_value target, float *weights, size_t rows,
                             float *bias) {
    const size_t width = fpi_rewriter_step(rewriter, target)->width;
    column *columns = fpi_allocate_zeroed(2 * width, sizeof *columns);
    if (columns == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    absorption self = {.weights = weights,
                       .rows = rows,
                       .original_width = width,
                       .columns = columns,
                       .next = columns + width,
                       .width = width};
    const fp_status status = absorb_run(rewriter, target, weights, bias, &self);
    free(self.largest);
    free(columns);
    return status;
}

static fp_status widen(fpi_operand *constant, size_t width) {
    float *numbers = fpi_allocate_floats(width);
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
            FPI_TRY(
                absorb_into(rewriter, value, step->weights, step->operands[0].width, step->bias));
        } else {
            FPI_TRY(widen(&step->operands[1], step->width));
            FPI_TRY(widen(&step->operands[2], step->width));
            FPI_TRY(absorb_into(rewriter, value, (float *)step->operands[1].constant, 1,
                                (float *)step->operands[2].constant));
        }
    }
    return FWDPROP_OK;
}
