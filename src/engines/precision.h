/* Which precision each dense step runs at. */
#ifndef FPI_ENGINES_PRECISION_H
#define FPI_ENGINES_PRECISION_H

#include "kernels/dense/dense.h"
#include "model/model.h"

const char *fpi_precision_name(fpi_precision precision);

/* `asked`, unless the step's shape is too small to gain. A step of whole numbers gets integers that
 * hold them exactly, whatever is asked. */
fpi_precision fpi_step_precision(const fpi_step *dense, fpi_precision asked);

#endif
