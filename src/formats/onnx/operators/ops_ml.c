/* The operators of ai.onnx.ml that scikit-learn's pipelines and linear models use. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/integers.h"
#include "formats/onnx/tensors/picking.h"
#include "formats/onnx/tensors/product.h"
#include "formats/onnx/tensors/views.h"

#include <math.h>

/* These operators take integers too, and read a vector as one row. */
static const fpi_tensor *as_rows(fpi_reader *reader, const fpi_tensor *x) {
    if (x->shape.rank == 0 || x->shape.rank > 2) {
        return FPI_REFUSE(reader, "its input has the shape %s, not that of a table",
                          FPI_SHOW_SHAPE(reader, &x->shape));
    }
    const fpi_shape shape = fpi_shape_padded(&x->shape, 2);
    return fpi_tensor_with_type(reader, fpi_tensor_with_shape(reader, x, &shape), FPI_TYPE_FLOAT);
}

/* An attribute with one number, or one for each column; NULL if it is absent. */
static const fpi_tensor *column_attribute(fpi_reader *reader, fpi_node *node, const char *name,
                                          const fpi_tensor *x) {
    const fpi_integers integers = fpi_node_integers(reader, node, name, FPI_NO_INPUT);
    const fpi_tensor *values =
        integers.count > 0 ? fpi_constant_of_integers(reader, integers.items, integers.count)
                           : fpi_node_floats(reader, node, name);
    if (values != NULL && values->count != 1 &&
        (x->shape.rank == 0 || x->shape.rank > 2 ||
         values->count != x->shape.dims[x->shape.rank - 1])) {
        return FPI_MALFORMED(reader, "its %s has %zu values, for an input of shape %s", name,
                             values->count, FPI_SHOW_SHAPE(reader, &x->shape));
    }
    return values;
}

static const fpi_tensor *scaler(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *offset = column_attribute(reader, node, "offset", x);
    const fpi_tensor *scale = column_attribute(reader, node, "scale", x);
    x = fpi_tensor_with_type(reader, x, FPI_TYPE_FLOAT);
    x = offset != NULL ? fpi_tensor_binary(reader, FPI_STEP_SUB, x, offset) : x;
    return scale != NULL ? fpi_tensor_binary(reader, FPI_STEP_MUL, x, scale) : x;
}

static const fpi_tensor *imputer(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *fill = column_attribute(reader, node, "imputed_value_floats", x);
    const float missing = fpi_node_float(node, "replaced_value_float", 0);
    const fpi_tensor *integer_fill = column_attribute(reader, node, "imputed_value_int64s", x);
    const int64_t missing_integer = fpi_node_int(node, "replaced_value_int64", 0);
    const bool is_integer = fpi_type_is_integer(x->type);
    fill = is_integer ? integer_fill : fill;
    if (fill == NULL) {
        return FPI_MALFORMED(reader, "it has no values of its input's type to impute");
    }
    if (is_integer || !isnan(missing)) {
        const fpi_tensor *marker = is_integer
                                       ? fpi_constant_of_integers(reader, &missing_integer, 1)
                                       : fpi_constant_scalar(reader, missing);
        x = fpi_tensor_where(reader, fpi_tensor_equal(reader, x, marker), fill, x);
    }
    /* ONNX's integers are never missing, but a table's may be. */
    return is_integer || isnan(missing)
               ? fpi_tensor_where(reader, fpi_tensor_equal(reader, x, x), x, fill)
               : x;
}

static const fpi_tensor *feature_vectorizer(fpi_reader *reader, fpi_node *node,
                                            const fpi_tensor *x) {
    const fpi_integers widths = fpi_node_integers(reader, node, "inputdimensions", FPI_NO_INPUT);
    const size_t count = node->proto->n_input;
    const fpi_tensor **parts = fpi_reader_allocate(reader, count, sizeof(const fpi_tensor *));
    for (size_t i = 0; parts != NULL && i < count; i++) {
        x = parts[i] = as_rows(reader, fpi_node_input(node, i));
        if (x == NULL || widths.count != count || widths.items[i] != (int64_t)x->shape.dims[1]) {
            return FPI_REFUSE(reader, "its inputdimensions are not the widths of its inputs");
        }
    }
    return fpi_tensor_concat(reader, parts, count, 1);
}

static const fpi_tensor *normalizer(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_text norm = fpi_node_text(node, "norm", "MAX");
    const fpi_tensor *rows = as_rows(reader, x);
    const fpi_axes columns = fpi_axis(1);
    if (fpi_text_is(norm, "MAX")) {
        /* ONNX and ONNX Runtime divide by the largest value, not the largest magnitude. */
        rows = fpi_tensor_divide_unless_zero(
            reader, rows, fpi_tensor_reduce(reader, FPI_REDUCE_MAX, rows, columns));
    } else if (fpi_text_is_one_of(norm, "L1 L2")) {
        rows = fpi_tensor_normalize(
            reader, fpi_text_is(norm, "L1") ? FPI_L1_NORMALIZE : FPI_L2_NORMALIZE, rows, columns);
    } else {
        return FPI_REFUSE(reader, "the norm \"%s\" is unknown", FPI_SHOW(norm));
    }
    return fpi_tensor_with_shape(reader, rows, &x->shape);
}

static const fpi_tensor *binarizer(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *threshold = fpi_constant_scalar(reader, fpi_node_float(node, "threshold", 0));
    return fpi_tensor_with_type(reader, fpi_tensor_binary(reader, FPI_STEP_LESS, threshold, x),
                                x->type);
}

static const fpi_tensor *linear(fpi_reader *reader, fpi_node *node, const fpi_tensor *rows,
                                size_t outputs) {
    const fpi_tensor *coefficients = fpi_node_floats(reader, node, "coefficients");
    const fpi_tensor *intercepts = fpi_node_floats(reader, node, "intercepts");
    if (rows == NULL || coefficients == NULL || outputs == 0 ||
        coefficients->count % outputs != 0 ||
        (intercepts != NULL && intercepts->count != outputs)) {
        return FPI_MALFORMED(reader, "its coefficients and intercepts don't make %zu output(s)",
                             outputs);
    }
    const fpi_shape shape = {.rank = 2, .dims = {outputs, coefficients->count / outputs}};
    const fpi_tensor *weights =
        fpi_tensor_transpose_matrix(reader, fpi_tensor_with_shape(reader, coefficients, &shape));
    return fpi_tensor_product(reader, rows, weights, intercepts);
}

static const fpi_tensor *post_transform(fpi_reader *reader, fpi_node *node,
                                        const fpi_tensor *scores) {
    const fpi_text transform = fpi_node_text(node, "post_transform", "NONE");
    if (scores == NULL || fpi_text_is(transform, "NONE")) {
        return scores;
    }
    const size_t outputs = scores->shape.dims[1];
    /* Runtimes disagree on what a transform does to a single column. */
    if (outputs == 1 || !fpi_text_is_one_of(transform, "SOFTMAX LOGISTIC")) {
        return FPI_REFUSE(reader, "the post_transform \"%s\" of %zu column(s) is not supported",
                          FPI_SHOW(transform), outputs);
    }
    return fpi_text_is(transform, "SOFTMAX")
               ? fpi_tensor_normalize(reader, FPI_SOFTMAX, scores, fpi_axis(1))
               : fpi_tensor_apply(reader, FPI_SIGMOID, scores);
}

static const fpi_tensor *linear_regressor(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t targets = (size_t)fpi_node_int(node, "targets", 1);
    return post_transform(reader, node, linear(reader, node, as_rows(reader, x), targets));
}

/* As in ONNX Runtime, the label is that of the largest score before its transform. */
static const fpi_tensor *linear_classifier(fpi_reader *reader, fpi_node *node,
                                           const fpi_tensor *x) {
    /* This tells how the model was trained; post_transform tells what to compute. */
    (void)fpi_node_int(node, "multi_class", 0);
    const fpi_labels labels = fpi_node_labels(node);
    const fpi_tensor *scores = linear(reader, node, as_rows(reader, x), labels.count);
    fpi_node_set_output(node, 1, post_transform(reader, node, scores));
    if (scores == NULL) {
        return NULL;
    }
    const fpi_shape shape = fpi_shape_without(&scores->shape, fpi_axis(1));
    node->class_index =
        fpi_tensor_with_shape(reader, fpi_tensor_argmax(reader, scores, 1, false), &shape);
    const bool is_read = node->outputs[0] != NULL && node->outputs[0]->is_needed &&
                         labels.integers != NULL && !scores->is_constant;
    return is_read
               ? fpi_tensor_look_up(reader,
                                    fpi_constant_of_integers(reader, labels.integers, labels.count),
                                    node->class_index)
               : NULL;
}

static const fpi_tensor *zip_map(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t labels = fpi_node_labels(node).count;
    return x->count == labels
               ? x
               : FPI_MALFORMED(reader, "it has %zu labels for %zu columns", labels, x->count);
}

static const fpi_tensor *feature_extractor(fpi_reader *reader, fpi_node *node,
                                           const fpi_tensor *x) {
    const fpi_tensor *indices = fpi_node_input(node, 1);
    if (!indices->is_constant && x->shape.rank == 1) {
        const fpi_shape in_a_row = {
            2, {1, indices->count}, indices->shape.batch != 0 ? fpi_axis(1) : 0};
        return fpi_tensor_with_shape(reader, fpi_tensor_look_up(reader, x, indices), &in_a_row);
    }
    const fpi_integers columns = fpi_node_integers(reader, node, "indices", 1);
    const fpi_shape shape = fpi_shape_padded(&x->shape, x->shape.rank < 2 ? 2 : x->shape.rank);
    return fpi_tensor_gather(reader, fpi_tensor_with_shape(reader, x, &shape), shape.rank - 1,
                             columns.items, columns.count);
}

const fpi_operator fpi_ml_operators[] = {
    {"Scaler", scaler, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"Imputer", imputer, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"FeatureVectorizer", feature_vectorizer, 1, FPI_ANY_INPUTS, 0, 0},
    {"Normalizer", normalizer, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"Binarizer", binarizer, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"LinearRegressor", linear_regressor, 1, 1, 0, 0},
    {"LinearClassifier", linear_classifier, 1, 1, 0, 0},
    {"ZipMap", zip_map, 1, 1, 0, 0},
    {"ArrayFeatureExtractor", feature_extractor, 2, 2, 0, 0},
    {0},
};
