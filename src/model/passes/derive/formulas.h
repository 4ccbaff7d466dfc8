/* Shorthand for the rules of derivatives. Each needs `terms` in scope. */
#ifndef FPI_MODEL_PASSES_DERIVE_FORMULAS_H
#define FPI_MODEL_PASSES_DERIVE_FORMULAS_H

#include "model/passes/derive/terms.h"

#define NUMBER(number) fpi_term_filled(terms, number, 1)
#define OF(activation, x) fpi_term_activate(terms, (fpi_activation){.kind = FPI_##activation}, x)
#define ADD(a, b) fpi_term_binary(terms, FPI_STEP_ADD, a, b)
#define SUB(a, b) fpi_term_binary(terms, FPI_STEP_SUB, a, b)
#define MUL(a, b) fpi_term_binary(terms, FPI_STEP_MUL, a, b)
#define DIV(a, b) fpi_term_binary(terms, FPI_STEP_DIV, a, b)
#define LESS(a, b) fpi_term_binary(terms, FPI_STEP_LESS, a, b)
#define AT_MOST(a, b) fpi_term_binary(terms, FPI_STEP_LESS_EQUAL, a, b)
#define EQUAL(a, b) fpi_term_binary(terms, FPI_STEP_EQUAL, a, b)
#define WHERE(condition, chosen, otherwise) fpi_term_where(terms, condition, chosen, otherwise)

/* slopes.c: dy/dx of an element-wise activation y of x, or a term of width 0 if that is zero. */
fpi_term fpi_slope_of(fpi_terms *terms, fpi_activation activation, fpi_term x, fpi_term y);

/* The same for an interpolate step. */
fpi_term fpi_slope_of_curves(fpi_terms *terms, const fpi_mapping *curves, fpi_term x);

#endif
