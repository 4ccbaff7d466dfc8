/* Tensors that the file stores, decoded when they are first used. */
#ifndef FPI_FORMATS_ONNX_TENSORS_STORED_H
#define FPI_FORMATS_ONNX_TENSORS_STORED_H

#include "formats/onnx/tensors/tensor.h"

const fpi_tensor *fpi_stored_tensor(fpi_reader *reader, const FpiOnnx__Tensor *proto);

/* The tensor of a symbol that is stored or already lowered. */
const fpi_tensor *fpi_symbol_tensor(fpi_reader *reader, fpi_symbol *symbol);

#endif
