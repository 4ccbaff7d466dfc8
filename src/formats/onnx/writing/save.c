/* What a graph can't say goes into the model's metadata. */
#include "formats/onnx/writing/save.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/file.h"
#include "formats/json/parse.h"
#include "formats/onnx/metadata_keys.h"
#include "formats/onnx/writing/nodes.h"
#include "model/classes.h"

#define MAX_PROTOBUF_BYTES ((size_t)INT32_MAX)

enum { MOST_OWN_ENTRIES = 6 };

typedef struct {
    fpi_draft draft;
    FpiOnnx__Model message;
    FpiOnnx__OperatorSet opsets[FPI_DOMAINS], *opset_list[FPI_DOMAINS];
    FpiOnnx__Entry *entries;
    char class_count[24];
    size_t size;
} document;

static void add_entry(document *self, const char *key, const char *value) {
    const size_t index = self->message.n_metadata_props++;
    FpiOnnx__Entry *entry = self->message.metadata_props[index] = &self->entries[index];
    fpi_onnx__entry__init(entry);
    entry->has_key = entry->has_value = true;
    entry->key = fpi_draft_text(key);
    entry->value = fpi_draft_text(value);
}

/* `list` may be NULL, to check only. */
static fp_status append_as_utf8(json_t *list, const fpi_names *names, const char *what) {
    for (size_t i = 0; i < names->count; i++) {
        json_t *text = NULL;
        if (!fpi_json_string(names->items[i], &text)) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "can't save: %s %zu is not UTF-8, as text in ONNX must be", what,
                            i + 1);
        }
        const bool failed = text == NULL || (list != NULL && json_array_append(list, text) != 0);
        json_decref(text);
        if (failed) {
            return FPI_OUT_OF_MEMORY();
        }
    }
    return FWDPROP_OK;
}

static fp_status add_as_json(document *self, const char *key, const json_t *list) {
    const size_t size = json_dumpb(list, NULL, 0, 0);
    if (size > FPI_JSON_MAX_BYTES) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                        "can't save: %s is past the limit of %d bytes that can be loaded", key,
                        FPI_JSON_MAX_BYTES);
    }
    char *text = fpi_draft_allocate(&self->draft, size + 1, 1);
    if (size == 0 || text == NULL || json_dumpb(list, text, size, 0) != size) {
        return FPI_OUT_OF_MEMORY();
    }
    add_entry(self, key, text);
    return FWDPROP_OK;
}

static fp_status add_list(document *self, const char *key, const fpi_names *names,
                          const char *what) {
    if (names->count == 0) {
        return FWDPROP_OK;
    }
    json_t *list = json_array();
    fp_status status = list != NULL ? append_as_utf8(list, names, what) : FPI_OUT_OF_MEMORY();
    status = status == FWDPROP_OK ? add_as_json(self, key, list) : status;
    json_decref(list);
    return status;
}

static fp_status add_metadata(document *self, const fpi_model *model) {
    const fpi_classes *classes = &model->classes;
    const size_t most = MOST_OWN_ENTRIES + model->metadata.count / 2;
    self->entries = fpi_draft_allocate(&self->draft, most, sizeof *self->entries);
    self->message.metadata_props = fpi_draft_allocate(&self->draft, most, sizeof(FpiOnnx__Entry *));
    FPI_TRY(self->draft.status);
    for (size_t i = 0; i < model->metadata.count; i += 2) {
        add_entry(self, model->metadata.items[i], model->metadata.items[i + 1]);
    }
    add_entry(self, FPI_DECISION_KEY, fpi_decision_name(classes->decision));
    if (!classes->is_stated) {
        add_entry(self, FPI_UNKNOWN_DECISION_KEY, "true");
    }
    if (classes->decision == FWDPROP_DECISION_COMPUTED) {
        (void)snprintf(self->class_count, sizeof self->class_count, "%zu", classes->count);
        add_entry(self, FPI_CLASS_COUNT_KEY, self->class_count);
    }
    if (classes->labels.count > 0) {
        add_entry(self, FPI_LABEL_KIND_KEY,
                  classes->label_kind == FWDPROP_LABELS_INTEGER ? "integer" : "text");
    }
    FPI_TRY(add_list(self, FPI_LABELS_KEY, &classes->labels, "label"));
    return add_list(self, FPI_FEATURE_NAMES_KEY, &model->feature_names, "feature name");
}

static void add_opsets_and_functions(document *self) {
    fpi_draft *draft = &self->draft;
    const int64_t versions[] = {
        [FPI_STANDARD_DOMAIN] = draft->opset, [FPI_ML_DOMAIN] = 4, [FPI_OWN_DOMAIN] = 1};
    self->message.opset_import = self->opset_list;
    for (fpi_domain domain = 0; domain < FPI_DOMAINS; domain++) {
        FpiOnnx__OperatorSet *opset = &self->opsets[domain];
        fpi_onnx__operator_set__init(opset);
        opset->has_domain = opset->has_version = true;
        opset->domain = fpi_draft_text(fpi_domain_name(domain));
        opset->version = versions[domain];
        if (draft->uses_domain[domain]) {
            self->opset_list[self->message.n_opset_import++] = opset;
        }
    }
    self->message.n_functions = draft->function_count;
    self->message.functions = draft->functions;
    for (size_t i = 0; i < draft->function_count; i++) {
        draft->functions[i]->n_opset_import = 1; /* the standard one */
        draft->functions[i]->opset_import = self->opset_list;
    }
}

/* The caller clears self->draft, also after a failure. */
static fp_status compose(document *self, const fpi_model *model) {
    fpi_draft_init(&self->draft);
    FPI_TRY(append_as_utf8(NULL, &model->ports[FWDPROP_INPUT].names, "the name of input"));
    FPI_TRY(append_as_utf8(NULL, &model->ports[FWDPROP_OUTPUT].names, "the name of output"));
    fpi_draft_add_model(&self->draft, model);
    FPI_TRY(self->draft.status);

    FpiOnnx__Model *message = &self->message;
    fpi_onnx__model__init(message);
    message->has_ir_version = message->has_producer_name = message->has_producer_version = true;
    /* The one that came with the opsets. */
    message->ir_version = self->draft.opset < 19 && !self->draft.uses_domain[FPI_ML_DOMAIN] ? 8 : 9;
    message->producer_name = fpi_draft_text("fwdprop");
    message->producer_version = fpi_draft_text(fp_version());
    message->graph = &self->draft.graph;
    add_opsets_and_functions(self);
    FPI_TRY(add_metadata(self, model));

    self->size = fpi_onnx__model__get_packed_size(message);
    if (self->size > MAX_PROTOBUF_BYTES) {
        return FPI_FAIL(
            FWDPROP_ERROR_LIMIT,
            "can't save: the network needs %zu bytes, past the 2 GB that an ONNX file can hold",
            self->size);
    }
    return FWDPROP_OK;
}

typedef struct {
    ProtobufCBuffer base;
    FILE *file;
} file_buffer;

static void append_to_file(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    FILE *file = ((file_buffer *)buffer)->file;
    if (size > 0 && !ferror(file)) {
        (void)fwrite(bytes, 1, size, file);
    }
}

/* The weights go from the model to the file without another copy. */
static void write_message(FILE *file, const void *message) {
    file_buffer buffer = {{append_to_file}, file};
    (void)fpi_onnx__model__pack_to_buffer(message, &buffer.base);
}

fp_status fpi_model_save(const fpi_model *model, const char *path) {
    document self;
    fp_status status = compose(&self, model);
    if (status == FWDPROP_OK) {
        status = fpi_file_replace(path, write_message, &self.message);
    }
    fpi_draft_clear(&self.draft);
    return status;
}

fp_status fpi_model_save_memory(const fpi_model *model, void **out, size_t *size) {
    document self;
    fp_status status = compose(&self, model);
    if (status == FWDPROP_OK) {
        *out = fpi_allocate_zeroed(self.size, 1);
        status = *out != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
    }
    if (status == FWDPROP_OK) {
        *size = fpi_onnx__model__pack(&self.message, *out);
    }
    fpi_draft_clear(&self.draft);
    return status;
}
