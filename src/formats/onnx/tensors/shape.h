/* The shape of one row's share of a tensor.
 *
 * At most one axis is the batch axis. Its size in the file is reader->batch times its size here,
 * and each row's elements along it lie together. A tensor that has none is, as a whole, one row's.
 */
#ifndef FPI_FORMATS_ONNX_TENSORS_SHAPE_H
#define FPI_FORMATS_ONNX_TENSORS_SHAPE_H

#include "formats/onnx/tensors/reader.h"

enum { FPI_MAX_RANK = 8 };

/* A set of axes, with a bit for each. */
typedef unsigned fpi_axes;

typedef struct {
    size_t rank;
    size_t dims[FPI_MAX_RANK];
    fpi_axes batch;
} fpi_shape;

static inline fpi_axes fpi_axis(size_t axis) { return 1U << axis; }
static inline bool fpi_axes_has(fpi_axes axes, size_t axis) { return (axes >> axis & 1U) != 0; }

/* The axes from `first` to the last. */
static inline fpi_axes fpi_axes_from(const fpi_shape *shape, size_t first) {
    return (fpi_axis(shape->rank) - 1) & ~(fpi_axis(first) - 1);
}

static inline fpi_shape fpi_vector_shape(size_t length) {
    return (fpi_shape){.rank = 1, .dims = {length}};
}

/* The product of the axes from `first` up to `end`, of a shape that has passed its check. */
size_t fpi_shape_product(const fpi_shape *shape, size_t first, size_t end);
static inline size_t fpi_shape_count(const fpi_shape *shape) {
    return fpi_shape_product(shape, 0, shape->rank);
}

/* The size of an axis as the file sees it. */
size_t fpi_shape_full_size(const fpi_reader *reader, const fpi_shape *shape, size_t axis);

/* These return false after failing the reader. */
bool fpi_shape_check(fpi_reader *reader, const fpi_shape *shape);
bool fpi_shape_check_rank(fpi_reader *reader, size_t rank);

/* From sizes as the file sees them. The batch axis is the one that `counts_rows`, which may be
 * NULL, marks. */
bool fpi_shape_from_sizes(fpi_reader *reader, const int64_t *sizes, const bool *counts_rows,
                          size_t rank, fpi_shape *out);

/* Makes `shape` the result of broadcasting it with `other`, as NumPy does. */
bool fpi_shape_broadcast(fpi_reader *reader, fpi_shape *shape, const fpi_shape *other);

/* The same with axes of size 1 in front, up to `rank`. */
fpi_shape fpi_shape_padded(const fpi_shape *shape, size_t rank);
fpi_shape fpi_shape_without(const fpi_shape *shape, fpi_axes axes);

typedef struct {
    char string[FPI_MAX_RANK * 24];
} fpi_shown_shape;

/* Such as "(N, 3)". */
fpi_shown_shape fpi_shape_show(const fpi_reader *reader, const fpi_shape *shape);
#define FPI_SHOW_SHAPE(reader, shape) (fpi_shape_show(reader, shape).string)

#endif
