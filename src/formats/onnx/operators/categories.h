/* What ops_categories.c does for others. */
#ifndef FPI_FORMATS_ONNX_OPERATORS_CATEGORIES_H
#define FPI_FORMATS_ONNX_OPERATORS_CATEGORIES_H

#include "formats/onnx/operators/node.h"

/* What a LabelEncoder or a CategoryMapper makes of `x`. */
const fpi_tensor *fpi_node_encode(fpi_reader *reader, fpi_node *node, const fpi_tensor *x);

/* Integers, cast to text. */
const fpi_tensor *fpi_tensor_as_text(fpi_reader *reader, const fpi_tensor *integers);

#endif
