#include "model/interface.h"

#include "base/error.h"
#include "base/memory.h"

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

fp_status fpi_model_set_feature_names(fpi_model *model, const fpi_names *names) {
    if (names->count != model->input_width) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "there are %zu feature names for %zu inputs",
                        names->count, model->input_width);
    }
    return fpi_names_assign(&model->feature_names, (const char *const *)names->items, names->count);
}

static fp_status name_if_unnamed(fpi_model *model, fp_side side, const char *name, size_t width) {
    return model->ports[side].names.count > 0
               ? FWDPROP_OK
               : fpi_model_add_port(model, side, name, strlen(name), width);
}

/* A saved port has one type, so text can't share it with numbers. */
static fp_status add_port_for_each_column(fpi_model *model) {
    for (size_t i = 0; i < model->input_width; i++) {
        char numbered[32];
        (void)snprintf(numbered, sizeof numbered, "input_%zu", i);
        const char *name =
            model->feature_names.count > 0 ? model->feature_names.items[i] : numbered;
        FPI_TRY(fpi_model_add_port(model, FWDPROP_INPUT, name, strlen(name), 1));
    }
    return FWDPROP_OK;
}

fp_status fpi_model_name_ports(fpi_model *model) {
    if (model->is_text != NULL && model->ports[FWDPROP_INPUT].names.count == 0) {
        FPI_TRY(add_port_for_each_column(model));
    }
    FPI_TRY(name_if_unnamed(model, FWDPROP_INPUT, "input", model->input_width));
    return name_if_unnamed(model, FWDPROP_OUTPUT, "output", fpi_model_output_width(model));
}

fpi_column_name fpi_model_column_name(const fpi_model *model, size_t column) {
    const char *name = model->feature_names.count > 0 ? model->feature_names.items[column] : NULL;
    const fpi_ports *ports = &model->ports[FWDPROP_INPUT];
    for (size_t i = 0, at = 0; i < ports->names.count && name == NULL; at += ports->widths[i++]) {
        name = at == column && ports->widths[i] == 1 ? ports->names.items[i] : NULL;
    }
    fpi_column_name shown;
    if (name != NULL) {
        (void)snprintf(shown.string, sizeof shown.string, "column \"%.80s\"", name);
    } else {
        (void)snprintf(shown.string, sizeof shown.string, "the column at index %zu", column);
    }
    return shown;
}
