/* Steps and activations as polynomials. */
#ifndef FPI_MODEL_PASSES_RECOGNITION_FORMULAS_H
#define FPI_MODEL_PASSES_RECOGNITION_FORMULAS_H

#include "model/operations.h"
#include "model/passes/recognition/algebra.h"

/* Some activations have a second formula that the algebra can't turn into the first. */
typedef enum {
    FPI_SPELLING_USUAL,
    FPI_SPELLING_OTHER,
    FPI_SPELLING_TAIL /* only from FPI_SOFTPLUS_TAIL on */
} fpi_spelling;

/* From here on, softplus(x) rounds to x. */
#define FPI_SOFTPLUS_TAIL 15.0

/* For the normalising activations, alpha is the least norm to divide by. */
fpi_poly fpi_formula_of_activation(fpi_algebra *algebra, fpi_activation activation,
                                   fpi_spelling spelling, fpi_poly x);

/* A reduction of `a`, or an arithmetic step of `a` and `b`. */
fpi_poly fpi_formula_of_step(fpi_algebra *algebra, fpi_step_kind kind, fpi_poly a, fpi_poly b);

/* Layer normalisation before its scale and bias. */
fpi_poly fpi_formula_of_layer_norm(fpi_algebra *algebra, double epsilon, fpi_spelling spelling,
                                   fpi_poly x);

#endif
