/* The classes and the feature names that fwdprop's own writer keeps in a file's metadata. */
#ifndef FPI_FORMATS_ONNX_LOWERING_METADATA_H
#define FPI_FORMATS_ONNX_LOWERING_METADATA_H

#include "formats/onnx/parse/graph.h"
#include "model/model.h"

bool fpi_metadata_is_present(const fpi_onnx_graph *graph);
bool fpi_metadata_has_computed_classes(const fpi_onnx_graph *graph);
bool fpi_metadata_has_feature_names(const fpi_onnx_graph *graph);

/* `computed` is the value of the file's last output, if that has the classes. */
fp_status fpi_metadata_read_classes(const fpi_onnx_graph *graph, const fpi_value *computed,
                                    fpi_model *model);
/* The feature names, and the entries that are not ours. */
fp_status fpi_metadata_read_names(const fpi_onnx_graph *graph, fpi_model *model);

#endif
