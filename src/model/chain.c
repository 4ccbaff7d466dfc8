#include "model/chain.h"

#include "base/error.h"
#include "base/float_range.h"
#include "base/memory.h"
#include "model/activation.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static fp_status check_follows(const fpi_model *model, const char *layer, size_t width) {
    if (width != fpi_model_output_width(model)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "mismatched widths: %s takes %zu columns, but %s has %zu", layer, width,
                        model->step_count > 0 ? "the layer before it" : "the input",
                        fpi_model_output_width(model));
    }
    return FWDPROP_OK;
}

fp_status fpi_chain_add_dense(fpi_model *model, size_t inputs, size_t outputs,
                              fpi_float_array weights, const float *bias, const char *activation,
                              unsigned flags) {
    if ((flags & ~(unsigned)(FWDPROP_DENSE_TRANSPOSED | FWDPROP_DENSE_SENDER_BIAS)) != 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "unknown dense flags 0x%x", flags);
    }
    FPI_TRY(check_follows(model, "the dense layer", inputs));
    fpi_activation parsed = {0};
    if (activation != NULL) {
        FPI_TRY(fpi_activation_parse(activation, &parsed));
    }
    const bool from_senders = bias != NULL && (flags & FWDPROP_DENSE_SENDER_BIAS) != 0;
    FPI_TRY(fpi_model_add_dense(model, model->output, outputs, weights,
                                (flags & FWDPROP_DENSE_TRANSPOSED) != 0,
                                from_senders ? NULL : bias));
    fpi_step *step = &model->steps[model->step_count - 1];
    step->activation = parsed;
    if (from_senders) {
        double sum = 0;
        for (size_t i = 0; i < inputs; i++) {
            sum += (double)bias[i];
        }
        for (size_t j = 0; j < outputs; j++) {
            step->bias[j] = (float)sum;
        }
    }
    return FWDPROP_OK;
}

fp_status fpi_chain_add_activation(fpi_model *model, const char *activation) {
    fpi_activation parsed = {0};
    FPI_TRY(fpi_activation_parse(activation, &parsed));
    return fpi_model_add_activation(model, model->output, parsed);
}

static fp_status add_with_constant(fpi_model *model, fpi_step_kind kind, const float *values,
                                   size_t count) {
    const fpi_float_losses losses =
        fpi_floats_survey((fpi_float_array){values, FPI_FLOAT32}, kind == FPI_STEP_DIV ? count : 0);
    if (losses.tiny != 0) {
        return fpi_float_refuse("a divisor", losses.tiny);
    }
    const fpi_operand operands[] = {fpi_value_operand(model, model->output),
                                    fpi_constant_operand(values, count)};
    return fpi_model_add_operation(model, kind, operands, 2);
}

fp_status fpi_chain_add_elementwise(fpi_model *model, const char *operation, const float *values,
                                    size_t count) {
    for (fpi_step_kind kind = 0; (int)kind < FPI_STEP_KINDS; kind++) {
        const fpi_step_entry *entry = &fpi_step_table[kind];
        if (strcmp(operation, entry->name) == 0 && entry->arity == 2 &&
            !fpi_step_has(kind, FPI_COMPARES)) {
            if (count != 1) {
                FPI_TRY(check_follows(model, operation, count));
            }
            return add_with_constant(model, kind, values, count);
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    "unknown operation \"%.64s\"; choose from add, sub, mul, div, pow, min, max, "
                    "prelu",
                    operation);
}

static fp_status add_min_max_steps(fpi_model *model, size_t width, const float *min,
                                   const float *max, float *range) {
    for (size_t i = 0; i < width; i++) {
        range[i] = max[i] == min[i] ? 1 : max[i] - min[i];
        if (!isfinite(min[i]) || !isfinite(range[i]) || range[i] < 0) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "min-max column %zu needs a finite range, with min not above max",
                            i + 1);
        }
    }
    FPI_TRY(add_with_constant(model, FPI_STEP_SUB, min, width));
    return add_with_constant(model, FPI_STEP_DIV, range, width);
}

static fp_status undo_on_failure(fpi_model *model, size_t step_count, fp_status status) {
    if (status != FWDPROP_OK) {
        fpi_model_truncate(model, step_count);
    }
    return status;
}

fp_status fpi_chain_add_min_max(fpi_model *model, size_t width, const float *min,
                                const float *max) {
    FPI_TRY(check_follows(model, "min-max normalisation", width));
    float *range = fpi_allocate_zeroed(width, sizeof(float));
    if (range == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    const size_t step_count = model->step_count;
    const fp_status status = add_min_max_steps(model, width, min, max, range);
    free(range);
    return undo_on_failure(model, step_count, status);
}

fp_status fpi_chain_add_layer_norm(fpi_model *model, size_t width, const float *scale,
                                   const float *bias, float epsilon) {
    FPI_TRY(check_follows(model, "layer normalisation", width));
    return fpi_model_add_layer_norm(model, model->output, scale, bias, epsilon);
}

fp_status fpi_chain_add_complement(fpi_model *model) {
    FPI_TRY(check_follows(model, "the complement", 1));
    const size_t step_count = model->step_count;
    const float one = 1;
    fpi_operand operands[] = {fpi_constant_operand(&one, 1),
                              fpi_value_operand(model, model->output)};
    FPI_TRY(fpi_model_add_operation(model, FPI_STEP_SUB, operands, 2));
    operands[0] = fpi_value_operand(model, model->output);
    return undo_on_failure(model, step_count,
                           fpi_model_add_operation(model, FPI_STEP_CONCAT, operands, 2));
}
