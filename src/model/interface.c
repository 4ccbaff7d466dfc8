#include "model/interface.h"

#include "base/error.h"
#include "base/memory.h"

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

fp_status fpi_model_name_ports(fpi_model *model) {
    FPI_TRY(name_if_unnamed(model, FWDPROP_INPUT, "input", model->input_width));
    return name_if_unnamed(model, FWDPROP_OUTPUT, "output", fpi_model_output_width(model));
}
