/* Makes one flat list of a file's nodes. A call of a local function gives way to its body. An If is
 * preceded by both its branches, and gains their results as further inputs. */
#ifndef FPI_FORMATS_ONNX_PARSE_INLINING_H
#define FPI_FORMATS_ONNX_PARSE_INLINING_H

#include "formats/onnx/parse/graph.h"

/* Rewrites the nodes and initializers of the file's graph, and gives a fpi_node for each node. */
fp_status fpi_onnx_graph_inline(fpi_onnx_graph *graph, fpi_node **out);

#endif
