/* What a model should compute, in plain double-precision code that shares nothing with the kernels.
 */
#ifndef TESTS_SUPPORT_REFERENCE_H
#define TESTS_SUPPORT_REFERENCE_H

#include "model/model.h"

/* For an activation that is not row-wise. */
double reference_function(fpi_activation activation, double x);

/* Any activation, in place. */
void reference_activate(fpi_activation activation, double *row, size_t width);

void reference_row(const fpi_model *model, const double *x, double *y);

/* Writes the model's (rows, output width) results, rounded to float only at the end. */
void reference_forward(const fpi_model *model, const float *x, size_t rows, float *y);

#endif
