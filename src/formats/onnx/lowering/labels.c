#include "formats/onnx/lowering/labels.h"

static bool only_reshapes(const fpi_node *node) {
    return (fpi_node_is(node, "Identity Cast Reshape Flatten Squeeze Unsqueeze") ||
            (fpi_node_is(node, "Concat") && node->proto->n_input == 1)) &&
           fpi_node_source(node, 0) != NULL;
}

fpi_symbol *fpi_symbol_before_reshaping(fpi_symbol *symbol) {
    for (int i = 0; i < FPI_LONGEST_TAIL && only_reshapes(symbol->producer); i++) {
        symbol = symbol->producer->inputs[0];
    }
    return symbol;
}

fpi_label_tail fpi_label_tail_of(fpi_symbol *label) {
    fpi_symbol *base = fpi_symbol_before_reshaping(label);
    fpi_node *node = base->producer;
    fpi_label_tail tail = {0};
    if (fpi_node_is(node, "LinearClassifier") && node->outputs[0] == base) {
        tail.classifier = node;
    } else if (fpi_node_is(node, "ArrayFeatureExtractor Gather") &&
               fpi_node_source(node, 0) != NULL && fpi_node_source(node, 1) != NULL &&
               node->inputs[0]->stored != NULL && node->inputs[0]->sparse == NULL &&
               node->inputs[0]->stored->n_dims == 1) {
        tail.table = node->inputs[0];
        tail.index = node->inputs[1];
    } else if (fpi_node_is(node, "LabelEncoder CategoryMapper") &&
               fpi_node_source(node, 0) != NULL) {
        tail.encoder = node;
        tail.index = node->inputs[0];
    } else {
        return (fpi_label_tail){.index = label};
    }
    for (; label != base; label = label->producer->inputs[0]) {
        if (fpi_node_is(label->producer, "Cast")) {
            tail.casts[tail.cast_count++] = label->producer;
        }
    }
    return tail;
}

void fpi_label_tail_mark_needed(const fpi_label_tail *tail) {
    if (tail->classifier != NULL) {
        tail->classifier->is_needed = true;
    } else {
        tail->index->is_needed = true;
    }
}

static void mark_from(fpi_onnx_graph *graph, fpi_symbol *symbol, const fpi_symbol *stop) {
    fpi_onnx_graph_unmark(graph);
    symbol->is_needed = true;
    fpi_onnx_graph_mark_needed(graph, stop);
}

static bool is_layer(const fpi_node *node) {
    return fpi_node_is(node, "Gemm MatMul Conv Einsum LinearClassifier LinearRegressor " FPI_CELLS);
}

const fpi_node *fpi_last_layer(const fpi_symbol *symbol) {
    const fpi_node *node = symbol->producer;
    while (node != NULL && !is_layer(node)) {
        size_t i = 0;
        while (i < node->proto->n_input &&
               (node->inputs[i] == NULL || !node->inputs[i]->reads_input)) {
            i++;
        }
        node = i < node->proto->n_input ? node->inputs[i]->producer : NULL;
    }
    return node;
}

static bool picks_columns(const fpi_node *node) {
    const fpi_symbol *source = fpi_node_is(node, "Split Slice Gather ArrayFeatureExtractor")
                                   ? fpi_node_source(node, 0)
                                   : NULL;
    return source != NULL && source->reads_input && !source->is_class;
}

/* A label comes from the scores if it is computed from them, or if the two part ways only after the
 * last layer, and not by taking different columns of it. */
fpi_label_relation fpi_label_relate(fpi_onnx_graph *graph, fpi_symbol *label, fpi_symbol *scores) {
    mark_from(graph, scores, NULL);
    for (size_t i = 0; i < graph->symbol_count; i++) {
        graph->symbols[i].leads_to_scores = graph->symbols[i].is_needed;
    }
    scores = fpi_symbol_before_reshaping(scores);
    if (fpi_node_is(scores->producer, "ZipMap") && fpi_node_source(scores->producer, 0) != NULL) {
        scores = fpi_symbol_before_reshaping(scores->producer->inputs[0]);
    }
    mark_from(graph, label, scores);
    bool reads_only_scores = scores->is_needed;
    for (size_t i = 0; i < graph->symbol_count; i++) {
        reads_only_scores &= graph->symbols[i].input == NULL || !graph->symbols[i].is_needed;
    }
    mark_from(graph, label, NULL);
    bool has_own_layer = false;
    bool picks[2] = {false, false}; /* by whether the label does */
    bool needs_more_inputs = false;
    for (size_t i = 0; i < graph->symbol_count; i++) {
        const fpi_symbol *symbol = &graph->symbols[i];
        const fpi_node *node = symbol->producer;
        if (symbol->reads_input && symbol->is_needed != symbol->leads_to_scores) {
            /* A classifier has the label and the scores as two outputs of one layer. */
            const fpi_symbol *twin =
                fpi_node_is(node, "LinearClassifier") && node->proto->n_output == 2
                    ? node->outputs[node->outputs[0] == symbol]
                    : NULL;
            const bool is_shared =
                twin != NULL && (symbol->is_needed ? twin->leads_to_scores : twin->is_needed);
            has_own_layer |= is_layer(node) && !is_shared;
            picks[symbol->is_needed] |= picks_columns(node);
            needs_more_inputs |= symbol->is_needed && symbol->input != NULL;
        }
    }
    if (!reads_only_scores && (has_own_layer || (picks[false] && picks[true]))) {
        return FPI_UNRELATED;
    }
    return needs_more_inputs ? FPI_FROM_SCORES_AND_MORE_INPUTS : FPI_FROM_SCORES;
}

fpi_symbol *fpi_label_scores(fpi_onnx_graph *graph, fpi_symbol *label) {
    mark_from(graph, label, NULL);
    fpi_symbol *scores = NULL;
    size_t count = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        const fpi_node *node = graph->nodes[i];
        if (node->is_needed && fpi_node_is(node, "ArgMax ArgMin LinearClassifier") &&
            node->outputs[0] != NULL && node->outputs[0]->is_needed &&
            node->outputs[0]->reads_input) {
            scores = fpi_node_is(node, "ArgMax ArgMin") ? fpi_node_source(node, 0)
                     : node->proto->n_output == 2       ? node->outputs[1]
                                                        : NULL;
            count++;
        }
    }
    return count == 1 ? scores : NULL;
}
