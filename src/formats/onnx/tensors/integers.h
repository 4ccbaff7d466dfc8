/* A file's integers among the model's values. They are floats, which is exact while they are known
 * to stay small, as a class does. */
#ifndef FPI_FORMATS_ONNX_TENSORS_INTEGERS_H
#define FPI_FORMATS_ONNX_TENSORS_INTEGERS_H

#include "formats/onnx/tensors/tensor.h"

/* Of a value. */
fpi_bounds fpi_tensor_bounds(fpi_reader *reader, const fpi_tensor *x);

/* `x`, unless it is a value of an integer type that may have been rounded or may have wrapped. */
const fpi_tensor *fpi_tensor_if_exact(fpi_reader *reader, const fpi_tensor *x);

/* Rounded towards zero. */
const fpi_tensor *fpi_tensor_truncate(fpi_reader *reader, const fpi_tensor *x);

/* Fails unless the value `indices` stays within a table of `entries`, counted from either end. */
bool fpi_tensor_check_indices(fpi_reader *reader, const fpi_tensor *indices, size_t entries);

/* For each element of the value `indices`, that part of `table` along its first axis. */
const fpi_tensor *fpi_tensor_look_up(fpi_reader *reader, const fpi_tensor *table,
                                     const fpi_tensor *indices);

#endif
