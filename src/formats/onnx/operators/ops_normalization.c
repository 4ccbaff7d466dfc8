/* Operators that work along axes of a row: reductions, softmax and normalisations. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/views.h"

#include <inttypes.h>

static const fpi_tensor *reduce(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_integers listed = fpi_node_integers(reader, node, "axes", 1);
    const bool keeps_axes = fpi_node_int(node, "keepdims", 1) != 0;
    const bool empty_means_none = fpi_node_int(node, "noop_with_empty_axes", 0) != 0;
    const fpi_axes axes = listed.count > 0 || empty_means_none
                              ? fpi_resolve_axes(reader, listed, x->shape.rank)
                              : fpi_axes_from(&x->shape, 0);
    const fpi_tensor *result = fpi_tensor_with_type(
        reader, fpi_tensor_reduce(reader, (fpi_reduction)node->variant, x, axes), x->type);
    const fpi_shape without = fpi_shape_without(&x->shape, axes);
    return keeps_axes ? result : fpi_tensor_with_shape(reader, result, &without);
}

/* The variant is the activation that makes the wanted element the largest. */
static const fpi_tensor *arg_extreme(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, 0);
    const bool keeps_axis = fpi_node_int(node, "keepdims", 1) != 0;
    const bool takes_last = fpi_node_int(node, "select_last_index", 0) != 0;
    const fpi_shape without = fpi_shape_without(&x->shape, fpi_axis(axis));
    if (node->variant == FPI_NEG) {
        x = fpi_tensor_apply(reader, FPI_NEG, fpi_tensor_with_type(reader, x, FPI_TYPE_DOUBLE));
    }
    const fpi_tensor *result = fpi_tensor_argmax(reader, x, axis, takes_last);
    return keeps_axis ? result : fpi_tensor_with_shape(reader, result, &without);
}

static const fpi_tensor *softmax(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const bool flattens = reader->graph->opset < 13;
    const size_t axis = fpi_node_axis(reader, node, x, flattens ? 1 : -1);
    return fpi_tensor_normalize(reader, (fpi_activation_kind)node->variant, x,
                                flattens ? fpi_axes_from(&x->shape, axis) : fpi_axis(axis));
}

static const fpi_tensor *lp_normalization(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, -1);
    const int64_t p = fpi_node_int(node, "p", 2);
    if (p != 1 && p != 2) {
        return FPI_MALFORMED(reader, "its p is %" PRId64 ", not 1 or 2", p);
    }
    return fpi_tensor_normalize(reader, p == 1 ? FPI_L1_NORMALIZE : FPI_L2_NORMALIZE, x,
                                fpi_axis(axis));
}

static const fpi_tensor *deviation(fpi_reader *reader, fpi_node *node, const fpi_tensor *variance) {
    const float epsilon = fpi_node_float(node, "epsilon", 1e-5F);
    return fpi_tensor_apply(reader, FPI_SQRT,
                            fpi_tensor_with_scalar(reader, FPI_STEP_ADD, variance, epsilon));
}

/* x over its root mean square, times `scale`. */
static const fpi_tensor *rescale(fpi_reader *reader, fpi_node *node, const fpi_tensor *x,
                                 fpi_axes axes, const fpi_tensor *scale) {
    const fpi_tensor *squares = fpi_tensor_reduce(reader, FPI_REDUCE_MEAN_OF_SQUARES, x, axes);
    x = fpi_tensor_binary(reader, FPI_STEP_DIV, x, deviation(reader, node, squares));
    return fpi_tensor_binary(reader, FPI_STEP_MUL, x, scale);
}

/* NULL, without a failure, unless `parameter` is a constant that x's shape holds. */
static const float *for_each_column(fpi_reader *reader, const fpi_tensor *parameter,
                                    const fpi_tensor *x) {
    fpi_shape shape = x->shape;
    const bool fits = parameter != NULL && parameter->is_constant &&
                      fpi_shape_broadcast(reader, &shape, &parameter->shape) &&
                      shape.rank == x->shape.rank && shape.batch == x->shape.batch &&
                      fpi_shape_count(&shape) == x->count &&
                      fpi_reader_charge(reader, x->count, sizeof(float));
    return fits ? fpi_constant_floats(reader, fpi_tensor_broadcast(reader, parameter, &shape))
                : NULL;
}

/* `bias` may be NULL. */
static const fpi_tensor *standardize(fpi_reader *reader, fpi_node *node, const fpi_tensor *x,
                                     fpi_axes axes, const fpi_tensor *scale,
                                     const fpi_tensor *bias) {
    if (x == NULL || !fpi_tensor_check_within_row(reader, x, axes)) {
        return NULL;
    }
    if (fpi_tensor_is_row_along(x, axes)) {
        const float *scales = for_each_column(reader, scale, x);
        const float *biases = for_each_column(reader, bias, x);
        if (scales != NULL && (bias == NULL || biases != NULL)) {
            const float epsilon = fpi_node_float(node, "epsilon", 1e-5F);
            return fpi_tensor_of_step(
                reader, fpi_model_add_layer_norm(reader->model, x->value, scales, biases, epsilon),
                &x->shape, x->type);
        }
    }
    x = fpi_tensor_binary(reader, FPI_STEP_SUB, x,
                          fpi_tensor_reduce(reader, FPI_REDUCE_MEAN, x, axes));
    x = rescale(reader, node, x, axes, scale);
    return bias != NULL ? fpi_tensor_binary(reader, FPI_STEP_ADD, x, bias) : x;
}

static fpi_axes trailing_axes(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    /* The precision of the statistics; ours is always float32. */
    (void)fpi_node_int(node, "stash_type", 1);
    return fpi_axes_from(&x->shape, fpi_node_axis(reader, node, x, -1));
}

static const fpi_tensor *layer_norm(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_axes axes = trailing_axes(reader, node, x);
    if (fpi_node_needs_output(node, 1) || fpi_node_needs_output(node, 2)) {
        const fpi_tensor *mean = fpi_tensor_reduce(reader, FPI_REDUCE_MEAN, x, axes);
        const fpi_tensor *centred = fpi_tensor_binary(reader, FPI_STEP_SUB, x, mean);
        const fpi_tensor *divisor = deviation(
            reader, node, fpi_tensor_reduce(reader, FPI_REDUCE_MEAN_OF_SQUARES, centred, axes));
        fpi_node_set_output(node, 1, mean);
        fpi_node_set_output(
            node, 2,
            fpi_tensor_binary(reader, FPI_STEP_DIV, fpi_constant_scalar(reader, 1), divisor));
    }
    return standardize(reader, node, x, axes, fpi_node_input(node, 1), fpi_node_input(node, 2));
}

static const fpi_tensor *rms_norm(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    return rescale(reader, node, x, trailing_axes(reader, node, x), fpi_node_input(node, 1));
}

/* An input that has an element for each channel, shaped to lie along axis 1 of x. */
static const fpi_tensor *channel_input(fpi_reader *reader, const fpi_node *node, size_t index) {
    const fpi_shape *x = &fpi_node_input(node, 0)->shape;
    const fpi_tensor *parameter = fpi_node_input(node, index);
    fpi_shape shape = parameter->shape;
    const size_t channels = x->rank > 1 ? fpi_shape_full_size(reader, x, 1) : 1;
    if (shape.rank == 0 || fpi_shape_full_size(reader, &shape, 0) != channels) {
        return fpi_axes_has(x->batch, 1)
                   ? FPI_MIXES_ROWS(reader, "it takes the batch axis for its channels")
                   : FPI_MALFORMED(reader, "its input %zu doesn't have %zu channels", index,
                                   channels);
    }
    while (shape.rank + 1 < x->rank) {
        shape.dims[shape.rank++] = 1;
    }
    return fpi_tensor_with_shape(reader, parameter, &shape);
}

static const fpi_tensor *instance_norm(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *scale = channel_input(reader, node, 1);
    const fpi_tensor *bias = channel_input(reader, node, 2);
    return standardize(reader, node, x, fpi_axes_from(&x->shape, 2), scale, bias);
}

static const fpi_tensor *batch_norm(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    /* Momentum is for training, and the parameters' own shapes show what `spatial` says. */
    (void)fpi_node_float(node, "momentum", 0);
    (void)fpi_node_int(node, "spatial", 1);
    bool is_training = fpi_node_int(node, "training_mode", 0) != 0;
    for (size_t i = 1; i < node->proto->n_output; i++) {
        is_training = is_training || node->outputs[i] != NULL;
    }
    if (is_training) {
        return FPI_MIXES_ROWS(reader, "it is in training mode; export after calling .eval()");
    }
    const fpi_tensor *scale = channel_input(reader, node, 1);
    const fpi_tensor *bias = channel_input(reader, node, 2);
    const fpi_tensor *mean = channel_input(reader, node, 3);
    const fpi_tensor *variance = channel_input(reader, node, 4);
    const fpi_tensor *factor =
        fpi_tensor_binary(reader, FPI_STEP_DIV, scale, deviation(reader, node, variance));
    x = fpi_tensor_binary(reader, FPI_STEP_SUB, x, mean);
    x = fpi_tensor_binary(reader, FPI_STEP_MUL, x, factor);
    return fpi_tensor_binary(reader, FPI_STEP_ADD, x, bias);
}

enum { FLAGS = FPI_ON_FLOATS | FPI_KEEPS_WIDTH };

const fpi_operator fpi_normalization_operators[] = {
    {"Softmax", softmax, 1, 1, FLAGS, FPI_SOFTMAX},
    {"LogSoftmax", softmax, 1, 1, FLAGS, FPI_LOG_SOFTMAX},
    {"BatchNormalization", batch_norm, 5, 5, FLAGS, 0},
    {"LayerNormalization", layer_norm, 2, 3, FLAGS, 0},
    {"RMSNormalization", rms_norm, 2, 2, FLAGS, 0},
    {"InstanceNormalization", instance_norm, 3, 3, FLAGS, 0},
    {"LpNormalization", lp_normalization, 1, 1, FLAGS, 0},
    {"ArgMax", arg_extreme, 1, 1, 0, FPI_IDENTITY},
    {"ArgMin", arg_extreme, 1, 1, 0, FPI_NEG},
    {"ReduceSum", reduce, 1, 2, FPI_ON_WHOLES, FPI_REDUCE_SUM},
    {"ReduceMean", reduce, 1, 2, FPI_ON_FLOATS, FPI_REDUCE_MEAN},
    {"ReduceMax", reduce, 1, 2, 0, FPI_REDUCE_MAX},
    {"ReduceMin", reduce, 1, 2, FPI_ON_WHOLES, FPI_REDUCE_MIN},
    {"ReduceProd", reduce, 1, 2, FPI_ON_FLOATS, FPI_REDUCE_PRODUCT},
    {"ReduceSumSquare", reduce, 1, 2, FPI_ON_FLOATS, FPI_REDUCE_SUM_OF_SQUARES},
    {"ReduceL1", reduce, 1, 2, FPI_ON_FLOATS, FPI_REDUCE_L1},
    {"ReduceL2", reduce, 1, 2, FPI_ON_FLOATS, FPI_REDUCE_L2},
    {"ReduceLogSumExp", reduce, 1, 2, FPI_ON_FLOATS, FPI_REDUCE_LOG_SUM_EXP},
    {0},
};
