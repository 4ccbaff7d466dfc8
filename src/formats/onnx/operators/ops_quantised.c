/* Quantised models: ONNX's operators for them, and ONNX Runtime's. Their integers become floats
 * that hold them exactly, with the scales kept out of the products; the plan then sees that those
 * dense steps multiply whole numbers. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/quantised.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"

#define UNKNOWN_SCHEME(reader)                                                                     \
    FPI_REFUSE(reader, "quantised models load only with 8-bit integers and a scale for each "      \
                       "tensor or channel; load the floating-point original")

enum { UINT8 = FPI_ONNX__DATA_TYPE__UINT8, INT8 = FPI_ONNX__DATA_TYPE__INT8 };

static const fpi_tensor *as_floats(fpi_reader *reader, const fpi_tensor *x) {
    return fpi_tensor_with_type(reader, x, FPI_TYPE_FLOAT);
}

/* A scale or a zero point, shaped to lie along an axis of `x`. One that is computed is one for each
 * row. */
static const fpi_tensor *along(fpi_reader *reader, const fpi_tensor *parameter, const fpi_tensor *x,
                               int64_t axis) {
    if (parameter == NULL || x == NULL || !parameter->is_constant) {
        return as_floats(reader, parameter);
    }
    fpi_shape shape = {0};
    if (parameter->count != 1) {
        const size_t along_axis = fpi_resolve_axis(reader, axis, x->shape.rank);
        if (parameter->shape.rank != 1 ||
            parameter->count != fpi_shape_full_size(reader, &x->shape, along_axis)) {
            return UNKNOWN_SCHEME(reader);
        }
        for (size_t i = along_axis; i < x->shape.rank; i++) {
            shape.dims[shape.rank++] = i == along_axis ? parameter->count : 1;
        }
    }
    return as_floats(reader, fpi_tensor_with_shape(reader, parameter, &shape));
}

static const fpi_tensor *less_zero_point(fpi_reader *reader, const fpi_tensor *x,
                                         const fpi_tensor *zero_point, int64_t axis) {
    /* Biases have 32 bits. */
    if (x == NULL || (x->type != UINT8 && x->type != INT8 &&
                      !(x->is_constant && x->type == FPI_ONNX__DATA_TYPE__INT32))) {
        return UNKNOWN_SCHEME(reader);
    }
    return zero_point != NULL ? fpi_tensor_binary(reader, FPI_STEP_SUB, as_floats(reader, x),
                                                  along(reader, zero_point, x, axis))
                              : as_floats(reader, x);
}

/* The node's inputs from `first` are the integers, their scale and their zero point. */
static const fpi_tensor *dequantised(fpi_reader *reader, const fpi_node *node, size_t first,
                                     int64_t axis) {
    const fpi_tensor *x = fpi_node_input(node, first);
    const fpi_tensor *scale = along(reader, fpi_node_input(node, first + 1), x, axis);
    return scale != NULL
               ? fpi_tensor_binary(
                     reader, FPI_STEP_MUL,
                     less_zero_point(reader, x, fpi_node_input(node, first + 2), axis), scale)
               : FPI_MALFORMED(reader, "a scale is missing");
}

static const fpi_tensor *quantise(fpi_reader *reader, const fpi_tensor *x, const fpi_tensor *scale,
                                  const fpi_tensor *zero_point, int64_t axis, int64_t type) {
    type = zero_point != NULL ? zero_point->type : type;
    if (scale == NULL || (type != UINT8 && type != INT8)) {
        return UNKNOWN_SCHEME(reader);
    }
    const fpi_tensor *whole =
        fpi_tensor_apply(reader, FPI_ROUND,
                         fpi_tensor_binary(reader, FPI_STEP_DIV, as_floats(reader, x),
                                           along(reader, scale, x, axis)));
    if (zero_point != NULL) {
        whole = fpi_tensor_binary(reader, FPI_STEP_ADD, whole, along(reader, zero_point, x, axis));
    }
    const fpi_activation saturate = type == UINT8 ? (fpi_activation){FPI_CLIP, 0, UINT8_MAX}
                                                  : (fpi_activation){FPI_CLIP, INT8_MIN, INT8_MAX};
    return fpi_tensor_with_type(reader, fpi_tensor_activate(reader, whole, saturate), (int)type);
}

/* With the scale and the zero point that are the node's inputs from `first`. */
static const fpi_tensor *requantised(fpi_reader *reader, const fpi_node *node, const fpi_tensor *x,
                                     size_t first, int type) {
    return quantise(reader, x, fpi_node_input(node, first), fpi_node_input(node, first + 1), 1,
                    type);
}

static int64_t scale_axis(fpi_reader *reader, fpi_node *node) {
    if (fpi_node_int(node, "block_size", 0) != 0) {
        (void)UNKNOWN_SCHEME(reader);
    }
    return fpi_node_int(node, "axis", 1);
}

static const fpi_tensor *quantize_linear(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)fpi_node_int(node, "saturate", 1); /* for 8-bit floats */
    const int64_t type = fpi_node_int(node, "output_dtype", 0);
    return quantise(reader, x, fpi_node_input(node, 1), fpi_node_input(node, 2),
                    scale_axis(reader, node), type != 0 ? type : UINT8);
}

static const fpi_tensor *dequantize_linear(fpi_reader *reader, fpi_node *node,
                                           const fpi_tensor *x) {
    (void)x;
    return dequantised(reader, node, 0, scale_axis(reader, node));
}

/* ONNX takes the range of the whole batch. This takes each row as a batch of its own. */
static const fpi_tensor *quantise_each_row(fpi_reader *reader, const fpi_tensor *x,
                                           const fpi_tensor **scale,
                                           const fpi_tensor **zero_point) {
    const fpi_axes axes = fpi_axes_from(&x->shape, 0) & ~x->shape.batch;
    const fpi_tensor *high =
        fpi_tensor_apply(reader, FPI_RELU, fpi_tensor_reduce(reader, FPI_REDUCE_MAX, x, axes));
    const fpi_tensor *below = fpi_tensor_apply(
        reader, FPI_RELU,
        fpi_tensor_reduce(reader, FPI_REDUCE_MAX, fpi_tensor_apply(reader, FPI_NEG, x), axes));
    const fpi_tensor *step = fpi_tensor_with_scalar(
        reader, FPI_STEP_DIV, fpi_tensor_binary(reader, FPI_STEP_ADD, high, below), UINT8_MAX);
    *scale = fpi_tensor_where(reader, step, step, fpi_constant_scalar(reader, 1));
    *zero_point = quantise(reader, below, *scale, NULL, 0, UINT8);
    return quantise(reader, x, *scale, *zero_point, 0, UINT8);
}

static const fpi_tensor *dynamic_quantize(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *scale = NULL;
    const fpi_tensor *zero_point = NULL;
    x = quantise_each_row(reader, x, &scale, &zero_point);
    fpi_node_set_output(node, 1, scale);
    fpi_node_set_output(node, 2, zero_point);
    return x;
}

/* A zero point for each row of A, or each column of B. */
static const fpi_tensor *integer_product(fpi_reader *reader, const fpi_tensor *a,
                                         const fpi_tensor *a_zero, const fpi_tensor *b,
                                         const fpi_tensor *b_zero, const fpi_tensor *bias) {
    a = less_zero_point(reader, a, a_zero, -2);
    return fpi_tensor_product(reader, a, less_zero_point(reader, b, b_zero, -1), bias);
}

static const fpi_tensor *matmul_integer(fpi_reader *reader, fpi_node *node, const fpi_tensor *a) {
    const fpi_tensor *sums = integer_product(
        reader, a, fpi_node_input(node, 2), fpi_node_input(node, 1), fpi_node_input(node, 3), NULL);
    return fpi_tensor_with_type(reader, sums, FPI_ONNX__DATA_TYPE__INT32);
}

static const fpi_tensor *rescaled(fpi_reader *reader, const fpi_tensor *sums,
                                  const fpi_tensor *a_scale, const fpi_tensor *b_scale) {
    a_scale = along(reader, a_scale, sums, -2);
    return fpi_tensor_binary(
        reader, FPI_STEP_MUL, sums,
        fpi_tensor_binary(reader, FPI_STEP_MUL, a_scale, along(reader, b_scale, sums, -1)));
}

static const fpi_tensor *linear_matmul(fpi_reader *reader, fpi_node *node, const fpi_tensor *a) {
    const fpi_tensor *sums = integer_product(
        reader, a, fpi_node_input(node, 2), fpi_node_input(node, 3), fpi_node_input(node, 5), NULL);
    return requantised(reader, node,
                       rescaled(reader, sums, fpi_node_input(node, 1), fpi_node_input(node, 4)), 6,
                       a->type);
}

/* Its result is of floats unless it has a scale for it. */
static const fpi_tensor *linear_gemm(fpi_reader *reader, fpi_node *node, const fpi_tensor *a) {
    const fpi_tensor *b = fpi_node_input(node, 3);
    if (a->shape.rank != 2 || b->shape.rank != 2) {
        return FPI_MALFORMED(reader, "its A and B must be matrices");
    }
    const int type = a->type;
    a = fpi_node_int(node, "transA", 0) != 0 ? fpi_tensor_transpose_matrix(reader, a) : a;
    b = fpi_node_int(node, "transB", 0) != 0 ? fpi_tensor_transpose_matrix(reader, b) : b;
    const fpi_tensor *sums =
        integer_product(reader, a, fpi_node_input(node, 2), b, fpi_node_input(node, 5),
                        as_floats(reader, fpi_node_input(node, 6)));
    const fpi_tensor *a_scale = fpi_tensor_with_scalar(
        reader, FPI_STEP_MUL, fpi_node_input(node, 1), fpi_node_float(node, "alpha", 1));
    const fpi_tensor *y = rescaled(reader, sums, a_scale, fpi_node_input(node, 4));
    return fpi_node_input(node, 7) != NULL ? requantised(reader, node, y, 7, type) : y;
}

static const fpi_tensor *linear_arithmetic(fpi_reader *reader, fpi_node *node,
                                           const fpi_tensor *a) {
    const fpi_tensor *first = dequantised(reader, node, 0, 1);
    return requantised(reader, node,
                       fpi_tensor_binary(reader, (fpi_step_kind)node->variant, first,
                                         dequantised(reader, node, 3, 1)),
                       6, a->type);
}

static const fpi_tensor *linear_activation(fpi_reader *reader, fpi_node *node,
                                           const fpi_tensor *x) {
    const fpi_operator usual = fpi_activation_operator((fpi_activation_kind)node->variant);
    return requantised(reader, node, usual.lower(reader, node, dequantised(reader, node, 0, 1)), 3,
                       x->type);
}

static const fpi_tensor *linear_softmax(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, -1);
    const fpi_axes axes =
        fpi_node_int(node, "opset", 0) < 13 ? fpi_axes_from(&x->shape, axis) : fpi_axis(axis);
    return requantised(
        reader, node,
        fpi_tensor_normalize(reader, FPI_SOFTMAX, dequantised(reader, node, 0, 1), axes), 3,
        x->type);
}

/* Its own scale and zero point come first, and then three inputs for each part. */
static const fpi_tensor *linear_concat(fpi_reader *reader, fpi_node *node,
                                       const fpi_tensor *scale) {
    (void)scale;
    const size_t count = (node->proto->n_input - 2) / 3;
    const size_t axis = fpi_node_axis(reader, node, fpi_node_input(node, 2), 1);
    const fpi_tensor **parts = fpi_reader_allocate(reader, count, sizeof(const fpi_tensor *));
    for (size_t i = 0; parts != NULL && i < count; i++) {
        parts[i] = dequantised(reader, node, 2 + 3 * i, 1);
    }
    return requantised(reader, node, fpi_tensor_concat(reader, parts, count, axis), 0, UINT8);
}

static bool is_dequantised(const fpi_symbol *symbol) {
    return symbol->producer != NULL &&
           fpi_text_is(symbol->producer->proto->op_type, "DequantizeLinear");
}

const fpi_tensor *fpi_node_take_scales(fpi_reader *reader, const fpi_node *node,
                                       bool is_b_transposed, const fpi_tensor **a,
                                       const fpi_tensor **b) {
    if (!is_dequantised(node->inputs[0]) || !is_dequantised(node->inputs[1])) {
        return NULL;
    }
    fpi_node *left = node->inputs[0]->producer;
    fpi_node *right = node->inputs[1]->producer;
    const fpi_tensor *weights = fpi_node_input(right, 0);
    const fpi_tensor *scale = fpi_node_input(right, 1);
    const int64_t axis = scale_axis(reader, right);
    const bool is_for_neurons =
        scale->count == 1 || (weights->shape.rank == 2 && (axis + 2) % 2 == !is_b_transposed);
    if (fpi_node_input(left, 1)->count != 1 || !is_for_neurons) {
        return NULL;
    }
    *a = less_zero_point(reader, fpi_node_input(left, 0), fpi_node_input(left, 2), 1);
    *b = less_zero_point(reader, weights, fpi_node_input(right, 2), axis);
    return fpi_tensor_binary(reader, FPI_STEP_MUL, along(reader, fpi_node_input(left, 1), *a, 1),
                             scale->count == 1 ? along(reader, scale, *b, 1)
                                               : as_floats(reader, scale));
}

const fpi_operator fpi_quantised_operators[] = {
    {"QuantizeLinear", quantize_linear, 2, 3, FPI_KEEPS_WIDTH | FPI_OF_RUNTIME, 0},
    {"DequantizeLinear", dequantize_linear, 2, 3, FPI_KEEPS_WIDTH | FPI_OF_RUNTIME, 0},
    {"DynamicQuantizeLinear", dynamic_quantize, 1, 1, FPI_KEEPS_WIDTH | FPI_ON_FLOATS, 0},
    {"MatMulInteger", matmul_integer, 2, 4, 0, 0},
    {"QLinearMatMul", linear_matmul, 8, 8, 0, 0},
    {"QGemm", linear_gemm, 6, 9, FPI_OF_RUNTIME, 0},
    {"QLinearAdd", linear_arithmetic, 2, 8, FPI_OF_RUNTIME, FPI_STEP_ADD},
    {"QLinearMul", linear_arithmetic, 2, 8, FPI_OF_RUNTIME, FPI_STEP_MUL},
    {"QLinearSigmoid", linear_activation, 2, 5, FPI_OF_RUNTIME, FPI_SIGMOID},
    {"QLinearLeakyRelu", linear_activation, 2, 5, FPI_OF_RUNTIME, FPI_LEAKY_RELU},
    {"QLinearSoftmax", linear_softmax, 2, 5, FPI_OF_RUNTIME, 0},
    {"QLinearConcat", linear_concat, 5, FPI_ANY_INPUTS, FPI_OF_RUNTIME, 0},
    {0},
};
