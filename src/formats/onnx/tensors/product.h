/* Matrix products, which become dense steps where one side is constant. */
#ifndef FPI_FORMATS_ONNX_TENSORS_PRODUCT_H
#define FPI_FORMATS_ONNX_TENSORS_PRODUCT_H

#include "formats/onnx/tensors/tensor.h"

/* a·b + bias, with NumPy's rules for vectors and stacks of matrices. `bias` may be NULL, and
 * broadcasts. */
const fpi_tensor *fpi_tensor_product(fpi_reader *reader, const fpi_tensor *a, const fpi_tensor *b,
                                     const fpi_tensor *bias);

/* A product step, whose result is labelled with `shape`. */
const fpi_tensor *fpi_tensor_add_product(fpi_reader *reader, const fpi_tensor *a,
                                         const fpi_tensor *b, fpi_product_shape sizes,
                                         const fpi_shape *shape);

/* Only Gemm takes a bias, so we save that of a dense step with groups as an addition of three axes.
 * If this is one, it goes back into the step, where the sum starts from it as it did. */
bool fpi_tensor_restore_bias(fpi_reader *reader, const fpi_tensor *x, const fpi_tensor *bias);

#endif
