#include "model/interface.h"

#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

fp_status fpi_model_add_port(fpi_model *model, fp_side side, const char *name, size_t length,
                             size_t width) {
    fpi_ports *ports = &model->ports[side];
    size_t *widths =
        fpi_grow(ports->widths, &ports->capacity, ports->names.count + 1, sizeof *widths);
    if (widths == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    ports->widths = widths;
    widths[ports->names.count] = width;
    return fpi_names_append(&ports->names, name, length);
}

const char *fpi_decision_name(fp_decision decision) {
    static const char *const NAMES[] = {[FWDPROP_DECISION_NONE] = "none",
                                        [FWDPROP_DECISION_ARGMAX] = "argmax",
                                        [FWDPROP_DECISION_THRESHOLD] = "threshold",
                                        [FWDPROP_DECISION_SIGN] = "sign"};
    return NAMES[decision];
}

fp_status fpi_model_set_decision(fpi_model *model, fp_decision decision) {
    if ((unsigned)decision > FWDPROP_DECISION_SIGN) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "unknown decision %d", (int)decision);
    }
    model->has_decision = true;
    model->decision = decision;
    return FWDPROP_OK;
}

/* Only the plain spelling survives being saved as a number. */
static bool is_plain_integer(const char *text) {
    char written[24];
    (void)snprintf(written, sizeof written, "%" PRIdMAX, strtoimax(text, NULL, 10));
    return strcmp(written, text) == 0;
}

fp_status fpi_model_set_labels(fpi_model *model, fp_label_kind kind, const char *const *labels,
                               size_t count) {
    if ((unsigned)kind > FWDPROP_LABELS_TEXT || (kind == FWDPROP_LABELS_NONE) != (count == 0)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "label kind %d does not go with %zu labels",
                        (int)kind, count);
    }
    for (size_t i = 0; i < count && kind == FWDPROP_LABELS_INTEGER && labels != NULL; i++) {
        if (labels[i] != NULL && !is_plain_integer(labels[i])) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "label \"%.64s\" is not a 64-bit integer",
                            labels[i]);
        }
    }
    FPI_TRY(fpi_names_assign(&model->labels, labels, count));
    model->label_kind = kind;
    return FWDPROP_OK;
}

static fp_decision inferred_decision(const fpi_model *model) {
    if (fpi_model_output_width(model) > 1) {
        return FWDPROP_DECISION_ARGMAX;
    }
    const bool is_probability = model->steps[model->output - 1].activation.kind == FPI_SIGMOID;
    return is_probability || model->labels.count > 0 ? FWDPROP_DECISION_THRESHOLD
                                                     : FWDPROP_DECISION_NONE;
}

static fp_status name_if_unnamed(fpi_model *model, fp_side side, const char *name, size_t width) {
    return model->ports[side].names.count > 0
               ? FWDPROP_OK
               : fpi_model_add_port(model, side, name, strlen(name), width);
}

fp_status fpi_model_finish(fpi_model *model) {
    const size_t width = fpi_model_output_width(model);
    FPI_TRY(name_if_unnamed(model, FWDPROP_INPUT, "input", model->input_width));
    FPI_TRY(name_if_unnamed(model, FWDPROP_OUTPUT, "output", width));
    if (!model->has_decision) {
        FPI_TRY(fpi_model_set_decision(model, inferred_decision(model)));
    }
    const size_t classes = model->decision == FWDPROP_DECISION_NONE                   ? 0
                           : model->decision != FWDPROP_DECISION_ARGMAX && width == 1 ? 2
                                                                                      : width;
    if (model->labels.count > 0 && model->labels.count != classes) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "there are %zu labels, but the network's %zu output(s) give %zu classes",
                        model->labels.count, width, classes);
    }
    return FWDPROP_OK;
}
