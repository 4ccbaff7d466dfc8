/* Operators that are dense layers. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/quantised.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"

#include <ctype.h>
#include <string.h>

static const fpi_tensor *matmul(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *weights = fpi_node_input(node, 1);
    const fpi_tensor *scale = fpi_node_take_scales(reader, node, false, &x, &weights);
    const fpi_tensor *product = fpi_tensor_product(reader, x, weights, NULL);
    return scale != NULL ? fpi_tensor_binary(reader, FPI_STEP_MUL, product, scale) : product;
}

static const fpi_tensor *gemm(fpi_reader *reader, fpi_node *node, const fpi_tensor *a) {
    const fpi_tensor *b = fpi_node_input(node, 1);
    const float alpha = fpi_node_float(node, "alpha", 1);
    const float beta = fpi_node_float(node, "beta", 1);
    const fpi_tensor *c = beta != 0 ? fpi_node_input(node, 2) : NULL;
    const bool is_b_transposed = fpi_node_int(node, "transB", 0) != 0;
    const fpi_tensor *scale = fpi_node_take_scales(reader, node, is_b_transposed, &a, &b);
    if (a != NULL && a->shape.rank == 1 && reader->graph->opset < 29) {
        /* Only from opset 29 may A be a vector, but ONNX Runtime has long taken it for a row. */
        const fpi_shape row = fpi_shape_padded(&a->shape, 2);
        a = fpi_tensor_with_shape(reader, a, &row);
    }
    if (a == NULL || b == NULL || b->shape.rank != 2) {
        return FPI_MALFORMED(reader, "its B must be a matrix");
    }
    if (fpi_node_int(node, "transA", 0) != 0 && a->shape.rank >= 2) {
        a = fpi_tensor_transpose_matrix(reader, a);
    }
    b = is_b_transposed ? fpi_tensor_transpose_matrix(reader, b) : b;
    if (c != NULL && beta != 1) {
        c = fpi_tensor_with_scalar(reader, FPI_STEP_MUL, c, beta);
    }
    if (scale != NULL) {
        const fpi_tensor *y =
            fpi_tensor_binary(reader, FPI_STEP_MUL, fpi_tensor_product(reader, a, b, NULL),
                              fpi_tensor_with_scalar(reader, FPI_STEP_MUL, scale, alpha));
        return c != NULL ? fpi_tensor_binary(reader, FPI_STEP_ADD, y, c) : y;
    }
    if (alpha != 1 && a != NULL && b != NULL) {
        const fpi_tensor **weights = b->is_constant ? &b : &a;
        *weights = fpi_tensor_with_scalar(reader, FPI_STEP_MUL, *weights, alpha);
    }
    return fpi_tensor_product(reader, a, b, c);
}

static bool are_all(fpi_integers list, int64_t value) {
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i] != value) {
            return false;
        }
    }
    return true;
}

/* Whether the kernel has one position, in which it covers the input exactly. */
static bool covers_input(fpi_reader *reader, fpi_node *node, const fpi_shape *input,
                         const fpi_shape *kernel) {
    const fpi_integers declared = fpi_node_integers(reader, node, "kernel_shape", FPI_NO_INPUT);
    const fpi_integers strides = fpi_node_integers(reader, node, "strides", FPI_NO_INPUT);
    const fpi_integers dilations = fpi_node_integers(reader, node, "dilations", FPI_NO_INPUT);
    const fpi_integers pads = fpi_node_integers(reader, node, "pads", FPI_NO_INPUT);
    const fpi_text padding = fpi_node_text(node, "auto_pad", "NOTSET");
    const bool pads_to_same = fpi_text_is_one_of(padding, "SAME_UPPER SAME_LOWER");
    bool covers = fpi_node_int(node, "group", 1) == 1 && are_all(pads, 0) && input->rank >= 3 &&
                  input->rank == kernel->rank && (input->batch & ~fpi_axis(0)) == 0 &&
                  input->dims[1] == kernel->dims[1] &&
                  (pads_to_same || fpi_text_is_one_of(padding, "NOTSET VALID"));
    for (size_t axis = 2; covers && axis < input->rank; axis++) {
        const size_t i = axis - 2;
        const int64_t size = (int64_t)input->dims[axis];
        const int64_t stride = i < strides.count ? strides.items[i] : 1;
        covers = input->dims[axis] == kernel->dims[axis] &&
                 (i >= declared.count || declared.items[i] == size) &&
                 (i >= dilations.count || dilations.items[i] == 1 || size == 1) &&
                 stride >= (pads_to_same ? size : 1);
    }
    return covers;
}

static const fpi_tensor *flatten_after_first(fpi_reader *reader, const fpi_tensor *tensor) {
    const fpi_shape *own = &tensor->shape;
    const fpi_shape shape = {2, {own->dims[0], fpi_shape_product(own, 1, own->rank)}, own->batch};
    return fpi_tensor_with_shape(reader, tensor, &shape);
}

static const fpi_tensor *conv(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *kernel = fpi_node_input(node, 1);
    const fpi_tensor *bias = fpi_node_input(node, 2);
    if (!kernel->is_constant || kernel->shape.batch != 0 ||
        !covers_input(reader, node, &x->shape, &kernel->shape)) {
        return FPI_REFUSE(reader, "a convolution is a dense layer only if its kernel covers the "
                                  "whole input, without padding or groups");
    }
    if (bias != NULL && (bias->shape.rank != 1 || bias->count != kernel->shape.dims[0])) {
        return FPI_MALFORMED(reader, "it needs one bias for each output channel");
    }
    fpi_shape shape = x->shape;
    for (size_t axis = 1; axis < shape.rank; axis++) {
        shape.dims[axis] = axis == 1 ? kernel->shape.dims[0] : 1;
    }
    const fpi_tensor *weights =
        fpi_tensor_transpose_matrix(reader, flatten_after_first(reader, kernel));
    return fpi_tensor_with_shape(
        reader, fpi_tensor_product(reader, flatten_after_first(reader, x), weights, bias), &shape);
}

/* Only "<axes>i,io-><axes>o" and "<axes>i,oi-><axes>o", in any letters. */
static const fpi_tensor *einsum(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_shown_text equation = fpi_text_show(fpi_node_text(node, "equation", ""));
    char terms[sizeof equation.string] = {0};
    for (size_t i = 0, length = 0; equation.string[i] != '\0'; i++) {
        if (equation.string[i] != ' ') {
            terms[length++] = equation.string[i];
        }
    }
    const fpi_tensor *weights = fpi_node_input(node, 1);
    const size_t left = strcspn(terms, ",");
    bool is_dense = node->proto->n_input == 2 && weights->shape.rank == 2 && left > 0 &&
                    strlen(terms) == 2 * left + strlen(",io->") &&
                    strncmp(terms + left + 3, "->", 2) == 0 &&
                    strncmp(terms, terms + left + 5, left - 1) == 0 &&
                    (left == x->shape.rank || strstr(terms, "...") != NULL);
    if (is_dense) {
        const char in = terms[left - 1];
        const char out = terms[2 * left + 4];
        const bool is_transposed = terms[left + 1] == out;
        is_dense = isalpha((unsigned char)in) && isalpha((unsigned char)out) &&
                   terms[left + (is_transposed ? 2 : 1)] == in &&
                   terms[left + (is_transposed ? 1 : 2)] == out && memchr(terms, out, left) == NULL;
        for (size_t i = 0; i < left; i++) {
            is_dense = is_dense && (terms[i] == '.' || memchr(terms, terms[i], i) == NULL);
        }
        weights = is_transposed ? fpi_tensor_transpose_matrix(reader, weights) : weights;
    }
    return is_dense ? fpi_tensor_product(reader, x, weights, NULL)
                    : FPI_REFUSE(reader, "\"%s\" is not a dense layer such as \"bi,io->bo\"",
                                 equation.string);
}

const fpi_operator fpi_dense_operators[] = {
    {"Gemm", gemm, 2, 3, FPI_ON_FLOATS, 0},
    {"MatMul", matmul, 2, 2, FPI_ON_FLOATS, 0},
    {"Conv", conv, 2, 3, FPI_ON_FLOATS, 0},
    {"Einsum", einsum, 1, FPI_ANY_INPUTS, FPI_ON_FLOATS, 0},
    {0},
};
