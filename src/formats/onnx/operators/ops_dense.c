/* Operators that are dense layers. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/operators/quantised.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"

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

const fpi_operator fpi_dense_operators[] = {
    {"Gemm", gemm, 2, 3, FPI_ON_FLOATS, 0},
    {"MatMul", matmul, 2, 2, FPI_ON_FLOATS, 0},
    {0},
};
