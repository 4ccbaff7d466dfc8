/* The element-wise half of arithmetic.h; reduction.c has the rest. */
#include "formats/onnx/tensors/arithmetic.h"

#include "formats/onnx/tensors/fold.h"
#include "formats/onnx/tensors/views.h"

/* A logarithm or a division would make much of a value's last distance from zero. */
static bool check_offset(fpi_reader *reader, const fpi_tensor *x) {
    if (x->lost_offset != NULL) {
        (void)fpi_constant_refuse(reader, x->lost_offset,
                                  fpi_constant_losses(reader, x->lost_offset).tiny);
    }
    return reader->status == FWDPROP_OK;
}

static const fpi_tensor *with_lost_offset(fpi_reader *reader, const fpi_tensor *x,
                                          const fpi_tensor *offset) {
    if (x == NULL || offset == NULL) {
        return x;
    }
    fpi_tensor marked = *x;
    marked.lost_offset = offset;
    return fpi_tensor_with_shape(reader, &marked, &x->shape);
}

/* Checks what float32 would make of an operand, and returns it as the step can have it. */
static const fpi_tensor *fit_operand(fpi_reader *reader, fpi_step_kind kind, size_t index,
                                     const fpi_tensor *x, const fpi_tensor **lost_offset) {
    const bool is_divisor = kind == FPI_STEP_DIV && index == 1;
    const fpi_float_losses losses = fpi_constant_losses(reader, x);
    if (losses.tiny != 0) {
        const bool is_offset = kind == FPI_STEP_ADD || kind == FPI_STEP_SUB ||
                               kind == FPI_STEP_MAX || kind == FPI_STEP_WHERE;
        if (is_divisor || (!losses.has_ordinary && (!is_offset || x->type == FPI_TYPE_DOUBLE))) {
            return fpi_constant_refuse(reader, x, losses.tiny);
        }
        *lost_offset = is_offset ? x : *lost_offset;
    }
    /* A bound that no float32 reaches is as good as infinity. */
    if (losses.huge != 0 && (fpi_step_has(kind, FPI_COMPARES) ||
                             kind == (losses.huge > 0 ? FPI_STEP_MIN : FPI_STEP_MAX))) {
        return fpi_tensor_with_scalar(reader, FPI_STEP_MUL,
                                      fpi_tensor_with_type(reader, x, FPI_TYPE_FLOAT), 1);
    }
    return is_divisor && !check_offset(reader, x) ? NULL : x;
}

const fpi_tensor *fpi_tensor_activate(fpi_reader *reader, const fpi_tensor *x,
                                      fpi_activation activation) {
    if (x == NULL || reader->status != FWDPROP_OK) {
        return NULL;
    }
    if (x->is_constant) {
        return fpi_fold_activation(reader, x, activation);
    }
    if (activation.kind == FPI_LOG && !check_offset(reader, x)) {
        return NULL;
    }
    const fpi_tensor *result = fpi_tensor_of_step(
        reader, fpi_model_add_activation(reader->model, x->value, activation), &x->shape, x->type);
    return with_lost_offset(reader, result, activation.kind == FPI_SQRT ? x->lost_offset : NULL);
}

const fpi_tensor *fpi_tensor_apply(fpi_reader *reader, fpi_activation_kind kind,
                                   const fpi_tensor *x) {
    return fpi_tensor_activate(reader, x, (fpi_activation){.kind = kind});
}

/* Whether an integer constant needs float64, and float64 will do. */
static bool has_large_integers(const fpi_tensor *x) {
    double largest = 0;
    for (size_t i = 0; x->is_constant && x->integers != NULL && i < x->count; i++) {
        largest = fmax(largest, fabs((double)x->integers[i]));
    }
    return largest >= FPI_EXACT_WHOLES && largest < 0x1p53;
}

/* A step on integers, or one that compares or chooses, may have such integers if it runs in
 * float64. */
static fp_status add_step(fpi_reader *reader, fpi_step_kind kind, const fpi_tensor **tensors,
                          size_t count) {
    fpi_operand operands[3];
    const fpi_tensor *large[3] = {NULL};
    for (size_t i = 0; i < count; i++) {
        const fpi_tensor *x = tensors[i];
        const bool is_exact = fpi_step_has(kind, FPI_COMPARES) || kind == FPI_STEP_WHERE ||
                              ((fpi_step_has(kind, FPI_ARITHMETIC) || kind == FPI_STEP_MOD) &&
                               fpi_type_is_integer(tensors[1 - i]->type));
        if (is_exact && has_large_integers(x)) {
            large[i] = x;
            x = fpi_tensor_with_type(reader, x, FPI_TYPE_DOUBLE);
        }
        if (!fpi_tensor_operand(reader, x, &operands[i])) {
            return reader->status;
        }
    }
    FPI_TRY(fpi_model_add_operation(reader->model, kind, operands, count));
    for (size_t i = 0; i < count && !reader->model->steps[reader->model->output - 1].is_early;
         i++) {
        (void)fpi_constant_floats(reader, large[i]); /* refuses those that it would round */
    }
    return reader->status;
}

static int result_type(fpi_step_kind kind, const fpi_tensor *a, const fpi_tensor *b) {
    if (fpi_step_has(kind, FPI_COMPARES)) {
        return FPI_TYPE_BOOL;
    }
    return fpi_type_is_float(a->type) || !fpi_type_is_float(b->type) ? a->type : b->type;
}

static const fpi_tensor *elementwise(fpi_reader *reader, fpi_step_kind kind,
                                     const fpi_tensor **tensors, size_t count) {
    fpi_shape shape = {0};
    bool is_constant = true;
    for (size_t i = 0; i < count; i++) {
        if (tensors[i] == NULL || !fpi_shape_broadcast(reader, &shape, &tensors[i]->shape)) {
            return NULL;
        }
        is_constant = is_constant && tensors[i]->is_constant;
    }
    const int type = result_type(kind, tensors[count - 2], tensors[count - 1]);
    const fpi_tensor *lost_offset = NULL;
    for (size_t i = 0; i < count; i++) {
        tensors[i] =
            is_constant ? tensors[i] : fit_operand(reader, kind, i, tensors[i], &lost_offset);
        if (tensors[i] != NULL && tensors[i]->count != 1) {
            tensors[i] = fpi_tensor_broadcast(reader, tensors[i], &shape);
        }
        if (tensors[i] == NULL || reader->status != FWDPROP_OK) {
            return NULL;
        }
    }
    if (is_constant || fpi_shape_count(&shape) == 0) {
        return fpi_fold_elementwise(reader, kind, tensors, count, &shape, type);
    }
    const fp_status added = add_step(reader, kind, tensors, count);
    return with_lost_offset(reader, fpi_tensor_of_step(reader, added, &shape, type), lost_offset);
}

const fpi_tensor *fpi_tensor_binary(fpi_reader *reader, fpi_step_kind kind, const fpi_tensor *a,
                                    const fpi_tensor *b) {
    return elementwise(reader, kind, (const fpi_tensor *[]){a, b}, 2);
}

const fpi_tensor *fpi_tensor_with_scalar(fpi_reader *reader, fpi_step_kind kind,
                                         const fpi_tensor *a, float b) {
    return fpi_tensor_binary(reader, kind, a, fpi_constant_scalar(reader, b));
}

const fpi_tensor *fpi_tensor_where(fpi_reader *reader, const fpi_tensor *condition,
                                   const fpi_tensor *chosen, const fpi_tensor *otherwise) {
    return elementwise(reader, FPI_STEP_WHERE, (const fpi_tensor *[]){condition, chosen, otherwise},
                       3);
}

const fpi_tensor *fpi_tensor_equal(fpi_reader *reader, const fpi_tensor *a, const fpi_tensor *b) {
    return fpi_tensor_binary(reader, FPI_STEP_EQUAL, a, b);
}

const fpi_tensor *fpi_tensor_divide_unless_zero(fpi_reader *reader, const fpi_tensor *x,
                                                const fpi_tensor *divisor) {
    const fpi_tensor *one = fpi_constant_scalar(reader, 1);
    return fpi_tensor_binary(reader, FPI_STEP_DIV, x,
                             fpi_tensor_where(reader, divisor, divisor, one));
}
