/* Arithmetic on constants, done while loading. Functions run on the portable kernels. Arithmetic
 * itself is done in the constants' own types, as sizes, indices and float64 must stay exact. */
#ifndef FPI_FORMATS_ONNX_TENSORS_FOLD_H
#define FPI_FORMATS_ONNX_TENSORS_FOLD_H

#include "formats/onnx/tensors/tensor.h"

/* `activation` is not row-wise. */
const fpi_tensor *fpi_fold_activation(fpi_reader *reader, const fpi_tensor *x,
                                      fpi_activation activation);

/* An element-wise step. Each operand has one element, or as many as `shape`. */
const fpi_tensor *fpi_fold_elementwise(fpi_reader *reader, fpi_step_kind kind,
                                       const fpi_tensor *const *operands, size_t count,
                                       const fpi_shape *shape, int type);

/* Combines each run of x's elements, by an element-wise step, into one element of `shape`. */
const fpi_tensor *fpi_fold_runs(fpi_reader *reader, fpi_step_kind kind, const fpi_tensor *x,
                                const fpi_shape *shape);

/* The vector `x` times the matrix with `outputs` columns that starts at `weights`. */
const fpi_tensor *fpi_fold_product(fpi_reader *reader, const fpi_tensor *x, const float *weights,
                                   size_t outputs);

#endif
