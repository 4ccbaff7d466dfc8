#include "formats/safetensors/safetensors.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/dense_range.h"
#include "formats/safetensors/order.h"
#include "model/chain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    fpi_stored_tensors tensors;
    fpi_names found_names;
    fpi_linear *layers;
    size_t layer_count;
} state_dict;

/* A list for a message, which ends in "..." if it does not fit. */
typedef struct {
    char text[480];
    size_t length;
    bool is_full;
} listing;

static void list_item(listing *list, const char *name, const char *detail) {
    enum { ITEM_ROOM = 160 };
    if (!list->is_full) {
        list->is_full = sizeof list->text - list->length < ITEM_ROOM;
        list->length +=
            (size_t)snprintf(list->text + list->length, sizeof list->text - list->length,
                             "%s%.80s%.60s", list->length > 0 ? ", " : "",
                             list->is_full ? "..." : name, list->is_full ? "" : detail);
    }
}

static void list_layers(const state_dict *self, listing *list) {
    for (size_t i = 0; i < self->layer_count; i++) {
        char widths[60];
        (void)snprintf(widths, sizeof widths, " (%zu to %zu)", self->layers[i].inputs,
                       self->layers[i].outputs);
        list_item(list, self->layers[i].name, widths);
    }
}

static bool has_name(const fpi_stored_tensor *tensor, const char *layer, const char *rest) {
    const size_t length = strlen(layer);
    return strncmp(tensor->name, layer, length) == 0 && strcmp(tensor->name + length, rest) == 0;
}

/* `part` starts with a dot, which a lone nn.Linear's tensors lack. */
static fpi_stored_tensor *find_part(const state_dict *self, const char *layer, const char *part) {
    const char *rest = layer[0] == '\0' ? part + 1 : part;
    const size_t index = fpi_stored_tensors_seek(&self->tensors, layer, rest);
    fpi_stored_tensor *tensor = &self->tensors.items[index];
    return index < self->tensors.count && has_name(tensor, layer, rest) ? tensor : NULL;
}

static fp_status take(fpi_stored_tensor *tensor) {
    if (tensor->numbers.data == NULL) {
        return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                        "tensor \"%.128s\" is %.16s; weights must be F16, BF16, F32 or F64",
                        tensor->name, tensor->dtype);
    }
    tensor->is_used = true;
    return FWDPROP_OK;
}

/* A plain layer's bias sorts just before its weight. */
static const fpi_stored_tensor *bias_beside(const state_dict *self, const char *weight) {
    const char *dot = strrchr(weight, '.');
    const size_t length = dot != NULL ? (size_t)(dot + 1 - weight) : 0;
    const size_t index = fpi_stored_tensors_seek(&self->tensors, weight, "");
    const fpi_stored_tensor *before = &self->tensors.items[index > 0 ? index - 1 : 0];
    return strncmp(before->name, weight, length) == 0 && strcmp(before->name + length, "bias") == 0
               ? before
               : NULL;
}

/* Whether a layer has just the tensors of one other layer, as when a module has two names. */
static bool repeats_a_layer(const state_dict *self, const char *layer) {
    const char *kept = find_part(self, layer, ".weight")->tied_to;
    if (kept == NULL) {
        return false;
    }
    const fpi_stored_tensor *bias = find_part(self, layer, ".bias");
    const fpi_stored_tensor *kept_bias = bias_beside(self, kept);
    return bias != NULL && kept_bias != NULL ? bias->numbers.data == kept_bias->numbers.data
                                             : bias == kept_bias;
}

/* An alias records no shape, and an autoencoder ties a weight to another's transpose. */
static fp_status orient_tied_weight(const state_dict *self, fpi_linear *layer) {
    const fpi_stored_tensor *bias = layer->bias;
    if (bias == NULL || (layer->inputs == layer->outputs && !repeats_a_layer(self, layer->name))) {
        return FPI_FAIL(
            FWDPROP_ERROR_UNSUPPORTED,
            "tensor \"%.128s\" is tied to \"%.128s\", and the file does not say whether "
            "it is transposed; save a contiguous clone of each tensor with save_file, "
            "or export the network to ONNX",
            layer->weight->name, layer->weight->tied_to);
    }
    if (bias->dims[0] != layer->outputs && bias->dims[0] == layer->inputs) {
        layer->inputs = layer->outputs;
        layer->outputs = bias->dims[0];
        layer->is_transposed = true;
    }
    return FWDPROP_OK;
}

static fp_status read_layer(const state_dict *self, const char *name, fpi_linear *out) {
    fpi_stored_tensor *weight = find_part(self, name, ".weight");
    fpi_stored_tensor *bias = find_part(self, name, ".bias");
    if (weight == NULL || weight->rank != 2) {
        listing known = {0};
        for (size_t i = 0; i < self->found_names.count; i++) {
            list_item(&known, self->found_names.items[i], "");
        }
        return FPI_FAIL(
            FWDPROP_ERROR_ARGUMENT,
            "layers names \"%.128s\", which is not a linear layer in the file; choose from %s",
            name, known.text);
    }
    *out = (fpi_linear){name, weight->dims[1], weight->dims[0], weight, bias, false};
    if (out->inputs == 0 || out->outputs == 0) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT, "tensor \"%.128s\" has a width of 0", weight->name);
    }
    if (weight->tied_to != NULL) {
        FPI_TRY(orient_tied_weight(self, out));
    }
    if (bias != NULL && (bias->rank != 1 || bias->dims[0] != out->outputs)) {
        return FPI_FAIL(FWDPROP_ERROR_FORMAT,
                        "tensor \"%.128s\" must have the shape (%zu), as weights are (outputs, "
                        "inputs) and its layer's are (%zu, %zu)",
                        bias->name, out->outputs, out->outputs, out->inputs);
    }
    FPI_TRY(take(weight));
    return bias != NULL ? take(bias) : FWDPROP_OK;
}

static fp_status find_layer_names(state_dict *self) {
    for (size_t i = 0; i < self->tensors.count; i++) {
        const char *name = self->tensors.items[i].name;
        const char *dot = strrchr(name, '.');
        if (self->tensors.items[i].rank == 2 && dot != name &&
            strcmp(dot != NULL ? dot + 1 : name, "weight") == 0) {
            FPI_TRY(
                fpi_names_append(&self->found_names, name, dot != NULL ? (size_t)(dot - name) : 0));
        }
    }
    return FWDPROP_OK;
}

static fp_status check_nothing_left(const state_dict *self) {
    listing left = {0};
    for (size_t i = 0; i < self->tensors.count; i++) {
        if (!self->tensors.items[i].is_used) {
            list_item(&left, self->tensors.items[i].name, "");
        }
    }
    if (self->layer_count == 0) {
        return FPI_FAIL(
            FWDPROP_ERROR_UNSUPPORTED,
            "the file has no linear layer, that is, no matrix called NAME.weight; it has: %s",
            left.length > 0 ? left.text : "no tensors");
    }
    if (left.length > 0) {
        return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                        "these tensors belong to no linear layer: %s. If the network uses them, as "
                        "it does a normalisation layer's, export it to ONNX instead. If not, pass "
                        "layers, the names of the linear layers from input to output",
                        left.text);
    }
    return FWDPROP_OK;
}

/* A chosen layer that has more than a weight and a bias, such as a scale or an adapter, would be
 * computed wrongly. */
static fp_status check_is_plain(const state_dict *self, const char *layer) {
    const size_t length = strlen(layer);
    for (size_t i = fpi_stored_tensors_seek(&self->tensors, layer, "."); i < self->tensors.count;
         i++) {
        const fpi_stored_tensor *tensor = &self->tensors.items[i];
        if (strncmp(tensor->name, layer, length) != 0 || tensor->name[length] != '.') {
            break;
        }
        if (!has_name(tensor, layer, ".weight") && !has_name(tensor, layer, ".bias")) {
            return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                            "layer \"%.128s\" is not a plain linear layer: it has the tensor "
                            "\"%.128s\"; export the network to ONNX instead",
                            layer, tensor->name);
        }
    }
    return FWDPROP_OK;
}

/* Reads a name such as "net.4": a place in a Sequential, after a prefix of `*length` bytes. */
static bool read_place(const char *name, const char *ending, size_t *length, unsigned long *place) {
    const char *digits = name + strlen(name) - strlen(ending);
    while (digits > name && digits[-1] != '.') {
        digits--;
    }
    char *end = NULL;
    *length = (size_t)(digits - name);
    *place = strtoul(digits, &end, 10);
    return end != digits && strcmp(end, ending) == 0;
}

static bool lies_between(const fpi_stored_tensor *tensor, const char *ending, const char *first,
                         const char *second) {
    size_t lengths[3];
    unsigned long places[3];
    return tensor->rank == 1 && strlen(tensor->name) > strlen(ending) &&
           read_place(first, "", &lengths[0], &places[0]) &&
           read_place(tensor->name, ending, &lengths[1], &places[1]) &&
           read_place(second, "", &lengths[2], &places[2]) && lengths[0] == lengths[1] &&
           lengths[1] == lengths[2] && strncmp(first, tensor->name, lengths[0]) == 0 &&
           strncmp(first, second, lengths[0]) == 0 && places[0] < places[1] &&
           places[1] < places[2];
}

/* A Sequential runs all its modules, so `layers` can't leave out a normalisation between two. */
static fp_status check_nothing_skipped(const state_dict *self) {
    for (size_t i = 0; i < self->tensors.count; i++) {
        const fpi_stored_tensor *tensor = &self->tensors.items[i];
        for (size_t k = 1; k < self->layer_count && !tensor->is_used; k++) {
            const char *first = self->layers[k - 1].name;
            const char *second = self->layers[k].name;
            if (lies_between(tensor, ".weight", first, second) ||
                lies_between(tensor, ".running_mean", first, second)) {
                return FPI_FAIL(
                    FWDPROP_ERROR_UNSUPPORTED,
                    "tensor \"%.128s\" belongs to a module that runs between the layers "
                    "\"%.128s\" and \"%.128s\"; export the network to ONNX instead",
                    tensor->name, first, second);
            }
        }
    }
    return FWDPROP_OK;
}

/* A module with two names may run once or twice. It runs once if the activations leave no room. */
static void drop_second_names(state_dict *self, size_t activation_count) {
    fpi_names *names = &self->found_names;
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        count += !repeats_a_layer(self, names->items[i]);
    }
    if (count != activation_count) {
        return;
    }
    count = 0;
    for (size_t i = 0; i < names->count; i++) {
        char *name = names->items[i];
        if (repeats_a_layer(self, name)) {
            fpi_stored_tensor *bias = find_part(self, name, ".bias");
            if (bias != NULL) {
                bias->is_used = true;
            }
            find_part(self, name, ".weight")->is_used = true;
            free(name);
        } else {
            names->items[count++] = name;
        }
    }
    names->count = count;
}

static fp_status put_in_order(state_dict *self) {
    fpi_order_count found = FPI_ORDER_NONE;
    FPI_TRY(fpi_linears_order(self->layers, self->layer_count, &found));
    if (found == FPI_ORDER_ONE) {
        return FWDPROP_OK;
    }
    listing layers = {0};
    list_layers(self, &layers);
    return FPI_FAIL(
        FWDPROP_ERROR_ARGUMENT,
        "%s; pass layers, the names of the layers to run from input to output. The file has: %s",
        found == FPI_ORDER_NONE ? "the layers' widths don't form one chain"
                                : "neither names nor widths settle the order of the layers",
        layers.text);
}

static fp_status choose_layers(state_dict *self, const fpi_load_options *options) {
    const fpi_names *chosen = &options->layers;
    FPI_TRY(find_layer_names(self));
    if (chosen->count == 0) {
        drop_second_names(self, options->activations.count);
    }
    const fpi_names *names = chosen->count > 0 ? chosen : &self->found_names;
    self->layers = fpi_allocate_zeroed(names->count, sizeof *self->layers);
    if (self->layers == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (; self->layer_count < names->count; self->layer_count++) {
        const char *name = names->items[self->layer_count];
        FPI_TRY(read_layer(self, name, &self->layers[self->layer_count]));
        FPI_TRY(check_is_plain(self, name));
    }
    if (chosen->count > 0) {
        return check_nothing_skipped(self);
    }
    FPI_TRY(check_nothing_left(self));
    return put_in_order(self);
}

static fpi_dense_part part_of(const fpi_stored_tensor *tensor, size_t count) {
    fpi_dense_part part = {0};
    if (tensor != NULL && tensor->numbers.type == FPI_FLOAT64) {
        (void)snprintf(part.name, sizeof part.name, "tensor \"%.128s\"", tensor->name);
        part.losses = fpi_floats_survey(tensor->numbers, count);
    } else {
        part.losses.has_ordinary = tensor != NULL;
    }
    return part;
}

static fp_status add_layer(fpi_model *model, const fpi_linear *layer, const char *activation) {
    const fp_status status =
        fpi_chain_add_dense(model, layer->inputs, layer->outputs, layer->weight->numbers, NULL,
                            activation, layer->is_transposed ? 0 : FWDPROP_DENSE_TRANSPOSED);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("layer \"%.128s\"", layer->name);
        return status;
    }
    if (layer->bias != NULL) {
        fpi_floats_read(layer->bias->numbers, 0, layer->outputs,
                        model->steps[model->step_count - 1].bias);
    }
    const fpi_dense_part weights = part_of(layer->weight, layer->inputs * layer->outputs);
    const fpi_dense_part bias = part_of(layer->bias, layer->outputs);
    return fpi_dense_check_range(model, &weights, &bias);
}

static fp_status read_model(state_dict *self, const fpi_load_options *options, fpi_model *model) {
    FPI_TRY(choose_layers(self, options));
    if (options->activations.count != self->layer_count) {
        listing layers = {0};
        list_layers(self, &layers);
        return FPI_FAIL(
            FWDPROP_ERROR_ARGUMENT,
            "safetensors does not record activations; pass activations, one for each of the %zu "
            "layer(s) (%zu given), such as relu, or identity for none. The layers are: %s",
            self->layer_count, options->activations.count, layers.text);
    }
    FPI_TRY(fpi_model_init(model, self->layers[0].inputs));
    for (size_t i = 0; i < self->layer_count; i++) {
        FPI_TRY(add_layer(model, &self->layers[i], options->activations.items[i]));
    }
    return FWDPROP_OK;
}

fp_status fpi_safetensors_read(fpi_model_file *source, const fpi_load_options *options,
                               fpi_model *model) {
    state_dict self = {0};
    fp_status status = fpi_stored_tensors_read(source, &self.tensors);
    if (status == FWDPROP_OK) {
        status = read_model(&self, options, model);
    }
    free(self.layers);
    fpi_names_clear(&self.found_names);
    fpi_stored_tensors_clear(&self.tensors);
    return status;
}
