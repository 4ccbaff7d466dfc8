/* Building a network from arrays. */
#include "api/objects.h"

#include "base/error.h"
#include "base/float_range.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "model/chain.h"
#include "model/classes.h"
#include "platform/float_modes.h"

#include <stdlib.h>

struct fp_builder {
    fpi_model model;
    fpi_operand *constants; /* each owns both its arrays */
    size_t constant_count;
    size_t constant_capacity;
};

/* The values from here on are constants. */
#define FIRST_CONSTANT (SIZE_MAX / 2)

static void release_constant(fpi_operand constant) {
    free((float *)constant.constant);
    free((double *)constant.doubles);
}

fp_status fp_builder_create(size_t input_width, fp_builder **out) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    fp_builder builder = {0};
    FPI_TRY(fpi_model_init(&builder.model, input_width));
    *out = fpi_duplicate(&builder, 1, sizeof builder);
    return *out != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
}

void fp_builder_free(fp_builder *builder) {
    if (builder != NULL) {
        fpi_model_clear(&builder->model);
        for (size_t i = 0; i < builder->constant_count; i++) {
            release_constant(builder->constants[i]);
        }
        free(builder->constants);
        free(builder);
    }
}

fp_status fp_builder_add_dense(fp_builder *builder, size_t inputs, size_t outputs,
                               const float *weights, const float *bias, const char *activation,
                               unsigned flags) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(weights);
    return fpi_chain_add_dense(&builder->model, inputs, outputs,
                               (fpi_float_array){weights, FPI_FLOAT32}, bias, activation, flags);
}

fp_status fp_builder_add_activation(fp_builder *builder, const char *activation) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(activation);
    return fpi_chain_add_activation(&builder->model, activation);
}

fp_status fp_builder_add_elementwise(fp_builder *builder, const char *operation,
                                     const float *values, size_t count) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(operation);
    FPI_REQUIRE_POINTER(values);
    return fpi_chain_add_elementwise(&builder->model, operation, values, count);
}

fp_status fp_builder_add_min_max(fp_builder *builder, size_t width, const float *min,
                                 const float *max) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(min);
    FPI_REQUIRE_POINTER(max);
    return fpi_chain_add_min_max(&builder->model, width, min, max);
}

fp_status fp_builder_add_layer_norm(fp_builder *builder, size_t width, const float *scale,
                                    const float *bias, float epsilon) {
    FPI_REQUIRE_POINTER(builder);
    return fpi_chain_add_layer_norm(&builder->model, width, scale, bias, epsilon);
}

fp_status fp_builder_add_complement(fp_builder *builder) {
    FPI_REQUIRE_POINTER(builder);
    return fpi_chain_add_complement(&builder->model);
}

size_t fp_builder_value(const fp_builder *builder) {
    return builder != NULL ? builder->model.output : 0;
}
size_t fp_builder_width(const fp_builder *builder) {
    return builder != NULL ? fpi_model_output_width(&builder->model) : 0;
}

static fp_status check_value(const fp_builder *builder, size_t value) {
    return value <= builder->model.step_count
               ? FWDPROP_OK
               : FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the builder has computed no value %zu", value);
}

fp_status fp_builder_continue_from(fp_builder *builder, size_t value) {
    FPI_REQUIRE_POINTER(builder);
    FPI_TRY(check_value(builder, value));
    builder->model.output = value;
    return FWDPROP_OK;
}

static fp_status add_constant(fp_builder *builder, const double *numbers, size_t width) {
    const fpi_float_array given = {numbers, FPI_FLOAT64};
    const double huge = fpi_floats_survey(given, width).huge;
    FPI_TRY(huge != 0 ? fpi_float_refuse("a constant", huge) : FWDPROP_OK);
    fpi_operand *constants = fpi_grow(builder->constants, &builder->constant_capacity,
                                      builder->constant_count + 1, sizeof *constants);
    builder->constants = constants != NULL ? constants : builder->constants;
    float *floats = fpi_allocate_zeroed(width, sizeof *floats);
    fpi_operand constant = fpi_constant_operand(floats, width);
    constant.doubles = fpi_duplicate(numbers, width, sizeof *numbers);
    if (constants == NULL || floats == NULL || constant.doubles == NULL) {
        release_constant(constant);
        return FWDPROP_ERROR_MEMORY;
    }
    fpi_floats_read(given, 0, width, floats);
    constants[builder->constant_count++] = constant;
    return FWDPROP_OK;
}

/* For calls that round or compare numbers, which the host's modes must not affect. */
#define RETURN_IN_STANDARD_MODES(call)                                                             \
    const fpi_host_modes modes = fpi_standard_modes_enter();                                       \
    const fp_status status = (call);                                                               \
    fpi_standard_modes_leave(&modes);                                                              \
    return status

fp_status fp_builder_add_constant(fp_builder *builder, const double *numbers, size_t width,
                                  size_t *value) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(numbers);
    FPI_REQUIRE_POINTER(value);
    FPI_TRY(fpi_check_width(width));
    *value = FIRST_CONSTANT + builder->constant_count;
    RETURN_IN_STANDARD_MODES(add_constant(builder, numbers, width));
}

static fp_status add_operation(fp_builder *builder, const char *operation, const size_t *values,
                               size_t count, fpi_operand *operands) {
    for (size_t i = 0; i < count; i++) {
        const bool is_constant = values[i] - FIRST_CONSTANT < builder->constant_count;
        FPI_TRY(is_constant ? FWDPROP_OK : check_value(builder, values[i]));
        operands[i] = is_constant ? builder->constants[values[i] - FIRST_CONSTANT]
                                  : fpi_value_operand(&builder->model, values[i]);
    }
    RETURN_IN_STANDARD_MODES(fpi_chain_add_operation(&builder->model, operation, operands, count));
}

fp_status fp_builder_add_operation(fp_builder *builder, const char *operation, const size_t *values,
                                   size_t count) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(operation);
    FPI_REQUIRE_POINTER(values);
    fpi_operand *operands = fpi_allocate_zeroed(count, sizeof *operands);
    const fp_status status = operands != NULL
                                 ? add_operation(builder, operation, values, count, operands)
                                 : FWDPROP_ERROR_MEMORY;
    free(operands);
    return status;
}

fp_status fp_builder_add_columns(fp_builder *builder, const size_t *columns, size_t count) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(columns);
    FPI_TRY(fpi_check_width(count));
    uint32_t *narrow = fpi_allocate_zeroed(count, sizeof *narrow);
    if (narrow == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        narrow[i] = (uint32_t)fpi_min(columns[i], UINT32_MAX);
    }
    const fp_status status =
        fpi_model_add_columns(&builder->model, builder->model.output, narrow, count);
    free(narrow);
    return status;
}

fp_status fp_builder_add_encoding(fp_builder *builder, const double *categories,
                                  const double *results, size_t count, const double *unknown) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(categories);
    FPI_REQUIRE_POINTER(results);
    const fpi_categories given = {categories, results, count, unknown, false};
    RETURN_IN_STANDARD_MODES(fpi_chain_add_encoding(&builder->model, given));
}

fp_status fp_builder_add_text_encoding(fp_builder *builder, size_t input_column,
                                       const char *const *categories, const double *results,
                                       size_t count, const double *unknown) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(categories);
    FPI_REQUIRE_POINTER(results);
    const fpi_categories given = {NULL, results, count, unknown, false};
    RETURN_IN_STANDARD_MODES(
        fpi_chain_add_text_encoding(&builder->model, input_column, categories, given));
}

fp_status fp_builder_add_interpolation(fp_builder *builder, size_t curves, size_t knots,
                                       const double *x, const double *y) {
    FPI_REQUIRE_POINTER(builder);
    FPI_REQUIRE_POINTER(x);
    FPI_REQUIRE_POINTER(y);
    RETURN_IN_STANDARD_MODES(fpi_chain_add_interpolation(&builder->model, curves, knots, x, y));
}

fp_status fp_builder_set_decision(fp_builder *builder, fp_decision decision) {
    FPI_REQUIRE_POINTER(builder);
    return fpi_classes_set_rule(&builder->model.classes, decision);
}

fp_status fp_builder_set_labels(fp_builder *builder, fp_label_kind kind, const char *const *labels,
                                size_t count) {
    FPI_REQUIRE_POINTER(builder);
    return fpi_classes_set_labels(&builder->model.classes, kind, labels, count);
}

static fp_status copy_model(const void *source, const fpi_load_options *options, fpi_model *model) {
    const fpi_model *built = source;
    if (options->outputs.count + options->activations.count + options->layers.count > 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the options outputs, activations and layers are only for loading files");
    }
    if (built->step_count == 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the network has no layers");
    }
    FPI_TRY(fpi_model_copy_steps(built, model));
    return fpi_classes_adopt(&model->classes, &built->classes);
}

fp_status fp_builder_build(const fp_builder *builder, const fp_options *options, fp_network **out) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    FPI_REQUIRE_POINTER(builder);
    return fpi_network_create(copy_model, &builder->model, options, out);
}
