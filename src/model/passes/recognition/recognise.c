/* Finds groups of steps that are a function of one earlier value, and replaces those that one step
 * can compute. Each search looks at a bounded number of steps. */
#include "base/error.h"
#include "base/memory.h"
#include "model/float64.h"
#include "model/passes/recognition/identify.h"

enum { MAX_ROOTS = 6, MAX_OPERANDS = 3 };

/* Grows backwards from a result, always by the latest value that its steps read. Whenever they
 * read just one value from outside, that value is a possible root. */
typedef struct {
    fpi_value values[FPI_MAX_PIECES];
    size_t count;
    fpi_value reads[FPI_MAX_PIECES * MAX_OPERANDS]; /* ascending, one for each operand */
    size_t read_count;
} window;

static bool is_piece(const fpi_step *step, size_t width) {
    if (fpi_step_has(step->kind, FPI_REDUCES)) {
        return step->operands[0].width == width && step->width == 1;
    }
    const bool acts_by_element = step->kind == FPI_STEP_ACTIVATION
                                     ? !fpi_activation_is_rowwise(step->activation.kind)
                                     : fpi_step_has(step->kind, FPI_ELEMENTWISE);
    return acts_by_element && (step->width == width || step->width == 1) &&
           !fpi_step_has_lost_digits(step);
}

static void take_in(window *self, const fpi_rewriter *rewriter, fpi_value value) {
    const fpi_step *step = fpi_rewriter_step(rewriter, value);
    self->values[self->count++] = value;
    for (size_t i = 0; i < step->operand_count; i++) {
        if (step->operands[i].constant == NULL) {
            size_t at = self->read_count++;
            for (; at > 0 && self->reads[at - 1] > step->operands[i].value; at--) {
                self->reads[at] = self->reads[at - 1];
            }
            self->reads[at] = step->operands[i].value;
        }
    }
}

typedef struct {
    fpi_pieces pieces;
    size_t root_reads;
} group;

/* Smallest first. A value that is also read from outside stays outside. */
static size_t find_groups(const fpi_rewriter *rewriter, fpi_value result, window *self,
                          group *groups) {
    const size_t width = fpi_model_width(rewriter->model, result);
    size_t found = 0;
    self->count = 0;
    self->read_count = 0;
    for (fpi_value value = result; value != FPI_INPUT_VALUE && self->count < FPI_MAX_PIECES &&
                                   found < MAX_ROOTS &&
                                   is_piece(fpi_rewriter_step(rewriter, value), width);) {
        take_in(self, rewriter, value);
        size_t reads = 0;
        value = self->read_count > 0 ? self->reads[self->read_count - 1] : FPI_INPUT_VALUE;
        for (; self->read_count > 0 && self->reads[self->read_count - 1] == value; reads++) {
            self->read_count--;
        }
        if (self->read_count == 0 && fpi_model_width(rewriter->model, value) == width) {
            groups[found++] = (group){{self->values, self->count, value}, reads};
        }
        if (reads != rewriter->readers[value]) {
            break;
        }
    }
    return found;
}

static fp_status make_constant(fpi_scaled_constant constant, size_t width, fpi_operand *out) {
    const size_t count = constant.per_column != NULL ? width : 1;
    float *numbers = fpi_allocate_zeroed(count, sizeof(float));
    if (numbers == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        numbers[i] =
            (float)(constant.factor * (constant.per_column != NULL ? constant.per_column[i] : 1));
    }
    *out = fpi_constant_operand(numbers, count);
    return FWDPROP_OK;
}

static fp_status replace(fpi_rewriter *rewriter, group found, const fpi_whole *whole) {
    fpi_step *step = fpi_rewriter_step(rewriter, found.pieces.values[0]);
    fpi_step made = {.kind = whole->kind,
                     .activation = whole->activation,
                     .width = step->width,
                     .operands = fpi_allocate_zeroed(MAX_OPERANDS, sizeof *made.operands),
                     .operand_count = 1 + whole->constant_count,
                     .epsilon = whole->epsilon};
    if (made.operands == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    made.operands[0] = fpi_value_operand(rewriter->model, found.pieces.root);
    for (size_t i = 0; i < whole->constant_count; i++) {
        if (make_constant(whole->constants[i], step->width, &made.operands[i + 1]) != FWDPROP_OK) {
            fpi_step_clear(&made);
            return FWDPROP_ERROR_MEMORY;
        }
    }
    fpi_step_clear(step);
    *step = made;
    for (size_t i = 1; i < found.pieces.count; i++) {
        rewriter->readers[found.pieces.values[i]] = 0;
    }
    rewriter->readers[found.pieces.root] -= found.root_reads - 1;
    rewriter->has_changed = true;
    return FWDPROP_OK;
}

static fp_status replace_largest_group(fpi_rewriter *rewriter, fpi_value result, bool *replaced) {
    window scanned;
    group groups[MAX_ROOTS];
    const fpi_step_kind kind = fpi_rewriter_step(rewriter, result)->kind;
    for (size_t i = find_groups(rewriter, result, &scanned, groups); i-- > 0;) {
        const bool is_one_step = groups[i].pieces.count == 1;
        fpi_whole whole;
        if (!(is_one_step && kind == FPI_STEP_ACTIVATION) &&
            fpi_pieces_identify(rewriter, groups[i].pieces, &whole) &&
            !(is_one_step && whole.kind == kind)) {
            *replaced = true;
            return replace(rewriter, groups[i], &whole);
        }
    }
    return FWDPROP_OK;
}

/* From the output back, so that a pattern is met before the smaller ones inside it. */
fp_status fpi_rewriter_recognise(fpi_rewriter *rewriter) {
    for (fpi_value value = rewriter->model->step_count; value > 0; value--) {
        for (bool replaced = rewriter->readers[value] > 0; replaced;) {
            replaced = false;
            FPI_TRY(replace_largest_group(rewriter, value, &replaced));
        }
    }
    return FWDPROP_OK;
}
