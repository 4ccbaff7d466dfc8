/* Operators that go along an axis in order: running sums, and the largest few. */
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/integers.h"
#include "formats/onnx/tensors/picking.h"
#include "formats/onnx/tensors/views.h"

/* Moved by `distance` along the axis, with zeros coming in. */
static const fpi_tensor *shifted(fpi_reader *reader, const fpi_tensor *x, size_t axis,
                                 int64_t distance) {
    uint32_t *map = x != NULL ? fpi_allocate_map(reader, &x->shape) : NULL;
    if (map == NULL) {
        return NULL;
    }
    const int64_t length = (int64_t)x->shape.dims[axis];
    const int64_t inner = (int64_t)fpi_shape_product(&x->shape, axis + 1, x->shape.rank);
    for (int64_t i = 0; i < (int64_t)x->count; i++) {
        const int64_t from = i / inner % length - distance;
        map[i] = (uint32_t)(from >= 0 && from < length ? i - distance * inner : (int64_t)x->count);
    }
    const fpi_shape both = fpi_vector_shape(x->count + 1);
    const fpi_tensor *zero = fpi_tensor_with_type(reader, fpi_constant_scalar(reader, 0), x->type);
    return fpi_tensor_take(
        reader, fpi_tensor_join(reader, (const fpi_tensor *[]){x, zero}, 2, &both), map, &x->shape);
}

/* By doubling. A triangle of weights would carry a later infinity into the earlier sums. */
static const fpi_tensor *running_sum(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_integers listed = fpi_node_integers(reader, node, "axis", 1);
    const size_t axis =
        fpi_resolve_axis(reader, listed.count == 1 ? listed.items[0] : FPI_MAX_RANK, x->shape.rank);
    const int64_t sign = fpi_node_int(node, "reverse", 0) != 0 ? -1 : 1;
    if (!fpi_tensor_check_within_row(reader, x, fpi_axis(axis))) {
        return NULL;
    }
    const int64_t length = (int64_t)x->shape.dims[axis];
    x = fpi_node_int(node, "exclusive", 0) != 0 ? shifted(reader, x, axis, sign) : x;
    for (int64_t distance = 1; distance < length; distance *= 2) {
        x = fpi_tensor_if_exact(
            reader,
            fpi_tensor_binary(reader, FPI_STEP_ADD, x, shifted(reader, x, axis, sign * distance)));
    }
    return x;
}

/* Each round takes the first of the largest that are left. */
static const fpi_tensor *top_k(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, -1);
    const fpi_integers given = fpi_node_integers(reader, node, "K", 1);
    const size_t count = (size_t)(given.count == 1 ? given.items[0] : fpi_node_int(node, "k", 0));
    const fpi_activation_kind order =
        fpi_node_int(node, "largest", 1) != 0 ? FPI_IDENTITY : FPI_NEG;
    (void)fpi_node_int(node, "sorted", 1);
    if (!fpi_tensor_check_within_row(reader, x, fpi_axis(axis)) || count == 0 ||
        count > x->shape.dims[axis]) {
        return FPI_MALFORMED(reader, "its k must be from 1 to the length of its axis");
    }
    const size_t last = x->shape.rank - 1;
    const fpi_tensor *numbers = fpi_constant_steps(reader, x->shape.dims[axis], 1);
    const fpi_tensor *left = fpi_tensor_apply(
        reader, order,
        fpi_tensor_move_last(reader, fpi_tensor_with_type(reader, x, FPI_TYPE_DOUBLE),
                             fpi_axis(axis)));
    const fpi_tensor **values = fpi_reader_allocate(reader, 2 * count, sizeof(const fpi_tensor *));
    const fpi_tensor *taken = fpi_constant_scalar(reader, 0);
    for (size_t i = 0; i < count && values != NULL && reader->status == FWDPROP_OK; i++) {
        values[i] = fpi_tensor_reduce(reader, FPI_REDUCE_MAX, left, fpi_axis(last));
        /* A score of -infinity may equal those that were taken. And NaN in the row is to stay. */
        const fpi_tensor *is_next = fpi_tensor_binary(
            reader, FPI_STEP_SUB,
            fpi_tensor_with_type(reader, fpi_tensor_equal(reader, left, values[i]), FPI_TYPE_FLOAT),
            taken);
        is_next = fpi_tensor_where(reader, fpi_tensor_equal(reader, values[i], values[i]), is_next,
                                   values[i]);
        values[count + i] = fpi_tensor_argmax(reader, is_next, last, false);
        taken = fpi_tensor_where(reader, fpi_tensor_equal(reader, values[count + i], numbers),
                                 fpi_constant_scalar(reader, 1), taken);
        left = fpi_tensor_where(reader, taken, fpi_constant_scalar(reader, -INFINITY), left);
    }
    if (reader->status != FWDPROP_OK) {
        return NULL;
    }
    fpi_node_set_output(
        node, 1,
        fpi_tensor_move_back(reader, fpi_tensor_concat(reader, values + count, count, last), axis));
    const fpi_tensor *largest =
        fpi_tensor_apply(reader, order, fpi_tensor_concat(reader, values, count, last));
    return fpi_tensor_with_type(reader, fpi_tensor_move_back(reader, largest, axis), x->type);
}

const fpi_operator fpi_order_operators[] = {
    {"CumSum", running_sum, 2, 2, FPI_ON_WHOLES, 0},
    {"TopK", top_k, 1, 2, FPI_ON_WHOLES, 0},
    {0},
};
