#include "formats/onnx/onnx.h"

#include "base/error.h"
#include "formats/onnx/lowering/classes.h"
#include "formats/onnx/lowering/inputs.h"
#include "formats/onnx/lowering/metadata.h"
#include "formats/onnx/lowering/outputs.h"
#include "formats/onnx/operators/operators.h"

#include <stdio.h>

/* What any file may spend on folded constants and on weights that it uses more than once. */
#define BASE_BUDGET ((size_t)64 << 20)

typedef struct {
    fpi_onnx_graph graph;
    fpi_outputs outputs;
    const char *path;
} onnx_file;

/* `next` is the reading of the batch to try if this one fails, or zero. */
static fp_status lower(onnx_file *file, fpi_batch_reading reading, fpi_model *model,
                       fpi_batch_reading *next) {
    fpi_onnx_graph *graph = &file->graph;
    for (size_t i = 0; i < graph->symbol_count; i++) {
        graph->symbols[i].tensor = NULL;
    }
    fpi_reader reader = {.graph = graph,
                         .model = model,
                         .arena.budget = BASE_BUDGET + FPI_ONNX_GROWTH * graph->file_size,
                         .external.model_path = file->path};
    fpi_inputs_lower(&reader, reading);
    if (reader.status == FWDPROP_ERROR_UNSUPPORTED) {
        fpi_operators_blame(graph, NULL);
    }
    fpi_operators_lower(&reader);
    fpi_outputs_lower(&reader, &file->outputs);
    if (reader.status == FWDPROP_OK && file->outputs.is_whole_saved_model) {
        reader.status = fpi_metadata_apply(graph, model);
    } else if (reader.status == FWDPROP_OK) {
        fpi_classes_read(&reader, &file->outputs);
    }
    *next = (fpi_batch_reading){.size = reader.implied_batch,
                                .is_last = reader.implied_batch == 0 && reader.batch > 1 &&
                                           reader.batch != FPI_ANY_BATCH};
    fpi_external_clear(&reader.external);
    fpi_arena_clear(&reader.arena);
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
    fpi_batch_reading other = {0};
    const fp_status status = lower(file, (fpi_batch_reading){0}, model, &other);
    const bool may_retry =
        other.is_last ? !has_dense_step(model) : other.size > 0 && other.size < FPI_ANY_BATCH;
    if (status != FWDPROP_ERROR_UNSUPPORTED || !may_retry) {
        return status;
    }
    char first_message[1024];
    (void)snprintf(first_message, sizeof first_message, "%s", fpi_error_message());
    fpi_model_clear(model);
    const fp_status second = lower(file, other, model, &(fpi_batch_reading){0});
    const bool is_accepted = second == FWDPROP_OK && (!other.is_last || has_dense_step(model));
    return is_accepted || second == FWDPROP_ERROR_MEMORY || second == FWDPROP_ERROR_IO
               ? second
               : FPI_FAIL(status, "%s", first_message);
}

fp_status fpi_onnx_read(fpi_model_file *source, const fpi_load_options *options, fpi_model *model) {
    onnx_file file = {.path = source->path};
    fp_status status = fpi_onnx_graph_parse(&file.graph, source->data, source->size);
    fpi_model_file_release(source);
    if (status == FWDPROP_OK) {
        status = fpi_outputs_choose(&file.graph, &options->outputs, &file.outputs);
    }
    if (status == FWDPROP_OK) {
        status = lower_with_retry(&file, model);
    }
    fpi_arena_clear(&file.graph.arena);
    return status;
}
