#include "engines/windows.h"

/* The window that a step only copies, or one of width 0. */
static fpi_window copied_by(const fpi_step *step) {
    if (step->kind != FPI_STEP_COLUMNS || step->activation.kind != FPI_IDENTITY) {
        return (fpi_window){0};
    }
    const uint32_t *columns = step->columns;
    size_t width = 1;
    while (width < step->width && columns[width] == columns[0] + width) {
        width++;
    }
    bool repeats = step->width % width == 0;
    for (size_t i = width; i < step->width && repeats; i++) {
        repeats = columns[i] == columns[i - width];
    }
    return (fpi_window){step->operands->value, columns[0], repeats ? width : 0};
}

void fpi_find_windows(const fpi_model *model, const fpi_step *step, fpi_window *windows) {
    const bool takes_repeats = fpi_step_has(step->kind, FPI_ELEMENTWISE) && !step->in_float64;
    size_t period = 0;
    for (size_t i = 0; i < step->operand_count; i++) {
        const fpi_operand *operand = &step->operands[i];
        windows[i] = operand->constant != NULL ? (fpi_window){0}
                                               : (fpi_window){operand->value, 0, operand->width};
        /* An activation takes all rows as one run, and classes may be asked of a given output. */
        if (windows[i].value == FPI_INPUT_VALUE || windows[i].value == model->output ||
            step->kind == FPI_STEP_ACTIVATION) {
            continue;
        }
        const fpi_window copied = copied_by(&model->steps[operand->value - 1]);
        if (copied.width == operand->width || (takes_repeats && copied.width == 1)) {
            windows[i] = copied;
        } else if (takes_repeats && copied.width > 1 && (period == 0 || period == copied.width)) {
            windows[i] = copied;
            period = copied.width;
        }
    }
}

size_t fpi_period(const fpi_step *step, const fpi_window *windows) {
    for (size_t i = 0; i < step->operand_count; i++) {
        if (windows[i].width > 1 && windows[i].width < step->operands[i].width) {
            return windows[i].width;
        }
    }
    return step->width;
}
