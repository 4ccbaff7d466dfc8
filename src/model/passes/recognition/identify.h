/* Names the function that a group of steps computes, if one step can compute it. */
#ifndef FPI_MODEL_PASSES_RECOGNITION_IDENTIFY_H
#define FPI_MODEL_PASSES_RECOGNITION_IDENTIFY_H

#include "model/passes/rewriter.h"

enum { FPI_MAX_PIECES = 24 };

/* Steps, latest first, that read only `root`, constants and each other. The first is the result,
 * and has the root's width. */
typedef struct {
    const fpi_value *values;
    size_t count;
    fpi_value root;
} fpi_pieces;

/* factor * per_column, or just `factor` if that is NULL. */
typedef struct {
    double factor;
    const float *per_column;
} fpi_scaled_constant;

/* An activation, PReLU or layer normalisation step of the root. */
typedef struct {
    fpi_step_kind kind;
    fpi_activation activation;
    fpi_scaled_constant constants[2];
    size_t constant_count;
    float epsilon;
} fpi_whole;

bool fpi_pieces_identify(const fpi_rewriter *rewriter, fpi_pieces pieces, fpi_whole *out);

#endif
