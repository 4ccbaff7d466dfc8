/* Picking elements by indices that may be computed from the input. Negative ones count from the
 * end, and a computed one that is out of range fails its row. */
#ifndef FPI_FORMATS_ONNX_TENSORS_PICKING_H
#define FPI_FORMATS_ONNX_TENSORS_PICKING_H

#include "formats/onnx/tensors/tensor.h"

/* For each element of the value `indices`, that part of the constant `table` along its first axis.
 */
const fpi_tensor *fpi_tensor_look_up(fpi_reader *reader, const fpi_tensor *table,
                                     const fpi_tensor *indices);

/* The indices as positions from 0 to below `count`, times `stride`. */
const fpi_tensor *fpi_tensor_positions(fpi_reader *reader, const fpi_tensor *indices, size_t count,
                                       size_t stride);

/* The integers from 0 to below `count`, times `stride`. */
const fpi_tensor *fpi_constant_steps(fpi_reader *reader, size_t count, size_t stride);

/* `data` is (groups, entries, anything), and each group has an equal run of `indices` to pick its
 * entries with. The result is labelled with `shape`. */
const fpi_tensor *fpi_tensor_pick(fpi_reader *reader, const fpi_tensor *data, size_t groups,
                                  size_t entries, const fpi_tensor *indices,
                                  const fpi_shape *shape);

#endif
