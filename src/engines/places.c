#include "engines/places.h"

#include "base/memory.h"
#include "base/sizes.h"

#include <stdlib.h>

/* Values that are never alive together share a slot, which is as wide as the widest of them. */
typedef struct {
    size_t width[FPI_LAYOUTS];
    size_t offset[FPI_LAYOUTS];
    size_t next_free;
} slot;

typedef struct {
    size_t slot;
    size_t reads_left;
} value_use;

#define NO_SLOT SIZE_MAX

static size_t padded_stride(size_t floats, size_t lanes) {
    /* Rows a multiple of 4 KiB apart would all compete for one set of the first-level cache. */
    const size_t stride = fpi_round_up(floats, lanes);
    return stride % 1024 == 0 ? stride + FPI_LINE_FLOATS : stride;
}

static size_t row_stride(const fpi_step *step, const fpi_window *windows, const fpi_place *places,
                         size_t lanes) {
    if (step->kind == FPI_STEP_ACTIVATION) {
        return places[step->operands->value].row_stride; /* it takes all rows as one run */
    }
    /* These write whole vectors from the start of their last group. */
    const size_t last = step->kind == FPI_STEP_DENSE     ? step->weights->outputs
                        : step->kind == FPI_STEP_PRODUCT ? step->product.columns
                                                         : fpi_period(step, windows);
    return padded_stride(step->width - last + fpi_round_up(last, lanes), lanes);
}

/* Not if that would reach numbers before they are read: in a window, or in the next group. */
static bool can_overwrite(const fpi_step *step, const fpi_window *windows, const fpi_place *target,
                          const fpi_place *places, fpi_value value, size_t lanes) {
    const size_t period = fpi_period(step, windows);
    bool can = fpi_step_has(step->kind, FPI_IN_PLACE) && places[value].width == target->width &&
               places[value].row_stride == target->row_stride &&
               (period == step->width || period % lanes == 0);
    for (size_t i = 0; i < step->operand_count && can; i++) {
        can = windows[i].value != value || windows[i].width % target->width == 0;
    }
    return can;
}

static void count_reads(const fpi_model *model, const fpi_window *windows, value_use *uses) {
    uses[model->output].reads_left++; /* it is stored after the steps that give the classes */
    for (size_t i = 0; i < model->step_count; i++) {
        for (size_t j = 0; j < model->steps[i].operand_count; j++, windows++) {
            uses[windows->value].reads_left += windows->width > 0;
        }
    }
}

/* Returns the number of slots. The input has slot 0. */
static size_t assign_slots(const fpi_model *model, const fpi_window *windows,
                           const fpi_place *places, size_t lanes, value_use *uses, slot *slots) {
    size_t count = 1;
    size_t first_free = NO_SLOT;
    for (size_t i = 0; i < model->step_count; windows += model->steps[i++].operand_count) {
        const fpi_step *step = &model->steps[i];
        /* Slots that this step frees are still being read, so it takes one from behind them. */
        size_t *earlier_free = &first_free;
        size_t chosen = NO_SLOT;
        for (size_t j = 0; j < step->operand_count; j++) {
            const fpi_value value = windows[j].value;
            if (windows[j].width == 0 || --uses[value].reads_left > 0) {
                continue;
            }
            const size_t freed = uses[value].slot;
            if (chosen == NO_SLOT &&
                can_overwrite(step, windows, &places[i + 1], places, value, lanes)) {
                chosen = freed;
            } else {
                slots[freed].next_free = *earlier_free;
                *earlier_free = freed;
                earlier_free = &slots[freed].next_free;
            }
        }
        if (chosen == NO_SLOT && *earlier_free != NO_SLOT) {
            chosen = *earlier_free;
            *earlier_free = slots[chosen].next_free;
        }
        uses[i + 1].slot = chosen != NO_SLOT ? chosen : count++;
        if (uses[i + 1].reads_left == 0) {
            slots[uses[i + 1].slot].next_free = first_free;
            first_free = uses[i + 1].slot;
        }
    }
    return count;
}

static void lay_out(const fpi_model *model, const fpi_window *windows, size_t lanes,
                    value_use *uses, slot *slots, fpi_place *places) {
    places[FPI_INPUT_VALUE] = (fpi_place){.width = model->input_width,
                                          .row_stride = padded_stride(model->input_width, lanes),
                                          .is_input = true};
    for (size_t i = 0, at = 0; i < model->step_count; at += model->steps[i++].operand_count) {
        places[i + 1] =
            (fpi_place){.width = model->steps[i].width,
                        .row_stride = row_stride(&model->steps[i], windows + at, places, lanes)};
    }
    count_reads(model, windows, uses);
    const size_t slot_count = assign_slots(model, windows, places, lanes, uses, slots);
    for (fpi_value value = 0; value <= model->step_count; value++) {
        const size_t width = places[value].width;
        size_t *widths = slots[uses[value].slot].width;
        widths[FPI_BY_ROW] = fpi_max(widths[FPI_BY_ROW], places[value].row_stride);
        widths[FPI_BY_COLUMN] = fpi_max(widths[FPI_BY_COLUMN], width);
    }
    for (size_t layout = 0; layout < FPI_LAYOUTS; layout++) {
        for (size_t i = 0, offset = 0; i < slot_count; i++) {
            slots[i].offset[layout] = offset;
            offset += slots[i].width[layout];
        }
        for (fpi_value value = 0; value <= model->step_count; value++) {
            places[value].offset[layout] = slots[uses[value].slot].offset[layout];
        }
    }
}

fp_status fpi_assign_places(const fpi_model *model, const fpi_window *windows, size_t lanes,
                            fpi_place *places) {
    value_use *uses = fpi_allocate_zeroed(model->step_count + 1, sizeof *uses);
    slot *slots = fpi_allocate_zeroed(model->step_count + 1, sizeof *slots);
    const bool has_memory = uses != NULL && slots != NULL;
    if (has_memory) {
        lay_out(model, windows, lanes, uses, slots, places);
    }
    free(uses);
    free(slots);
    return has_memory ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
}
