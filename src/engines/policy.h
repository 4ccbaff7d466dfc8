/* What is worked out once for a program, so that scheduling a call is quick. */
#ifndef FPI_ENGINES_POLICY_H
#define FPI_ENGINES_POLICY_H

#include "kernels/units.h"

typedef enum { FPI_AUTO_ENGINE, FPI_ONLY_BLAS, FPI_ONLY_FUSED } fpi_engine_choice;

typedef struct {
    const fpi_program *program;
    const fpi_kernels *kernels;
    fpi_engine_choice choice;
    size_t threads;
    size_t lanes;
    size_t block_lines;
    fpi_cost cost[FPI_LAYOUTS];
    size_t tile_rows[FPI_ENGINES][FPI_LAYOUTS]; /* 0 if the layout would need too much memory */
    size_t blas_from_rows;                      /* "auto" prefers sgemm from here on */
    size_t shared_column_rows; /* up to here, threads share large layers' columns */
    size_t workspace_floats;   /* the scratch memory that any call with a workspace fits in */
} fpi_policy;

/* It points to `program`. */
fpi_policy fpi_policy_make(const fpi_program *program, const fpi_unit *unit,
                           fpi_engine_choice choice, size_t threads);

#endif
