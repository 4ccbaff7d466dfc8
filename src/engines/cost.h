/* How many cycles a program takes on the fused engine. */
#ifndef FPI_ENGINES_COST_H
#define FPI_ENGINES_COST_H

#include "kernels/dense/dense.h"

fpi_cost fpi_program_cost(const fpi_program *program, fpi_layout layout, size_t lanes);

#endif
