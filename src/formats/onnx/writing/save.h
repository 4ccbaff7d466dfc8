/* Saving as ONNX (docs/saving.md). */
#ifndef FPI_FORMATS_ONNX_WRITING_SAVE_H
#define FPI_FORMATS_ONNX_WRITING_SAVE_H

#include "model/model.h"

/* `model` is simplified and finished. The caller releases `*out` with free(). */
fp_status fpi_model_save(const fpi_model *model, const char *path);
fp_status fpi_model_save_memory(const fpi_model *model, void **out, size_t *size);

#endif
