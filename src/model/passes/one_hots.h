/* Turns the product of one-hot columns and weights into a look-up of one row of those weights. */
#ifndef FPI_MODEL_PASSES_ONE_HOTS_H
#define FPI_MODEL_PASSES_ONE_HOTS_H

#include "model/model.h"

/* The model is simplified, and must be so again if it `has_changed`. On failure it can still be
 * cleared. */
fp_status fpi_model_look_up_one_hots(fpi_model *model, bool *has_changed);

#endif
