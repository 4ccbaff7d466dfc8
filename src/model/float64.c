#include "model/float64.h"

#include "model/bounds.h"

bool fpi_model_has_digits(const fpi_model *model, fpi_value value) {
    const fpi_step *step = value != FPI_INPUT_VALUE ? &model->steps[value - 1] : NULL;
    return step == NULL ||
           (step->is_early && step->kind != FPI_STEP_ENCODE && step->kind != FPI_STEP_LOOKUP &&
            fpi_activation_keeps_digits(step->activation.kind));
}

/* A fraction in float32, such as a bin's edge of 0.1, stands for the numbers that round to it. */
static bool is_rounded_fraction(const fpi_operand *operand) {
    bool found = false;
    for (size_t i = 0; operand->constant != NULL && operand->doubles == NULL && i < operand->width;
         i++) {
        found |= floorf(operand->constant[i]) < operand->constant[i];
    }
    return found;
}

bool fpi_step_is_early(const fpi_model *model, const fpi_step *step) {
    bool any = false;
    bool all = true;
    if (!fpi_step_has(step->kind, FPI_KEEPS_DIGITS | FPI_NEEDS_DIGITS) ||
        (step->mapping != NULL && step->mapping->has_rounded_keys)) {
        return false;
    }
    for (size_t i = 0; i < step->operand_count; i++) {
        const fpi_operand *operand = &step->operands[i];
        if (operand->constant == NULL) {
            any |= fpi_model_has_digits(model, operand->value);
            all &= fpi_model_has_digits(model, operand->value);
        } else if (fpi_step_has(step->kind, FPI_COMPARES) && is_rounded_fraction(operand)) {
            return false;
        }
    }
    return step->kind == FPI_STEP_CONCAT || step->kind == FPI_STEP_WHERE ? any : all;
}

bool fpi_step_has_lost_digits(const fpi_step *step) {
    bool found = false;
    for (size_t i = 0; i < step->operand_count; i++) {
        const fpi_operand *operand = &step->operands[i];
        for (size_t j = 0; operand->doubles != NULL && j < operand->width; j++) {
            found |= !isnan(operand->doubles[j]) && operand->doubles[j] != operand->constant[j];
        }
    }
    return found;
}

void fpi_model_mark_float64(fpi_model *model) {
    for (size_t i = 0; i < model->step_count; i++) {
        fpi_step *step = &model->steps[i];
        step->is_early = fpi_step_is_early(model, step);
        const bool has_large_table =
            step->kind == FPI_STEP_LOOKUP && (double)step->weights->inputs > FPI_EXACT_WHOLES;
        step->in_float64 = step->is_early && (fpi_step_has(step->kind, FPI_NEEDS_DIGITS) ||
                                              has_large_table || fpi_step_has_lost_digits(step));
    }
    for (size_t i = model->step_count; i-- > 0;) {
        const fpi_step *step = &model->steps[i];
        for (size_t j = 0; j < step->operand_count && step->in_float64; j++) {
            const fpi_value value = step->operands[j].value;
            if (step->operands[j].constant == NULL && value != FPI_INPUT_VALUE &&
                fpi_model_has_digits(model, value)) {
                model->steps[value - 1].in_float64 = true;
            }
        }
    }
}
