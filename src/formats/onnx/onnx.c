#include "formats/onnx/onnx.h"

#include "base/error.h"
#include "base/sizes.h"
#include "formats/onnx/lowering/classes.h"
#include "formats/onnx/lowering/inputs.h"
#include "formats/onnx/lowering/metadata.h"
#include "formats/onnx/lowering/outputs.h"
#include "formats/onnx/operators/operators.h"
#include "formats/onnx/tensors/stored.h"

#include <stdio.h>

/* What any file may spend on folded constants and on weights that it uses more than once. */
#define BASE_BUDGET ((size_t)64 << 20)

/* And one that we saved, on its choices of columns: each is a list here and another in the model.
 */
#define SAVED_BUDGET (2 * sizeof(uint32_t) * FPI_MAX_TOTAL_WIDTH)

typedef struct {
    fpi_onnx_graph graph;
    fpi_outputs outputs;
    const char *path;
} onnx_file;

static void read_classes(fpi_reader *reader, const fpi_outputs *outputs) {
    if (!outputs->is_whole_saved_model) {
        fpi_classes_read(reader, outputs);
        return;
    }
    const fpi_tensor *computed =
        outputs->label != NULL ? fpi_symbol_tensor(reader, outputs->label) : NULL;
    const fpi_value *value = computed != NULL && !computed->is_constant ? &computed->value : NULL;
    if (reader->status == FWDPROP_OK) {
        (void)fpi_reader_check(reader,
                               fpi_metadata_read_classes(reader->graph, value, reader->model));
    }
}

/* `next` is the reading of the batch to try if this one fails, or zero. */
static fp_status lower(onnx_file *file, fpi_batch_reading reading, fpi_model *model,
                       fpi_batch_reading *next) {
    fpi_onnx_graph *graph = &file->graph;
    for (size_t i = 0; i < graph->symbol_count; i++) {
        graph->symbols[i].tensor = NULL;
    }
    const bool is_saved = model->may_pass_limits = fpi_metadata_is_present(graph);
    fpi_reader reader = {.graph = graph,
                         .model = model,
                         .is_saved = is_saved,
                         .arena.budget = BASE_BUDGET + FPI_ONNX_GROWTH * graph->file_size +
                                         (is_saved ? SAVED_BUDGET : 0),
                         .external.model_path = file->path};
    fpi_inputs_lower(&reader, reading);
    if (reader.status == FWDPROP_ERROR_UNSUPPORTED) {
        fpi_operators_blame(graph, NULL);
    }
    fpi_operators_lower(&reader);
    fpi_outputs_lower(&reader, &file->outputs);
    if (reader.status == FWDPROP_OK) {
        read_classes(&reader, &file->outputs);
    }
    if (reader.status == FWDPROP_OK) {
        (void)fpi_reader_check(&reader, fpi_metadata_read_names(graph, model));
    }
    *next = (fpi_batch_reading){.size = reader.implied_batch,
                                .is_absent = reader.may_be_one_row,
                                .is_last = !reader.may_be_one_row && reader.implied_batch == 0 &&
                                           reader.batch > 1 && reader.batch != FPI_ANY_BATCH};
    fpi_external_clear(&reader.external);
    fpi_arena_clear(&reader.arena);
    free(reader.bounds);
    return reader.status;
}

static bool has_dense_step(const fpi_model *model) {
    for (size_t i = 0; i < model->step_count; i++) {
        if (model->steps[i].kind == FPI_STEP_DENSE) {
            return true;
        }
    }
    return false;
}

/* Declared shapes can mislead in two ways. A graph may work only for the batch size that it was
 * traced with, and fixed sizes don't tell (batch, features) from (features, batch); the first
 * dense layer does. So a refusal may get a second attempt, which is checked just as strictly. */
static fp_status lower_with_retry(onnx_file *file, fpi_model *model) {
    fpi_model_clear(model);
    fpi_outputs_mark_needed(&file->graph, &file->outputs);
    fpi_batch_reading other = {0};
    const fp_status status = lower(file, (fpi_batch_reading){0}, model, &other);
    const bool may_retry = other.is_last
                               ? !has_dense_step(model)
                               : other.is_absent || (other.size > 0 && other.size < FPI_ANY_BATCH);
    if (status != FWDPROP_ERROR_UNSUPPORTED || !may_retry) {
        return status;
    }
    char first_message[FPI_MESSAGE_SIZE];
    (void)snprintf(first_message, sizeof first_message, "%s", fpi_error_message());
    fpi_model_clear(model);
    const fp_status second = lower(file, other, model, &(fpi_batch_reading){0});
    const bool is_accepted = second == FWDPROP_OK && (!other.is_last || has_dense_step(model));
    return is_accepted || second == FWDPROP_ERROR_MEMORY || second == FWDPROP_ERROR_IO
               ? second
               : FPI_FAIL(status, "%s", first_message);
}

/* Scores are of use without their label, so one that can't be computed fails only whoever asks for
 * it. */
static fp_status lower_outputs(onnx_file *file, fpi_model *model) {
    fpi_outputs *outputs = &file->outputs;
    const fp_status status = lower_with_retry(file, model);
    if (outputs->label == NULL || outputs->needs_label ||
        (status != FWDPROP_ERROR_UNSUPPORTED && status != FWDPROP_ERROR_FORMAT)) {
        return status;
    }
    (void)snprintf(outputs->refusal, sizeof outputs->refusal,
                   "the label \"%s\" can't be computed: %.480s", FPI_SHOW(outputs->label->name),
                   fpi_error_message());
    outputs->label = NULL;
    return lower_with_retry(file, model);
}

/* Asking for a choice is no help if every choice is refused. */
static fp_status explain_candidates(onnx_file *file, fpi_model *model) {
    char question[FPI_MESSAGE_SIZE];
    (void)snprintf(question, sizeof question, "%s", fpi_error_message());
    fpi_symbol *const *candidates = file->outputs.symbols;
    fpi_symbol *chosen = NULL;
    fp_status status = FWDPROP_ERROR_UNSUPPORTED;
    /* Backwards, so that the message left is the first one's. */
    for (size_t i = file->outputs.count; i-- > 0;) {
        file->outputs.symbols = &chosen;
        status = fpi_outputs_choose_one(&file->graph, candidates[i], &file->outputs);
        status = status == FWDPROP_OK ? lower_outputs(file, model) : status;
        file->outputs.symbols = NULL;
        if (status == FWDPROP_OK || status == FWDPROP_ERROR_MEMORY) {
            return status == FWDPROP_OK ? FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s", question) : status;
        }
    }
    return status;
}

fp_status fpi_onnx_read(fpi_model_file *source, const fpi_load_options *options, fpi_model *model) {
    onnx_file file = {.path = source->path};
    fp_status status = fpi_onnx_graph_parse(&file.graph, source->data, source->size);
    fpi_model_file_release(source);
    file.graph.is_deterministic = options->is_deterministic;
    if (status == FWDPROP_OK) {
        status = fpi_outputs_choose(&file.graph, &options->outputs, &file.outputs);
    }
    if (status == FWDPROP_OK) {
        status = lower_outputs(&file, model);
    } else if (file.outputs.are_candidates) {
        status = explain_candidates(&file, model);
    }
    fpi_arena_clear(&file.graph.arena);
    return status;
}
