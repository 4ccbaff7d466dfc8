#include "formats/onnx/tensors/product.h"

#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/fold.h"
#include "formats/onnx/tensors/views.h"

#include <string.h>

/* Each vector of `x` times the matrix that `numbers` gives it. */
static const fpi_tensor *fold_products(fpi_reader *reader, const fpi_tensor *x,
                                       const fpi_tensor *weights, const fpi_tensor *numbers,
                                       const fpi_shape *shape) {
    const size_t inputs = x->shape.dims[x->shape.rank - 1];
    const size_t outputs = shape->dims[shape->rank - 1];
    const float *floats = fpi_constant_floats(reader, weights);
    const fpi_tensor **parts =
        fpi_reader_allocate(reader, numbers->count, sizeof(const fpi_tensor *));
    for (size_t i = 0; i < numbers->count && reader->status == FWDPROP_OK; i++) {
        const fpi_tensor *vector = fpi_tensor_run(reader, x, i * inputs, inputs, 1);
        parts[i] = vector != NULL
                       ? fpi_fold_product(reader, vector,
                                          floats + (size_t)numbers->integers[i] * inputs * outputs,
                                          outputs)
                       : NULL;
    }
    return fpi_tensor_join(reader, parts, numbers->count, shape);
}

static const fpi_tensor *reorder_vectors(fpi_reader *reader, const fpi_tensor *x,
                                         const int64_t *order, size_t count) {
    const fpi_shape vectors = {.rank = 2, .dims = {count, x != NULL ? x->count / count : 0}};
    return fpi_tensor_gather(reader, fpi_tensor_with_shape(reader, x, &vectors), 0, order, count);
}

/* The same for a value, as one step. That wants the vectors of each matrix together. */
static const fpi_tensor *add_products(fpi_reader *reader, const fpi_tensor *x,
                                      const fpi_tensor *weights, const fpi_tensor *numbers,
                                      const float *bias, const fpi_shape *shape) {
    const size_t inputs = x->shape.dims[x->shape.rank - 1];
    const size_t outputs = shape->dims[shape->rank - 1];
    const size_t matrices = weights->count / (inputs * outputs);
    const size_t count = numbers->count;
    if (matrices == 1 || matrices == count || count == 0) {
        return fpi_tensor_add_weighted(reader, FPI_STEP_DENSE, x, weights, inputs, outputs, bias,
                                       shape);
    }
    int64_t *gathered = fpi_reader_allocate(reader, 2 * count + matrices, sizeof *gathered);
    if (gathered == NULL) {
        return NULL;
    }
    int64_t *scattered = gathered + count;
    int64_t *placed = memset(scattered + count, 0, matrices * sizeof *placed);
    for (size_t i = 0; i < count; i++) {
        const int64_t matrix = numbers->integers[i];
        scattered[i] = matrix * (int64_t)(count / matrices) + placed[matrix]++;
        gathered[scattered[i]] = (int64_t)i;
    }
    const fpi_tensor *products =
        fpi_tensor_add_weighted(reader, FPI_STEP_DENSE, reorder_vectors(reader, x, gathered, count),
                                weights, inputs, outputs, bias, shape);
    return fpi_tensor_with_shape(reader, reorder_vectors(reader, products, scattered, count),
                                 shape);
}

/* The place of each matrix in the stack, shaped to broadcast as the stack does. */
static const fpi_tensor *number_matrices(fpi_reader *reader, const fpi_tensor *weights) {
    fpi_shape shape = weights->shape;
    shape.dims[shape.rank - 2] = shape.dims[shape.rank - 1] = 1;
    fpi_tensor *numbers = fpi_constant_new(reader, &shape, FPI_TYPE_INT64, false);
    for (size_t i = 0; numbers != NULL && i < numbers->count; i++) {
        fpi_constant_set(numbers, i, fpi_integer_number((int64_t)i));
    }
    return numbers;
}

static bool check_operands(fpi_reader *reader, const fpi_tensor *x, const fpi_tensor *weights) {
    const size_t last = x->shape.rank - 1;
    const size_t inputs = weights->shape.dims[weights->shape.rank - 2];
    if (fpi_axes_has(x->shape.batch, last)) {
        reader->implied_batch = inputs > 1 && x->shape.dims[last] == inputs ? 1 : 0;
        (void)FPI_MIXES_ROWS(reader, "it sums along the batch axis");
    } else if (weights->shape.batch != 0) {
        (void)FPI_MIXES_ROWS(reader, "its weights grow with the batch");
    } else if (x->shape.dims[last] != inputs) {
        (void)FPI_MALFORMED(reader, "its weights take %zu inputs, but it is given %zu", inputs,
                            x->shape.dims[last]);
    } else if (weights->count == 0) {
        (void)FPI_MALFORMED(reader, "its weights have a width of 0");
    }
    return reader->status == FWDPROP_OK;
}

/* Both have at least two axes. */
static const fpi_tensor *times_weights(fpi_reader *reader, const fpi_tensor *x,
                                       const fpi_tensor *weights, const float *bias) {
    if (x == NULL || weights == NULL || !check_operands(reader, x, weights)) {
        return NULL;
    }
    const fpi_tensor *numbers = number_matrices(reader, weights);
    fpi_shape shape = x->shape;
    if (numbers == NULL || !fpi_shape_broadcast(reader, &shape, &numbers->shape)) {
        return NULL;
    }
    x = fpi_tensor_broadcast(reader, x, &shape);
    shape.dims[shape.rank - 1] = 1;
    numbers = fpi_tensor_broadcast(reader, numbers, &shape);
    if (x == NULL || numbers == NULL) {
        return NULL;
    }
    shape.dims[shape.rank - 1] = weights->shape.dims[weights->shape.rank - 1];
    return x->is_constant ? fold_products(reader, x, weights, numbers, &shape)
                          : add_products(reader, x, weights, numbers, bias, &shape);
}

const fpi_tensor *fpi_tensor_add_product(fpi_reader *reader, const fpi_tensor *a,
                                         const fpi_tensor *b, fpi_product_shape sizes,
                                         const fpi_shape *shape) {
    fpi_operand left;
    fpi_operand right;
    return fpi_tensor_operand(reader, a, &left) && fpi_tensor_operand(reader, b, &right)
               ? fpi_tensor_of_step(reader,
                                    fpi_model_add_product(reader->model, left, right, sizes), shape,
                                    a->is_constant ? b->type : a->type)
               : NULL;
}

/* A constant that is spelled out for each row is no layer's weights. */
static bool is_stack_for_each_row(const fpi_tensor *constant, const fpi_tensor *value) {
    return constant->is_constant && !value->is_constant && constant->shape.rank > 2 &&
           constant->shape.batch == fpi_axis(0);
}

/* With the leading axes of `stack`. */
static const fpi_tensor *stacked(fpi_reader *reader, const fpi_tensor *x, fpi_shape stack) {
    const fpi_shape own = fpi_shape_padded(&x->shape, stack.rank);
    const fpi_axes matrix = fpi_axes_from(&own, own.rank - 2);
    stack.batch = (stack.batch & ~matrix) | (own.batch & matrix);
    stack.dims[own.rank - 2] = own.dims[own.rank - 2];
    stack.dims[own.rank - 1] = own.dims[own.rank - 1];
    return fpi_tensor_broadcast(reader, x, &stack);
}

/* Both have at least two axes. */
static const fpi_tensor *within_row(fpi_reader *reader, const fpi_tensor *a, const fpi_tensor *b) {
    if (a == NULL || b == NULL) {
        return NULL;
    }
    fpi_shape shape = a->shape;
    fpi_shape other = b->shape;
    const size_t depth = shape.dims[shape.rank - 1];
    if (fpi_axes_has(shape.batch, shape.rank - 1) || fpi_axes_has(other.batch, other.rank - 2)) {
        return FPI_MIXES_ROWS(reader, "it sums along the batch axis");
    }
    if (depth != other.dims[other.rank - 2] || a->count == 0 || b->count == 0) {
        return FPI_MALFORMED(reader, "the shapes %s and %s can't be multiplied",
                             FPI_SHOW_SHAPE(reader, &shape), FPI_SHOW_SHAPE(reader, &other));
    }
    shape.dims[shape.rank - 1] = other.dims[other.rank - 2] = 1;
    if (!fpi_shape_broadcast(reader, &shape, &other)) {
        return NULL;
    }
    const fpi_product_shape sizes = {fpi_shape_product(&shape, 0, shape.rank - 2),
                                     shape.dims[shape.rank - 2], depth, shape.dims[shape.rank - 1]};
    a = stacked(reader, a, shape);
    b = stacked(reader, b, shape);
    /* A product step would have one long sum in each vector. */
    enum { LONGEST_DOT = 16 };
    if (sizes.columns == 1 && depth > LONGEST_DOT && !reader->is_saved) {
        const fpi_tensor *terms = fpi_tensor_binary(
            reader, FPI_STEP_MUL, FPI_RESHAPED(reader, a, sizes.groups, sizes.rows, depth),
            FPI_RESHAPED(reader, b, sizes.groups, 1, depth));
        return fpi_tensor_with_shape(
            reader, fpi_tensor_reduce(reader, FPI_REDUCE_SUM, terms, fpi_axis(2)), &shape);
    }
    return fpi_tensor_add_product(reader, a, b, sizes, &shape);
}

static const fpi_tensor *as_matrix(fpi_reader *reader, const fpi_tensor *tensor, bool is_column) {
    if (tensor->shape.rank != 1) {
        return tensor;
    }
    fpi_shape shape = is_column ? tensor->shape : fpi_shape_padded(&tensor->shape, 2);
    shape.rank = 2;
    shape.dims[is_column ? 1 : 0] = 1;
    return fpi_tensor_with_shape(reader, tensor, &shape);
}

/* Whether `bias` is one constant for each column of the matrix b. */
static bool is_neuron_bias(const fpi_tensor *bias, const fpi_tensor *b) {
    const fpi_shape *shape = &bias->shape;
    return bias->is_constant && b->shape.rank == 2 && shape->batch == 0 &&
           (shape->rank == 1 || shape->rank == 2) && bias->count == b->shape.dims[1] &&
           shape->dims[shape->rank - 1] == bias->count;
}

const fpi_tensor *fpi_tensor_product(fpi_reader *reader, const fpi_tensor *a, const fpi_tensor *b,
                                     const fpi_tensor *bias) {
    if (a == NULL || b == NULL || reader->status != FWDPROP_OK) {
        return NULL;
    }
    if (a->shape.rank == 0 || b->shape.rank == 0) {
        return FPI_MALFORMED(reader, "an operand of a matrix product is a scalar");
    }
    const fpi_tensor *left = as_matrix(reader, a, false);
    const fpi_tensor *right = as_matrix(reader, b, true);
    const fpi_tensor *result = NULL;
    if ((!a->is_constant && !b->is_constant) || is_stack_for_each_row(a, b) ||
        is_stack_for_each_row(b, a)) {
        result = within_row(reader, left, right);
    } else if (!b->is_constant) {
        /* W·x is the transpose of x'·W'. */
        const fpi_tensor *x = fpi_tensor_transpose_matrix(reader, right);
        result = times_weights(reader, x, fpi_tensor_transpose_matrix(reader, left), NULL);
        result = fpi_tensor_transpose_matrix(reader, result);
    } else if (bias != NULL && !a->is_constant && is_neuron_bias(bias, b)) {
        result = times_weights(reader, left, right, fpi_constant_floats(reader, bias));
        bias = NULL;
    } else {
        result = times_weights(reader, left, right, NULL);
    }
    if (result == NULL) {
        return NULL;
    }
    const size_t rank = result->shape.rank;
    const fpi_axes added = (a->shape.rank == 1 ? fpi_axis(rank - 2) : 0) |
                           (b->shape.rank == 1 ? fpi_axis(rank - 1) : 0);
    const fpi_shape shape = fpi_shape_without(&result->shape, added);
    result = fpi_tensor_with_shape(reader, result, &shape);
    return bias != NULL ? fpi_tensor_binary(reader, FPI_STEP_ADD, result, bias) : result;
}

bool fpi_tensor_restore_bias(fpi_reader *reader, const fpi_tensor *x, const fpi_tensor *bias) {
    const bool may_be_bias = reader->is_saved && bias->is_constant && bias->shape.rank == 3 &&
                             !x->is_constant && x->value != FPI_INPUT_VALUE;
    const fpi_step *step = may_be_bias ? &reader->model->steps[x->value - 1] : NULL;
    if (step == NULL || step->kind != FPI_STEP_DENSE ||
        bias->count != step->weights->matrices * step->weights->outputs) {
        return false;
    }
    const float *numbers = fpi_constant_floats(reader, bias);
    if (numbers != NULL) {
        memcpy(step->bias, numbers, bias->count * sizeof *numbers);
    }
    return true;
}
