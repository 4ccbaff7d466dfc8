/* Arithmetic on tensors, with broadcasting. On constants it is done now; else it adds steps. */
#ifndef FPI_FORMATS_ONNX_TENSORS_ARITHMETIC_H
#define FPI_FORMATS_ONNX_TENSORS_ARITHMETIC_H

#include "formats/onnx/tensors/tensor.h"

/* A row-wise activation needs a value, and takes the whole row. */
const fpi_tensor *fpi_tensor_activate(fpi_reader *reader, const fpi_tensor *x,
                                      fpi_activation activation);

/* The same for an activation without parameters. */
const fpi_tensor *fpi_tensor_apply(fpi_reader *reader, fpi_activation_kind kind,
                                   const fpi_tensor *x);

const fpi_tensor *fpi_tensor_binary(fpi_reader *reader, fpi_step_kind kind, const fpi_tensor *a,
                                    const fpi_tensor *b);
const fpi_tensor *fpi_tensor_with_scalar(fpi_reader *reader, fpi_step_kind kind,
                                         const fpi_tensor *a, float b);
const fpi_tensor *fpi_tensor_where(fpi_reader *reader, const fpi_tensor *condition,
                                   const fpi_tensor *chosen, const fpi_tensor *otherwise);
const fpi_tensor *fpi_tensor_equal(fpi_reader *reader, const fpi_tensor *a, const fpi_tensor *b);

/* x / divisor, but x where the divisor is zero. */
const fpi_tensor *fpi_tensor_divide_unless_zero(fpi_reader *reader, const fpi_tensor *x,
                                                const fpi_tensor *divisor);

typedef enum {
    FPI_REDUCE_SUM,
    FPI_REDUCE_MEAN,
    FPI_REDUCE_MAX,
    FPI_REDUCE_MIN,
    FPI_REDUCE_PRODUCT,
    FPI_REDUCE_SUM_OF_SQUARES,
    FPI_REDUCE_MEAN_OF_SQUARES,
    FPI_REDUCE_L1,
    FPI_REDUCE_L2,
    FPI_REDUCE_LOG_SUM_EXP
} fpi_reduction;

/* The reduced axes stay, with size 1. */
const fpi_tensor *fpi_tensor_reduce(fpi_reader *reader, fpi_reduction reduction,
                                    const fpi_tensor *x, fpi_axes axes);

/* The position along `axis`, which stays with size 1, of the first or else the last of the largest.
 */
const fpi_tensor *fpi_tensor_argmax(fpi_reader *reader, const fpi_tensor *x, size_t axis,
                                    bool takes_last);

/* Fails if working along `axes` would combine different rows. */
bool fpi_tensor_check_within_row(fpi_reader *reader, const fpi_tensor *x, fpi_axes axes);

/* Whether x is a value whose whole row lies along `axes`. */
bool fpi_tensor_is_row_along(const fpi_tensor *x, fpi_axes axes);

/* Softmax, log-softmax, or L1 or L2 normalisation, along `axes`. */
const fpi_tensor *fpi_tensor_normalize(fpi_reader *reader, fpi_activation_kind kind,
                                       const fpi_tensor *x, fpi_axes axes);

#endif
