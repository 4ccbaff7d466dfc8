/* The only contact with OpenBLAS. It keeps its traps from the host: see docs/embedding.md. */
#ifndef FPI_ENGINES_OPENBLAS_H
#define FPI_ENGINES_OPENBLAS_H

#include "kernels/kernels.h"

#include <fwdprop.h>

/* Fails in a build without OpenBLAS. */
fp_status fpi_openblas_require(void);

/* Whether the host has left OpenBLAS to one thread, so that a large product need not be cut up. */
bool fpi_openblas_takes_whole_products(void);

/* The floats in a vector of the kernels that OpenBLAS chose; 0 for generic or unknown ones. */
size_t fpi_openblas_lanes(void);

/* How many threads can be inside OpenBLAS at once. Further ones wait. */
size_t fpi_openblas_caller_limit(void);

typedef struct {
    const float *data;
    size_t stride;
    bool is_transposed;
} fpi_factor;

/* C = A·B, all row-major, for A of (m, k) and B of (k, n), on the calling thread alone. Sizes and
 * strides must fit an int. */
void fpi_openblas_multiply(size_t m, size_t n, size_t k, fpi_factor a, fpi_factor b, fpi_lines c);

#endif
