#include "formats/onnx/lowering/metadata.h"

#include "base/error.h"
#include "formats/json/parse.h"
#include "formats/onnx/metadata_keys.h"
#include "model/bounds.h"
#include "model/classes.h"
#include "model/interface.h"

#include <stdlib.h>
#include <string.h>

static const fpi_text *find(const fpi_onnx_graph *graph, const char *key) {
    for (size_t i = 0; i < graph->file->n_metadata_props; i++) {
        if (fpi_text_is(graph->file->metadata_props[i]->key, key)) {
            return &graph->file->metadata_props[i]->value;
        }
    }
    return NULL;
}

bool fpi_metadata_is_present(const fpi_onnx_graph *graph) {
    return find(graph, FPI_DECISION_KEY) != NULL;
}
bool fpi_metadata_has_feature_names(const fpi_onnx_graph *graph) {
    return find(graph, FPI_FEATURE_NAMES_KEY) != NULL;
}

static bool has_decision(const fpi_onnx_graph *graph, fp_decision decision) {
    const fpi_text *name = find(graph, FPI_DECISION_KEY);
    return name != NULL && fpi_text_is(*name, fpi_decision_name(decision));
}

bool fpi_metadata_has_computed_classes(const fpi_onnx_graph *graph) {
    return has_decision(graph, FWDPROP_DECISION_COMPUTED);
}

static fp_status collect(const json_t *list, fpi_names *names) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *name = json_array_get(list, i);
        if (!json_is_string(name)) {
            return FPI_FAIL(FWDPROP_ERROR_FORMAT, "item %zu is not a string", i + 1);
        }
        FPI_TRY(fpi_names_append(names, json_string_value(name), json_string_length(name)));
    }
    return FWDPROP_OK;
}

typedef fp_status list_setter(const fpi_onnx_graph *graph, fpi_model *model, const fpi_names *list);

static fp_status read_list(const fpi_onnx_graph *graph, const char *key, list_setter *set,
                           fpi_model *model) {
    const fpi_text *text = find(graph, key);
    if (text == NULL) {
        return FWDPROP_OK;
    }
    json_t *list = NULL;
    fpi_names names = {0};
    fp_status status = text->len > 0 ? fpi_json_parse(text->data, text->len, &list)
                                     : FPI_FAIL(FWDPROP_ERROR_FORMAT, "it is empty");
    status = status == FWDPROP_OK ? collect(list, &names) : status;
    status = status == FWDPROP_OK ? set(graph, model, &names) : status;
    fpi_names_clear(&names);
    json_decref(list);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("%s", key);
    }
    return status;
}

static fp_status set_labels(const fpi_onnx_graph *graph, fpi_model *model,
                            const fpi_names *labels) {
    const fpi_text *kind = find(graph, FPI_LABEL_KIND_KEY);
    if (kind == NULL || !fpi_text_is_one_of(*kind, "integer text")) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "it needs a " FPI_LABEL_KIND_KEY " of integer or text");
    }
    return fpi_classes_set_labels(
        &model->classes, fpi_text_is(*kind, "text") ? FWDPROP_LABELS_TEXT : FWDPROP_LABELS_INTEGER,
        (const char *const *)labels->items, labels->count);
}

static fp_status set_feature_names(const fpi_onnx_graph *graph, fpi_model *model,
                                   const fpi_names *names) {
    (void)graph;
    return fpi_model_set_feature_names(model, names);
}

static fp_status append_up_to_nul(fpi_names *names, fpi_text text) {
    const char *start = text.len > 0 ? (const char *)text.data : "";
    return fpi_names_append(names, start, strnlen(start, text.len));
}

fp_status fpi_metadata_read_names(const fpi_onnx_graph *graph, fpi_model *model) {
    for (size_t i = 0; i < graph->file->n_metadata_props; i++) {
        const FpiOnnx__Entry *entry = graph->file->metadata_props[i];
        if (strncmp(FPI_SHOW(entry->key), FPI_OWN_KEY_PREFIX, strlen(FPI_OWN_KEY_PREFIX)) != 0) {
            FPI_TRY(append_up_to_nul(&model->metadata, entry->key));
            FPI_TRY(append_up_to_nul(&model->metadata, entry->value));
        }
    }
    return read_list(graph, FPI_FEATURE_NAMES_KEY, set_feature_names, model);
}

fp_status fpi_metadata_read_classes(const fpi_onnx_graph *graph, const fpi_value *computed,
                                    fpi_model *model) {
    FPI_TRY(read_list(graph, FPI_LABELS_KEY, set_labels, model));
    if (computed != NULL) {
        const fpi_text *digits = find(graph, FPI_CLASS_COUNT_KEY);
        const size_t count = digits != NULL ? strtoul(FPI_SHOW(*digits), NULL, 10) : 0;
        if (count == 0 || (double)count > FPI_EXACT_WHOLES) {
            return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                            "the " FPI_CLASS_COUNT_KEY " is missing or not valid");
        }
        fpi_model_set_classes(model, *computed, count);
        return FWDPROP_OK;
    }
    if (find(graph, FPI_UNKNOWN_DECISION_KEY) != NULL) {
        return has_decision(graph, FWDPROP_DECISION_NONE)
                   ? fpi_classes_refuse(
                         &model->classes,
                         "the model was saved without the classes of its original file")
                   : FWDPROP_OK;
    }
    for (fp_decision rule = FWDPROP_DECISION_NONE; rule <= FWDPROP_DECISION_SIGN; rule++) {
        if (has_decision(graph, rule)) {
            return fpi_classes_set_rule(&model->classes, rule);
        }
    }
    const fpi_text *name = find(graph, FPI_DECISION_KEY);
    return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the " FPI_DECISION_KEY " \"%s\" is unknown",
                    name != NULL ? FPI_SHOW(*name) : "");
}
