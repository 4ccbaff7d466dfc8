/* The functions that a step can apply to its result, and their names. */
#ifndef FPI_MODEL_ACTIVATION_H
#define FPI_MODEL_ACTIVATION_H

#include "model/operations.h"

#include <fwdprop.h>

enum { FPI_ACTIVATION_TEXT_SIZE = 64 };

/* `kind` with the default parameters that fwdprop.h lists. */
fpi_activation fpi_activation_of(fpi_activation_kind kind);

/* For an activation whose range is KEPT or WHOLE, on integers and doubles too. Else NaN. */
double fpi_activation_exactly(fpi_activation activation, double x);

/* Reads a spelling such as "LeakyReLU:0.1". */
fp_status fpi_activation_parse(const char *text, fpi_activation *out);

/* The spelling that parses back to `activation`; default parameters are left out. */
void fpi_activation_format(fpi_activation activation, char text[FPI_ACTIVATION_TEXT_SIZE]);

#endif
