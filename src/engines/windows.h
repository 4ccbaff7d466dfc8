/* A step can often read a slice of a value, or repeats of one, where that value lies. The step that
 * chose those columns then runs only for a trace. */
#ifndef FPI_ENGINES_WINDOWS_H
#define FPI_ENGINES_WINDOWS_H

#include "model/model.h"

/* What an operand reads: `width` columns of `value` from `first`, as often as it takes to fill the
 * operand. A constant's is zeroed. */
typedef struct {
    fpi_value value;
    size_t first;
    size_t width;
} fpi_window;

/* Sets one for each of the step's operands. */
void fpi_find_windows(const fpi_model *model, const fpi_step *step, fpi_window *windows);

/* The columns after which an element-wise step's windows repeat; its width if none does. */
size_t fpi_period(const fpi_step *step, const fpi_window *windows);

#endif
