/* Derivatives with respect to the input, as a pass from model to model. */
#ifndef FPI_MODEL_PASSES_DERIVE_DERIVE_H
#define FPI_MODEL_PASSES_DERIVE_DERIVE_H

#include "model/model.h"

/* The arguments of fp_network_derive. */
typedef struct {
    const fpi_model *model;
    fp_derivative kind;
    const size_t *inputs;
    size_t count;
    unsigned flags;
} fpi_derivation;

/* `out` starts zeroed, and is cleared by the caller even after a failure. It is not yet simplified.
 */
fp_status fpi_model_derive(const fpi_derivation *asked, fpi_model *out);

#endif
