/* Writing formulas into a model. A *term* is an operand: a value, or a constant. What has only
 * constants is computed at once.
 *
 * Failure is sticky. After it nothing is added, and every function returns some constant. */
#ifndef FPI_MODEL_PASSES_DERIVE_TERMS_H
#define FPI_MODEL_PASSES_DERIVE_TERMS_H

#include "model/model.h"

typedef fpi_operand fpi_term;

typedef struct {
    fpi_model *model;
    fp_status status;
    fpi_value anchor; /* any value of numbers, for making a value of a constant */
    void **blocks;
    size_t block_count;
    size_t block_capacity;
} fpi_terms;

/* Among columns to choose, this one is zero. */
#define FPI_NO_SOURCE UINT32_MAX

void fpi_terms_clear(fpi_terms *terms);

/* Zeroed memory that lasts until then, or NULL. The second is for a row, within the limit on
 * widths. */
void *fpi_terms_allocate(fpi_terms *terms, size_t count, size_t size);
void *fpi_terms_allocate_row(fpi_terms *terms, size_t width);

/* The result of the step whose adding returned `added`. */
fpi_term fpi_term_of_step(fpi_terms *terms, fp_status added);

fpi_term fpi_term_filled(fpi_terms *terms, float number, size_t width);
fpi_value fpi_term_value(fpi_terms *terms, fpi_term x);

fpi_term fpi_term_activate(fpi_terms *terms, fpi_activation activation, fpi_term x);
fpi_term fpi_term_binary(fpi_terms *terms, fpi_step_kind kind, fpi_term a, fpi_term b);
fpi_term fpi_term_where(fpi_terms *terms, fpi_term condition, fpi_term chosen, fpi_term otherwise);
fpi_term fpi_term_reduce(fpi_terms *terms, fpi_step_kind kind, fpi_term x, size_t groups);
fpi_term fpi_term_product(fpi_terms *terms, fpi_term a, fpi_term b, fpi_product_shape shape);
fpi_term fpi_term_concat(fpi_terms *terms, const fpi_term *parts, size_t count);

/* Without a bias. The last two arguments are those of fpi_model_add_weighted, on float32. */
fpi_term fpi_term_dense(fpi_terms *terms, fpi_term x, const fpi_given_weights *given,
                        fpi_weights **weights);

/* The same `columns` of each of x's `groups` equal groups. */
fpi_term fpi_term_columns(fpi_terms *terms, fpi_term x, size_t groups, const uint32_t *columns,
                          size_t count);
fpi_term fpi_term_slice(fpi_terms *terms, fpi_term x, size_t groups, size_t first, size_t count);

/* Each of x's `groups` equal groups, `times` times in a row. */
fpi_term fpi_term_repeat(fpi_terms *terms, fpi_term x, size_t groups, size_t times);

/* Makes (groups, a, b, anything) into (groups, b, a, anything). */
fpi_term fpi_term_transpose(fpi_terms *terms, fpi_term x, size_t groups, size_t a, size_t b);

#endif
