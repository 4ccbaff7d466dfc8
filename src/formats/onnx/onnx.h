/* ONNX models that are fully connected networks (docs/models.md).
 *
 * graph.c parses the file, outputs.c chooses what to compute and inputs.c finds the rows. Then
 * operators.c lowers each needed node, through the tensor functions of layout.h, arithmetic.h and
 * product.h, to plain steps. Last, classes.c reads the labels and the decision. */
#ifndef FPI_FORMATS_ONNX_ONNX_H
#define FPI_FORMATS_ONNX_ONNX_H

#include "formats/model_file.h"

/* Protocol buffers can't be larger. */
#define FPI_MAX_ONNX_SIZE ((size_t)INT32_MAX)

/* The source is not empty. */
fp_status fpi_onnx_read(fpi_model_file *source, const fpi_load_options *options, fpi_model *model);

#endif
