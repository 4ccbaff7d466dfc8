#include "formats/onnx/tensors/shape.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <stdio.h>

size_t fpi_shape_product(const fpi_shape *shape, size_t first, size_t end) {
    size_t product = 1;
    for (size_t axis = first; axis < end; axis++) {
        product *= shape->dims[axis];
    }
    return product;
}

size_t fpi_shape_full_size(const fpi_reader *reader, const fpi_shape *shape, size_t axis) {
    return shape->dims[axis] * (fpi_axes_has(shape->batch, axis) ? reader->batch : 1);
}

bool fpi_shape_check(fpi_reader *reader, const fpi_shape *shape) {
    /* An axis of size 0 must not hide the others, which index arithmetic still multiplies. */
    size_t count = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        if (!fpi_checked_mul(count, fpi_max(shape->dims[axis], 1), &count) ||
            count > FPI_MAX_PARAMETERS) {
            FPI_READER_FAIL(reader, FWDPROP_ERROR_LIMIT,
                            "the shape %s is past the limit of %zu elements",
                            FPI_SHOW_SHAPE(reader, shape), FPI_MAX_PARAMETERS);
            return false;
        }
    }
    return true;
}

bool fpi_shape_check_rank(fpi_reader *reader, size_t rank) {
    if (rank > FPI_MAX_RANK) {
        FPI_READER_FAIL(reader, FWDPROP_ERROR_LIMIT, "%zu axes are past the limit of %d", rank,
                        FPI_MAX_RANK);
    }
    return rank <= FPI_MAX_RANK;
}

bool fpi_shape_from_sizes(fpi_reader *reader, const int64_t *sizes, const bool *counts_rows,
                          size_t rank, fpi_shape *out) {
    if (!fpi_shape_check_rank(reader, rank)) {
        return false;
    }
    *out = (fpi_shape){.rank = rank};
    for (size_t axis = 0; axis < rank; axis++) {
        if (sizes[axis] < 0) {
            FPI_READER_FAIL(reader, FWDPROP_ERROR_FORMAT, "an axis has the size %" PRId64,
                            sizes[axis]);
            return false;
        }
        const size_t size = (size_t)sizes[axis];
        const bool is_batch = counts_rows != NULL && counts_rows[axis];
        if (is_batch && (out->batch != 0 || size == 0 || size % reader->batch != 0)) {
            (void)FPI_MIXES_ROWS(reader, "its shape is not in proportion to their number");
            return false;
        }
        out->batch |= is_batch ? fpi_axis(axis) : 0;
        out->dims[axis] = is_batch ? size / reader->batch : size;
    }
    return fpi_shape_check(reader, out);
}

fpi_shape fpi_shape_padded(const fpi_shape *shape, size_t rank) {
    const size_t added = rank - shape->rank;
    fpi_shape padded = {.rank = rank, .batch = shape->batch << added};
    for (size_t axis = 0; axis < rank; axis++) {
        padded.dims[axis] = axis < added ? 1 : shape->dims[axis - added];
    }
    return padded;
}

fpi_shape fpi_shape_without(const fpi_shape *shape, fpi_axes axes) {
    fpi_shape kept = {0};
    for (size_t axis = 0; axis < shape->rank; axis++) {
        if (!fpi_axes_has(axes, axis)) {
            kept.batch |= fpi_axes_has(shape->batch, axis) ? fpi_axis(kept.rank) : 0;
            kept.dims[kept.rank++] = shape->dims[axis];
        }
    }
    return kept;
}

bool fpi_shape_broadcast(fpi_reader *reader, fpi_shape *shape, const fpi_shape *other) {
    const size_t rank = fpi_max(shape->rank, other->rank);
    const fpi_shape a = fpi_shape_padded(shape, rank);
    const fpi_shape b = fpi_shape_padded(other, rank);
    if (a.batch != 0 && b.batch != 0 && a.batch != b.batch) {
        (void)FPI_MIXES_ROWS(reader, "its operands have the batch on different axes");
        return false;
    }
    fpi_shape result = {.rank = rank, .batch = a.batch | b.batch};
    for (size_t axis = 0; axis < rank; axis++) {
        const size_t a_size = fpi_shape_full_size(reader, &a, axis);
        const size_t b_size = fpi_shape_full_size(reader, &b, axis);
        if (a_size != b_size && a_size != 1 && b_size != 1) {
            const bool on_batch = fpi_axes_has(result.batch, axis);
            FPI_READER_FAIL(reader, on_batch ? FWDPROP_ERROR_UNSUPPORTED : FWDPROP_ERROR_FORMAT,
                            "the shapes %s and %s %s", FPI_SHOW_SHAPE(reader, shape),
                            FPI_SHOW_SHAPE(reader, other),
                            on_batch ? "would treat rows differently" : "don't match");
            return false;
        }
        result.dims[axis] =
            a_size == 1 || fpi_axes_has(b.batch, axis) ? b.dims[axis] : a.dims[axis];
    }
    *shape = result;
    return fpi_shape_check(reader, shape);
}

fpi_shown_shape fpi_shape_show(const fpi_reader *reader, const fpi_shape *shape) {
    fpi_shown_shape shown = {"("};
    size_t length = 1;
    for (size_t axis = 0; axis < shape->rank; axis++) {
        const bool is_open = fpi_axes_has(shape->batch, axis) && reader->batch == FPI_ANY_BATCH;
        const size_t size = is_open ? shape->dims[axis] : fpi_shape_full_size(reader, shape, axis);
        char *end = shown.string + length;
        const size_t room = sizeof shown.string - length;
        const char *comma = axis > 0 ? ", " : "";
        length += (size_t)(is_open && size == 1
                               ? snprintf(end, room, "%sN", comma)
                               : snprintf(end, room, "%s%zu%s", comma, size, is_open ? "N" : ""));
    }
    shown.string[length] = ')';
    return shown;
}
