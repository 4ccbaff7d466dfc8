/* What a model does with each of its input columns, as told by its steps. */
#ifndef FPI_MODEL_INPUTS_H
#define FPI_MODEL_INPUTS_H

#include "model/sources.h"

#define FPI_NO_COLUMN SIZE_MAX

typedef struct {
    const fpi_mapping *categories; /* the most that it is looked up among, or NULL */
    bool is_used;
    bool is_imputed;
    bool has_large_ids; /* it is matched with integers that float32 can't tell apart */
} fpi_input_column;

typedef struct {
    fpi_input_column *columns;
    size_t beyond_float32; /* the first column with text or large ids, or FPI_NO_COLUMN */
    bool may_refuse_rows;
    fpi_sources sources; /* kept only if it may */
} fpi_inputs;

/* `inputs` starts zeroed, and is cleared even after a failure. The model is simplified, and has its
 * float64 steps marked. It is refused if it computes with text, or rounds ids before it matches
 * them. */
fp_status fpi_inputs_describe(const fpi_model *model, fpi_inputs *inputs);
void fpi_inputs_clear(fpi_inputs *inputs);

typedef struct {
    size_t column;     /* or FPI_NO_COLUMN */
    bool is_unchanged; /* but for replacing some values */
} fpi_origin;

/* The input column that a column was made of, element by element. */
fpi_origin fpi_origin_of(const fpi_model *model, const fpi_sources *sources, fpi_source source);

#endif
