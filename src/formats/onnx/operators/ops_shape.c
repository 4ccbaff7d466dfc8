/* Operators that give a tensor another shape. */
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/views.h"

static const fpi_tensor *identity(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    (void)reader;
    (void)node;
    return x;
}

static size_t full_product(const fpi_reader *reader, const fpi_shape *shape, size_t first,
                           size_t end) {
    size_t product = 1;
    for (size_t axis = first; axis < end; axis++) {
        product *= fpi_shape_full_size(reader, shape, axis);
    }
    return product;
}

/* `shape` has sizes as the file sees them, and as many elements as x. Rows stay apart if one of
 * its axes starts where x's batch axis does, and divides among them. */
static const fpi_tensor *reshape_to(fpi_reader *reader, const fpi_tensor *x, fpi_shape shape) {
    if (x->shape.batch == 0) {
        return fpi_tensor_with_shape(reader, x, &shape);
    }
    const size_t before = fpi_shape_product(&x->shape, 0, fpi_lowest_bit(x->shape.batch));
    for (size_t axis = 0; axis < shape.rank; axis++) {
        if (fpi_shape_product(&shape, 0, axis) == before && shape.dims[axis] % reader->batch == 0) {
            shape.dims[axis] /= reader->batch;
            shape.batch = fpi_axis(axis);
            return fpi_tensor_with_shape(reader, x, &shape);
        }
    }
    return FPI_REFUSE(reader, "it mixes rows: %s becomes %s", FPI_SHOW_SHAPE(reader, &x->shape),
                      FPI_SHOW_SHAPE(reader, &shape));
}

static const fpi_tensor *reshape(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_integers sizes = fpi_node_sizes(reader, node, "shape", 1);
    const bool zero_copies = fpi_node_int(node, "allowzero", 0) == 0;
    if (!sizes.is_given || !fpi_shape_check_rank(reader, sizes.count)) {
        return NULL;
    }
    fpi_shape shape = {.rank = sizes.count};
    size_t *inferred = NULL;
    size_t known = 1;
    for (size_t axis = 0; axis < shape.rank; axis++) {
        const int64_t size = sizes.items[axis];
        const bool copies = size == 0 && zero_copies;
        if (size < -1 || (size == -1 && inferred != NULL) || (copies && axis >= x->shape.rank)) {
            return FPI_MALFORMED(reader, "size %zu of its new shape is not valid", axis);
        }
        inferred = size == -1 ? &shape.dims[axis] : inferred;
        shape.dims[axis] = size == -1 ? 1
                           : copies   ? fpi_shape_full_size(reader, &x->shape, axis)
                                      : (size_t)size;
        if (!fpi_checked_mul(known, shape.dims[axis], &known)) {
            return FPI_MALFORMED(reader, "its new shape overflows");
        }
    }
    const size_t total = full_product(reader, &x->shape, 0, x->shape.rank);
    if (inferred != NULL && known > 0 && total % known == 0) {
        *inferred = total / known;
    } else if (inferred != NULL || known != total) {
        if (x->shape.batch == 0) {
            return FPI_MALFORMED(reader, "%s can't become %s", FPI_SHOW_SHAPE(reader, &x->shape),
                                 FPI_SHOW_SHAPE(reader, &shape));
        }
        const bool is_whole_rows = inferred == NULL && x->count > 0 && known % x->count == 0;
        reader->implied_batch = is_whole_rows ? known / x->count : 0;
        return FPI_MIXES_ROWS(reader, "its new shape only suits some numbers of them");
    }
    return reshape_to(reader, x, shape);
}

static const fpi_tensor *flatten(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t rank = x->shape.rank;
    const int64_t named = fpi_node_int(node, "axis", 1);
    const size_t axis = named == (int64_t)rank ? rank : fpi_resolve_axis(reader, named, rank);
    const fpi_shape shape = {.rank = 2,
                             .dims = {full_product(reader, &x->shape, 0, axis),
                                      full_product(reader, &x->shape, axis, rank)}};
    return reshape_to(reader, x, shape);
}

static const fpi_tensor *squeeze(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_integers listed = fpi_node_integers(reader, node, "axes", 1);
    fpi_axes units = 0;
    for (size_t axis = 0; axis < x->shape.rank; axis++) {
        units |= fpi_shape_full_size(reader, &x->shape, axis) == 1 ? fpi_axis(axis) : 0;
    }
    const fpi_axes axes =
        listed.count > 0 ? fpi_resolve_axes(reader, listed, x->shape.rank) : units;
    if ((axes & x->shape.batch) != 0) {
        reader->implied_batch = 1;
        return FPI_MIXES_ROWS(reader, "it removes the batch axis");
    }
    if ((axes & ~units) != 0) {
        return FPI_MALFORMED(reader, "it removes an axis of %s whose size is not 1",
                             FPI_SHOW_SHAPE(reader, &x->shape));
    }
    const fpi_shape shape = fpi_shape_without(&x->shape, axes);
    return fpi_tensor_with_shape(reader, x, &shape);
}

static const fpi_tensor *unsqueeze(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_integers listed = fpi_node_integers(reader, node, "axes", 1);
    fpi_shape shape = {.rank = x->shape.rank + listed.count};
    if (!listed.is_given) {
        return FPI_MALFORMED(reader, "it has no axes");
    }
    const fpi_axes added =
        fpi_shape_check_rank(reader, shape.rank) ? fpi_resolve_axes(reader, listed, shape.rank) : 0;
    if (reader->status != FWDPROP_OK) {
        return NULL;
    }
    for (size_t axis = 0, from = 0; axis < shape.rank; axis++) {
        shape.dims[axis] = 1;
        if (!fpi_axes_has(added, axis)) {
            shape.batch |= fpi_axes_has(x->shape.batch, from) ? fpi_axis(axis) : 0;
            shape.dims[axis] = x->shape.dims[from++];
        }
    }
    return fpi_tensor_with_shape(reader, x, &shape);
}

static const fpi_tensor *transpose(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t rank = x->shape.rank;
    const fpi_integers listed = fpi_node_integers(reader, node, "perm", FPI_NO_INPUT);
    if (listed.is_given && fpi_resolve_axes(reader, listed, rank) != fpi_axes_from(&x->shape, 0)) {
        return FPI_MALFORMED(reader, "its perm is not an order of %zu axes", rank);
    }
    size_t order[FPI_MAX_RANK] = {0};
    for (size_t axis = 0; axis < rank; axis++) {
        order[axis] =
            listed.is_given ? fpi_resolve_axis(reader, listed.items[axis], rank) : rank - 1 - axis;
    }
    return fpi_tensor_transpose(reader, x, order);
}

static const fpi_tensor *broadcast_with(fpi_reader *reader, const fpi_tensor *x, fpi_shape shape) {
    return x != NULL && fpi_shape_broadcast(reader, &shape, &x->shape)
               ? fpi_tensor_broadcast(reader, x, &shape)
               : NULL;
}

static bool shape_input(fpi_reader *reader, fpi_node *node, const char *name, fpi_shape *out) {
    const fpi_integers sizes = fpi_node_sizes(reader, node, name, 1);
    return sizes.is_given &&
           fpi_shape_from_sizes(reader, sizes.items, sizes.counts_rows, sizes.count, out);
}

static const fpi_tensor *expand(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    fpi_shape shape;
    return shape_input(reader, node, "shape", &shape) ? broadcast_with(reader, x, shape) : NULL;
}

static const fpi_tensor *tile(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    fpi_shape repeats;
    if (!shape_input(reader, node, "repeats", &repeats)) {
        return NULL;
    }
    if (repeats.rank != x->shape.rank) {
        return FPI_MALFORMED(reader, "it needs a count for each of %zu axes", x->shape.rank);
    }
    /* Axes of size 1 are left to the broadcast, which can make one the batch axis. */
    for (size_t axis = 0; axis < repeats.rank && x != NULL; axis++) {
        const size_t size = fpi_shape_full_size(reader, &x->shape, axis);
        if (size == 1 || fpi_shape_full_size(reader, &repeats, axis) == 1) {
            continue;
        }
        if (fpi_axes_has(x->shape.batch | repeats.batch, axis)) {
            return FPI_MIXES_ROWS(reader, "it repeats along the batch axis");
        }
        const size_t count = size * repeats.dims[axis];
        int64_t *positions = fpi_reader_allocate(reader, count, sizeof *positions);
        for (size_t i = 0; positions != NULL && i < count; i++) {
            positions[i] = (int64_t)(i % size);
        }
        x = fpi_tensor_gather(reader, x, axis, positions, count);
        repeats.dims[axis] = 1;
    }
    return broadcast_with(reader, x, repeats);
}

const fpi_operator fpi_shape_operators[] = {
    {"Identity", identity, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"Reshape", reshape, 2, 2, 0, 0},
    {"Flatten", flatten, 1, 1, FPI_KEEPS_WIDTH, 0},
    {"Squeeze", squeeze, 1, 2, 0, 0},
    {"Unsqueeze", unsqueeze, 1, 2, 0, 0},
    {"Transpose", transpose, 1, 1, 0, 0},
    {"Expand", expand, 2, 2, 0, 0},
    {"Tile", tile, 2, 2, 0, 0},
    {0},
};
