/* A parsed ONNX file with its names resolved, its nodes in order, and what can be told about each
 * value without knowing any shape. */
#ifndef FPI_FORMATS_ONNX_PARSE_GRAPH_H
#define FPI_FORMATS_ONNX_PARSE_GRAPH_H

#include "formats/onnx/parse/arena.h"
#include "formats/onnx/parse/text.h"

#include <onnx.pb-c.h>

typedef struct fpi_node fpi_node;
typedef struct fpi_tensor fpi_tensor;

/* A named value. */
typedef struct {
    fpi_text name;
    fpi_node *producer;
    const FpiOnnx__Tensor *stored;       /* an initializer, or the tensor of a Constant node */
    const FpiOnnx__SparseTensor *sparse; /* if `stored` is only its values */
    const FpiOnnx__ValueInfo *input;     /* a graph input that has no initializer */
    const FpiOnnx__ValueInfo *output;    /* if it is a graph output */
    bool reads_input;                    /* its numbers, not just its shape, depend on an input */
    bool is_pass_through;
    bool is_random;
    bool is_class; /* it comes from a class decision, such as ArgMax */
    bool is_needed;
    bool leads_to_scores;     /* while a label is compared with them */
    size_t width_hint;        /* the last axis that a later dense layer expects, or 0 */
    const fpi_tensor *tensor; /* once it is lowered */
} fpi_symbol;

struct fpi_node {
    const FpiOnnx__Node *proto;
    fpi_symbol **inputs; /* an omitted input or output is NULL */
    fpi_symbol **outputs;
    const fpi_node *branching; /* NULL, or the If in one of whose branches it lay */
    bool is_in_then;
    bool is_needed;
    uint64_t attributes_read;      /* a bit for each */
    const fpi_tensor *class_index; /* of a classifier that looks its own label up */
    int variant;                   /* tells apart operators that share their lowering */
};

typedef struct {
    fpi_arena arena; /* owns everything here */
    const FpiOnnx__Model *file;
    size_t file_size;
    int64_t opset;       /* of the default domain, or 0 */
    fpi_symbol *symbols; /* sorted by name */
    size_t symbol_count;
    fpi_node **nodes; /* each after those that it reads */
    size_t node_count;
    bool is_deterministic; /* the option of that name */
} fpi_onnx_graph;

/* `graph` starts zeroed and keeps no pointer to `data`. The caller clears its arena. */
fp_status fpi_onnx_graph_parse(fpi_onnx_graph *graph, const unsigned char *data, size_t size);

/* NULL if there is none. Every input and output of the graph has one. */
fpi_symbol *fpi_onnx_graph_find(const fpi_onnx_graph *graph, fpi_text name);

/* Marks the nodes and symbols that the symbols already marked as needed are computed from, but not
 * through `stop`, which may be NULL. */
void fpi_onnx_graph_mark_needed(fpi_onnx_graph *graph, const fpi_symbol *stop);
void fpi_onnx_graph_unmark(fpi_onnx_graph *graph);

/* Whether ONNX itself defines the domain of the operator. */
bool fpi_node_is_standard(const fpi_node *node);

/* Whether `node`, which may be NULL, is one of these space-separated standard operators. */
static inline bool fpi_node_is(const fpi_node *node, const char *operators) {
    return node != NULL && fpi_text_is_one_of(node->proto->op_type, operators) &&
           fpi_node_is_standard(node);
}

static inline fpi_symbol *fpi_node_source(const fpi_node *node, size_t index) {
    return index < node->proto->n_input ? node->inputs[index] : NULL;
}

#endif
