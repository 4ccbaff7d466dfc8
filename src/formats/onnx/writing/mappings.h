/* Tables of categories, curves and text, as ONNX. Each returns the name of its result. */
#ifndef FPI_FORMATS_ONNX_WRITING_MAPPINGS_H
#define FPI_FORMATS_ONNX_WRITING_MAPPINGS_H

#include "formats/onnx/writing/draft.h"
#include "model/model.h"

/* From float64 to float64, or else, if the keys are rounded, from float32 to float32. */
const char *fpi_draft_encoding(fpi_draft *draft, const fpi_mapping *categories, const char *x);

/* From float64 to float64. */
const char *fpi_draft_interpolation(fpi_draft *draft, const fpi_mapping *curves, const char *x);

/* From text to its codes, in float32. */
const char *fpi_draft_vocabulary(fpi_draft *draft, const fpi_vocabulary *vocabulary, const char *x);

#endif
