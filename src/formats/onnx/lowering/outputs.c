#include "formats/onnx/lowering/outputs.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/onnx/lowering/classes.h"
#include "formats/onnx/lowering/metadata.h"
#include "formats/onnx/tensors/stored.h"
#include "formats/onnx/tensors/views.h"

/* By default, the output is the only one of the first kind that the file has. */
typedef enum { COMPUTED, CLASS, OTHER_COMPUTED, RANDOM, PASS_THROUGH, CONSTANT } output_kind;

static output_kind kind_of(const fpi_symbol *symbol, const FpiOnnx__ValueInfo *declared) {
    const FpiOnnx__TensorType *tensor = declared->type != NULL ? declared->type->tensor_type : NULL;
    if (!symbol->reads_input) {
        return CONSTANT;
    }
    if (symbol->is_pass_through) {
        return PASS_THROUGH;
    }
    if (symbol->is_random) {
        return RANDOM;
    }
    if (symbol->is_class) {
        return CLASS;
    }
    return tensor == NULL || tensor->elem_type == 0 || fpi_type_is_float(tensor->elem_type)
               ? COMPUTED
               : OTHER_COMPUTED;
}

static fpi_symbol *output_symbol(const fpi_onnx_graph *graph, size_t index) {
    return fpi_onnx_graph_find(graph, graph->file->graph->output[index]->name);
}

/* The outputs of the kinds up to `worst`. */
static fpi_text_list list_outputs(const fpi_onnx_graph *graph, output_kind worst) {
    const FpiOnnx__Graph *proto = graph->file->graph;
    fpi_text_list list = {0};
    for (size_t i = 0; i < proto->n_output; i++) {
        if (kind_of(output_symbol(graph, i), proto->output[i]) <= worst) {
            fpi_text_list_add(&list, proto->output[i]->name, "\"");
        }
    }
    return list;
}

/* A class is no output of ours, but the decision on the scores before it. */
static fpi_symbol *scores_of(fpi_symbol *symbol) {
    fpi_label_tail tail;
    return symbol->is_class && fpi_label_tail_find(symbol, &tail) ? tail.scores : symbol;
}

static fp_status choose_default(const fpi_onnx_graph *graph, fpi_outputs *outputs) {
    const FpiOnnx__Graph *proto = graph->file->graph;
    output_kind best = CONSTANT;
    size_t count = 0;
    for (size_t i = 0; i < proto->n_output; i++) {
        fpi_symbol *symbol = output_symbol(graph, i);
        const output_kind kind = kind_of(symbol, proto->output[i]);
        if (kind < best || count == 0) {
            best = kind;
            count = 0;
            outputs->symbols[0] = symbol;
        }
        count += kind == best;
    }
    if (count > 1 && best != RANDOM && best != CONSTANT) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the model has several outputs: %s; choose with the option `outputs`",
                        list_outputs(graph, best).string);
    }
    outputs->symbols[0] = scores_of(outputs->symbols[0]);
    outputs->count = 1;
    return FWDPROP_OK;
}

/* A label stands for its scores only where no output gives them, as for a policy's action. */
static fp_status check_named_label(const fpi_onnx_graph *graph, fpi_symbol *label, bool is_alone) {
    fpi_label_tail tail;
    if (!label->is_class || !fpi_label_tail_find(label, &tail)) {
        return FWDPROP_OK;
    }
    for (size_t i = 0; i < graph->file->graph->n_output; i++) {
        fpi_symbol *other = output_symbol(graph, i);
        if (!other->is_class && fpi_label_tail_shows_in(&tail, other)) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "the output \"%s\" is a class label, which `predict` gives; "
                            "load \"%s\" instead",
                            FPI_SHOW(label->name), FPI_SHOW(other->name));
        }
    }
    return is_alone ? FWDPROP_OK
                    : FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                               "the output \"%s\" is a class label, which `predict` gives; "
                               "it can't be chosen with others",
                               FPI_SHOW(label->name));
}

static fp_status choose_named(const fpi_onnx_graph *graph, const fpi_names *names,
                              fpi_outputs *outputs) {
    for (size_t i = 0; i < names->count; i++) {
        const fpi_text name = fpi_text_of(names->items[i]);
        fpi_symbol *symbol = fpi_onnx_graph_find(graph, name);
        if (symbol == NULL || !symbol->is_output) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the model has no output \"%s\"; it has %s",
                            FPI_SHOW(name), list_outputs(graph, CONSTANT).string);
        }
        FPI_TRY(check_named_label(graph, symbol, names->count == 1));
        outputs->symbols[outputs->count++] = scores_of(symbol);
    }
    return FWDPROP_OK;
}

fp_status fpi_outputs_choose(fpi_onnx_graph *graph, const fpi_names *names, fpi_outputs *outputs) {
    const FpiOnnx__Graph *proto = graph->file->graph;
    if (proto->n_output == 0) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the model has no outputs");
    }
    void *memory = NULL;
    FPI_TRY(fpi_arena_allocate(&graph->arena, fpi_max(names->count, proto->n_output),
                               sizeof(fpi_symbol *), &memory));
    *outputs = (fpi_outputs){.symbols = memory};
    const bool is_saved = fpi_metadata_is_present(graph);
    FPI_TRY(choose_named(graph, names, outputs));
    for (size_t i = 0; i < proto->n_output && names->count == 0 && is_saved; i++) {
        outputs->symbols[outputs->count++] = output_symbol(graph, i);
    }
    if (outputs->count == 0) {
        FPI_TRY(choose_default(graph, outputs));
    }
    outputs->is_whole_saved_model = is_saved && outputs->count == proto->n_output;
    for (size_t i = 0; i < outputs->count; i++) {
        outputs->symbols[i]->is_needed = true;
        outputs->is_whole_saved_model =
            outputs->is_whole_saved_model && outputs->symbols[i] == output_symbol(graph, i);
    }
    /* A saved model keeps its input width even if it ignores some columns. */
    for (size_t i = 0; i < proto->n_input && outputs->is_whole_saved_model; i++) {
        fpi_onnx_graph_find(graph, proto->input[i]->name)->is_needed = true;
    }
    fpi_onnx_graph_mark_needed(graph);
    return FWDPROP_OK;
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
