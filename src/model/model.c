#include "model/model.h"

#include "base/error.h"
#include "base/float_range.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "model/float64.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* No step that we save comes back as more than this many. */
enum { MOST_PIECES = 8 };

static size_t bias_count(const fpi_step *step) {
    return step->kind == FPI_STEP_DENSE && step->weights != NULL
               ? step->weights->matrices * step->weights->outputs
               : 0;
}

/* Shared weights count for their first user, which is `value` or an earlier one. */
static size_t parameter_count(const fpi_step *step, fpi_value value) {
    size_t count = bias_count(step) + (step->mapping != NULL ? fpi_mapping_size(step->mapping) : 0);
    if (step->weights != NULL && step->weights->first_user == value) {
        count += fpi_weights_count(step->weights);
    }
    for (size_t i = 0; i < step->operand_count; i++) {
        count += step->operands[i].constant != NULL ? step->operands[i].width : 0;
    }
    return count;
}

void fpi_model_recount(fpi_model *model) {
    for (fpi_value value = model->step_count; value > 0; value--) {
        if (model->steps[value - 1].weights != NULL) {
            model->steps[value - 1].weights->first_user = value;
        }
    }
    model->total_width = 0;
    model->parameter_count = 0;
    for (size_t i = 0; i < model->step_count; i++) {
        model->total_width += model->steps[i].width;
        model->parameter_count += parameter_count(&model->steps[i], i + 1);
    }
}

bool fpi_operand_equals(fpi_operand operand, float number) {
    bool equals = operand.constant != NULL;
    for (size_t i = 0; i < operand.width && equals; i++) {
        equals = fpi_operand_double_at(operand, i) == number;
    }
    return equals;
}

void fpi_step_clear(fpi_step *step) {
    for (size_t i = 0; i < step->operand_count; i++) {
        free((float *)step->operands[i].constant);
    }
    if (step->weights != NULL && --step->weights->users == 0) {
        fpi_aligned_free(step->weights->numbers);
        free(step->weights);
    }
    free(step->operands);
    free(step->bias);
    free(step->columns);
    free(step->mapping);
    *step = (fpi_step){0};
}

fp_status fpi_check_width(size_t width) {
    if (width == 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "a width of 0 is not allowed");
    }
    if (width > FPI_MAX_WIDTH) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT, "a width of %zu is past the limit of %zu", width,
                        FPI_MAX_WIDTH);
    }
    return FWDPROP_OK;
}

fp_status fpi_model_init(fpi_model *model, size_t input_width) {
    FPI_TRY(fpi_check_width(input_width));
    model->input_width = input_width;
    return FWDPROP_OK;
}

void fpi_model_truncate(fpi_model *model, size_t step_count) {
    while (model->step_count > step_count) {
        fpi_step *step = &model->steps[--model->step_count];
        model->total_width -= step->width;
        model->parameter_count -= parameter_count(step, model->step_count + 1);
        fpi_step_clear(step);
    }
    model->output = model->step_count;
}

void fpi_model_clear(fpi_model *model) {
    fpi_model_truncate(model, 0);
    free(model->steps);
    for (size_t side = 0; side < FPI_COUNT_OF(model->ports); side++) {
        fpi_names_clear(&model->ports[side].names);
        free(model->ports[side].widths);
    }
    fpi_names_clear(&model->feature_names);
    fpi_names_clear(&model->metadata);
    fpi_names_clear(&model->classes.labels);
    free(model->classes.refusal);
    free(model->is_text);
    fpi_vocabulary_clear(&model->vocabulary);
    *model = (fpi_model){0};
}

static fp_status check_limits(const fpi_model *model, const fpi_step *step) {
    FPI_TRY(fpi_check_width(step->width));
    const size_t leeway = model->may_pass_limits ? MOST_PIECES : 1;
    if (model->step_count >= leeway * FPI_MAX_STEPS) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT, "the network is past the limit of %zu steps",
                        FPI_MAX_STEPS);
    }
    if (model->total_width + step->width > leeway * FPI_MAX_TOTAL_WIDTH) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                        "the widths of all steps together are past the limit of %zu",
                        FPI_MAX_TOTAL_WIDTH);
    }
    if (model->parameter_count + parameter_count(step, model->step_count + 1) >
        FPI_MAX_PARAMETERS) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT, "the network is past the limit of %zu parameters",
                        FPI_MAX_PARAMETERS);
    }
    return FWDPROP_OK;
}

/* Its constant is NULL after a failure. */
static fpi_operand copy_constant(fpi_operand given, bool keeps_doubles) {
    if (given.doubles == NULL || !keeps_doubles) {
        return fpi_constant_operand(fpi_duplicate(given.constant, given.width, sizeof(float)),
                                    given.width);
    }
    double *block = fpi_allocate_zeroed(2 * given.width, sizeof *block);
    if (block != NULL) {
        given.doubles = memcpy(block + given.width, given.doubles, given.width * sizeof *block);
        memcpy(block, given.constant, given.width * sizeof(float));
    }
    given.constant = (const float *)block;
    return given;
}

/* Fills `copy`, which starts without arrays. */
static bool copy_arrays(const fpi_step *step, fpi_step *copy) {
    copy->operands = fpi_allocate_zeroed(step->operand_count, sizeof *copy->operands);
    if (copy->operands == NULL) {
        return false;
    }
    for (size_t i = 0; i < step->operand_count; i++) {
        fpi_operand operand = step->operands[i];
        if (operand.constant != NULL) {
            operand = copy_constant(operand, copy->is_early);
            if (operand.constant == NULL) {
                return false;
            }
        }
        copy->operands[copy->operand_count++] = operand;
    }
    if (step->kind == FPI_STEP_COLUMNS) {
        copy->columns = fpi_duplicate(step->columns, step->width, sizeof *step->columns);
        return copy->columns != NULL;
    }
    if (step->mapping != NULL) {
        copy->mapping = fpi_duplicate(step->mapping, 1, fpi_mapping_bytes(step->mapping));
        return copy->mapping != NULL;
    }
    if (step->weights != NULL) {
        copy->weights = step->weights;
        copy->weights->users++;
    }
    if (step->kind == FPI_STEP_DENSE) {
        copy->bias = step->bias != NULL ? fpi_duplicate(step->bias, bias_count(step), sizeof(float))
                                        : fpi_allocate_zeroed(bias_count(step), sizeof(float));
        return copy->bias != NULL;
    }
    return true;
}

static fp_status append(fpi_model *model, const fpi_step *step) {
    FPI_TRY(check_limits(model, step));
    fpi_step copy = {.kind = step->kind,
                     .activation = step->activation,
                     .width = step->width,
                     .epsilon = step->epsilon,
                     .limit = step->limit,
                     .product = step->product,
                     .is_early = fpi_step_is_early(model, step)};
    fpi_step *steps = copy_arrays(step, &copy) ? fpi_grow(model->steps, &model->step_capacity,
                                                          model->step_count + 1, sizeof *steps)
                                               : NULL;
    if (steps == NULL) {
        fpi_step_clear(&copy);
        return FWDPROP_ERROR_MEMORY;
    }
    model->steps = steps;
    steps[model->step_count++] = copy;
    model->output = model->step_count;
    model->total_width += copy.width;
    model->parameter_count += parameter_count(&copy, model->step_count);
    return FWDPROP_OK;
}

/* The step's weights are those that `given` describes, and are copied. */
static fp_status append_with_new_weights(fpi_model *model, fpi_step step,
                                         const fpi_given_weights *given) {
    fpi_weights weights = {.matrices = given->matrices,
                           .inputs = given->inputs,
                           .outputs = given->outputs,
                           .users = 1,
                           .first_user = model->step_count + 1};
    step.weights = &weights;
    FPI_TRY(check_limits(model, &step));
    const size_t count = fpi_weights_count(&weights);
    weights.numbers = fpi_allocate_weights(count + FPI_LINE_FLOATS);
    step.weights = weights.numbers != NULL ? fpi_duplicate(&weights, 1, sizeof weights) : NULL;
    if (step.weights == NULL) {
        fpi_aligned_free(weights.numbers);
        return FWDPROP_ERROR_MEMORY;
    }
    memset(weights.numbers + count, 0, FPI_CACHE_LINE);
    if (given->transposed) {
        fpi_floats_read_transposed(given->floats, weights.outputs, weights.inputs, weights.numbers);
    } else {
        fpi_floats_read(given->floats, 0, count, weights.numbers);
    }
    /* A look-up only selects, and so would pass subnormals on. */
    if (step.kind == FPI_STEP_LOOKUP) {
        fpi_floats_flush(weights.numbers, count);
    }
    const fp_status status = append(model, &step);
    fpi_step_clear(&(fpi_step){.weights = step.weights});
    return status;
}

fp_status fpi_model_mark_text(fpi_model *model, size_t first_column, size_t count) {
    if (model->is_text == NULL) {
        model->is_text = fpi_allocate_zeroed(model->input_width, sizeof *model->is_text);
    }
    if (model->is_text == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    memset(model->is_text + first_column, true, count);
    return FWDPROP_OK;
}

fp_status fpi_model_copy_text(const fpi_model *model, fpi_model *copy) {
    FPI_TRY(fpi_vocabulary_copy(&model->vocabulary, &copy->vocabulary));
    for (size_t i = 0; i < model->input_width; i++) {
        FPI_TRY(fpi_model_is_text(model, i) ? fpi_model_mark_text(copy, i, 1) : FWDPROP_OK);
    }
    return FWDPROP_OK;
}

fp_status fpi_model_copy_steps(const fpi_model *model, fpi_model *copy) {
    FPI_TRY(fpi_model_init(copy, model->input_width));
    FPI_TRY(fpi_model_copy_text(model, copy));
    for (size_t i = 0; i < model->step_count; i++) {
        fpi_step step = model->steps[i];
        const fpi_weights *weights = step.weights;
        if (weights != NULL && weights->first_user == i + 1) {
            const fpi_given_weights given = {{weights->numbers, FPI_FLOAT32},
                                             false,
                                             weights->matrices,
                                             weights->inputs,
                                             weights->outputs};
            FPI_TRY(append_with_new_weights(copy, step, &given));
        } else {
            step.weights = weights != NULL ? copy->steps[weights->first_user - 1].weights : NULL;
            FPI_TRY(append(copy, &step));
        }
    }
    copy->output = model->output;
    return FWDPROP_OK;
}

/* A step of one operand, without its arrays. */
static fpi_step unary_step(fpi_step_kind kind, fpi_operand *operand, size_t width) {
    return (fpi_step){.kind = kind, .width = width, .operands = operand, .operand_count = 1};
}

fp_status fpi_model_add_weighted(fpi_model *model, fpi_step_kind kind, fpi_value source,
                                 const fpi_given_weights *given, fpi_weights **weights,
                                 const float *bias) {
    fpi_operand operand = fpi_value_operand(model, source);
    FPI_TRY(fpi_check_width(given->outputs));
    const size_t group_width = kind == FPI_STEP_DENSE ? given->inputs : 1;
    const size_t groups = given->inputs > 0 ? operand.width / group_width : 0;
    if (groups * group_width != operand.width || given->matrices == 0 ||
        groups % given->matrices != 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%zu matrices of %zu rows don't fit a width of %zu",
                        given->matrices, given->inputs, operand.width);
    }
    fpi_step step = unary_step(kind, &operand, groups * given->outputs);
    step.weights = *weights;
    step.bias = (float *)bias;
    FPI_TRY(*weights != NULL ? append(model, &step) : append_with_new_weights(model, step, given));
    *weights = model->steps[model->output - 1].weights;
    return FWDPROP_OK;
}

fp_status fpi_model_add_dense(fpi_model *model, fpi_value source, size_t width,
                              fpi_float_array weights, bool transposed, const float *bias) {
    const fpi_given_weights given = {weights, transposed, 1, fpi_model_width(model, source), width};
    return fpi_model_add_weighted(model, FPI_STEP_DENSE, source, &given, &(fpi_weights *){NULL},
                                  bias);
}

fp_status fpi_model_add_activation(fpi_model *model, fpi_value source, fpi_activation activation) {
    fpi_operand operand = fpi_value_operand(model, source);
    fpi_step step = unary_step(FPI_STEP_ACTIVATION, &operand, operand.width);
    step.activation = activation;
    return append(model, &step);
}

fp_status fpi_model_add_layer_norm(fpi_model *model, fpi_value source, const float *scale,
                                   const float *bias, float epsilon) {
    static const float one = 1;
    static const float zero = 0;
    if (!isfinite(epsilon) || epsilon < 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "layer normalisation needs a finite epsilon that is not negative");
    }
    const size_t width = fpi_model_width(model, source);
    fpi_operand operands[] = {
        fpi_value_operand(model, source),
        scale != NULL ? fpi_constant_operand(scale, width) : fpi_constant_operand(&one, 1),
        bias != NULL ? fpi_constant_operand(bias, width) : fpi_constant_operand(&zero, 1),
    };
    return append(model, &(fpi_step){.kind = FPI_STEP_LAYER_NORM,
                                     .width = width,
                                     .operands = operands,
                                     .operand_count = FPI_COUNT_OF(operands),
                                     .epsilon = epsilon});
}

fp_status fpi_model_add_columns(fpi_model *model, fpi_value source, const uint32_t *columns,
                                size_t width) {
    fpi_operand operand = fpi_value_operand(model, source);
    for (size_t i = 0; i < width; i++) {
        if (columns[i] >= operand.width) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "column %u is outside a width of %zu",
                            columns[i], operand.width);
        }
    }
    fpi_step step = unary_step(FPI_STEP_COLUMNS, &operand, width);
    step.columns = (uint32_t *)columns;
    return append(model, &step);
}

fp_status fpi_model_add_like(fpi_model *model, const fpi_step *step) { return append(model, step); }

fp_status fpi_model_add_reduction(fpi_model *model, fpi_step_kind kind, fpi_value source,
                                  size_t groups) {
    fpi_operand operand = fpi_value_operand(model, source);
    const fpi_step step = unary_step(kind, &operand, groups);
    return append(model, &step);
}

fp_status fpi_model_add_product(fpi_model *model, fpi_operand a, fpi_operand b,
                                fpi_product_shape shape) {
    FPI_TRY(fpi_check_width(fpi_max(a.width, b.width)));
    return append(model, &(fpi_step){.kind = FPI_STEP_PRODUCT,
                                     .width = shape.groups * shape.rows * shape.columns,
                                     .operands = (fpi_operand[]){a, b},
                                     .operand_count = 2,
                                     .product = shape});
}

fp_status fpi_model_add_whole(fpi_model *model, fpi_value source, float limit) {
    fpi_operand operand = fpi_value_operand(model, source);
    fpi_step step = unary_step(FPI_STEP_WHOLE, &operand, operand.width);
    step.limit = limit;
    return append(model, &step);
}

fp_status fpi_model_add_mapping(fpi_model *model, fpi_step_kind kind, fpi_value source,
                                const fpi_mapping *mapping) {
    fpi_operand operand = fpi_value_operand(model, source);
    if (mapping->curves != 1 && mapping->curves != operand.width) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "there are %zu curves for %zu columns",
                        mapping->curves, operand.width);
    }
    fpi_step step = unary_step(kind, &operand, operand.width);
    step.mapping = (fpi_mapping *)mapping;
    return append(model, &step);
}

static fp_status operation_width(fpi_step_kind kind, const fpi_operand *operands, size_t count,
                                 size_t *out) {
    const fpi_step_entry *entry = &fpi_step_table[kind];
    const size_t arity = entry->arity == FPI_ANY_ARITY ? count : entry->arity;
    bool reads_value = false;
    size_t sum = 0;
    size_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        FPI_TRY(fpi_check_width(operands[i].width));
        reads_value = reads_value || operands[i].constant == NULL;
        sum += operands[i].width;
        widest = fpi_max(widest, operands[i].width);
    }
    if (count != arity || !reads_value) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "%s needs %zu operand(s), at least one computed from the input",
                        entry->name, arity);
    }
    for (size_t i = 0; i < count && fpi_step_has(kind, FPI_ELEMENTWISE); i++) {
        if (operands[i].width != 1 && operands[i].width != widest) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s has mismatched widths %zu and %zu",
                            entry->name, widest, operands[i].width);
        }
    }
    *out = kind == FPI_STEP_CONCAT ? sum : fpi_step_has(kind, FPI_ELEMENTWISE) ? widest : 1;
    return FWDPROP_OK;
}

fp_status fpi_model_add_operation(fpi_model *model, fpi_step_kind kind, const fpi_operand *operands,
                                  size_t count) {
    fpi_step step = {.kind = kind, .operands = (fpi_operand *)operands, .operand_count = count};
    FPI_TRY(operation_width(kind, operands, count, &step.width));
    return append(model, &step);
}
