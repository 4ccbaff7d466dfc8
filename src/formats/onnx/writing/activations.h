/* Activations as ONNX nodes. */
#ifndef FPI_FORMATS_ONNX_WRITING_ACTIVATIONS_H
#define FPI_FORMATS_ONNX_WRITING_ACTIVATIONS_H

#include "formats/onnx/writing/draft.h"
#include "model/operations.h"

/* FPI_SPELLER_##spelling(name), on a row of the table of operations, is the function that writes
 * it: as_listed, or spell_NAME. */
#define FPI_SPELLER_ONNX(...) FPI_LISTED_SPELLER
#define FPI_LISTED_SPELLER(name) as_listed
#define FPI_SPELLER_SPELLED_OUT(name) spell_##name

/* Returns the name of the result. */
const char *fpi_draft_activation(fpi_draft *draft, fpi_activation activation, const char *x);

#endif
