/* An activation on a few numbers, outside any network. */
#ifndef FPI_KERNELS_EVALUATE_H
#define FPI_KERNELS_EVALUATE_H

#include "model/operations.h"

/* In place, on the portable kernels, so that a model loads alike on every CPU. `activation` is not
 * row-wise. */
void fpi_evaluate(fpi_activation activation, float *numbers, size_t count);

#endif
