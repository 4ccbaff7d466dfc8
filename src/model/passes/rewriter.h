/* A model while it is being simplified, and the passes over it.
 *
 * During the passes only activation steps have an activation. A pass rewrites steps where they
 * stand, and removes one by making it an identity or by leaving it unread. */
#ifndef FPI_MODEL_PASSES_REWRITER_H
#define FPI_MODEL_PASSES_REWRITER_H

#include "model/model.h"

/* Adding a larger number rounds, which some models do on purpose and a rewrite would undo. */
#define FPI_LARGEST_MOVED_OFFSET 64.0

/* The tables are indexed by value, and hold what the last sweep found. */
typedef struct {
    fpi_model *model;
    size_t *readers; /* how many operands name it; being the output or the classes counts as one */
    fpi_value *last_reader; /* 0 for those two */
    fpi_value *moved_to;
    bool has_changed;
} fpi_rewriter;

static inline fpi_step *fpi_rewriter_step(const fpi_rewriter *rewriter, fpi_value value) {
    return &rewriter->model->steps[value - 1];
}

static inline bool fpi_step_is_identity(const fpi_step *step) {
    return step->kind == FPI_STEP_ACTIVATION && step->activation.kind == FPI_IDENTITY;
}

void fpi_step_renumber(fpi_step *step, const fpi_value *moved_to);
void fpi_model_renumber_results(fpi_model *model, const fpi_value *moved_to);

/* Makes `step` an activation of `source`, which has its width. */
void fpi_rewriter_set_activation(fpi_rewriter *rewriter, fpi_step *step, fpi_value source,
                                 fpi_activation activation);

/* Drops identities and unread steps, and fills in the tables and the model's totals. */
void fpi_rewriter_sweep(fpi_rewriter *rewriter);

/* Local rewrites: steps that do nothing, powers, uniform constants, moves of columns. */
fp_status fpi_rewriter_tidy(fpi_rewriter *rewriter);
/* Brings reorderings of columns together, by moving them past the steps between. */
fp_status fpi_rewriter_gather_reorderings(fpi_rewriter *rewriter);
/* Activations and layer normalisation that arrive in pieces. */
fp_status fpi_rewriter_recognise(fpi_rewriter *rewriter);
/* Sets each step's `whole_numbers`. */
fp_status fpi_rewriter_find_whole_numbers(fpi_rewriter *rewriter);
/* Shifts, scales and choices of columns that follow a dense or normalising step. */
fp_status fpi_rewriter_absorb(fpi_rewriter *rewriter);

#endif
