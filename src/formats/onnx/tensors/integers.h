/* A file's integers among the model's values. They are floats, which is exact while they stay
 * small. Where that is not known at load, a step checks it for each row. */
#ifndef FPI_FORMATS_ONNX_TENSORS_INTEGERS_H
#define FPI_FORMATS_ONNX_TENSORS_INTEGERS_H

#include "formats/onnx/tensors/tensor.h"

/* Of a value. */
fpi_bounds fpi_tensor_bounds(fpi_reader *reader, const fpi_tensor *x);

/* `x`, with a check if it is a value of an integer type that may have been rounded or may have
 * wrapped. */
const fpi_tensor *fpi_tensor_if_exact(fpi_reader *reader, const fpi_tensor *x);

/* Rounded towards zero. */
const fpi_tensor *fpi_tensor_truncate(fpi_reader *reader, const fpi_tensor *x);

/* Fails unless the value `indices` stays within a table of `entries`, counted from either end. */
bool fpi_tensor_check_indices(fpi_reader *reader, const fpi_tensor *indices, size_t entries);

#endif
