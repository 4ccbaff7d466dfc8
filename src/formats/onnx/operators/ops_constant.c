/* Operators that make constants, or that load only when their inputs are constants. */
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/stored.h"
#include "formats/onnx/tensors/views.h"

#include <math.h>

static const fpi_tensor *as_scalar(fpi_reader *reader, const fpi_tensor *tensor) {
    return fpi_tensor_with_shape(reader, tensor, &(fpi_shape){0});
}

/* The usual form, with a tensor, is treated as an initializer and does not come here. */
static const fpi_tensor *constant(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)x;
    const FpiOnnx__Attribute *value = fpi_node_attribute(node, "value_float", FPI_ATTRIBUTE(FLOAT));
    if (value != NULL) {
        return fpi_constant_scalar(reader, value->f);
    }
    value = fpi_node_attribute(node, "value_int", FPI_ATTRIBUTE(INT));
    if (value != NULL) {
        return as_scalar(reader, fpi_constant_of_integers(reader, &value->i, 1));
    }
    value = fpi_node_attribute(node, "value_floats", FPI_ATTRIBUTE(FLOATS));
    if (value != NULL) {
        return fpi_constant_of_floats(reader, value->floats, value->n_floats);
    }
    value = fpi_node_attribute(node, "value_ints", FPI_ATTRIBUTE(INTS));
    return value != NULL ? fpi_constant_of_integers(reader, value->ints, value->n_ints)
                         : FPI_REFUSE(reader, "it must hold one dense array of numbers");
}

static const fpi_tensor *constant_of_shape(fpi_reader *reader, fpi_node *node,
                                           const fpi_tensor *x) {
    (void)x;
    const FpiOnnx__Attribute *value = fpi_node_attribute(node, "value", FPI_ATTRIBUTE(TENSOR));
    const fpi_tensor *fill = value != NULL && value->t != NULL ? fpi_stored_tensor(reader, value->t)
                                                               : fpi_constant_scalar(reader, 0);
    if (fill == NULL || fill->count != 1) {
        return FPI_MALFORMED(reader, "its value must be one number");
    }
    const fpi_integers sizes = fpi_node_sizes(reader, node, "shape", 0);
    fpi_shape shape;
    return fpi_shape_from_sizes(reader, sizes.items, sizes.counts_rows, sizes.count, &shape)
               ? fpi_tensor_broadcast(reader, as_scalar(reader, fill), &shape)
               : NULL;
}

static size_t clamp_axis(int64_t axis, size_t rank) {
    axis = axis < 0 ? axis + (int64_t)rank : axis;
    return axis < 0 ? 0 : fpi_min((size_t)axis, rank);
}

static const fpi_tensor *shape_of(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t first = clamp_axis(fpi_node_int(node, "start", 0), x->shape.rank);
    const size_t end = clamp_axis(fpi_node_int(node, "end", FPI_MAX_RANK), x->shape.rank);
    const fpi_shape shape = fpi_vector_shape(end > first ? end - first : 0);
    fpi_tensor *sizes = fpi_constant_new(reader, &shape, FPI_TYPE_INT64, x->shape.batch != 0);
    for (size_t axis = first; sizes != NULL && axis < end; axis++) {
        fpi_number size = fpi_integer_number((int64_t)fpi_shape_full_size(reader, &x->shape, axis));
        size.counts_rows = fpi_axes_has(x->shape.batch, axis);
        fpi_constant_set(sizes, axis - first, size);
    }
    return sizes;
}

static const fpi_tensor *size_of(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)node;
    const bool has_batch = x->shape.batch != 0;
    fpi_tensor *total = fpi_constant_new(reader, &(fpi_shape){0}, FPI_TYPE_INT64, has_batch);
    fpi_number size = fpi_integer_number((int64_t)(x->count * (has_batch ? reader->batch : 1)));
    size.counts_rows = has_batch;
    if (total != NULL) {
        fpi_constant_set(total, 0, size);
    }
    return total;
}

static bool check_constant_inputs(fpi_reader *reader, const fpi_node *node) {
    for (size_t i = 0; i < node->proto->n_input; i++) {
        if (!fpi_node_input(node, i)->is_constant) {
            (void)FPI_REFUSE(reader, "it is supported only on constants and shapes");
        }
    }
    return reader->status == FWDPROP_OK;
}

static bool numbers_the_rows(const fpi_reader *reader, const fpi_node *node) {
    const double wanted[] = {0, (double)reader->batch, 1};
    bool is_so = true;
    for (size_t i = 0; i < FPI_COUNT_OF(wanted) && is_so; i++) {
        const fpi_tensor *input = fpi_node_input(node, i);
        is_so = input->count == 1 && fpi_constant_get(input, 0).real == wanted[i] &&
                fpi_constant_get(input, 0).counts_rows == (i == 1);
    }
    return is_so;
}

static const fpi_tensor *range(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)fpi_node_int(node, "stash_type", 1);
    if (check_constant_inputs(reader, node) && numbers_the_rows(reader, node)) {
        fpi_tensor *number =
            fpi_constant_new(reader, &(fpi_shape){1, {1}, fpi_axis(0)}, x->type, true);
        if (number != NULL) {
            fpi_constant_set(number, 0, (fpi_number){FPI_ROW_NUMBER, FPI_ROW_NUMBER, true});
        }
        return number;
    }
    double bounds[3] = {0};
    for (size_t i = 0; i < FPI_COUNT_OF(bounds); i++) {
        const fpi_tensor *input = fpi_node_input(node, i);
        if (!check_constant_inputs(reader, node) || !fpi_constant_check_fixed(reader, input) ||
            input->count != 1) {
            return FPI_MALFORMED(reader, "its inputs must be single numbers");
        }
        bounds[i] = fpi_constant_get(input, 0).real;
    }
    const double count = ceil((bounds[1] - bounds[0]) / bounds[2]);
    if (!(count <= (double)FPI_MAX_PARAMETERS)) {
        return FPI_MALFORMED(reader, "it has too many elements");
    }
    const fpi_shape shape = fpi_vector_shape(count > 0 ? (size_t)count : 0);
    fpi_tensor *numbers = fpi_constant_new(reader, &shape, FPI_TYPE_DOUBLE, false);
    for (size_t i = 0; numbers != NULL && i < numbers->count; i++) {
        fpi_constant_set(numbers, i, (fpi_number){.real = bounds[0] + (double)i * bounds[2]});
    }
    return fpi_tensor_with_type(reader, numbers, x->type);
}

static const fpi_tensor *eye_like(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const int64_t diagonal = fpi_node_int(node, "k", 0);
    const int64_t type = fpi_node_int(node, "dtype", x->type);
    if (x->shape.rank != 2 || x->shape.batch != 0 ||
        !(fpi_type_is_float(type) || fpi_type_is_integer(type))) {
        return FPI_REFUSE(reader, "it needs a matrix of numbers that has no batch axis");
    }
    fpi_tensor *eye = fpi_constant_new(reader, &x->shape, (int)type, false);
    const int64_t width = (int64_t)x->shape.dims[1];
    for (int64_t i = 0; eye != NULL && i < (int64_t)eye->count; i++) {
        fpi_constant_set(eye, (size_t)i, fpi_integer_number(i % width - i / width == diagonal));
    }
    return eye;
}

const fpi_operator fpi_constant_operators[] = {
    {"EyeLike", eye_like, 1, 1, 0, 0},
    {"Constant", constant, 0, 0, 0, 0},
    {"ConstantOfShape", constant_of_shape, 1, 1, 0, 0},
    {"Shape", shape_of, 1, 1, 0, 0},
    {"Size", size_of, 1, 1, 0, 0},
    {"Range", range, 3, 3, 0, 0},
    {0},
};
