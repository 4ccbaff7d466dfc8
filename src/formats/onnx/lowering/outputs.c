#include "formats/onnx/lowering/outputs.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/onnx/lowering/labels.h"
#include "formats/onnx/lowering/metadata.h"
#include "formats/onnx/tensors/stored.h"
#include "formats/onnx/tensors/views.h"

#include <stdio.h>

/* By default, the output is the only one of the first kind that the file has. A CLASS or a TRUTH
 * beside it is its label. */
typedef enum { NUMBERS, CLASS, TRUTH, RANDOM, PASS_THROUGH, CONSTANT } output_kind;

/* Comparing one output with another is a walk through the graph. */
enum { MOST_COMPARED = 16 };

static bool is_float(const fpi_symbol *symbol) {
    const FpiOnnx__TensorType *declared = symbol->output != NULL && symbol->output->type != NULL
                                              ? symbol->output->type->tensor_type
                                              : NULL;
    return declared == NULL || declared->elem_type == 0 || fpi_type_is_float(declared->elem_type);
}

static output_kind kind_of(fpi_symbol *symbol) {
    if (!symbol->reads_input) {
        return CONSTANT;
    }
    if (symbol->is_pass_through) {
        return PASS_THROUGH;
    }
    if (symbol->is_random) {
        return RANDOM;
    }
    const fpi_node *last = fpi_symbol_before_reshaping(symbol)->producer;
    if (symbol->is_class) {
        return !is_float(symbol) || fpi_node_is(last, "ArgMax ArgMin") ||
                       fpi_label_tail_of(symbol).index != symbol
                   ? CLASS
                   : NUMBERS;
    }
    return !is_float(symbol) ||
                   fpi_node_is(last, "Greater GreaterOrEqual Less LessOrEqual Binarizer")
               ? TRUTH
               : NUMBERS;
}

static fpi_symbol *output_symbol(const fpi_onnx_graph *graph, size_t index) {
    return fpi_onnx_graph_find(graph, graph->file->graph->output[index]->name);
}

/* The outputs of the kinds up to `worst`. */
static fpi_text_list list_outputs(const fpi_onnx_graph *graph, output_kind worst) {
    const FpiOnnx__Graph *proto = graph->file->graph;
    fpi_text_list list = {0};
    for (size_t i = 0; i < proto->n_output; i++) {
        if (kind_of(output_symbol(graph, i)) <= worst) {
            fpi_text_list_add(&list, proto->output[i]->name, "\"");
        }
    }
    return list;
}

/* Lists in `found` the first few other outputs of the kinds from `first` to `last`. */
static size_t find_outputs(const fpi_onnx_graph *graph, const fpi_symbol *except, output_kind first,
                           output_kind last, fpi_symbol *found[MOST_COMPARED]) {
    size_t count = 0;
    for (size_t i = 0; i < graph->file->graph->n_output && count < MOST_COMPARED; i++) {
        fpi_symbol *symbol = output_symbol(graph, i);
        if (symbol != except && kind_of(symbol) >= first && kind_of(symbol) <= last) {
            found[count++] = symbol;
        }
    }
    return count;
}

/* A class and its name are one decision. */
static bool are_one_decision(fpi_symbol *a, fpi_symbol *b) {
    const fpi_label_tail first = fpi_label_tail_of(a);
    const fpi_label_tail second = fpi_label_tail_of(b);
    return first.index != NULL && second.index != NULL
               ? fpi_symbol_before_reshaping(first.index) ==
                     fpi_symbol_before_reshaping(second.index)
               : first.classifier == second.classifier;
}

/* Gives the one chosen output its label. False if the file has a label that is not its. */
static bool find_label(fpi_onnx_graph *graph, fpi_outputs *outputs, bool may_add_inputs) {
    fpi_symbol *labels[MOST_COMPARED];
    const size_t count = find_outputs(graph, outputs->symbols[0], CLASS, TRUTH, labels);
    bool are_all_related = true;
    for (size_t i = 0; i < count; i++) {
        const fpi_label_relation relation = fpi_label_relate(graph, labels[i], outputs->symbols[0]);
        if (relation == FPI_UNRELATED) {
            are_all_related = false;
        } else if (relation == FPI_FROM_SCORES_AND_MORE_INPUTS && !may_add_inputs) {
            (void)snprintf(outputs->refusal, sizeof outputs->refusal,
                           "the label \"%s\" needs inputs that the chosen output does not",
                           FPI_SHOW(labels[i]->name));
        } else if (outputs->label == NULL) {
            outputs->label = labels[i];
        } else if (!are_one_decision(outputs->label, labels[i])) {
            (void)snprintf(outputs->refusal, sizeof outputs->refusal,
                           "the model has the labels \"%s\" and \"%s\", and the option `outputs` "
                           "must name one",
                           FPI_SHOW(outputs->label->name), FPI_SHOW(labels[i]->name));
        }
    }
    outputs->label = outputs->refusal[0] == '\0' ? outputs->label : NULL;
    return are_all_related;
}

/* A label takes no columns. It stands for the output that it comes from or, if there is none, as
 * for a policy's action, for the scores that it is decided on. Several decisions are their own
 * columns. */
static fp_status choose_label(fpi_onnx_graph *graph, fpi_symbol *label, fpi_outputs *outputs) {
    fpi_symbol *others[MOST_COMPARED];
    const size_t count = find_outputs(graph, label, NUMBERS, NUMBERS, others);
    fpi_symbol *scores = NULL;
    for (size_t i = 0; i < count && scores == NULL; i++) {
        scores = !others[i]->is_class && fpi_label_relate(graph, label, others[i]) != FPI_UNRELATED
                     ? others[i]
                     : NULL;
    }
    if (scores != NULL) {
        fpi_outputs instead = {.symbols = &scores, .count = 1};
        (void)find_label(graph, &instead, false);
        if (instead.label != NULL && instead.label == label) {
            return FPI_FAIL(
                FWDPROP_ERROR_ARGUMENT,
                "the output \"%s\" is a class label, which `predict` gives; load \"%s\" instead",
                FPI_SHOW(label->name), FPI_SHOW(scores->name));
        }
    }
    scores = scores != NULL ? scores : fpi_label_scores(graph, label);
    outputs->symbols[0] = scores != NULL ? scores : label;
    outputs->label = label;
    outputs->needs_label = true;
    return FWDPROP_OK;
}

fp_status fpi_outputs_choose_one(fpi_onnx_graph *graph, fpi_symbol *symbol, fpi_outputs *outputs) {
    *outputs = (fpi_outputs){.symbols = outputs->symbols, .count = 1};
    outputs->symbols[0] = symbol;
    if (kind_of(symbol) == CLASS) {
        return choose_label(graph, symbol, outputs);
    }
    if (kind_of(symbol) == NUMBERS) {
        (void)find_label(graph, outputs, false);
    }
    /* Sampled actions are their own columns, and classes too. */
    if (kind_of(symbol) == RANDOM && symbol->is_class && !is_float(symbol)) {
        outputs->label = symbol;
    }
    return FWDPROP_OK;
}

/* Whether the file also samples something of which these numbers are not the centre: they are then
 * a policy's value or its state, which have a layer or a cell to end with. */
static bool is_beside_sampled_head(fpi_onnx_graph *graph, fpi_symbol *numbers) {
    fpi_symbol *samples[MOST_COMPARED];
    const size_t count = find_outputs(graph, NULL, RANDOM, RANDOM, samples);
    fpi_onnx_graph_unmark(graph);
    for (size_t i = 0; i < count; i++) {
        samples[i]->is_needed = true;
    }
    fpi_onnx_graph_mark_needed(graph, NULL);
    const fpi_node *layer = fpi_last_layer(numbers);
    return count > 0 && layer != NULL && (!layer->is_needed || fpi_node_is(layer, FPI_CELLS));
}

static fp_status choose_default(fpi_onnx_graph *graph, fpi_outputs *outputs) {
    output_kind best = NUMBERS;
    while ((outputs->count = find_outputs(graph, NULL, best, best, outputs->symbols)) == 0) {
        best++;
    }
    if (best != NUMBERS &&
        (outputs->count == 1 || (best == RANDOM && !graph->is_deterministic) || best == CONSTANT)) {
        return fpi_outputs_choose_one(graph, outputs->symbols[0], outputs);
    }
    const bool has_other_head =
        best == NUMBERS && is_beside_sampled_head(graph, outputs->symbols[0]);
    if (outputs->count == 1 && !has_other_head && find_label(graph, outputs, true)) {
        return FWDPROP_OK;
    }
    /* A label of other scores is a candidate of its own. */
    fpi_symbol *labels[MOST_COMPARED];
    const size_t label_count =
        best == NUMBERS ? find_outputs(graph, NULL, CLASS, TRUTH, labels) : 0;
    output_kind worst = has_other_head ? RANDOM : best;
    for (size_t i = 0; i < label_count; i++) {
        bool is_related = false;
        for (size_t j = 0; j < outputs->count && !is_related; j++) {
            is_related = !outputs->symbols[j]->is_class &&
                         fpi_label_relate(graph, labels[i], outputs->symbols[j]) != FPI_UNRELATED;
        }
        worst = !is_related && kind_of(labels[i]) > worst ? kind_of(labels[i]) : worst;
    }
    outputs->count = find_outputs(graph, NULL, best, worst, outputs->symbols);
    outputs->are_candidates = outputs->count < MOST_COMPARED;
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    "the model has several outputs: %s; choose with the option `outputs`",
                    list_outputs(graph, worst).string);
}

static fp_status choose_named(fpi_onnx_graph *graph, const fpi_names *names, fpi_outputs *outputs) {
    for (size_t i = 0; i < names->count; i++) {
        const fpi_text name = fpi_text_of(names->items[i]);
        fpi_symbol *symbol = fpi_onnx_graph_find(graph, name);
        if (symbol == NULL || (symbol->output == NULL && symbol->producer == NULL)) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "the model has no output or inner tensor \"%s\"; its outputs are %s",
                            FPI_SHOW(name), list_outputs(graph, CONSTANT).string);
        }
        if (names->count > 1 && kind_of(symbol) == CLASS) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "the output \"%s\" is a class label, which `predict` gives; it can't "
                            "be chosen with others",
                            FPI_SHOW(name));
        }
        outputs->symbols[outputs->count++] = symbol;
    }
    return FWDPROP_OK;
}

fp_status fpi_outputs_choose(fpi_onnx_graph *graph, const fpi_names *names, fpi_outputs *outputs) {
    const size_t total = graph->file->graph->n_output;
    if (total == 0) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the model has no outputs");
    }
    void *memory = NULL;
    FPI_TRY(fpi_arena_allocate(&graph->arena, fpi_max(names->count, total), sizeof(fpi_symbol *),
                               &memory));
    *outputs = (fpi_outputs){.symbols = memory};
    if (!fpi_metadata_is_present(graph)) {
        FPI_TRY(choose_named(graph, names, outputs));
        return names->count == 0   ? choose_default(graph, outputs)
               : names->count == 1 ? fpi_outputs_choose_one(graph, outputs->symbols[0], outputs)
                                   : FWDPROP_OK;
    }
    /* In a file that we wrote, computed classes come last, and all other outputs go together. */
    const size_t count = total - (total > 1 && fpi_metadata_has_computed_classes(graph));
    FPI_TRY(choose_named(graph, names, outputs));
    for (size_t i = 0; i < count && names->count == 0; i++) {
        outputs->symbols[outputs->count++] = output_symbol(graph, i);
    }
    outputs->is_whole_saved_model = outputs->count == count;
    for (size_t i = 0; i < count && outputs->is_whole_saved_model; i++) {
        outputs->is_whole_saved_model = outputs->symbols[i] == output_symbol(graph, i);
    }
    outputs->label =
        outputs->is_whole_saved_model && count < total ? output_symbol(graph, count) : NULL;
    outputs->needs_label = true;
    return FWDPROP_OK;
}

void fpi_outputs_mark_needed(fpi_onnx_graph *graph, const fpi_outputs *outputs) {
    fpi_onnx_graph_unmark(graph);
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->symbols[i]->is_needed = true;
    }
    if (outputs->label != NULL) {
        const fpi_label_tail tail = outputs->is_whole_saved_model
                                        ? (fpi_label_tail){.index = outputs->label}
                                        : fpi_label_tail_of(outputs->label);
        fpi_label_tail_mark_needed(&tail);
    }
    /* A saved model keeps its input columns, and so their names, even if it ignores some. */
    const FpiOnnx__Graph *proto = graph->file->graph;
    const bool keeps_inputs =
        outputs->is_whole_saved_model || fpi_metadata_has_feature_names(graph);
    for (size_t i = 0; i < proto->n_input && keeps_inputs; i++) {
        fpi_onnx_graph_find(graph, proto->input[i]->name)->is_needed = true;
    }
    fpi_onnx_graph_mark_needed(graph, NULL);
}

void fpi_outputs_lower(fpi_reader *reader, const fpi_outputs *outputs) {
    const fpi_tensor **parts =
        fpi_reader_allocate(reader, outputs->count, sizeof(const fpi_tensor *));
    size_t width = 0;
    for (size_t i = 0; parts != NULL && i < outputs->count; i++) {
        fpi_symbol *symbol = outputs->symbols[i];
        parts[i] = fpi_symbol_tensor(reader, symbol);
        if (parts[i] == NULL || parts[i]->count == 0) {
            (void)FPI_MALFORMED(reader, "the output \"%s\" has a width of 0",
                                FPI_SHOW(symbol->name));
            return;
        }
        if (parts[i]->type == FPI_TYPE_STRING) {
            (void)FPI_REFUSE(reader, "the output \"%s\" holds text, not numbers",
                             FPI_SHOW(symbol->name));
        }
        width += parts[i]->count;
        fpi_reader_add_port(reader, FWDPROP_OUTPUT, symbol->name, parts[i]->count);
    }
    const fpi_shape shape = fpi_vector_shape(width);
    const fpi_tensor *row = fpi_tensor_join(reader, parts, outputs->count, &shape);
    if (row != NULL && row->is_constant) {
        (void)FPI_REFUSE(reader, "the output \"%s\" is a constant, not computed from the input",
                         FPI_SHOW(outputs->symbols[0]->name));
    } else if (row != NULL) {
        reader->model->output = row->value;
    }
}
