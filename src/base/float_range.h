/* Constants that float32 can't hold. Subnormals are among them, as the kernels flush those. */
#ifndef FPI_BASE_FLOAT_RANGE_H
#define FPI_BASE_FLOAT_RANGE_H

#include "base/floats.h"

#include <fwdprop.h>

#include <stdbool.h>

typedef struct {
    double huge;       /* a finite number that would become infinite, or 0 */
    double tiny;       /* one that would become zero, or 0 */
    bool has_ordinary; /* one that is none of these, nor zero */
} fpi_float_losses;

fpi_float_losses fpi_floats_survey(fpi_float_array source, size_t count);

/* Makes subnormals zeros of their sign. */
void fpi_floats_flush(float *numbers, size_t count);

/* Fails, saying that `what` holds `number`. */
fp_status fpi_float_refuse(const char *what, double number);

/* The number for which weights are refused, or 0: a huge one, or a tiny one if there are no others.
 * Tiny ones among others are what weight decay leaves, and are too small to matter. */
static inline double fpi_weights_loss(fpi_float_losses losses) {
    return losses.huge != 0 || losses.has_ordinary ? losses.huge : losses.tiny;
}

#endif
