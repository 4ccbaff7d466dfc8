/* The model's classes and labels, from the lowered nodes of a label output. */
#ifndef FPI_FORMATS_ONNX_LOWERING_CLASSES_H
#define FPI_FORMATS_ONNX_LOWERING_CLASSES_H

#include "formats/onnx/lowering/outputs.h"

/* The model has its output. */
void fpi_classes_read(fpi_reader *reader, const fpi_outputs *outputs);

#endif
