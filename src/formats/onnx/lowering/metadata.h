/* The decision and the labels that fwdprop's own writer keeps in a file's metadata. */
#ifndef FPI_FORMATS_ONNX_LOWERING_METADATA_H
#define FPI_FORMATS_ONNX_LOWERING_METADATA_H

#include "formats/onnx/parse/graph.h"
#include "model/model.h"

bool fpi_metadata_is_present(const fpi_onnx_graph *graph);
fp_status fpi_metadata_apply(const fpi_onnx_graph *graph, fpi_model *model);

#endif
