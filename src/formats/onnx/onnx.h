/* ONNX models that are made of dense layers (docs/models.md).
 *
 * parse/ reads the file into a graph. lowering/ chooses what to compute and finds the rows. Then
 * operators/ lowers each needed node to steps, through the functions of tensors/. */
#ifndef FPI_FORMATS_ONNX_ONNX_H
#define FPI_FORMATS_ONNX_ONNX_H

#include "formats/model_file.h"

/* Protocol buffers can't be larger. */
#define FPI_MAX_ONNX_SIZE ((size_t)INT32_MAX)

/* The source is not empty. */
fp_status fpi_onnx_read(fpi_model_file *source, const fpi_load_options *options, fpi_model *model);

#endif
