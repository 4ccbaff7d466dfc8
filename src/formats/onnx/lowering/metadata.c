#include "formats/onnx/lowering/metadata.h"

#include "base/error.h"
#include "formats/json/parse.h"
#include "model/interface.h"

#define DECISION_KEY "fwdprop.decision"
#define LABELS_KEY "fwdprop.labels"
#define LABEL_KIND_KEY "fwdprop.label_kind"

static const fpi_text *find(const fpi_onnx_graph *graph, const char *key) {
    for (size_t i = 0; i < graph->file->n_metadata_props; i++) {
        if (fpi_text_is(graph->file->metadata_props[i]->key, key)) {
            return &graph->file->metadata_props[i]->value;
        }
    }
    return NULL;
}

bool fpi_metadata_is_present(const fpi_onnx_graph *graph) {
    return find(graph, DECISION_KEY) != NULL;
}

static fp_status apply_decision(fpi_text name, fpi_model *model) {
    for (fp_decision decision = 0; decision <= FWDPROP_DECISION_SIGN; decision++) {
        if (fpi_text_is(name, fpi_decision_name(decision))) {
            return fpi_model_set_decision(model, decision);
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_FORMAT, "the " DECISION_KEY " \"%s\" is unknown", FPI_SHOW(name));
}

static fp_status collect_labels(const json_t *list, fpi_names *labels) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *label = json_array_get(list, i);
        if (!json_is_string(label)) {
            return FPI_FAIL(FWDPROP_ERROR_FORMAT, "label %zu is not a string", i);
        }
        FPI_TRY(fpi_names_append(labels, json_string_value(label), json_string_length(label)));
    }
    return FWDPROP_OK;
}

static fp_status apply_labels(fpi_text text, const fpi_text *kind, fpi_model *model) {
    if (text.len == 0 || kind == NULL || !fpi_text_is_one_of(*kind, "integer text")) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "it needs a list, and a " LABEL_KIND_KEY " of integer or text");
    }
    json_t *list = NULL;
    FPI_TRY(fpi_json_parse(text.data, text.len, &list));
    fpi_names labels = {0};
    fp_status status = collect_labels(list, &labels);
    if (status == FWDPROP_OK) {
        status = fpi_model_set_labels(
            model, fpi_text_is(*kind, "text") ? FWDPROP_LABELS_TEXT : FWDPROP_LABELS_INTEGER,
            (const char *const *)labels.items, labels.count);
    }
    fpi_names_clear(&labels);
    json_decref(list);
    return status == FWDPROP_ERROR_ARGUMENT ? FWDPROP_ERROR_FORMAT : status;
}

fp_status fpi_metadata_apply(const fpi_onnx_graph *graph, fpi_model *model) {
    const fpi_text *decision = find(graph, DECISION_KEY);
    FPI_TRY(apply_decision(decision != NULL ? *decision : (fpi_text){0}, model));
    const fpi_text *labels = find(graph, LABELS_KEY);
    const fp_status status =
        labels != NULL ? apply_labels(*labels, find(graph, LABEL_KIND_KEY), model) : FWDPROP_OK;
    if (status != FWDPROP_OK) {
        fpi_error_prefix(LABELS_KEY);
    }
    return status;
}
