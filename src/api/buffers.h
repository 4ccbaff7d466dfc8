/* Checks on the caller's matrices. */
#ifndef FPI_API_BUFFERS_H
#define FPI_API_BUFFERS_H

#include "kernels/kernels.h"

#include <fwdprop.h>

/* The stride of an axis of length 1 means nothing. */
static inline fpi_matrix fpi_strided(const float *data, size_t rows, size_t width,
                                     ptrdiff_t row_stride, ptrdiff_t column_stride) {
    return (fpi_matrix){(float *)data, rows == 1 ? (ptrdiff_t)width : row_stride,
                        width == 1 ? 1 : column_stride};
}

/* Checks that both exist and can be addressed, and that no element of the output, `name`, is
 * another of its elements or one of the input's. `rows` is at least 1. */
fp_status fpi_check_buffers(size_t rows, const fpi_matrix *input, size_t input_width,
                            const fpi_matrix *output, size_t output_width, const char *name);

#endif
