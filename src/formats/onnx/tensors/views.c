#include "formats/onnx/tensors/views.h"

#include "base/sizes.h"

#include <inttypes.h>

uint32_t *fpi_allocate_map(fpi_reader *reader, const fpi_shape *shape) {
    return fpi_shape_check(reader, shape)
               ? fpi_reader_allocate(reader, fpi_shape_count(shape), sizeof(uint32_t))
               : NULL;
}

const fpi_tensor *fpi_tensor_take(fpi_reader *reader, const fpi_tensor *tensor, const uint32_t *map,
                                  const fpi_shape *shape) {
    if (tensor == NULL || map == NULL) {
        return NULL;
    }
    const size_t count = fpi_shape_count(shape);
    size_t in_place = 0;
    while (in_place < count && map[in_place] == in_place) {
        in_place++;
    }
    if (in_place == count && count == tensor->count) {
        return fpi_tensor_with_shape(reader, tensor, shape);
    }
    if (!tensor->is_constant && count > 0) {
        return fpi_tensor_of_step(reader,
                                  fpi_model_add_columns(reader->model, tensor->value, map, count),
                                  shape, tensor->type);
    }
    fpi_tensor *result = fpi_constant_new(reader, shape, tensor->type, tensor->counts_rows != NULL);
    for (size_t i = 0; result != NULL && i < count; i++) {
        result->name = tensor->name;
        fpi_constant_set(result, i, fpi_constant_get(tensor, map[i]));
    }
    return result;
}

fpi_view fpi_view_of(const fpi_shape *shape) {
    fpi_view view = {.shape = *shape};
    for (size_t axis = 0; axis < shape->rank; axis++) {
        view.strides[axis] = (ptrdiff_t)fpi_shape_product(shape, axis + 1, shape->rank);
    }
    return view;
}

const fpi_tensor *fpi_tensor_view(fpi_reader *reader, const fpi_tensor *tensor,
                                  const fpi_view *view) {
    const fpi_shape *shape = &view->shape;
    uint32_t *map = fpi_allocate_map(reader, shape);
    const size_t count = map != NULL ? fpi_shape_count(shape) : 0;
    size_t index[FPI_MAX_RANK] = {0};
    ptrdiff_t at = view->offset;
    for (size_t i = 0; i < count; i++) {
        map[i] = (uint32_t)at;
        for (size_t axis = shape->rank; axis-- > 0;) {
            at += view->strides[axis];
            if (++index[axis] < shape->dims[axis]) {
                break;
            }
            at -= view->strides[axis] * (ptrdiff_t)index[axis];
            index[axis] = 0;
        }
    }
    return fpi_tensor_take(reader, tensor, map, shape);
}

const fpi_tensor *fpi_tensor_run(fpi_reader *reader, const fpi_tensor *tensor, size_t first,
                                 size_t count, size_t stride) {
    const fpi_view view = {fpi_vector_shape(count), (ptrdiff_t)first, {(ptrdiff_t)stride}};
    return fpi_tensor_view(reader, tensor, &view);
}

const fpi_tensor *fpi_tensor_transpose(fpi_reader *reader, const fpi_tensor *tensor,
                                       const size_t *order) {
    if (tensor == NULL) {
        return NULL;
    }
    const fpi_view source = fpi_view_of(&tensor->shape);
    fpi_view view = {.shape.rank = tensor->shape.rank};
    for (size_t axis = 0; axis < view.shape.rank; axis++) {
        view.shape.dims[axis] = source.shape.dims[order[axis]];
        view.shape.batch |= fpi_axes_has(source.shape.batch, order[axis]) ? fpi_axis(axis) : 0;
        view.strides[axis] = source.strides[order[axis]];
    }
    const bool flips_weights = tensor->is_constant && tensor->integers == NULL &&
                               view.shape.rank == 2 && order[0] == 1 && tensor->count > 0;
    if (flips_weights &&
        (tensor->transposed_width == 0 || tensor->transposed_width == source.shape.dims[1])) {
        fpi_tensor flipped = *tensor;
        flipped.transposed_width = tensor->transposed_width == 0 ? view.shape.dims[1] : 0;
        return fpi_tensor_with_shape(reader, &flipped, &view.shape);
    }
    return fpi_tensor_view(reader, tensor, &view);
}

const fpi_tensor *fpi_tensor_move_last(fpi_reader *reader, const fpi_tensor *x, fpi_axes axes) {
    if (x == NULL) {
        return NULL;
    }
    size_t order[FPI_MAX_RANK] = {0};
    size_t placed = 0;
    for (int is_moved = 0; is_moved <= 1; is_moved++) {
        for (size_t axis = 0; axis < x->shape.rank; axis++) {
            if (fpi_axes_has(axes, axis) == is_moved) {
                order[placed++] = axis;
            }
        }
    }
    return fpi_tensor_transpose(reader, x, order);
}

const fpi_tensor *fpi_tensor_move_back(fpi_reader *reader, const fpi_tensor *x, size_t axis) {
    size_t order[FPI_MAX_RANK] = {0};
    for (size_t i = 0; x != NULL && i < x->shape.rank; i++) {
        order[i] = i == axis ? x->shape.rank - 1 : i - (i > axis);
    }
    return fpi_tensor_transpose(reader, x, order);
}

const fpi_tensor *fpi_tensor_slice(fpi_reader *reader, const fpi_tensor *x, size_t axis,
                                   size_t first, size_t count) {
    if (x == NULL) {
        return NULL;
    }
    fpi_view view = fpi_view_of(&x->shape);
    view.offset = (ptrdiff_t)first * view.strides[axis];
    view.shape.dims[axis] = count;
    return fpi_tensor_view(reader, x, &view);
}

const fpi_tensor *fpi_tensor_transpose_matrix(fpi_reader *reader, const fpi_tensor *tensor) {
    if (tensor == NULL) {
        return NULL;
    }
    const size_t rank = tensor->shape.rank;
    size_t order[FPI_MAX_RANK] = {0};
    for (size_t axis = 0; axis < rank; axis++) {
        order[axis] = axis + 2 < rank ? axis : axis + 2 == rank ? axis + 1 : axis - 1;
    }
    return fpi_tensor_transpose(reader, tensor, order);
}

const fpi_tensor *fpi_tensor_gather(fpi_reader *reader, const fpi_tensor *tensor, size_t axis,
                                    const int64_t *positions, size_t count) {
    if (tensor == NULL || !fpi_reader_charge(reader, count, 1)) {
        return NULL;
    }
    if (fpi_axes_has(tensor->shape.batch, axis)) {
        return FPI_MIXES_ROWS(reader, "it picks along the batch axis");
    }
    const int64_t size = (int64_t)tensor->shape.dims[axis];
    for (size_t i = 0; i < count; i++) {
        if (positions[i] < -size || positions[i] >= size) {
            return FPI_MALFORMED(reader, "the index %" PRId64 " is outside an axis of %" PRId64,
                                 positions[i], size);
        }
    }
    fpi_shape shape = tensor->shape;
    shape.dims[axis] = count;
    uint32_t *map = fpi_allocate_map(reader, &shape);
    const size_t total = map != NULL && count > 0 ? fpi_shape_count(&shape) : 0;
    const size_t inner = fpi_shape_product(&shape, axis + 1, shape.rank);
    for (size_t i = 0; i < total; i++) {
        const int64_t position = positions[i / inner % count];
        const size_t from = (size_t)(position < 0 ? position + size : position);
        map[i] = (uint32_t)((i / inner / count * (size_t)size + from) * inner + i % inner);
    }
    return fpi_tensor_take(reader, tensor, map, &shape);
}

/* A file with a fixed batch size may spell out a constant for each row. If all rows get the same,
 * this is one row's share. */
static const fpi_tensor *share_of_row(fpi_reader *reader, const fpi_tensor *tensor,
                                      fpi_axes batch) {
    const size_t axis = fpi_lowest_bit(batch);
    const size_t share =
        fpi_shape_product(&tensor->shape, axis, tensor->shape.rank) / reader->batch;
    bool is_same = tensor->is_constant && tensor->shape.dims[axis] % reader->batch == 0;
    if (!fpi_reader_charge(reader, tensor->count, 1)) {
        return NULL;
    }
    for (size_t i = 0; is_same && share > 0 && i < tensor->count; i++) {
        const size_t in_first_row = i - i % (share * reader->batch) + i % share;
        is_same = fpi_constant_get(tensor, i).real == fpi_constant_get(tensor, in_first_row).real;
    }
    if (!is_same) {
        return FPI_REFUSE(reader, "an operand of shape %s would treat rows differently",
                          FPI_SHOW_SHAPE(reader, &tensor->shape));
    }
    fpi_view view = fpi_view_of(&tensor->shape);
    view.shape.dims[axis] /= reader->batch;
    view.shape.batch = batch;
    return fpi_tensor_view(reader, tensor, &view);
}

const fpi_tensor *fpi_tensor_broadcast(fpi_reader *reader, const fpi_tensor *tensor,
                                       const fpi_shape *shape) {
    if (tensor == NULL) {
        return NULL;
    }
    const fpi_shape padded = fpi_shape_padded(&tensor->shape, shape->rank);
    if (shape->batch != 0 && padded.batch == 0 && padded.dims[fpi_lowest_bit(shape->batch)] != 1) {
        tensor = fpi_tensor_with_shape(reader, tensor, &padded);
        tensor = tensor != NULL ? share_of_row(reader, tensor, shape->batch) : NULL;
    }
    if (tensor == NULL || tensor->count == fpi_shape_count(shape)) {
        return fpi_tensor_with_shape(reader, tensor, shape);
    }
    const fpi_shape source = fpi_shape_padded(&tensor->shape, shape->rank);
    fpi_view view = fpi_view_of(&source);
    for (size_t axis = 0; axis < shape->rank; axis++) {
        view.strides[axis] = source.dims[axis] == 1 ? 0 : view.strides[axis];
    }
    view.shape = *shape;
    return fpi_tensor_view(reader, tensor, &view);
}

static const fpi_tensor *join_constants(fpi_reader *reader, const fpi_tensor *const *parts,
                                        size_t count, const fpi_shape *shape, int type) {
    bool may_count_rows = false;
    for (size_t p = 0; p < count; p++) {
        may_count_rows = may_count_rows || parts[p]->counts_rows != NULL;
    }
    fpi_tensor *result = fpi_constant_new(reader, shape, type, may_count_rows);
    for (size_t p = 0, at = 0; result != NULL && p < count; p++) {
        for (size_t i = 0; i < parts[p]->count; i++) {
            fpi_constant_set(result, at++, fpi_constant_get(parts[p], i));
        }
    }
    return result;
}

const fpi_tensor *fpi_tensor_join(fpi_reader *reader, const fpi_tensor *const *parts, size_t count,
                                  const fpi_shape *shape) {
    /* After this, no part is NULL: one that is has failed the reader. */
    fpi_operand *operands = fpi_reader_allocate(reader, count, sizeof *operands);
    if (operands == NULL) {
        return NULL;
    }
    if (count == 1) {
        return fpi_tensor_with_shape(reader, parts[0], shape);
    }
    bool is_constant = true;
    int type = FPI_TYPE_FLOAT;
    for (size_t p = 0; p < count; p++) {
        is_constant = is_constant && parts[p]->is_constant;
        type = p == 0 || fpi_type_is_float(parts[p]->type) ? parts[p]->type : type;
    }
    if (is_constant) {
        return join_constants(reader, parts, count, shape, type);
    }
    size_t used = 0;
    for (size_t p = 0; p < count; p++) {
        if (parts[p]->count > 0 && !fpi_tensor_operand(reader, parts[p], &operands[used++])) {
            return NULL;
        }
    }
    return fpi_tensor_of_step(
        reader, fpi_model_add_operation(reader->model, FPI_STEP_CONCAT, operands, used), shape,
        type);
}

/* Gives each part the batch axis that any of them has, and finds the shape of the whole. */
static bool fit_parts(fpi_reader *reader, const fpi_tensor **parts, size_t count, size_t axis,
                      fpi_shape *shape) {
    *shape = parts[0]->shape;
    for (size_t p = 1; p < count && shape->batch == 0; p++) {
        *shape = parts[p]->shape.batch != 0 && parts[p]->shape.rank == shape->rank ? parts[p]->shape
                                                                                   : *shape;
    }
    size_t length = 0;
    for (size_t p = 0; p < count; p++) {
        const fpi_shape *own = &parts[p]->shape;
        if (own->batch != 0 && (own->batch != shape->batch || fpi_axes_has(own->batch, axis))) {
            (void)FPI_MIXES_ROWS(reader, "it joins along the batch axis");
            return false;
        }
        bool fits = own->rank == shape->rank;
        for (size_t a = 0; fits && a < shape->rank; a++) {
            fits = a == axis ||
                   fpi_shape_full_size(reader, own, a) == fpi_shape_full_size(reader, shape, a);
        }
        if (!fits) {
            (void)FPI_MALFORMED(reader, "the shapes %s and %s can't be joined",
                                FPI_SHOW_SHAPE(reader, shape), FPI_SHOW_SHAPE(reader, own));
            return false;
        }
        length += own->dims[axis];
        if (own->batch != shape->batch && !fpi_axes_has(shape->batch, axis)) {
            parts[p] = share_of_row(reader, parts[p], shape->batch);
        }
    }
    shape->dims[axis] = length;
    return reader->status == FWDPROP_OK && fpi_shape_check(reader, shape);
}

const fpi_tensor *fpi_tensor_concat(fpi_reader *reader, const fpi_tensor *const *parts,
                                    size_t count, size_t axis) {
    const fpi_tensor **fitted = fpi_reader_allocate(reader, count, sizeof(const fpi_tensor *));
    if (fitted == NULL || count == 1) {
        return fitted != NULL ? parts[0] : NULL;
    }
    for (size_t p = 0; p < count; p++) {
        fitted[p] = parts[p];
    }
    fpi_shape shape;
    if (!fit_parts(reader, fitted, count, axis, &shape)) {
        return NULL;
    }
    const fpi_tensor *joined = fpi_tensor_join(reader, fitted, count, &shape);
    const size_t outer = fpi_shape_product(&shape, 0, axis);
    if (joined == NULL || outer <= 1) {
        return joined;
    }
    /* The parts lie one after another, and must be interleaved. */
    uint32_t *map = fpi_allocate_map(reader, &shape);
    for (size_t p = 0, from = 0, start = 0; map != NULL && p < count; p++) {
        const size_t run = fitted[p]->count / outer;
        for (size_t i = 0; run > 0 && i < fitted[p]->count; i++) {
            map[i / run * (joined->count / outer) + start + i % run] = (uint32_t)from++;
        }
        start += run;
    }
    return fpi_tensor_take(reader, joined, map, &shape);
}
