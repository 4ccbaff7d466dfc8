/* Dense layers between DequantizeLinear nodes. */
#ifndef FPI_FORMATS_ONNX_OPERATORS_QUANTISED_H
#define FPI_FORMATS_ONNX_OPERATORS_QUANTISED_H

#include "formats/onnx/operators/node.h"

/* If the node's first two inputs are dequantised, puts their integers in `a` and `b`, and returns
 * what the product of those is to be multiplied by. Else it returns NULL. `b` may be given
 * transposed. */
const fpi_tensor *fpi_node_take_scales(fpi_reader *reader, const fpi_node *node,
                                       bool is_b_transposed, const fpi_tensor **a,
                                       const fpi_tensor **b);

#endif
