#include "formats/onnx/tensors/product.h"

#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/fold.h"
#include "formats/onnx/tensors/views.h"

/* A stack of (inputs, outputs) matrices. */
typedef struct {
    fpi_float_array floats;
    bool transposed; /* then there is one matrix */
    size_t inputs;
    size_t outputs;
} matrices;

static bool read_matrices(fpi_reader *reader, const fpi_tensor *weights, bool needs_floats,
                          matrices *out) {
    const size_t rank = weights->shape.rank;
    *out = (matrices){.floats = weights->floats,
                      .transposed = weights->transposed_width != 0,
                      .inputs = weights->shape.dims[rank - 2],
                      .outputs = weights->shape.dims[rank - 1]};
    const bool is_one_flipped =
        weights->transposed_width == out->outputs && weights->count == out->inputs * out->outputs;
    if (needs_floats || weights->integers != NULL || (out->transposed && !is_one_flipped)) {
        out->floats = (fpi_float_array){fpi_constant_floats(reader, weights), FPI_FLOAT32};
        out->transposed = false;
    }
    return fpi_constant_check_fixed(reader, weights);
}

static const fpi_tensor *vector_times_matrix(fpi_reader *reader, const fpi_tensor *vector,
                                             const matrices *stack, size_t index,
                                             const float *bias) {
    if (vector == NULL) {
        return NULL;
    }
    const size_t size = stack->inputs * stack->outputs;
    fpi_float_array matrix = stack->floats;
    matrix.data = (const unsigned char *)matrix.data + index * size * fpi_float_size(matrix.type);
    if (vector->is_constant) {
        return fpi_fold_product(reader, vector, matrix.data, stack->outputs);
    }
    /* Each use of a matrix is a copy in the model. */
    if (!fpi_reader_charge(reader, size + stack->outputs, sizeof(float))) {
        return NULL;
    }
    const fpi_shape shape = fpi_vector_shape(stack->outputs);
    return fpi_tensor_of_step(reader,
                              fpi_model_add_dense(reader->model, vector->value, stack->outputs,
                                                  matrix, stack->transposed, bias),
                              &shape, FPI_TYPE_FLOAT);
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

/* Both have at least two axes. A row usually holds one vector; if it holds more, each gets a dense
 * step of its own. */
static const fpi_tensor *times_weights(fpi_reader *reader, const fpi_tensor *x,
                                       const fpi_tensor *weights, const float *bias) {
    matrices stack;
    if (x == NULL || weights == NULL || !check_operands(reader, x, weights) ||
        !read_matrices(reader, weights, x->is_constant, &stack)) {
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
    const size_t count = fpi_shape_count(&shape);
    const fpi_tensor **parts = fpi_reader_allocate(reader, count, sizeof(const fpi_tensor *));
    for (size_t i = 0; i < count && reader->status == FWDPROP_OK; i++) {
        const fpi_tensor *vector =
            count == 1 ? x : fpi_tensor_run(reader, x, i * stack.inputs, stack.inputs, 1);
        parts[i] = vector_times_matrix(reader, vector, &stack, (size_t)numbers->integers[i], bias);
    }
    shape.dims[shape.rank - 1] = stack.outputs;
    return fpi_tensor_join(reader, parts, count, &shape);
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
    if (!a->is_constant && !b->is_constant) {
        return FPI_REFUSE(reader, "both operands are computed from the input, as in attention; "
                                  "a dense layer has constant weights");
    }
    const fpi_tensor *left = as_matrix(reader, a, false);
    const fpi_tensor *right = as_matrix(reader, b, true);
    const fpi_tensor *result = NULL;
    if (!b->is_constant) {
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
