/* Classifiers. The nodes that turn scores into a label become the model's decision and labels. */
#ifndef FPI_FORMATS_ONNX_LOWERING_CLASSES_H
#define FPI_FORMATS_ONNX_LOWERING_CLASSES_H

#include "formats/onnx/lowering/outputs.h"

/* Either list may be NULL. */
typedef struct {
    const int64_t *integers;
    const fpi_text *texts;
    size_t count;
} fpi_labels;

/* Those in the attributes of a LinearClassifier or a ZipMap. */
fpi_labels fpi_node_labels(fpi_node *node);

typedef struct {
    fpi_symbol *scores;
    fpi_node *decider;   /* ArgMax, LinearClassifier, Binarizer, Greater, or Sub before Sign */
    fpi_symbol *classes; /* the table that the chosen index is looked up in, or NULL */
} fpi_label_tail;

/* Whether `label` is a class decision on some scores. */
bool fpi_label_tail_find(fpi_symbol *label, fpi_label_tail *tail);

/* Whether `output` gives the tail's scores, or probabilities made from them. */
bool fpi_label_tail_shows_in(const fpi_label_tail *tail, fpi_symbol *output);

/* Sets the lowered model's decision and labels, where the graph tells them. */
void fpi_classes_read(fpi_reader *reader, const fpi_outputs *outputs);

#endif
