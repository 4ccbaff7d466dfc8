/* A graph's label outputs: where their nodes end, and which scores they belong to. This only
 * follows the nodes' connections; what a label is, its nodes compute. */
#ifndef FPI_FORMATS_ONNX_LOWERING_LABELS_H
#define FPI_FORMATS_ONNX_LOWERING_LABELS_H

#include "formats/onnx/parse/graph.h"

/* Real tails are a few nodes long. The bound keeps a file with many outputs from taking long. */
enum { FPI_LONGEST_TAIL = 16 };

/* The end of a label's nodes. If that is a look-up, the table becomes the model's labels and the
 * index its class, so labels may be text or any 64-bit integers. */
typedef struct {
    fpi_symbol *index;    /* or else the label itself; NULL for a classifier */
    fpi_symbol *table;    /* NULL unless it is a look-up */
    fpi_node *classifier; /* which has the table in its attributes */
    fpi_node *encoder;    /* NULL, or a LabelEncoder or a CategoryMapper of the index */
    fpi_node *casts[FPI_LONGEST_TAIL]; /* after the look-up, the last first */
    size_t cast_count;
} fpi_label_tail;

fpi_label_tail fpi_label_tail_of(fpi_symbol *label);
void fpi_label_tail_mark_needed(const fpi_label_tail *tail);

/* Goes back through the nodes that only cast or reshape. */
fpi_symbol *fpi_symbol_before_reshaping(fpi_symbol *symbol);

/* The functions below use the graph's marks. */

typedef enum { FPI_UNRELATED, FPI_FROM_SCORES, FPI_FROM_SCORES_AND_MORE_INPUTS } fpi_label_relation;

fpi_label_relation fpi_label_relate(fpi_onnx_graph *graph, fpi_symbol *label, fpi_symbol *scores);

/* What the label's one ArgMax, ArgMin or classifier decides on; NULL if there are more or none. */
fpi_symbol *fpi_label_scores(fpi_onnx_graph *graph, fpi_symbol *label);

#define FPI_CELLS "RNN GRU LSTM"

/* The nearest layer before the symbol, by way of first operands, or NULL. */
const fpi_node *fpi_last_layer(const fpi_symbol *symbol);

#endif
