#include "model/sources.h"

#include "base/memory.h"

#include <stdlib.h>

static void list_moved(const fpi_sources *sources, const fpi_step *step, fpi_value value) {
    fpi_source *list = sources->moved + sources->starts[value];
    for (size_t i = 0, at = 0; i < step->operand_count; i++) {
        const fpi_operand *operand = &step->operands[i];
        for (size_t j = 0; j < (step->columns != NULL ? step->width : operand->width); j++, at++) {
            list[at] = operand->constant != NULL
                           ? (fpi_source){(uint32_t)value, (uint32_t)at}
                           : fpi_source_of(sources, operand->value,
                                           step->columns != NULL ? step->columns[j] : j);
        }
    }
}

fp_status fpi_sources_find(const fpi_model *model, fpi_sources *sources) {
    sources->starts = fpi_allocate_zeroed(model->step_count + 1, sizeof *sources->starts);
    if (sources->starts == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    size_t count = 0;
    for (fpi_value value = 0; value <= model->step_count; value++) {
        const bool moves = value > 0 && fpi_step_has(model->steps[value - 1].kind, FPI_MOVES);
        sources->starts[value] = moves ? count : SIZE_MAX;
        count += moves ? fpi_model_width(model, value) : 0;
    }
    sources->moved = fpi_allocate_zeroed(count, sizeof *sources->moved);
    if (sources->moved == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (fpi_value value = 1; value <= model->step_count; value++) {
        if (sources->starts[value] != SIZE_MAX) {
            list_moved(sources, &model->steps[value - 1], value);
        }
    }
    return FWDPROP_OK;
}

void fpi_sources_clear(fpi_sources *sources) {
    free(sources->starts);
    free(sources->moved);
    *sources = (fpi_sources){0};
}
