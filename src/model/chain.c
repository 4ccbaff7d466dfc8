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
                        model->output != FPI_INPUT_VALUE ? "the layer before it" : "the input",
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

static fp_status add_checked(fpi_model *model, fpi_step_kind kind, const fpi_operand *operands,
                             size_t count) {
    if (kind == FPI_STEP_DIV && count == 2 && operands[1].constant != NULL) {
        const fpi_float_array divisors = operands[1].doubles != NULL
                                             ? (fpi_float_array){operands[1].doubles, FPI_FLOAT64}
                                             : (fpi_float_array){operands[1].constant, FPI_FLOAT32};
        const double tiny = fpi_floats_survey(divisors, operands[1].width).tiny;
        FPI_TRY(tiny != 0 ? fpi_float_refuse("a divisor", tiny) : FWDPROP_OK);
    }
    return fpi_model_add_operation(model, kind, operands, count);
}

fp_status fpi_chain_add_operation(fpi_model *model, const char *operation,
                                  const fpi_operand *operands, size_t count) {
    for (fpi_step_kind kind = 0; (int)kind < FPI_STEP_KINDS; kind++) {
        if (strcmp(operation, fpi_step_table[kind].name) == 0 &&
            (fpi_step_has(kind, FPI_ELEMENTWISE | FPI_REDUCES) || kind == FPI_STEP_CONCAT)) {
            return add_checked(model, kind, operands, count);
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "unknown operation \"%.64s\"", operation);
}

static fp_status add_with_constant(fpi_model *model, fpi_step_kind kind, const float *values,
                                   size_t count) {
    const fpi_operand operands[] = {fpi_value_operand(model, model->output),
                                    fpi_constant_operand(values, count)};
    return add_checked(model, kind, operands, 2);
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

typedef struct {
    size_t step_count;
    fpi_value output;
} checkpoint;

static checkpoint checkpoint_of(const fpi_model *model) {
    return (checkpoint){model->step_count, model->output};
}

static fp_status undo_on_failure(fpi_model *model, checkpoint before, fp_status status) {
    if (status != FWDPROP_OK) {
        fpi_model_truncate(model, before.step_count);
        model->output = before.output;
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
    const checkpoint before = checkpoint_of(model);
    const fp_status status = add_min_max_steps(model, width, min, max, range);
    free(range);
    return undo_on_failure(model, before, status);
}

fp_status fpi_chain_add_layer_norm(fpi_model *model, size_t width, const float *scale,
                                   const float *bias, float epsilon) {
    FPI_TRY(check_follows(model, "layer normalisation", width));
    return fpi_model_add_layer_norm(model, model->output, scale, bias, epsilon);
}

fp_status fpi_chain_add_complement(fpi_model *model) {
    FPI_TRY(check_follows(model, "the complement", 1));
    const checkpoint before = checkpoint_of(model);
    const float one = 1;
    fpi_operand operands[] = {fpi_constant_operand(&one, 1),
                              fpi_value_operand(model, model->output)};
    FPI_TRY(fpi_model_add_operation(model, FPI_STEP_SUB, operands, 2));
    operands[0] = fpi_value_operand(model, model->output);
    return undo_on_failure(model, before,
                           fpi_model_add_operation(model, FPI_STEP_CONCAT, operands, 2));
}

fp_status fpi_chain_add_encoding(fpi_model *model, fpi_categories categories) {
    fpi_mapping *mapping = NULL;
    FPI_TRY(fpi_mapping_of_categories(categories, &mapping));
    const fp_status status =
        mapping->count + mapping->has_missing == categories.count
            ? fpi_model_add_mapping(model, FPI_STEP_ENCODE, model->output, mapping)
            : FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "a category is listed twice");
    free(mapping);
    return status;
}

static fp_status add_text_steps(fpi_model *model, uint32_t column, const char *const *texts,
                                fpi_categories categories, double *codes) {
    for (size_t i = 0; i < categories.count; i++) {
        codes[i] = NAN;
        if (texts[i] != NULL) {
            FPI_TRY(fpi_vocabulary_add(&model->vocabulary, texts[i], strlen(texts[i]), &codes[i]));
        }
    }
    categories.keys = codes;
    FPI_TRY(fpi_model_add_columns(model, FPI_INPUT_VALUE, &column, 1));
    FPI_TRY(fpi_chain_add_encoding(model, categories));
    return fpi_model_mark_text(model, column, 1);
}

fp_status fpi_chain_add_text_encoding(fpi_model *model, size_t column, const char *const *texts,
                                      fpi_categories categories) {
    if (column >= model->input_width) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "column %zu is outside a width of %zu", column,
                        model->input_width);
    }
    double *codes = fpi_allocate_zeroed(categories.count, sizeof *codes);
    if (codes == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    const checkpoint before = checkpoint_of(model);
    const fp_status status = add_text_steps(model, (uint32_t)column, texts, categories, codes);
    free(codes);
    return undo_on_failure(model, before, status);
}

fp_status fpi_chain_add_interpolation(fpi_model *model, size_t curves, size_t knots,
                                      const double *x, const double *y) {
    fpi_mapping *mapping = NULL;
    FPI_TRY(fpi_mapping_of_curves(curves, knots, x, y, &mapping));
    const fp_status status =
        fpi_model_add_mapping(model, FPI_STEP_INTERPOLATE, model->output, mapping);
    free(mapping);
    return status;
}
