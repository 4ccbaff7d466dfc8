#include "formats/onnx/lowering/classes.h"

#include "formats/onnx/operators/node.h"
#include "formats/onnx/tensors/stored.h"
#include "model/interface.h"

#include <inttypes.h>
#include <stdio.h>

/* Real tails are a few nodes long. The bound keeps a file with many outputs from taking long. */
enum { LONGEST_TAIL = 16 };

#define RESHAPING "Identity Cast Reshape Flatten Squeeze Unsqueeze"

fpi_labels fpi_node_labels(fpi_node *node) {
    const char *name = fpi_node_is(node, "ZipMap") ? "classlabels_int64s" : "classlabels_ints";
    const FpiOnnx__Attribute *integers = fpi_node_attribute(node, name, FPI_ATTRIBUTE(INTS));
    const FpiOnnx__Attribute *texts =
        fpi_node_attribute(node, "classlabels_strings", FPI_ATTRIBUTE(STRINGS));
    if (texts != NULL && texts->n_strings > 0) {
        return (fpi_labels){.texts = texts->strings, .count = texts->n_strings};
    }
    return integers != NULL ? (fpi_labels){.integers = integers->ints, .count = integers->n_ints}
                            : (fpi_labels){0};
}

/* Goes back through the first inputs of these operators, and through a Concat of one input. NULL
 * stays NULL. */
static fpi_symbol *skip(fpi_symbol *symbol, const char *operators) {
    for (int i = 0; i < LONGEST_TAIL && symbol != NULL; i++) {
        const fpi_node *node = symbol->producer;
        if (!fpi_node_is(node, operators) &&
            !(fpi_node_is(node, "Concat") && node->proto->n_input == 1)) {
            break;
        }
        symbol = fpi_node_source(node, 0);
    }
    return symbol;
}

static fpi_node *producer(const fpi_symbol *symbol) {
    return symbol != NULL ? symbol->producer : NULL;
}

static bool has_stored_input(const fpi_node *node, size_t index) {
    return fpi_node_source(node, index) != NULL && node->inputs[index]->stored != NULL;
}

bool fpi_label_tail_find(fpi_symbol *label, fpi_label_tail *tail) {
    *tail = (fpi_label_tail){0};
    label = skip(label, RESHAPING);
    fpi_node *node = producer(label);
    if (fpi_node_is(node, "ArrayFeatureExtractor Gather") && has_stored_input(node, 0)) {
        tail->classes = node->inputs[0];
        node = producer(skip(fpi_node_source(node, 1), RESHAPING));
        if (!fpi_node_is(node, "ArgMax")) {
            return false;
        }
    }
    bool decides = fpi_node_is(node, "ArgMax Binarizer") ||
                   (fpi_node_is(node, "Greater") && has_stored_input(node, 1));
    if (fpi_node_is(node, "Clip")) {
        /* skl2onnx's one-against-the-rest models: Clip(Sign(p - 0.5), 0). */
        node = producer(skip(fpi_node_source(node, 0), RESHAPING));
        node = fpi_node_is(node, "Sign") ? producer(fpi_node_source(node, 0)) : NULL;
        decides = fpi_node_is(node, "Sub") && has_stored_input(node, 1);
    }
    tail->decider = node;
    if (decides) {
        tail->scores = fpi_node_source(node, 0);
    } else if (fpi_node_is(node, "LinearClassifier") && node->proto->n_output == 2 &&
               node->outputs[0] == label) {
        tail->scores = node->outputs[1];
    }
    return tail->scores != NULL;
}

bool fpi_label_tail_shows_in(const fpi_label_tail *tail, fpi_symbol *output) {
    const char *rescaling =
        RESHAPING " ZipMap Softmax LogSoftmax Sigmoid Normalizer Div ArrayFeatureExtractor";
    return skip(output, rescaling) == skip(tail->scores, rescaling);
}

/* Whether the step leaves the columns of its first operand in the same order of size. */
static bool keeps_order(const fpi_model *model, const fpi_step *step) {
    const fpi_activation_kind kind = step->activation.kind;
    if (step->kind == FPI_STEP_DIV) {
        /* Probabilities over their sum. */
        const fpi_operand *divisor = &step->operands[1];
        return step->operands[0].constant == NULL && divisor->constant == NULL &&
               divisor->value != FPI_INPUT_VALUE &&
               model->steps[divisor->value - 1].kind == FPI_STEP_ROW_SUM;
    }
    return step->kind == FPI_STEP_ACTIVATION &&
           (kind == FPI_SOFTMAX || kind == FPI_LOG_SOFTMAX || kind == FPI_SIGMOID ||
            kind == FPI_EXP || kind == FPI_LOG || kind == FPI_L1_NORMALIZE);
}

static fpi_value before_order_keeping(const fpi_model *model, fpi_value value) {
    for (int i = 0; i < LONGEST_TAIL && value != FPI_INPUT_VALUE &&
                    keeps_order(model, &model->steps[value - 1]);
         i++) {
        value = model->steps[value - 1].operands[0].value;
    }
    return value;
}

/* A binary linear classifier has the scores (-s, s), and its output may be s alone. */
static bool is_second_of_opposites(const fpi_model *model, fpi_value scores) {
    if (model->output == FPI_INPUT_VALUE || scores == FPI_INPUT_VALUE) {
        return false;
    }
    const fpi_step *pick = &model->steps[model->output - 1];
    const fpi_step *dense = &model->steps[scores - 1];
    bool are_opposite = pick->kind == FPI_STEP_COLUMNS && pick->width == 1 &&
                        pick->columns[0] == 1 && pick->operands[0].value == scores &&
                        dense->kind == FPI_STEP_DENSE && dense->width == 2 &&
                        dense->bias[0] == -dense->bias[1];
    for (size_t i = 0; are_opposite && i < dense->operands[0].width; i++) {
        are_opposite = dense->weights[2 * i] == -dense->weights[2 * i + 1];
    }
    return are_opposite;
}

static fp_decision threshold_decision(fpi_reader *reader, fpi_node *decider) {
    const fpi_tensor *bounds =
        fpi_node_is(decider, "Binarizer")
            ? fpi_constant_scalar(reader, fpi_node_float(decider, "threshold", 0))
            : fpi_symbol_tensor(reader, decider->inputs[1]);
    if (bounds == NULL || bounds->count == 0 || !fpi_reader_charge(reader, bounds->count, 1)) {
        return FWDPROP_DECISION_NONE;
    }
    const double bound = fpi_constant_get(bounds, 0).real;
    for (size_t i = 1; i < bounds->count; i++) {
        if (fpi_constant_get(bounds, i).real != bound) {
            return FWDPROP_DECISION_NONE;
        }
    }
    return bound == 0.5 ? FWDPROP_DECISION_THRESHOLD
           : bound == 0 ? FWDPROP_DECISION_SIGN
                        : FWDPROP_DECISION_NONE;
}

static bool picks_from_whole_row(fpi_node *argmax, const fpi_tensor *scores) {
    const int64_t rank = (int64_t)scores->shape.rank;
    const int64_t named = fpi_node_int(argmax, "axis", 0);
    const int64_t axis = named < 0 ? named + rank : named;
    return axis >= 0 && axis < rank && !fpi_axes_has(scores->shape.batch, (size_t)axis) &&
           scores->shape.dims[axis] == scores->count &&
           fpi_node_int(argmax, "select_last_index", 0) == 0;
}

/* The decision on the model's output that gives what the tail gives, or NONE. */
static fp_decision equivalent_decision(fpi_reader *reader, const fpi_label_tail *tail) {
    const fpi_model *model = reader->model;
    fpi_symbol *source = tail->scores;
    source = source->tensor != NULL ? source : skip(source, "Identity Cast");
    const fpi_tensor *scores = source != NULL ? source->tensor : NULL;
    if (scores == NULL || scores->is_constant) {
        return FWDPROP_DECISION_NONE;
    }
    if (!fpi_node_is(tail->decider, "ArgMax LinearClassifier")) {
        return scores->value == model->output ? threshold_decision(reader, tail->decider)
                                              : FWDPROP_DECISION_NONE;
    }
    if (fpi_node_is(tail->decider, "ArgMax") && !picks_from_whole_row(tail->decider, scores)) {
        return FWDPROP_DECISION_NONE;
    }
    if (before_order_keeping(model, scores->value) == before_order_keeping(model, model->output) &&
        scores->count == fpi_model_output_width(model)) {
        return FWDPROP_DECISION_ARGMAX;
    }
    return is_second_of_opposites(model, scores->value) ? FWDPROP_DECISION_SIGN
                                                        : FWDPROP_DECISION_NONE;
}

static fpi_labels tail_labels(fpi_reader *reader, const fpi_label_tail *tail) {
    if (tail->classes == NULL) {
        return fpi_node_labels(tail->decider);
    }
    const FpiOnnx__Tensor *stored = tail->classes->stored;
    if (stored->data_type == FPI_ONNX__DATA_TYPE__STRING) {
        return (fpi_labels){.texts = stored->string_data, .count = stored->n_string_data};
    }
    const fpi_tensor *table = fpi_symbol_tensor(reader, tail->classes);
    const fpi_tensor *whole = fpi_tensor_with_type(reader, table, FPI_TYPE_INT64);
    for (size_t i = 0; whole != NULL && i < whole->count; i++) {
        if (fpi_constant_get(table, i).real != fpi_constant_get(whole, i).real) {
            (void)FPI_REFUSE(reader, "class labels must be integers or text");
        }
    }
    return whole != NULL ? (fpi_labels){.integers = whole->integers, .count = whole->count}
                         : (fpi_labels){0};
}

static const char *label_string(fpi_reader *reader, fpi_labels labels, size_t index) {
    char number[24];
    fpi_text text = {0};
    if (labels.texts != NULL) {
        text = labels.texts[index];
    } else if (labels.integers != NULL) {
        (void)snprintf(number, sizeof number, "%" PRId64, labels.integers[index]);
        text = fpi_text_of(number);
    }
    return fpi_reader_string(reader, text);
}

static void set_classes(fpi_reader *reader, fp_decision decision, fpi_labels labels) {
    const size_t width = fpi_model_output_width(reader->model);
    const size_t classes = width == 1 && decision != FWDPROP_DECISION_ARGMAX ? 2 : width;
    if (labels.count > 0 && labels.count != classes) {
        (void)FPI_MALFORMED(reader, "there are %zu labels for %zu classes", labels.count, classes);
    }
    const char **strings = fpi_reader_allocate(reader, labels.count, sizeof *strings);
    for (size_t i = 0; strings != NULL && i < labels.count; i++) {
        strings[i] = label_string(reader, labels, i);
    }
    if (reader->status == FWDPROP_OK && labels.count > 0) {
        const fp_label_kind kind =
            labels.texts != NULL ? FWDPROP_LABELS_TEXT : FWDPROP_LABELS_INTEGER;
        reader->status = fpi_model_set_labels(reader->model, kind, strings, labels.count);
    }
    (void)fpi_reader_check(reader, fpi_model_set_decision(reader->model, decision));
}

static bool is_regressor(const fpi_onnx_graph *graph, fpi_symbol *output) {
    return fpi_text_is(graph->file->producer_name, "skl2onnx") ||
           fpi_node_is(producer(skip(output, RESHAPING)), "LinearRegressor");
}

void fpi_classes_read(fpi_reader *reader, const fpi_outputs *outputs) {
    const fpi_onnx_graph *graph = reader->graph;
    const FpiOnnx__Graph *proto = graph->file->graph;
    if (outputs->count > 1) {
        /* The largest of several heads' columns means nothing. */
        set_classes(reader, FWDPROP_DECISION_NONE, (fpi_labels){0});
        return;
    }
    fpi_symbol *output = outputs->symbols[0];
    fpi_node *last = producer(skip(output, "Identity"));
    const fpi_labels zipped = fpi_node_is(last, "ZipMap") ? fpi_node_labels(last) : (fpi_labels){0};
    for (size_t i = 0; i < proto->n_output && reader->status == FWDPROP_OK; i++) {
        fpi_symbol *label = fpi_onnx_graph_find(graph, proto->output[i]->name);
        fpi_label_tail tail;
        const fp_decision decision = fpi_label_tail_find(label, &tail)
                                         ? equivalent_decision(reader, &tail)
                                         : FWDPROP_DECISION_NONE;
        if (decision != FWDPROP_DECISION_NONE) {
            const fpi_labels labels = tail_labels(reader, &tail);
            set_classes(reader, decision, labels.count > 0 || zipped.count < 2 ? labels : zipped);
            return;
        }
    }
    if (!output->is_output) {
        /* These scores were chosen only for the class that comes of them. */
        (void)FPI_REFUSE(reader,
                         "ArgMax: it must pick the first of the largest of a row's columns");
        return;
    }
    if (zipped.count > 0 && proto->n_output == 1) {
        set_classes(reader, FWDPROP_DECISION_ARGMAX, zipped);
    } else if (zipped.count > 0 || is_regressor(graph, output)) {
        set_classes(reader, FWDPROP_DECISION_NONE, (fpi_labels){0});
    }
}
