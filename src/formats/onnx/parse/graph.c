#include "formats/onnx/parse/graph.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/onnx/parse/inlining.h"

#include <stdlib.h>
#include <string.h>

bool fpi_node_is_standard(const fpi_node *node) {
    return node->proto->domain.len == 0 ||
           fpi_text_is_one_of(node->proto->domain, "ai.onnx ai.onnx.ml");
}

static fp_status unpack(fpi_onnx_graph *graph, const unsigned char *data, size_t size) {
    /* Small messages swell the most. Only weights make a file large, and they barely swell. */
    graph->arena.budget = ((size_t)4 << 20) + 16 * size + fpi_min(48 * size, (size_t)256 << 20);
    void *message = NULL;
    FPI_TRY(fpi_arena_unpack(&graph->arena, &fpi_onnx__model__descriptor, data, size, &message));
    graph->file = message;
    graph->file_size = size;
    if (graph->file == NULL || graph->file->graph == NULL) {
        /* Every exporter writes ir_version, field 1, first. */
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "%s",
                        data[0] == 0x08 ? "the ONNX file is truncated or damaged"
                                        : "this is not an ONNX, safetensors or JSON model");
    }
    for (size_t i = 0; i < graph->file->n_opset_import; i++) {
        const FpiOnnx__OperatorSet *set = graph->file->opset_import[i];
        if (set->domain.len == 0 || fpi_text_is(set->domain, "ai.onnx")) {
            graph->opset = set->version;
        }
    }
    return FWDPROP_OK;
}

static int compare_symbols(const void *a, const void *b) {
    return fpi_text_compare(((const fpi_symbol *)a)->name, ((const fpi_symbol *)b)->name);
}

fpi_symbol *fpi_onnx_graph_find(const fpi_onnx_graph *graph, fpi_text name) {
    const fpi_symbol key = {.name = name};
    return bsearch(&key, graph->symbols, graph->symbol_count, sizeof key, compare_symbols);
}

static const FpiOnnx__Tensor *constant_tensor(const fpi_node *node) {
    const FpiOnnx__Node *proto = node->proto;
    const bool holds_tensor = fpi_node_is(node, "Constant") && proto->n_input == 0 &&
                              proto->n_attribute == 1 &&
                              fpi_text_is(proto->attribute[0]->name, "value");
    return holds_tensor ? proto->attribute[0]->t : NULL;
}

/* A name has one definition, except that an initializer may also be listed as an input. */
static fp_status merge_symbols(fpi_onnx_graph *graph, size_t count) {
    qsort(graph->symbols, count, sizeof *graph->symbols, compare_symbols);
    for (size_t i = 0; i < count; i++) {
        const fpi_symbol *next = &graph->symbols[i];
        fpi_symbol *last = &graph->symbols[graph->symbol_count - (graph->symbol_count > 0)];
        if (graph->symbol_count == 0 || compare_symbols(last, next) != 0) {
            graph->symbols[graph->symbol_count++] = *next;
        } else if (last->input != NULL && next->stored != NULL) {
            *last = *next;
        } else if (last->stored == NULL || next->input == NULL) {
            return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the value \"%s\" is defined twice",
                            FPI_SHOW(next->name));
        }
    }
    return FWDPROP_OK;
}

static fp_status define_symbols(fpi_onnx_graph *graph, fpi_node *nodes) {
    const FpiOnnx__Graph *proto = graph->file->graph;
    size_t count = proto->n_input + proto->n_initializer + proto->n_sparse_initializer;
    for (size_t i = 0; i < proto->n_node; i++) {
        count += proto->node[i]->n_output;
    }
    void *memory = NULL;
    FPI_TRY(fpi_arena_allocate(&graph->arena, count, sizeof(fpi_symbol), &memory));
    fpi_symbol *next = graph->symbols = memory;
    for (size_t i = 0; i < proto->n_input; i++) {
        *next++ = (fpi_symbol){.name = proto->input[i]->name,
                               .input = proto->input[i],
                               .reads_input = true,
                               .is_pass_through = true};
    }
    for (size_t i = 0; i < proto->n_initializer; i++) {
        *next++ =
            (fpi_symbol){.name = proto->initializer[i]->name, .stored = proto->initializer[i]};
    }
    for (size_t i = 0; i < proto->n_sparse_initializer; i++) {
        const FpiOnnx__SparseTensor *sparse = proto->sparse_initializer[i];
        if (sparse->values == NULL || sparse->indices == NULL) {
            return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                            "a sparse initializer lacks its values or indices");
        }
        *next++ =
            (fpi_symbol){.name = sparse->values->name, .stored = sparse->values, .sparse = sparse};
    }
    for (size_t i = 0; i < proto->n_node; i++) {
        const FpiOnnx__Tensor *stored = constant_tensor(&nodes[i]);
        for (size_t o = 0; o < proto->node[i]->n_output; o++) {
            if (proto->node[i]->output[o].len > 0) {
                *next++ = (fpi_symbol){.name = proto->node[i]->output[o],
                                       .producer = stored == NULL ? &nodes[i] : NULL,
                                       .stored = stored};
            }
        }
    }
    return merge_symbols(graph, (size_t)(next - graph->symbols));
}

static fp_status undefined(fpi_text name) {
    return FPI_FAIL(FWDPROP_ERROR_FORMAT, "no node, input or initializer defines \"%s\"",
                    FPI_SHOW(name));
}

static fp_status resolve(fpi_onnx_graph *graph, const fpi_text *names, size_t count,
                         fpi_symbol ***out) {
    void *memory = NULL;
    FPI_TRY(fpi_arena_allocate(&graph->arena, count, sizeof(fpi_symbol *), &memory));
    fpi_symbol **symbols = *out = memory;
    for (size_t i = 0; i < count; i++) {
        symbols[i] = names[i].len > 0 ? fpi_onnx_graph_find(graph, names[i]) : NULL;
        if (names[i].len > 0 && symbols[i] == NULL) {
            return undefined(names[i]);
        }
    }
    return FWDPROP_OK;
}

/* Files should list their nodes in order, but edited ones often don't. A depth-first walk keeps an
 * order that is already right. */
static fp_status order_nodes(fpi_onnx_graph *graph, fpi_node *nodes, size_t count) {
    typedef struct {
        size_t parent;
        size_t next_input;
        enum { UNSEEN, OPEN, DONE } state;
    } visit;
    void *memory = NULL;
    FPI_TRY(fpi_arena_allocate(&graph->arena, count, sizeof(fpi_node *), &memory));
    graph->nodes = memory;
    FPI_TRY(fpi_arena_allocate(&graph->arena, count, sizeof(visit), &memory));
    visit *visits = memset(memory, 0, count * sizeof(visit));
    for (size_t root = 0; root < count; root++) {
        for (size_t at = root; visits[root].state != DONE;) {
            visits[at].state = OPEN;
            if (visits[at].next_input == nodes[at].proto->n_input) {
                visits[at].state = DONE;
                graph->nodes[graph->node_count++] = &nodes[at];
                at = visits[at].parent;
                continue;
            }
            const fpi_symbol *source = nodes[at].inputs[visits[at].next_input++];
            if (source == NULL || source->producer == NULL) {
                continue;
            }
            const size_t child = (size_t)(source->producer - nodes);
            if (visits[child].state == OPEN) {
                return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the value \"%s\" depends on itself",
                                FPI_SHOW(source->name));
            }
            if (visits[child].state == UNSEEN) {
                visits[child].parent = at;
                at = child;
            }
        }
    }
    return FWDPROP_OK;
}

static void describe_outputs(const fpi_node *node) {
    /* The subgraphs of these may read any value. */
    bool reads_input = fpi_node_is(node, "Loop Scan");
    bool is_random = fpi_node_is(node, "RandomNormal RandomNormalLike RandomUniform "
                                       "RandomUniformLike Multinomial Bernoulli");
    bool is_class = false;
    const size_t sources = fpi_node_is(node, "Shape Size") ? 0
                           : fpi_node_is(node, "Reshape Expand CastLike")
                               ? fpi_min(node->proto->n_input, 1)
                               : node->proto->n_input;
    for (size_t i = 0; i < sources; i++) {
        if (node->inputs[i] != NULL) {
            reads_input = reads_input || node->inputs[i]->reads_input;
            is_random = is_random || node->inputs[i]->is_random;
            is_class = is_class || node->inputs[i]->is_class;
        }
    }
    const fpi_symbol *first = fpi_node_source(node, 0);
    const bool is_pass_through =
        first != NULL && first->is_pass_through &&
        fpi_node_is(node, "Identity Cast Reshape Flatten Squeeze Unsqueeze");
    const bool decides = fpi_node_is(
        node, "ArgMax ArgMin Multinomial LinearClassifier SVMClassifier TreeEnsembleClassifier");
    for (size_t i = 0; i < node->proto->n_output; i++) {
        fpi_symbol *output = node->outputs[i];
        if (output != NULL) {
            output->reads_input = reads_input;
            output->is_random = is_random;
            output->is_class = is_class || (decides && i == 0);
            output->is_pass_through = is_pass_through;
        }
    }
}

fp_status fpi_onnx_graph_parse(fpi_onnx_graph *graph, const unsigned char *data, size_t size) {
    FPI_TRY(unpack(graph, data, size));
    const FpiOnnx__Graph *proto = graph->file->graph;
    fpi_node *nodes = NULL;
    FPI_TRY(fpi_onnx_graph_inline(graph, &nodes));
    FPI_TRY(define_symbols(graph, nodes));
    for (size_t i = 0; i < proto->n_node; i++) {
        const FpiOnnx__Node *node = proto->node[i];
        FPI_TRY(resolve(graph, node->input, node->n_input, &nodes[i].inputs));
        FPI_TRY(resolve(graph, node->output, node->n_output, &nodes[i].outputs));
    }
    for (size_t i = 0; i < proto->n_output; i++) {
        fpi_symbol *output = fpi_onnx_graph_find(graph, proto->output[i]->name);
        if (output == NULL) {
            return undefined(proto->output[i]->name);
        }
        output->output = proto->output[i];
    }
    FPI_TRY(order_nodes(graph, nodes, proto->n_node));
    for (size_t i = 0; i < graph->node_count; i++) {
        describe_outputs(graph->nodes[i]);
    }
    return FWDPROP_OK;
}

void fpi_onnx_graph_unmark(fpi_onnx_graph *graph) {
    for (size_t i = 0; i < graph->symbol_count; i++) {
        graph->symbols[i].is_needed = false;
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        graph->nodes[i]->is_needed = false;
    }
}

void fpi_onnx_graph_mark_needed(fpi_onnx_graph *graph, const fpi_symbol *stop) {
    for (size_t n = graph->node_count; n-- > 0;) {
        fpi_node *node = graph->nodes[n];
        for (size_t i = 0; i < node->proto->n_output; i++) {
            const fpi_symbol *output = node->outputs[i];
            node->is_needed |=
                output != NULL && output != stop && output->is_needed && output->stored == NULL;
        }
        for (size_t i = 0; i < node->proto->n_input && node->is_needed; i++) {
            if (node->inputs[i] != NULL) {
                node->inputs[i]->is_needed = true;
            }
        }
    }
}
