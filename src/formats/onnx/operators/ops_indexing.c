/* Operators that read or write at indices. */
#include "base/sizes.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/arithmetic.h"
#include "formats/onnx/tensors/integers.h"
#include "formats/onnx/tensors/picking.h"
#include "formats/onnx/tensors/views.h"

#include <string.h>

/* Appends the axes of `from` between `first` and `end`. */
static bool append_axes(fpi_reader *reader, fpi_shape *shape, const fpi_shape *from, size_t first,
                        size_t end) {
    for (size_t axis = first; axis < end && fpi_shape_check_rank(reader, shape->rank + 1); axis++) {
        shape->batch |= fpi_axes_has(from->batch, axis) ? fpi_axis(shape->rank) : 0;
        shape->dims[shape->rank++] = from->dims[axis];
    }
    if (fpi_bit_count(shape->batch) > 1) {
        (void)FPI_MIXES_ROWS(reader, "each picks from all of them");
    }
    return reader->status == FWDPROP_OK;
}

static const fpi_tensor *gather(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, 0);
    const fpi_tensor *indices = fpi_node_input(node, 1);
    fpi_shape shape = {0};
    if (!append_axes(reader, &shape, &x->shape, 0, axis) ||
        !append_axes(reader, &shape, &indices->shape, 0, indices->shape.rank) ||
        !append_axes(reader, &shape, &x->shape, axis + 1, x->shape.rank)) {
        return NULL;
    }
    if (indices->is_constant) {
        const fpi_integers positions = fpi_node_integers(reader, node, "indices", 1);
        return fpi_tensor_with_shape(
            reader, fpi_tensor_gather(reader, x, axis, positions.items, positions.count), &shape);
    }
    if (fpi_axes_has(x->shape.batch, axis)) {
        return FPI_MIXES_ROWS(reader, "it picks along the batch axis");
    }
    const fpi_shape each = {.rank = 2,
                            .dims = {fpi_shape_product(&x->shape, 0, axis), indices->count}};
    indices =
        fpi_shape_check(reader, &each)
            ? fpi_tensor_broadcast(reader, FPI_RESHAPED(reader, indices, indices->count), &each)
            : NULL;
    return fpi_tensor_pick(reader, x, each.dims[0], x->shape.dims[axis], indices, &shape);
}

/* Whether `coordinate` is, for each row, the number of that row. */
static bool is_row_number(const fpi_tensor *coordinate) {
    bool is_so =
        coordinate != NULL && coordinate->counts_rows != NULL && coordinate->shape.batch != 0;
    for (size_t i = 0; is_so && i < coordinate->count; i++) {
        is_so =
            coordinate->counts_rows[i] && fpi_constant_get(coordinate, i).integer == FPI_ROW_NUMBER;
    }
    return is_so;
}

/* The last axis of `indices` has coordinates along the axes of `x` from `first` on. This gives the
 * position that each set of them has among those axes. */
static const fpi_tensor *flat_positions(fpi_reader *reader, const fpi_tensor *x, size_t first,
                                        const fpi_tensor *indices) {
    const size_t last = indices->shape.rank - 1;
    const size_t end = first + indices->shape.dims[last];
    const fpi_tensor *sum = NULL;
    for (size_t axis = first; axis < end && reader->status == FWDPROP_OK; axis++) {
        const fpi_tensor *coordinate = fpi_tensor_slice(reader, indices, last, axis - first, 1);
        if (fpi_axes_has(x->shape.batch, axis)) {
            coordinate = is_row_number(coordinate) && x->shape.dims[axis] == 1
                             ? fpi_tensor_broadcast(reader, fpi_constant_steps(reader, 1, 0),
                                                    &coordinate->shape)
                             : FPI_MIXES_ROWS(reader, "it picks along the batch axis");
        }
        if (end == first + 1 && coordinate != NULL && !coordinate->is_constant) {
            return coordinate;
        }
        coordinate = fpi_tensor_positions(reader, coordinate, x->shape.dims[axis],
                                          fpi_shape_product(&x->shape, axis + 1, end));
        sum = axis == first ? coordinate : fpi_tensor_binary(reader, FPI_STEP_ADD, sum, coordinate);
    }
    return sum;
}

/* The shape of what GatherND reads and ScatterND writes. */
static bool shape_of_slices(fpi_reader *reader, const fpi_tensor *x, size_t first,
                            const fpi_tensor *indices, fpi_shape *out) {
    const fpi_shape *own = &indices->shape;
    const size_t depth = own->rank > 0 ? own->dims[own->rank - 1] : 0;
    bool fits = depth > 0 && first < own->rank && first + depth <= x->shape.rank &&
                !fpi_axes_has(own->batch, own->rank - 1);
    for (size_t axis = 0; axis < first && fits; axis++) {
        fits = own->dims[axis] == x->shape.dims[axis] &&
               fpi_axes_has(own->batch, axis) == fpi_axes_has(x->shape.batch, axis);
    }
    if (!fits) {
        (void)FPI_MALFORMED(reader, "indices of %s don't fit data of %s",
                            FPI_SHOW_SHAPE(reader, own), FPI_SHOW_SHAPE(reader, &x->shape));
    }
    *out = (fpi_shape){0};
    return fits && append_axes(reader, out, own, 0, own->rank - 1) &&
           append_axes(reader, out, &x->shape, first + depth, x->shape.rank);
}

static size_t slice_count(const fpi_tensor *x, size_t first, const fpi_tensor *indices) {
    return fpi_shape_product(&x->shape, first,
                             first + indices->shape.dims[indices->shape.rank - 1]);
}

static const fpi_tensor *gather_nd(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *indices = fpi_node_input(node, 1);
    const size_t first = (size_t)fpi_node_int(node, "batch_dims", 0);
    fpi_shape shape;
    return shape_of_slices(reader, x, first, indices, &shape)
               ? fpi_tensor_pick(reader, x, fpi_shape_product(&x->shape, 0, first),
                                 slice_count(x, first, indices),
                                 flat_positions(reader, x, first, indices), &shape)
               : NULL;
}

/* How an update joins what was there. A WHERE step stands for replacing it. */
static fpi_step_kind read_reduction(fpi_reader *reader, fpi_node *node) {
    const fpi_text name = fpi_node_text(node, "reduction", "none");
    for (fpi_step_kind kind = 0;
         (int)kind < FPI_STEP_KINDS && fpi_text_is_one_of(name, "add mul min max"); kind++) {
        if (fpi_text_is(name, fpi_step_table[kind].name)) {
            return kind;
        }
    }
    if (!fpi_text_is(name, "none")) {
        (void)FPI_MALFORMED(reader, "its reduction \"%s\" is unknown", FPI_SHOW(name));
    }
    return FPI_STEP_WHERE;
}

/* x is (groups, entries, inner), `positions` (groups, count, 1) and `updates` (groups, count,
 * inner). Updates apply one after another. */
static const fpi_tensor *scatter_each(fpi_reader *reader, fpi_step_kind kind, const fpi_tensor *x,
                                      const fpi_tensor *positions, const fpi_tensor *updates) {
    if (x == NULL || positions == NULL) {
        return NULL;
    }
    if (kind != FPI_STEP_WHERE && !fpi_type_is_float(x->type)) {
        return FPI_REFUSE(reader, "integer arithmetic of this kind is not supported");
    }
    const size_t entries = x->shape.dims[1];
    const fpi_tensor *numbers =
        FPI_RESHAPED(reader, fpi_constant_steps(reader, entries, 1), entries, 1);
    for (size_t i = 0; i < positions->shape.dims[1] && x != NULL; i++) {
        const fpi_tensor *is_there =
            fpi_tensor_equal(reader, fpi_tensor_slice(reader, positions, 1, i, 1), numbers);
        const fpi_tensor *update = fpi_tensor_slice(reader, updates, 1, i, 1);
        x = fpi_tensor_where(
            reader, is_there,
            kind == FPI_STEP_WHERE ? update : fpi_tensor_binary(reader, kind, x, update), x);
    }
    return x;
}

/* The same by choosing columns, for constant positions. */
static const fpi_tensor *scatter_at_once(fpi_reader *reader, const fpi_tensor *x,
                                         const fpi_tensor *positions, const fpi_tensor *updates) {
    uint32_t *map = fpi_allocate_map(reader, &x->shape);
    const size_t inner = x->shape.dims[2];
    for (size_t i = 0; map != NULL && i < x->count; i++) {
        map[i] = (uint32_t)i;
    }
    for (size_t i = 0; map != NULL && i < updates->count; i++) {
        const size_t entry = i / inner / positions->shape.dims[1] * x->shape.dims[1] +
                             (size_t)positions->integers[i / inner];
        map[entry * inner + i % inner] = (uint32_t)(x->count + i);
    }
    const fpi_shape both = fpi_vector_shape(x->count + updates->count);
    return fpi_tensor_take(reader,
                           fpi_tensor_join(reader, (const fpi_tensor *[]){x, updates}, 2, &both),
                           map, &x->shape);
}

/* The arguments are those of fpi_tensor_pick, and `updates` is as large as its result. */
static const fpi_tensor *scatter(fpi_reader *reader, fpi_node *node, const fpi_tensor *x,
                                 size_t groups, size_t entries, const fpi_tensor *indices,
                                 const fpi_tensor *updates) {
    const fpi_step_kind kind = read_reduction(reader, node);
    if (x == NULL || indices == NULL || updates == NULL || x->count == 0 || updates->count == 0) {
        return x;
    }
    const size_t inner = x->count / (groups * entries);
    const size_t count = indices->count / groups;
    const fpi_shape *shape = &x->shape;
    const fpi_tensor *positions =
        fpi_tensor_positions(reader, FPI_RESHAPED(reader, indices, groups, count, 1), entries, 1);
    x = FPI_RESHAPED(reader, x, groups, entries, inner);
    updates = FPI_RESHAPED(reader, updates, groups, count, inner);
    if (reader->status != FWDPROP_OK) {
        return NULL;
    }
    return fpi_tensor_with_shape(reader,
                                 positions->is_constant && kind == FPI_STEP_WHERE
                                     ? scatter_at_once(reader, x, positions, updates)
                                     : scatter_each(reader, kind, x, positions, updates),
                                 shape);
}

static const fpi_tensor *updates_of(fpi_reader *reader, const fpi_node *node, const fpi_tensor *x,
                                    const fpi_shape *shape) {
    const fpi_tensor *updates = fpi_node_input(node, 2);
    if (updates->shape.rank != shape->rank ||
        memcmp(updates->shape.dims, shape->dims, shape->rank * sizeof *shape->dims) != 0) {
        return FPI_MALFORMED(reader, "its updates are %s, not %s",
                             FPI_SHOW_SHAPE(reader, &updates->shape),
                             FPI_SHOW_SHAPE(reader, shape));
    }
    return updates->shape.batch == shape->batch && (shape->batch != 0) == (x->shape.batch != 0)
               ? updates
               : FPI_MIXES_ROWS(reader, "they write to the same places");
}

static const fpi_tensor *scatter_nd(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *indices = fpi_node_input(node, 1);
    fpi_shape shape;
    if (!shape_of_slices(reader, x, 0, indices, &shape)) {
        return NULL;
    }
    const fpi_tensor *updates = updates_of(reader, node, x, &shape);
    return updates != NULL ? scatter(reader, node, x, 1, slice_count(x, 0, indices),
                                     flat_positions(reader, x, 0, indices), updates)
                           : NULL;
}

/* GatherElements, or with a third input ScatterElements. */
static const fpi_tensor *by_elements(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const size_t axis = fpi_node_axis(reader, node, x, 0);
    const fpi_tensor *indices = fpi_node_input(node, 1);
    const fpi_shape others = fpi_shape_without(&x->shape, fpi_axis(axis));
    const fpi_shape own = fpi_shape_without(&indices->shape, fpi_axis(axis));
    if (reader->status != FWDPROP_OK || indices->shape.rank != x->shape.rank ||
        indices->shape.batch != x->shape.batch || fpi_axes_has(x->shape.batch, axis) ||
        memcmp(own.dims, others.dims, sizeof own.dims) != 0) {
        return FPI_REFUSE(
            reader,
            "its indices must be shaped as its data is, but for one axis that is not the batch");
    }
    const size_t entries = x->shape.dims[axis];
    const fpi_tensor *updates =
        node->proto->n_input > 2
            ? fpi_tensor_move_last(reader, updates_of(reader, node, x, &indices->shape),
                                   fpi_axis(axis))
            : NULL;
    x = fpi_tensor_move_last(reader, x, fpi_axis(axis));
    indices = fpi_tensor_move_last(reader, indices, fpi_axis(axis));
    if (reader->status != FWDPROP_OK) {
        return NULL;
    }
    return fpi_tensor_move_back(
        reader,
        updates != NULL
            ? scatter(reader, node, x, fpi_shape_count(&others), entries, indices, updates)
            : fpi_tensor_pick(reader, x, fpi_shape_count(&others), entries, indices,
                              &indices->shape),
        axis);
}

/* ONNX gives an index that is out of range no hot column, rather than failing. */
static const fpi_tensor *one_hot(fpi_reader *reader, fpi_node *node, const fpi_tensor *x) {
    const fpi_tensor *depth = fpi_node_input(node, 1);
    const fpi_tensor *values = fpi_node_input(node, 2);
    const size_t axis = fpi_resolve_axis(reader, fpi_node_int(node, "axis", -1), x->shape.rank + 1);
    const double count =
        depth->is_constant && depth->count == 1 && fpi_constant_check_fixed(reader, depth)
            ? trunc(fpi_constant_get(depth, 0).real)
            : 0;
    fpi_shape shape = x->shape;
    if (!(count >= 1 && count <= (double)FPI_MAX_WIDTH) || values->count != 2 ||
        values->shape.batch != 0 || !fpi_shape_check_rank(reader, shape.rank + 1)) {
        return FPI_REFUSE(reader,
                          "it needs a constant depth within the limit on widths, and two values");
    }
    shape.dims[shape.rank++] = 1;
    x = fpi_tensor_with_shape(
        reader, fpi_type_is_float(x->type) ? fpi_tensor_truncate(reader, x) : x, &shape);
    x = fpi_tensor_where(reader, fpi_tensor_with_scalar(reader, FPI_STEP_LESS, x, 0),
                         fpi_tensor_with_scalar(reader, FPI_STEP_ADD, x, (float)count), x);
    const fpi_tensor *is_hot =
        fpi_tensor_equal(reader, x, fpi_constant_steps(reader, (size_t)count, 1));
    const bool is_plain = values->is_constant && fpi_constant_get(values, 0).real == 0 &&
                          fpi_constant_get(values, 1).real == 1;
    if (!is_plain) {
        const fpi_tensor *off = fpi_tensor_run(reader, values, 0, 1, 1);
        is_hot = fpi_tensor_where(reader, is_hot, fpi_tensor_run(reader, values, 1, 1, 1), off);
    }
    return fpi_tensor_move_back(reader, fpi_tensor_with_type(reader, is_hot, values->type), axis);
}

const fpi_operator fpi_indexing_operators[] = {
    {"Gather", gather, 2, 2, 0, 0},
    {"GatherND", gather_nd, 2, 2, 0, 0},
    {"GatherElements", by_elements, 2, 2, 0, 0},
    {"ScatterND", scatter_nd, 3, 3, 0, 0},
    {"ScatterElements", by_elements, 3, 3, 0, 0},
    {"OneHot", one_hot, 3, 3, 0, 0},
    {0},
};
