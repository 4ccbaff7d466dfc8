/* What a node is given. Reading an attribute marks it; a node with one left unmarked is refused. */
#ifndef FPI_FORMATS_ONNX_OPERATORS_NODE_H
#define FPI_FORMATS_ONNX_OPERATORS_NODE_H

#include "formats/onnx/tensors/tensor.h"

enum { FPI_MAX_ATTRIBUTES = 64 };
#define FPI_ATTRIBUTE(type) FPI_ONNX__ATTRIBUTE_TYPE__ATTRIBUTE_##type

/* NULL if it is omitted. */
static inline const fpi_tensor *fpi_node_input(const fpi_node *node, size_t index) {
    const fpi_symbol *source = fpi_node_source(node, index);
    return source != NULL ? source->tensor : NULL;
}

static inline bool fpi_node_needs_output(const fpi_node *node, size_t index) {
    return index < node->proto->n_output && node->outputs[index] != NULL &&
           node->outputs[index]->is_needed;
}

void fpi_node_set_output(fpi_node *node, size_t index, const fpi_tensor *tensor);

/* NULL unless the node has it with this type. */
const FpiOnnx__Attribute *fpi_node_attribute(fpi_node *node, const char *name,
                                             FpiOnnx__AttributeType type);

int64_t fpi_node_int(fpi_node *node, const char *name, int64_t otherwise);
float fpi_node_float(fpi_node *node, const char *name, float otherwise);
fpi_text fpi_node_text(fpi_node *node, const char *name, const char *otherwise);

/* A vector, or NULL if the attribute is absent or empty. */
const fpi_tensor *fpi_node_floats(fpi_reader *reader, fpi_node *node, const char *name);

typedef struct {
    bool is_given;
    const int64_t *items;
    const bool *counts_rows; /* may be NULL */
    size_t count;
} fpi_integers;

/* The attribute `name` or, as later opsets have it, the constant input `index`. */
fpi_integers fpi_node_integers(fpi_reader *reader, fpi_node *node, const char *name, size_t index);
#define FPI_NO_INPUT SIZE_MAX

/* The same for a list that holds sizes, and so may be computed from the number of rows. */
fpi_integers fpi_node_sizes(fpi_reader *reader, fpi_node *node, const char *name, size_t index);

/* Either list may be NULL. */
typedef struct {
    const int64_t *integers;
    const fpi_text *texts;
    size_t count;
} fpi_labels;

/* Those in the attributes of a LinearClassifier or a ZipMap. */
fpi_labels fpi_node_labels(fpi_node *node);

/* Negative axes count from the end. After a failure these give 0. */
size_t fpi_resolve_axis(fpi_reader *reader, int64_t axis, size_t rank);
size_t fpi_node_axis(fpi_reader *reader, fpi_node *node, const fpi_tensor *x, int64_t otherwise);
fpi_axes fpi_resolve_axes(fpi_reader *reader, fpi_integers axes, size_t rank);

#endif
