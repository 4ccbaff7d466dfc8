#include "formats/json/json.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/dense_range.h"
#include "formats/json/parse.h"
#include "model/chain.h"
#include "model/classes.h"
#include "model/interface.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BAD_FILE(...) FPI_FAIL(FWDPROP_ERROR_FORMAT, __VA_ARGS__)

/* What a builder call would blame on its caller is here the file's fault. */
static fp_status as_file_fault(fp_status status) {
    return status == FWDPROP_ERROR_ARGUMENT ? FWDPROP_ERROR_FORMAT : status;
}

static const char *describe(const json_t *value) {
    return json_is_object(value)    ? "an object"
           : json_is_array(value)   ? "a list"
           : json_is_string(value)  ? "text in quotes"
           : json_is_number(value)  ? "a number"
           : json_is_boolean(value) ? "true or false"
                                    : "null";
}

/* `known` is a list such as "a, b, c". */
static fp_status check_keys(json_t *object, const char *known) {
    if (!json_is_object(object)) {
        return BAD_FILE("expected an object with the keys %s; found %s", known, describe(object));
    }
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        bool is_known = false;
        for (const char *name = known; *name != '\0' && !is_known;) {
            const size_t length = strcspn(name, ",");
            is_known = strncmp(key, name, length) == 0 && key[length] == '\0';
            name += length + strspn(name + length, ", ");
        }
        if (!is_known) {
            return BAD_FILE("unknown key \"%.64s\"; choose from %s", key, known);
        }
    }
    return FWDPROP_OK;
}

/* A list of one number may lack its brackets. */
static const json_t *item_at(const json_t *list, size_t index) {
    return json_is_array(list) ? json_array_get(list, index) : list;
}

static fp_status read_numbers(const json_t *list, size_t count, const char *meaning,
                              float *target) {
    const bool is_bare_number = count == 1 && json_is_number(list);
    if (!json_is_array(list) && !is_bare_number) {
        return BAD_FILE("expected a list of %zu number(s), %s; found %s", count, meaning,
                        describe(list));
    }
    if (json_array_size(list) != count && !is_bare_number) {
        return BAD_FILE("expected %zu number(s), %s; found %zu", count, meaning,
                        json_array_size(list));
    }
    for (size_t i = 0; i < count; i++) {
        const json_t *item = item_at(list, i);
        if (!json_is_number(item)) {
            return BAD_FILE("item %zu is %s, not a number", i + 1, describe(item));
        }
        target[i] = (float)json_number_value(item);
        if (!isfinite(target[i])) {
            return BAD_FILE("item %zu is too large for float32", i + 1);
        }
    }
    return FWDPROP_OK;
}

static fp_status read_key(const json_t *object, const char *key, size_t count, const char *meaning,
                          float *target) {
    const fp_status status = read_numbers(json_object_get(object, key), count, meaning, target);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("\"%s\"", key);
    }
    return status;
}

static void survey(const json_t *numbers, fpi_float_losses *losses) {
    for (size_t i = 0; i < (json_is_array(numbers) ? json_array_size(numbers) : 1); i++) {
        const double number = json_number_value(item_at(numbers, i));
        const fpi_float_losses own = fpi_floats_survey((fpi_float_array){&number, FPI_FLOAT64}, 1);
        losses->tiny = own.tiny != 0 ? own.tiny : losses->tiny;
        losses->has_ordinary |= own.has_ordinary;
    }
}

/* For a layer that has just been added, so that each of its numbers is finite. */
static fp_status check_range(const fpi_model *model, const json_t *layer, const char *bias_key) {
    if (!isfinite(model->steps[model->step_count - 1].bias[0])) {
        return BAD_FILE("the sum of \"sender_bias\" is too large for float32");
    }
    fpi_dense_part weights = {.name = "\"weights\""};
    const json_t *rows = json_object_get(layer, "weights");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        survey(json_array_get(rows, i), &weights.losses);
    }
    fpi_dense_part bias = {0};
    (void)snprintf(bias.name, sizeof bias.name, "\"%s\"", bias_key);
    survey(json_object_get(layer, bias_key), &bias.losses);
    return fpi_dense_check_range(model, &weights, &bias);
}

typedef struct {
    size_t inputs;
    size_t outputs;
    bool is_transposed;
} layer_shape;

static fp_status read_shape(json_t *layer, layer_shape *shape) {
    FPI_TRY(check_keys(layer, "weights, bias, sender_bias, activation, transposed, comment"));
    const json_t *weights = json_object_get(layer, "weights");
    const size_t rows = json_array_size(weights);
    const size_t columns = json_array_size(json_array_get(weights, 0));
    if (columns == 0) {
        return BAD_FILE("\"weights\" must be a list of rows, one for each input, such as "
                        "[[0.5], [0.3]] for two inputs and one neuron");
    }
    for (size_t i = 1; i < rows; i++) {
        const size_t length = json_array_size(json_array_get(weights, i));
        if (length != columns) {
            return BAD_FILE("\"weights\": row %zu is a list of %zu number(s), but row 1 of %zu",
                            i + 1, length, columns);
        }
    }
    const json_t *transposed = json_object_get(layer, "transposed");
    if (transposed != NULL && !json_is_boolean(transposed)) {
        return BAD_FILE("\"transposed\" is %s, not true or false", describe(transposed));
    }
    *shape = json_is_true(transposed) ? (layer_shape){columns, rows, true}
                                      : (layer_shape){rows, columns, false};
    return FWDPROP_OK;
}

/* `numbers` has room for the weights, then a bias of either kind. */
static fp_status add_dense(fpi_model *model, const json_t *layer, layer_shape shape,
                           float *numbers) {
    const json_t *weights = json_object_get(layer, "weights");
    const size_t columns = shape.is_transposed ? shape.inputs : shape.outputs;
    for (size_t i = 0; i < json_array_size(weights); i++) {
        if (read_numbers(json_array_get(weights, i), columns, "like row 1",
                         numbers + i * columns) != FWDPROP_OK) {
            fpi_error_prefix("\"weights\", row %zu", i + 1);
            return FWDPROP_ERROR_FORMAT;
        }
    }
    const bool has_bias = json_object_get(layer, "bias") != NULL;
    const bool has_sender_bias = json_object_get(layer, "sender_bias") != NULL;
    float *bias = has_bias || has_sender_bias ? numbers + shape.inputs * shape.outputs : NULL;
    if (has_bias && has_sender_bias) {
        return BAD_FILE("give \"bias\" or \"sender_bias\", not both");
    }
    if (has_bias) {
        FPI_TRY(read_key(layer, "bias", shape.outputs, "one for each neuron", bias));
    } else if (has_sender_bias) {
        FPI_TRY(read_key(layer, "sender_bias", shape.inputs, "one for each input", bias));
    }
    const json_t *activation = json_object_get(layer, "activation");
    if (activation != NULL && !json_is_string(activation)) {
        return BAD_FILE("\"activation\" is %s, not a name such as \"relu\"", describe(activation));
    }
    const unsigned flags = (shape.is_transposed ? FWDPROP_DENSE_TRANSPOSED : 0U) |
                           (has_sender_bias ? FWDPROP_DENSE_SENDER_BIAS : 0U);
    FPI_TRY(fpi_chain_add_dense(model, shape.inputs, shape.outputs,
                                (fpi_float_array){numbers, FPI_FLOAT32}, bias,
                                json_string_value(activation), flags));
    return check_range(model, layer, has_sender_bias ? "sender_bias" : "bias");
}

static fp_status add_layer(fpi_model *model, json_t *layer) {
    layer_shape shape = {0};
    FPI_TRY(read_shape(layer, &shape));
    const size_t width = fpi_model_output_width(model);
    if (shape.inputs != width) {
        return BAD_FILE("\"weights\" takes %zu input(s), but the layer before it has %zu "
                        "neuron(s); write one row for each input, or one for each neuron with "
                        "\"transposed\": true",
                        shape.inputs, width);
    }
    float *numbers = fpi_allocate_zeroed((shape.inputs + 1) * (shape.outputs + 1), sizeof(float));
    if (numbers == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    const fp_status status = add_dense(model, layer, shape, numbers);
    free(numbers);
    return status;
}

static fp_status add_ranges(fpi_model *model, const json_t *root, float *min, float *max) {
    FPI_TRY(read_key(root, "min", model->input_width, "one for each input", min));
    FPI_TRY(read_key(root, "max", model->input_width, "one for each input", max));
    for (size_t i = 0; i < model->input_width; i++) {
        const bool differ = json_number_value(item_at(json_object_get(root, "min"), i)) !=
                            json_number_value(item_at(json_object_get(root, "max"), i));
        if (differ && fabsf(max[i] - min[i]) < FLT_MIN) {
            return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                            "\"min\" and \"max\", item %zu: they are too close for float32 to tell "
                            "apart; shift or rescale that input",
                            i + 1);
        }
    }
    return fpi_chain_add_min_max(model, model->input_width, min, max);
}

static fp_status add_min_max(fpi_model *model, const json_t *root) {
    const bool has_min = json_object_get(root, "min") != NULL;
    if (has_min != (json_object_get(root, "max") != NULL)) {
        return BAD_FILE("\"min\" and \"max\" go together; \"%s\" is missing",
                        has_min ? "max" : "min");
    }
    if (!has_min) {
        return FWDPROP_OK;
    }
    float *bounds = fpi_allocate_zeroed(2 * model->input_width, sizeof(float));
    if (bounds == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    const fp_status status = add_ranges(model, root, bounds, bounds + model->input_width);
    free(bounds);
    return status;
}

static fp_status read_labels(fpi_model *model, const json_t *labels) {
    const bool are_integers = json_is_integer(json_array_get(labels, 0));
    if (json_array_size(labels) == 0) {
        return BAD_FILE("\"labels\" must be a list of names or integers, one for each class");
    }
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const json_t *label = json_array_get(labels, i);
        if (are_integers ? !json_is_integer(label) : !json_is_string(label)) {
            return BAD_FILE("\"labels\", item %zu: use only text in quotes, or only integers",
                            i + 1);
        }
        char digits[24];
        (void)snprintf(digits, sizeof digits, "%lld", json_integer_value(label));
        const char *text = are_integers ? digits : json_string_value(label);
        FPI_TRY(fpi_names_append(&model->classes.labels, text, strlen(text)));
    }
    model->classes.label_kind = are_integers ? FWDPROP_LABELS_INTEGER : FWDPROP_LABELS_TEXT;
    return FWDPROP_OK;
}

static fp_status read_decision(fpi_model *model, const json_t *decision) {
    const char *name = json_string_value(decision);
    for (fp_decision i = FWDPROP_DECISION_NONE; i <= FWDPROP_DECISION_SIGN && name != NULL; i++) {
        if (strcmp(name, fpi_decision_name(i)) == 0) {
            return fpi_classes_set_rule(&model->classes, i);
        }
    }
    return BAD_FILE("\"decision\" must be \"none\", \"argmax\", \"threshold\" or \"sign\"");
}

static fp_status read_feature_names(fpi_model *model, const json_t *list) {
    fpi_names names = {0};
    fp_status status = FWDPROP_OK;
    for (size_t i = 0; i < json_array_size(list) && status == FWDPROP_OK; i++) {
        const char *name = json_string_value(json_array_get(list, i));
        status = name != NULL ? fpi_names_append(&names, name, strlen(name))
                              : BAD_FILE("item %zu is not text in quotes", i + 1);
    }
    if (status == FWDPROP_OK) {
        status = json_is_array(list) ? fpi_model_set_feature_names(model, &names)
                                     : BAD_FILE("expected a list; found %s", describe(list));
    }
    if (status != FWDPROP_OK) {
        fpi_error_prefix("\"feature_names\"");
    }
    fpi_names_clear(&names);
    return status;
}

static fp_status in_layer(size_t index, fp_status status) {
    if (status != FWDPROP_OK) {
        fpi_error_prefix("layer %zu", index + 1);
    }
    return status;
}

static fp_status read_model(fpi_model *model, json_t *root) {
    FPI_TRY(check_keys(root, "layers, min, max, feature_names, labels, decision, comment"));
    const json_t *layers = json_object_get(root, "layers");
    if (json_array_size(layers) == 0) {
        return BAD_FILE("\"layers\" must be a list of at least one layer");
    }
    layer_shape first = {0};
    FPI_TRY(in_layer(0, read_shape(json_array_get(layers, 0), &first)));
    FPI_TRY(fpi_model_init(model, first.inputs));
    FPI_TRY(add_min_max(model, root));
    for (size_t i = 0; i < json_array_size(layers); i++) {
        FPI_TRY(in_layer(i, add_layer(model, json_array_get(layers, i))));
    }
    const json_t *feature_names = json_object_get(root, "feature_names");
    if (feature_names != NULL) {
        FPI_TRY(read_feature_names(model, feature_names));
    }
    const json_t *labels = json_object_get(root, "labels");
    if (labels != NULL) {
        FPI_TRY(read_labels(model, labels));
    }
    const json_t *decision = json_object_get(root, "decision");
    return decision != NULL ? read_decision(model, decision) : FWDPROP_OK;
}

fp_status fpi_json_read(fpi_model_file *source, const fpi_load_options *options, fpi_model *model) {
    (void)options;
    const size_t mark = source->size >= 3 && memcmp(source->data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_t *root = NULL;
    FPI_TRY(fpi_json_parse(source->data + mark, source->size - mark, &root));
    fpi_model_file_release(source);
    const fp_status status = as_file_fault(read_model(model, root));
    json_decref(root);
    return status;
}
