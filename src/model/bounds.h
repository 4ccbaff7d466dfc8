/* What can be told of a value without running the model. It shows where float32 does a file's
 * integer arithmetic exactly, and which classes there are. */
#ifndef FPI_MODEL_BOUNDS_H
#define FPI_MODEL_BOUNDS_H

#include "model/model.h"

#include <math.h>

/* Of all its numbers but NaN. */
typedef struct {
    double low;
    double high;
    bool is_whole;
} fpi_bounds;

#define FPI_UNBOUNDED ((fpi_bounds){-INFINITY, INFINITY, false})

/* Below this size, float32 has every whole number. */
#define FPI_EXACT_WHOLES 0x1p24

static inline bool fpi_bounds_are_exact(fpi_bounds bounds) {
    return bounds.is_whole && bounds.low > -FPI_EXACT_WHOLES && bounds.high < FPI_EXACT_WHOLES;
}

/* `earlier` has those of each value before the step. */
fpi_bounds fpi_step_bounds(const fpi_step *step, const fpi_bounds *earlier);

fpi_bounds fpi_encoding_bounds(const fpi_mapping *categories);

#endif
