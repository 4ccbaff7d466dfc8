/* Rewrites that look no further than a step and the steps that it reads. */
#include "base/error.h"
#include "base/memory.h"
#include "model/passes/rewriter.h"

#include <stdlib.h>
#include <string.h>

static void bypass(fpi_rewriter *rewriter, fpi_step *step, fpi_value source) {
    fpi_rewriter_set_activation(rewriter, step, source, (fpi_activation){0});
}

static void read_past_identities(const fpi_rewriter *rewriter, fpi_step *step) {
    for (size_t i = 0; i < step->operand_count; i++) {
        fpi_operand *operand = &step->operands[i];
        if (operand->constant == NULL && operand->value != FPI_INPUT_VALUE &&
            fpi_step_is_identity(fpi_rewriter_step(rewriter, operand->value))) {
            *operand = fpi_rewriter_step(rewriter, operand->value)->operands[0];
        }
    }
}

/* The step that `operand` names if it is of this kind, else NULL. */
static const fpi_step *as_kind(const fpi_rewriter *rewriter, fpi_operand operand,
                               fpi_step_kind kind) {
    const bool is_step = operand.constant == NULL && operand.value != FPI_INPUT_VALUE;
    const fpi_step *step = is_step ? fpi_rewriter_step(rewriter, operand.value) : NULL;
    return step != NULL && step->kind == kind ? step : NULL;
}

/* The same operand with width 1 if all its columns are alike, else as it is. */
static fpi_operand narrowed(const fpi_rewriter *rewriter, fpi_operand operand) {
    const bool has_doubles = operand.doubles != NULL;
    const char *bytes =
        has_doubles ? (const char *)operand.doubles : (const char *)operand.constant;
    const size_t size = has_doubles ? sizeof(double) : sizeof(float);
    if (bytes != NULL && memcmp(bytes, bytes + size, (operand.width - 1) * size) == 0) {
        operand.width = 1;
        return operand;
    }
    const fpi_step *copies = as_kind(rewriter, operand, FPI_STEP_COLUMNS);
    return copies != NULL && copies->operands[0].width == 1 && rewriter->readers[operand.value] == 1
               ? copies->operands[0]
               : operand;
}

/* One operand must keep the step's width. */
static void narrow_operands(fpi_rewriter *rewriter, fpi_step *step) {
    size_t wide_count = 0;
    for (size_t i = 0; i < step->operand_count; i++) {
        wide_count += step->operands[i].width > 1;
    }
    const size_t first = step->kind == FPI_STEP_LAYER_NORM ? 1 : 0;
    for (size_t i = first; i < step->operand_count && wide_count > 1; i++) {
        const fpi_operand operand = narrowed(rewriter, step->operands[i]);
        if (operand.width < step->operands[i].width) {
            step->operands[i] = operand;
            wide_count--;
            rewriter->has_changed = true;
        }
    }
}

static void lower_power(fpi_rewriter *rewriter, fpi_step *step) {
    const fpi_operand base = step->operands[0];
    const fpi_operand exponent = step->operands[1];
    if (fpi_operand_equals(exponent, 0.5F)) {
        fpi_rewriter_set_activation(rewriter, step, base.value, (fpi_activation){.kind = FPI_SQRT});
    } else if (fpi_operand_equals(exponent, 2)) {
        free((float *)exponent.constant);
        step->kind = FPI_STEP_MUL;
        step->operands[1] = base;
        rewriter->has_changed = true;
    } else if (exponent.constant != NULL && fpi_operand_equals(exponent, -1)) {
        *(float *)exponent.constant = 1;
        step->kind = FPI_STEP_DIV;
        step->operands[0] = fpi_constant_operand(exponent.constant, 1);
        step->operands[1] = base;
        rewriter->has_changed = true;
    }
}

static void tidy_arithmetic(fpi_rewriter *rewriter, fpi_step *step) {
    const fpi_step_kind kind = step->kind;
    const bool commutes = fpi_step_has(kind, FPI_COMMUTES);
    const size_t side = commutes && step->operands[0].constant != NULL ? 1 : 0;
    const fpi_operand value = step->operands[side];
    if (value.constant != NULL || value.width != step->width) {
        return;
    }
    const float neutral = kind == FPI_STEP_ADD || kind == FPI_STEP_SUB ? 0 : 1;
    if (fpi_operand_equals(step->operands[1 - side], neutral)) {
        bypass(rewriter, step, value.value);
    } else if (kind == FPI_STEP_POW) {
        lower_power(rewriter, step);
    }
}

/* A condition need not be made 1 or 0 first. */
static void tidy_where(fpi_rewriter *rewriter, fpi_step *step) {
    const fpi_step *cast = as_kind(rewriter, step->operands[0], FPI_STEP_WHERE);
    if (cast != NULL && cast->operands[0].width == cast->width &&
        fpi_operand_equals(cast->operands[1], 1) && fpi_operand_equals(cast->operands[2], 0)) {
        step->operands[0] = cast->operands[0];
        rewriter->has_changed = true;
    }
}

static void tidy_columns(fpi_rewriter *rewriter, fpi_step *step) {
    const fpi_step *inner = as_kind(rewriter, step->operands[0], FPI_STEP_COLUMNS);
    if (inner != NULL) {
        for (size_t i = 0; i < step->width; i++) {
            step->columns[i] = inner->columns[step->columns[i]];
        }
        step->operands[0] = inner->operands[0];
        rewriter->has_changed = true;
    }
    bool is_whole = step->width == step->operands[0].width;
    for (size_t i = 0; i < step->width && is_whole; i++) {
        is_whole = step->columns[i] == i;
    }
    if (is_whole) {
        bypass(rewriter, step, step->operands[0].value);
    }
}

/* Parts of a single value, side by side, are a choice of its columns. */
static fp_status tidy_concat(fpi_rewriter *rewriter, fpi_step *step) {
    fpi_operand source = {0};
    for (size_t i = 0; i < step->operand_count; i++) {
        const fpi_step *part = as_kind(rewriter, step->operands[i], FPI_STEP_COLUMNS);
        const fpi_operand whole = part != NULL ? part->operands[0] : step->operands[i];
        if (whole.constant != NULL || (i > 0 && whole.value != source.value)) {
            return FWDPROP_OK;
        }
        source = whole;
    }
    uint32_t *columns = fpi_allocate_zeroed(step->width, sizeof *columns);
    if (columns == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    size_t filled = 0;
    for (size_t i = 0; i < step->operand_count; i++) {
        const fpi_step *part = as_kind(rewriter, step->operands[i], FPI_STEP_COLUMNS);
        for (size_t j = 0; j < step->operands[i].width; j++) {
            columns[filled++] = part != NULL ? part->columns[j] : (uint32_t)j;
        }
    }
    step->kind = FPI_STEP_COLUMNS;
    step->columns = columns;
    step->operands[0] = source;
    step->operand_count = 1;
    rewriter->has_changed = true;
    tidy_columns(rewriter, step);
    return FWDPROP_OK;
}

fp_status fpi_rewriter_tidy(fpi_rewriter *rewriter) {
    for (size_t i = 0; i < rewriter->model->step_count; i++) {
        fpi_step *step = &rewriter->model->steps[i];
        read_past_identities(rewriter, step);
        if (fpi_step_has(step->kind, FPI_ELEMENTWISE) || step->kind == FPI_STEP_LAYER_NORM) {
            narrow_operands(rewriter, step);
        }
        if (fpi_step_has(step->kind, FPI_ARITHMETIC) || step->kind == FPI_STEP_POW) {
            tidy_arithmetic(rewriter, step);
        } else if (step->kind == FPI_STEP_WHERE) {
            tidy_where(rewriter, step);
        } else if (step->kind == FPI_STEP_COLUMNS) {
            tidy_columns(rewriter, step);
        } else if (step->kind == FPI_STEP_CONCAT) {
            FPI_TRY(tidy_concat(rewriter, step));
        } else if (fpi_step_has(step->kind, FPI_REDUCES) && step->kind != FPI_STEP_ROW_ARGMAX &&
                   step->operands[0].width == step->width) {
            bypass(rewriter, step, step->operands[0].value);
        } else if (step->activation.kind == FPI_MAX_NORMALIZE && step->width == 1) {
            /* The same on one column, where the pieces that it is saved as would not come back. */
            step->activation.kind = FPI_L1_NORMALIZE;
        }
    }
    return FWDPROP_OK;
}
