/* The half of arithmetic.h that works along axes. */
#include "formats/onnx/tensors/arithmetic.h"

#include "formats/onnx/tensors/fold.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"

#include <float.h>

bool fpi_tensor_check_within_row(fpi_reader *reader, const fpi_tensor *x, fpi_axes axes) {
    /* A batch of 1 is not tracked, but only a model that means to mix rows works along it alone. */
    const bool is_unit_batch = reader->has_unit_batch && !x->is_constant && axes == fpi_axis(0) &&
                               x->shape.rank >= 2 && x->shape.dims[0] == 1;
    if ((axes & x->shape.batch) != 0 || is_unit_batch) {
        (void)FPI_MIXES_ROWS(reader, "it works along the batch axis");
    }
    return reader->status == FWDPROP_OK;
}

bool fpi_tensor_is_row_along(const fpi_tensor *x, fpi_axes axes) {
    const fpi_shape others = fpi_shape_without(&x->shape, axes);
    return !x->is_constant && fpi_shape_count(&others) == 1;
}

static const fpi_tensor *reduce_each_run(fpi_reader *reader, fpi_step_kind kind,
                                         const fpi_tensor *x, const fpi_shape *shape) {
    return fpi_tensor_of_step(
        reader, fpi_model_add_reduction(reader->model, kind, x->value, fpi_shape_count(shape)),
        shape, x->type);
}

/* The elements that follow each of a run of neighbouring axes, or 0 if other axes part them. */
static size_t inner_count(const fpi_shape *shape, fpi_axes axes) {
    size_t end = shape->rank;
    while (end > 0 && !fpi_axes_has(axes, end - 1)) {
        end--;
    }
    for (size_t axis = axes != 0 ? fpi_lowest_bit(axes) : 0; axis < end; axis++) {
        if (!fpi_axes_has(axes, axis) && shape->dims[axis] != 1) {
            return 0;
        }
    }
    return fpi_shape_product(shape, end, shape->rank);
}

/* A sum of whole vectors is a product with ones, which moves nothing. */
static const fpi_tensor *add_vectors(fpi_reader *reader, const fpi_tensor *x, size_t length,
                                     size_t inner, const fpi_shape *shape) {
    const fpi_shape all = fpi_vector_shape(x->count / inner);
    const fpi_tensor *ones = fpi_tensor_broadcast(reader, fpi_constant_scalar(reader, 1), &all);
    return fpi_tensor_add_product(
        reader, ones, x, (fpi_product_shape){x->count / (length * inner), 1, length, inner}, shape);
}

/* A step for each position in a run: the cheaper way for many short runs. */
static const fpi_tensor *reduce_all_runs(fpi_reader *reader, fpi_step_kind kind,
                                         const fpi_tensor *x, const fpi_shape *shape) {
    const size_t runs = fpi_shape_count(shape);
    const size_t length = x->count / runs;
    const fpi_tensor *total = fpi_tensor_run(reader, x, 0, runs, length);
    for (size_t i = 1; total != NULL && i < length; i++) {
        total = fpi_tensor_binary(reader, kind, total, fpi_tensor_run(reader, x, i, runs, length));
    }
    return fpi_tensor_with_shape(reader, total, shape);
}

/* A sum, mean, maximum or product. */
static const fpi_tensor *reduce(fpi_reader *reader, fpi_reduction reduction, const fpi_tensor *x,
                                fpi_axes axes) {
    if (x == NULL || !fpi_tensor_check_within_row(reader, x, axes)) {
        return NULL;
    }
    fpi_shape shape = x->shape;
    size_t length = 1;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        if (fpi_axes_has(axes, axis)) {
            length *= shape.dims[axis];
            shape.dims[axis] = 1;
        }
    }
    if (length == 0 && reduction == FPI_REDUCE_MAX) {
        return FPI_REFUSE(reader, "it takes the extreme of no elements");
    }
    const size_t inner = inner_count(&x->shape, axes);
    if (!x->is_constant && length > 1 && inner > 1 && fpi_type_is_float(x->type) &&
        (reduction == FPI_REDUCE_SUM || reduction == FPI_REDUCE_MEAN)) {
        x = add_vectors(reader, x, length, inner, &shape);
        return reduction == FPI_REDUCE_MEAN
                   ? fpi_tensor_with_scalar(reader, FPI_STEP_DIV, x, (float)length)
                   : x;
    }
    x = fpi_tensor_move_last(reader, x, axes);
    if (x == NULL || length == 1) {
        return fpi_tensor_with_shape(reader, x, &shape);
    }
    /* What we saved as one step comes back as one. */
    enum { LONG_RUN = 8 };
    if (!x->is_constant && reduction != FPI_REDUCE_PRODUCT &&
        (fpi_shape_count(&shape) <= length || length >= LONG_RUN || reader->is_saved)) {
        const fpi_step_kind kind = reduction == FPI_REDUCE_SUM    ? FPI_STEP_ROW_SUM
                                   : reduction == FPI_REDUCE_MEAN ? FPI_STEP_ROW_MEAN
                                                                  : FPI_STEP_ROW_MAX;
        return reduce_each_run(reader, kind, x, &shape);
    }
    const fpi_step_kind kind = reduction == FPI_REDUCE_MAX       ? FPI_STEP_MAX
                               : reduction == FPI_REDUCE_PRODUCT ? FPI_STEP_MUL
                                                                 : FPI_STEP_ADD;
    const fpi_tensor *total = x->is_constant ? fpi_fold_runs(reader, kind, x, &shape)
                                             : reduce_all_runs(reader, kind, x, &shape);
    return reduction == FPI_REDUCE_MEAN
               ? fpi_tensor_with_scalar(reader, FPI_STEP_DIV, total, (float)length)
               : total;
}

static const fpi_tensor *fold_argmax(fpi_reader *reader, const fpi_tensor *x,
                                     const fpi_shape *shape) {
    fpi_tensor *result =
        fpi_constant_check_fixed(reader, x) && fpi_reader_charge(reader, x->count, 1)
            ? fpi_constant_new(reader, shape, FPI_TYPE_INT64, false)
            : NULL;
    for (size_t i = 0; result != NULL && i < result->count; i++) {
        const size_t first = i * (x->count / result->count);
        size_t best = first;
        for (size_t k = first; k < first + x->count / result->count; k++) {
            best = fpi_constant_get(x, k).real > fpi_constant_get(x, best).real ? k : best;
        }
        fpi_constant_set(result, i, fpi_integer_number((int64_t)(best - first)));
    }
    return result;
}

const fpi_tensor *fpi_tensor_argmax(fpi_reader *reader, const fpi_tensor *x, size_t axis,
                                    bool takes_last) {
    if (x == NULL || !fpi_tensor_check_within_row(reader, x, fpi_axis(axis))) {
        return NULL;
    }
    fpi_shape shape = x->shape;
    const size_t length = shape.dims[axis];
    if (length == 0) {
        return FPI_REFUSE(reader, "it takes the extreme of no elements");
    }
    if (takes_last) {
        fpi_view backwards = fpi_view_of(&shape);
        backwards.offset = (ptrdiff_t)(length - 1) * backwards.strides[axis];
        backwards.strides[axis] *= -1;
        x = fpi_tensor_view(reader, x, &backwards);
    }
    shape.dims[axis] = 1;
    x = fpi_tensor_move_last(reader, x, fpi_axis(axis));
    x = x == NULL        ? NULL
        : x->is_constant ? fold_argmax(reader, x, &shape)
                         : reduce_each_run(reader, FPI_STEP_ROW_ARGMAX, x, &shape);
    if (takes_last) {
        x = fpi_tensor_binary(reader, FPI_STEP_SUB,
                              fpi_constant_scalar(reader, (float)(length - 1)), x);
    }
    return fpi_tensor_with_type(reader, x, FPI_TYPE_INT64);
}

static const fpi_tensor *log_sum_exp(fpi_reader *reader, const fpi_tensor *x, fpi_axes axes) {
    /* A finite shift keeps infinite elements from turning into NaN. */
    const fpi_tensor *shift = fpi_tensor_activate(reader, reduce(reader, FPI_REDUCE_MAX, x, axes),
                                                  (fpi_activation){FPI_CLIP, -FLT_MAX, FLT_MAX});
    const fpi_tensor *powers =
        fpi_tensor_apply(reader, FPI_EXP, fpi_tensor_binary(reader, FPI_STEP_SUB, x, shift));
    const fpi_tensor *sum = reduce(reader, FPI_REDUCE_SUM, powers, axes);
    return fpi_tensor_binary(reader, FPI_STEP_ADD, fpi_tensor_apply(reader, FPI_LOG, sum), shift);
}

const fpi_tensor *fpi_tensor_reduce(fpi_reader *reader, fpi_reduction reduction,
                                    const fpi_tensor *x, fpi_axes axes) {
    switch (reduction) {
    case FPI_REDUCE_MIN:
        x = reduce(reader, FPI_REDUCE_MAX, fpi_tensor_apply(reader, FPI_NEG, x), axes);
        return fpi_tensor_apply(reader, FPI_NEG, x);
    case FPI_REDUCE_SUM_OF_SQUARES:
        return reduce(reader, FPI_REDUCE_SUM, fpi_tensor_binary(reader, FPI_STEP_MUL, x, x), axes);
    case FPI_REDUCE_MEAN_OF_SQUARES:
        return reduce(reader, FPI_REDUCE_MEAN, fpi_tensor_binary(reader, FPI_STEP_MUL, x, x), axes);
    case FPI_REDUCE_L1:
        return reduce(reader, FPI_REDUCE_SUM, fpi_tensor_apply(reader, FPI_ABS, x), axes);
    case FPI_REDUCE_L2:
        x = reduce(reader, FPI_REDUCE_SUM, fpi_tensor_binary(reader, FPI_STEP_MUL, x, x), axes);
        return fpi_tensor_apply(reader, FPI_SQRT, x);
    case FPI_REDUCE_LOG_SUM_EXP:
        return log_sum_exp(reader, x, axes);
    case FPI_REDUCE_SUM:
    case FPI_REDUCE_MEAN:
    case FPI_REDUCE_MAX:
    case FPI_REDUCE_PRODUCT:
        break;
    }
    return reduce(reader, reduction, x, axes);
}

const fpi_tensor *fpi_tensor_normalize(fpi_reader *reader, fpi_activation_kind kind,
                                       const fpi_tensor *x, fpi_axes axes) {
    if (x == NULL || !fpi_tensor_check_within_row(reader, x, axes)) {
        return NULL;
    }
    if (fpi_tensor_is_row_along(x, axes)) {
        return fpi_tensor_apply(reader, kind, x);
    }
    if (kind == FPI_L1_NORMALIZE || kind == FPI_L2_NORMALIZE) {
        const fpi_reduction norm = kind == FPI_L1_NORMALIZE ? FPI_REDUCE_L1 : FPI_REDUCE_L2;
        return fpi_tensor_divide_unless_zero(reader, x, fpi_tensor_reduce(reader, norm, x, axes));
    }
    const fpi_tensor *shifted =
        fpi_tensor_binary(reader, FPI_STEP_SUB, x, reduce(reader, FPI_REDUCE_MAX, x, axes));
    const fpi_tensor *powers = fpi_tensor_apply(reader, FPI_EXP, shifted);
    const fpi_tensor *sum = reduce(reader, FPI_REDUCE_SUM, powers, axes);
    return kind == FPI_SOFTMAX ? fpi_tensor_binary(reader, FPI_STEP_DIV, powers, sum)
                               : fpi_tensor_binary(reader, FPI_STEP_SUB, shifted,
                                                   fpi_tensor_apply(reader, FPI_LOG, sum));
}
