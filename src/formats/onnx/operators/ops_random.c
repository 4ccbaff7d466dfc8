/* Random samples, which load only as their most likely values. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/views.h"

/* The type of the samples, or 0 after a failure. */
static int sample_type(fpi_reader *reader, fpi_node *node, int otherwise) {
    (void)fpi_node_float(node, "seed", 0);
    const int64_t type = fpi_node_int(node, "dtype", otherwise);
    if (!reader->graph->is_deterministic) {
        (void)FPI_REFUSE(reader, "it draws random samples; pass the option `deterministic` to take "
                                 "the most likely ones");
    } else if (!fpi_type_is_float(type) && !fpi_type_is_integer(type)) {
        (void)FPI_REFUSE(reader, "its dtype is not supported");
    }
    return reader->status == FWDPROP_OK ? (int)type : 0;
}

enum { NORMAL, UNIFORM };

/* Of a uniform range it takes the middle, so that noise added to scores leaves their order. */
static const fpi_tensor *noise(fpi_reader *reader, fpi_node *node, const fpi_tensor *like) {
    const int type = sample_type(reader, node, like != NULL ? like->type : FPI_TYPE_FLOAT);
    (void)fpi_node_float(node, "scale", 1);
    const float centre = node->variant == NORMAL ? fpi_node_float(node, "mean", 0)
                                                 : fpi_node_float(node, "low", 0) / 2 +
                                                       fpi_node_float(node, "high", 1) / 2;
    const fpi_integers sizes = fpi_node_integers(reader, node, "shape", FPI_NO_INPUT);
    fpi_shape shape = like != NULL ? like->shape : (fpi_shape){0};
    if (type == 0 ||
        (like == NULL && !fpi_shape_from_sizes(reader, sizes.items, NULL, sizes.count, &shape))) {
        return NULL;
    }
    return fpi_tensor_with_type(
        reader, fpi_tensor_broadcast(reader, fpi_constant_scalar(reader, centre), &shape), type);
}

static const fpi_tensor *multinomial(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const int type = sample_type(reader, node, FPI_ONNX__DATA_TYPE__INT32);
    fpi_shape shape = x->shape;
    shape.dims[1] = (size_t)fpi_node_int(node, "sample_size", 1);
    if (type == 0 || shape.rank != 2 || !fpi_shape_check(reader, &shape)) {
        return FPI_MALFORMED(reader, "its input must be a matrix");
    }
    return fpi_tensor_with_type(
        reader, fpi_tensor_broadcast(reader, fpi_tensor_argmax(reader, x, 1, false), &shape), type);
}

static const fpi_tensor *bernoulli(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const int type = sample_type(reader, node, x->type);
    return fpi_tensor_with_type(
        reader, fpi_tensor_binary(reader, FPI_STEP_LESS, fpi_constant_scalar(reader, 0.5F), x),
        type);
}

const fpi_operator fpi_random_operators[] = {
    {"RandomNormal", noise, 0, 0, 0, NORMAL},
    {"RandomNormalLike", noise, 1, 1, 0, NORMAL},
    {"RandomUniform", noise, 0, 0, 0, UNIFORM},
    {"RandomUniformLike", noise, 1, 1, 0, UNIFORM},
    {"Multinomial", multinomial, 1, 1, FPI_ON_FLOATS, 0},
    {"Bernoulli", bernoulli, 1, 1, FPI_ON_FLOATS, 0},
    {0},
};
