/* The pass that makes a correct model a fast one. */
#ifndef FPI_MODEL_PASSES_SIMPLIFY_H
#define FPI_MODEL_PASSES_SIMPLIFY_H

#include "model/model.h"

/* Rewrites `model` in place, in time proportional to its size. Afterwards the output is a step,
 * every step before it leads to it, and every step after it leads to the classes. Simplifying again
 * changes nothing. On failure the model can still be cleared. */
fp_status fpi_model_simplify(fpi_model *model);

#endif
