/* Which of the graph's outputs to compute, and how they lie side by side in a row. */
#ifndef FPI_FORMATS_ONNX_LOWERING_OUTPUTS_H
#define FPI_FORMATS_ONNX_LOWERING_OUTPUTS_H

#include "formats/onnx/tensors/reader.h"

typedef struct {
    fpi_symbol **symbols;
    size_t count;
    bool is_whole_saved_model; /* all the outputs, in order, of a file that fwdprop wrote */
} fpi_outputs;

/* Chooses `names`, or the default if there are none, and marks what they need. */
fp_status fpi_outputs_choose(fpi_onnx_graph *graph, const fpi_names *names, fpi_outputs *outputs);

/* Sets the model's output and its ports, once the nodes are lowered. */
void fpi_outputs_lower(fpi_reader *reader, const fpi_outputs *outputs);

#endif
