/* Finds the dense steps that multiply small whole numbers, as those of a quantised model do. */
#include "base/memory.h"
#include "model/bounds.h"
#include "model/passes/rewriter.h"

#include <stdlib.h>

/* An 8-bit number less another. */
#define LARGEST_DIFFERENCE 255

static bool is_small(fpi_bounds bounds) {
    return bounds.is_whole && bounds.low >= -LARGEST_DIFFERENCE &&
           bounds.high <= LARGEST_DIFFERENCE;
}

static fpi_whole_numbers classify(const fpi_weights *weights, fpi_bounds values) {
    bool are_bytes = fmax(values.high, 0) - fmin(values.low, 0) <= UINT8_MAX;
    for (size_t i = 0; i < fpi_weights_count(weights); i++) {
        const float weight = weights->numbers[i];
        if (!(fabsf(weight) <= LARGEST_DIFFERENCE) || weight != (float)(int)weight) {
            return FPI_NOT_WHOLE;
        }
        are_bytes = are_bytes && weight >= INT8_MIN && weight <= INT8_MAX;
    }
    return are_bytes ? FPI_WHOLE_BYTES : FPI_WHOLE_SHORTS;
}

fp_status fpi_rewriter_find_whole_numbers(fpi_rewriter *rewriter) {
    const fpi_model *model = rewriter->model;
    fpi_bounds *bounds = fpi_allocate_zeroed(model->step_count + 1, sizeof *bounds);
    if (bounds == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    bounds[FPI_INPUT_VALUE] = FPI_UNBOUNDED;
    for (fpi_value value = 1; value <= model->step_count; value++) {
        fpi_step *step = fpi_rewriter_step(rewriter, value);
        bounds[value] = fpi_step_bounds(step, bounds);
        /* Shared weights would be looked through once for each use. */
        const bool may_be_whole = step->kind == FPI_STEP_DENSE && step->weights->users == 1 &&
                                  is_small(bounds[step->operands->value]);
        step->whole_numbers =
            may_be_whole ? classify(step->weights, bounds[step->operands->value]) : FPI_NOT_WHOLE;
    }
    free(bounds);
    return FWDPROP_OK;
}
