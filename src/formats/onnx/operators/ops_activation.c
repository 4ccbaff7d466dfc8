/* Operators that apply a function to each element of one tensor. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"

#include <math.h>

/* ONNX has the same defaults as we do for these. */
static const fpi_tensor *listed(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_activation_entry *entry = &fpi_activation_table[node->variant];
    fpi_activation activation = entry->defaults;
    if (activation.kind == FPI_SELU && reader->graph->opset < 6) {
        return FPI_REFUSE(reader, "its defaults were different before opset 6");
    }
    float *const parameters[] = {&activation.alpha, &activation.beta};
    for (size_t i = 0; i < 2 && entry->onnx.words[i + 1] != NULL; i++) {
        *parameters[i] = fpi_node_float(node, entry->onnx.words[i + 1], *parameters[i]);
    }
    return fpi_tensor_activate(reader, x, activation);
}

fpi_operator fpi_activation_operator(fpi_activation_kind kind) {
    const fpi_activation_entry *entry = &fpi_activation_table[kind];
    const bool is_exact = entry->range == FPI_RANGE_KEPT || entry->range == FPI_RANGE_WHOLE;
    return (fpi_operator){entry->onnx.words[0],
                          listed,
                          1,
                          1,
                          FPI_KEEPS_WIDTH | (is_exact ? FPI_ON_WHOLES : FPI_ON_FLOATS),
                          (unsigned char)kind};
}

static const fpi_tensor *hard_sigmoid(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const float alpha = fpi_node_float(node, "alpha", 0.2F);
    const float beta = fpi_node_float(node, "beta", 0.5F);
    return fpi_tensor_activate(reader, x, (fpi_activation){FPI_HARD_SIGMOID, alpha, beta});
}

/* GeGLU and SwiGLU multiply their activation by a second input. */
static const fpi_tensor *gated(fpi_reader *reader, const fpi_node *node, const fpi_tensor *gate) {
    const fpi_tensor *values = fpi_node_input(node, 1);
    return values != NULL ? fpi_tensor_binary(reader, FPI_STEP_MUL, gate, values) : gate;
}

static const fpi_tensor *gelu(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_text form = fpi_node_text(node, "approximate", "none");
    if (!fpi_text_is_one_of(form, "none tanh")) {
        return FPI_REFUSE(reader, "the approximation \"%s\" is unknown", FPI_SHOW(form));
    }
    const fpi_activation_kind kind = fpi_text_is(form, "tanh") ? FPI_GELU_TANH : FPI_GELU;
    return gated(reader, node, fpi_tensor_apply(reader, kind, x));
}

static const fpi_tensor *celu(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const float alpha = fpi_node_float(node, "alpha", 1);
    if (!(alpha > 0)) {
        return FPI_REFUSE(reader, "its alpha must be positive");
    }
    const fpi_activation elu = {FPI_ELU, 1, 0};
    if (alpha == 1) {
        return fpi_tensor_activate(reader, x, elu);
    }
    x = fpi_tensor_activate(reader, fpi_tensor_with_scalar(reader, FPI_STEP_DIV, x, alpha), elu);
    return fpi_tensor_with_scalar(reader, FPI_STEP_MUL, x, alpha);
}

static const fpi_tensor *swish(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const float alpha = fpi_node_float(node, "alpha", 1);
    if (alpha == 1) {
        return gated(reader, node, fpi_tensor_apply(reader, FPI_SILU, x));
    }
    const fpi_tensor *sigmoid = fpi_tensor_apply(
        reader, FPI_SIGMOID, fpi_tensor_with_scalar(reader, FPI_STEP_MUL, x, alpha));
    return gated(reader, node, fpi_tensor_binary(reader, FPI_STEP_MUL, x, sigmoid));
}

static const fpi_tensor *thresholded_relu(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *is_off =
        fpi_tensor_with_scalar(reader, FPI_STEP_LESS_EQUAL, x, fpi_node_float(node, "alpha", 1));
    return fpi_tensor_where(reader, is_off, fpi_constant_scalar(reader, 0), x);
}

static bool is_fixed_scalar(const fpi_tensor *bound) {
    return bound == NULL || (bound->is_constant && bound->count == 1 && bound->shape.batch == 0 &&
                             bound->counts_rows == NULL);
}

/* Other bounds take the way of Max and Min, which know what float32 may lose. */
static bool is_float32_scalar(const fpi_reader *reader, const fpi_tensor *bound) {
    if (bound == NULL || !is_fixed_scalar(bound)) {
        return bound == NULL;
    }
    const fpi_float_losses losses = fpi_constant_losses(reader, bound);
    return losses.huge == 0 && losses.tiny == 0;
}

static const fpi_tensor *clip(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *low = fpi_node_input(node, 1);
    const fpi_tensor *high = fpi_node_input(node, 2);
    if (is_float32_scalar(reader, low) && is_float32_scalar(reader, high)) {
        const fpi_activation bounds = {FPI_CLIP,
                                       low != NULL ? (float)fpi_constant_get(low, 0).real
                                                   : fpi_node_float(node, "min", -INFINITY),
                                       high != NULL ? (float)fpi_constant_get(high, 0).real
                                                    : fpi_node_float(node, "max", INFINITY)};
        return isnan(bounds.alpha) || isnan(bounds.beta) ? FPI_REFUSE(reader, "a bound is NaN")
                                                         : fpi_tensor_activate(reader, x, bounds);
    }
    x = low != NULL ? fpi_tensor_binary(reader, FPI_STEP_MAX, x, low) : x;
    return high != NULL ? fpi_tensor_binary(reader, FPI_STEP_MIN, x, high) : x;
}

/* ONNX has no such operator, but tf2onnx writes it for Keras's GELU. */
static const fpi_tensor *erfc_of(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)node;
    const fpi_tensor *one = fpi_constant_scalar(reader, 1);
    return fpi_tensor_binary(reader, FPI_STEP_SUB, one, fpi_tensor_apply(reader, FPI_ERF, x));
}

static const fpi_tensor *reciprocal(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)node;
    return fpi_tensor_binary(reader, FPI_STEP_DIV, fpi_constant_scalar(reader, 1), x);
}

static const fpi_tensor *ceiling(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)node;
    return fpi_tensor_apply(
        reader, FPI_NEG, fpi_tensor_apply(reader, FPI_FLOOR, fpi_tensor_apply(reader, FPI_NEG, x)));
}

static const fpi_tensor *dropout(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    /* These matter only in training. */
    (void)fpi_node_float(node, "ratio", 0);
    (void)fpi_node_int(node, "seed", 0);
    const fpi_tensor *ratio = fpi_node_input(node, 1);
    const fpi_tensor *training = fpi_node_input(node, 2);
    const bool may_train =
        training != NULL && !(is_fixed_scalar(training) && fpi_constant_get(training, 0).real == 0);
    const bool may_drop =
        ratio == NULL || !is_fixed_scalar(ratio) || fpi_constant_get(ratio, 0).real != 0;
    return may_train && may_drop
               ? FPI_REFUSE(reader, "it is in training mode, so it drops values at random; "
                                    "export the model after calling .eval()")
               : x;
}

enum { FLAGS = FPI_ON_FLOATS | FPI_KEEPS_WIDTH };

const fpi_operator fpi_activation_operators[] = {
    {"HardSigmoid", hard_sigmoid, 1, 1, FLAGS, 0},
    {"Gelu", gelu, 1, 1, FLAGS, 0},
    {"GeGLU", gelu, 2, 2, FLAGS, 0},
    {"Celu", celu, 1, 1, FLAGS, 0},
    {"Swish", swish, 1, 1, FLAGS, 0},
    {"SwiGLU", swish, 2, 2, FLAGS, 0},
    {"ThresholdedRelu", thresholded_relu, 1, 1, FLAGS, 0},
    {"Clip", clip, 1, 3, FPI_KEEPS_WIDTH, 0},
    {"Reciprocal", reciprocal, 1, 1, FLAGS, 0},
    {"Erfc", erfc_of, 1, 1, FLAGS, 0},
    {"Ceil", ceiling, 1, 1, FLAGS, 0},
    {"Dropout", dropout, 1, 3, FPI_KEEPS_WIDTH, 0},
    {0},
};
