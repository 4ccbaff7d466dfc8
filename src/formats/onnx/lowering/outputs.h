/* Which of the graph's outputs to compute, and how they lie side by side in a row. */
#ifndef FPI_FORMATS_ONNX_LOWERING_OUTPUTS_H
#define FPI_FORMATS_ONNX_LOWERING_OUTPUTS_H

#include "formats/onnx/tensors/reader.h"

typedef struct {
    fpi_symbol **symbols;
    size_t count;
    bool are_candidates;       /* after a failure: the file has these, and no default among them */
    bool is_whole_saved_model; /* all the outputs, in order, of a file that fwdprop wrote */
    fpi_symbol *label;         /* NULL, or the output that gives the classes */
    bool needs_label;          /* it was what the outputs were chosen for */
    char refusal[640];         /* empty, or why the file's classes are left out */
} fpi_outputs;

/* Chooses `names`, or the default if there are none. */
fp_status fpi_outputs_choose(fpi_onnx_graph *graph, const fpi_names *names, fpi_outputs *outputs);

/* The same for one of the candidates. `outputs` has room for it. */
fp_status fpi_outputs_choose_one(fpi_onnx_graph *graph, fpi_symbol *symbol, fpi_outputs *outputs);

/* Marks what they need, and nothing else. */
void fpi_outputs_mark_needed(fpi_onnx_graph *graph, const fpi_outputs *outputs);

/* Sets the model's output and its ports, once the nodes are lowered. */
void fpi_outputs_lower(fpi_reader *reader, const fpi_outputs *outputs);

#endif
