/* Moving elements about within a row. On a constant this is done now; on a value it adds a step,
 * unless the order of the elements stays the same. */
#ifndef FPI_FORMATS_ONNX_TENSORS_VIEWS_H
#define FPI_FORMATS_ONNX_TENSORS_VIEWS_H

#include "formats/onnx/tensors/tensor.h"

/* Element i of the result is element map[i]. The first gives room for such a map, or NULL. */
uint32_t *fpi_allocate_map(fpi_reader *reader, const fpi_shape *shape);
const fpi_tensor *fpi_tensor_take(fpi_reader *reader, const fpi_tensor *tensor, const uint32_t *map,
                                  const fpi_shape *shape);

/* The elements at `offset` plus each index of `shape` times its stride. */
typedef struct {
    fpi_shape shape;
    ptrdiff_t offset;
    ptrdiff_t strides[FPI_MAX_RANK];
} fpi_view;

/* The view of every element, in order. */
fpi_view fpi_view_of(const fpi_shape *shape);
const fpi_tensor *fpi_tensor_view(fpi_reader *reader, const fpi_tensor *tensor,
                                  const fpi_view *view);

/* A vector of `count` elements, `stride` apart. */
const fpi_tensor *fpi_tensor_run(fpi_reader *reader, const fpi_tensor *tensor, size_t first,
                                 size_t count, size_t stride);

/* Axis i of the result is axis order[i]. */
const fpi_tensor *fpi_tensor_transpose(fpi_reader *reader, const fpi_tensor *tensor,
                                       const size_t *order);

/* Makes `axes` the last; and makes the last axis `axis`. */
const fpi_tensor *fpi_tensor_move_last(fpi_reader *reader, const fpi_tensor *x, fpi_axes axes);
const fpi_tensor *fpi_tensor_move_back(fpi_reader *reader, const fpi_tensor *x, size_t axis);

/* `count` positions that the axis has, from `first` on. */
const fpi_tensor *fpi_tensor_slice(fpi_reader *reader, const fpi_tensor *x, size_t axis,
                                   size_t first, size_t count);

/* Exchanges the last two axes, of at least two. */
const fpi_tensor *fpi_tensor_transpose_matrix(fpi_reader *reader, const fpi_tensor *tensor);

/* Picks positions along an axis other than the batch. Negative ones count from the end. */
const fpi_tensor *fpi_tensor_gather(fpi_reader *reader, const fpi_tensor *tensor, size_t axis,
                                    const int64_t *positions, size_t count);

/* `shape` is the result of fpi_shape_broadcast with the tensor's own. */
const fpi_tensor *fpi_tensor_broadcast(fpi_reader *reader, const fpi_tensor *tensor,
                                       const fpi_shape *shape);

const fpi_tensor *fpi_tensor_concat(fpi_reader *reader, const fpi_tensor *const *parts,
                                    size_t count, size_t axis);

/* All the elements of each part in turn, under `shape`. */
const fpi_tensor *fpi_tensor_join(fpi_reader *reader, const fpi_tensor *const *parts, size_t count,
                                  const fpi_shape *shape);

#endif
