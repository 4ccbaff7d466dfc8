/* The blas engine's dense kernel. */
#ifndef FPI_ENGINES_SGEMM_H
#define FPI_ENGINES_SGEMM_H

#include "kernels/dense/dense.h"

extern const fpi_dense_kernel fpi_sgemm;

#endif
