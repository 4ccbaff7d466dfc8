/* Building a network from arrays. */
#include "api/objects.h"

#include "base/error.h"
#include "base/memory.h"
#include "model/chain.h"
#include "model/classes.h"

#include <stdlib.h>

struct fp_builder {
    fpi_model model;
};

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
