/* Which steps run in float64, in a call whose input has more digits than float32.
 *
 * A step is *early* if it could: it is of a kind that keeps digits, and has them from the input
 * through early steps. It does if it has cause to, or if a step that does reads it. So in
 * (x - mean) * scale the subtraction does, and a network that starts with a dense step has none. */
#ifndef FPI_MODEL_FLOAT64_H
#define FPI_MODEL_FLOAT64_H

#include "model/model.h"

/* Whether the value is the input, or has its digits through early steps. */
bool fpi_model_has_digits(const fpi_model *model, fpi_value value);

/* Of a step that follows its operands' steps in `model`. */
bool fpi_step_is_early(const fpi_model *model, const fpi_step *step);

/* Whether it has a constant that float32 rounds. */
bool fpi_step_has_lost_digits(const fpi_step *step);

/* Sets each step's `is_early` and `in_float64`. */
void fpi_model_mark_float64(fpi_model *model);

#endif
