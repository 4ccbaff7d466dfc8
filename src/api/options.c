#include "api/objects.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "engines/openblas.h"
#include "engines/precision.h"
#include "model/classes.h"

#include <stdlib.h>
#include <string.h>

fp_status fp_options_create(fp_options **out) {
    FPI_REQUIRE_POINTER(out);
    *out = fpi_allocate_zeroed(1, sizeof **out);
    return *out != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
}

void fp_options_free(fp_options *options) {
    if (options != NULL) {
        fpi_names_clear(&options->load.outputs);
        fpi_names_clear(&options->load.activations);
        fpi_names_clear(&options->load.layers);
        fpi_names_clear(&options->environment);
        fpi_names_clear(&options->classes.labels);
        fpi_names_clear(&options->feature_names);
        free(options);
    }
}

fp_status fp_options_set_engine(fp_options *options, const char *engine) {
    static const char *const names[] = {
        [FPI_AUTO_ENGINE] = "auto", [FPI_ONLY_BLAS] = "blas", [FPI_ONLY_FUSED] = "fused"};
    FPI_REQUIRE_POINTER(options);
    FPI_REQUIRE_POINTER(engine);
    for (size_t i = 0; i < FPI_COUNT_OF(names); i++) {
        if (strcmp(engine, names[i]) == 0) {
            FPI_TRY(i == FPI_ONLY_BLAS ? fpi_openblas_require() : FWDPROP_OK);
            options->engine = (fpi_engine_choice)i;
            options->has_engine = true;
            return FWDPROP_OK;
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    "unknown engine \"%.64s\"; choose from auto, blas, fused", engine);
}

fp_status fp_options_set_precision(fp_options *options, const char *precision) {
    FPI_REQUIRE_POINTER(options);
    FPI_REQUIRE_POINTER(precision);
    for (fpi_precision i = 0; i < FPI_PRECISIONS; i++) {
        if (strcmp(precision, fpi_precision_name(i)) == 0) {
            options->precision = i;
            return FWDPROP_OK;
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    "unknown precision \"%.64s\"; choose from float32, int16, int8", precision);
}

fp_status fp_options_set_threads(fp_options *options, size_t threads) {
    FPI_REQUIRE_POINTER(options);
    if (threads > FPI_MAX_THREADS) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT, "%zu threads is past the limit of %zu", threads,
                        FPI_MAX_THREADS);
    }
    options->threads = threads;
    return FWDPROP_OK;
}

fp_status fp_options_set_isa(fp_options *options, const char *isa) {
    FPI_REQUIRE_POINTER(options);
    FPI_REQUIRE_POINTER(isa);
    return fpi_unit_find(isa, &options->unit);
}

fp_status fp_options_set_outputs(fp_options *options, const char *const *names, size_t count) {
    FPI_REQUIRE_POINTER(options);
    return fpi_names_assign(&options->load.outputs, names, count);
}

fp_status fp_options_set_deterministic(fp_options *options, int deterministic) {
    FPI_REQUIRE_POINTER(options);
    options->load.is_deterministic = deterministic != 0;
    return FWDPROP_OK;
}

fp_status fp_options_set_activations(fp_options *options, const char *const *names, size_t count) {
    FPI_REQUIRE_POINTER(options);
    return fpi_names_assign(&options->load.activations, names, count);
}

fp_status fp_options_set_layers(fp_options *options, const char *const *names, size_t count) {
    FPI_REQUIRE_POINTER(options);
    return fpi_names_assign(&options->load.layers, names, count);
}

fp_status fp_options_set_environment(fp_options *options, const char *const *entries,
                                     size_t count) {
    FPI_REQUIRE_POINTER(options);
    FPI_TRY(fpi_names_assign(&options->environment, entries, count));
    options->has_environment = true;
    return FWDPROP_OK;
}

fp_status fp_options_set_decision(fp_options *options, fp_decision decision) {
    FPI_REQUIRE_POINTER(options);
    return fpi_classes_set_rule(&options->classes, decision);
}

fp_status fp_options_set_labels(fp_options *options, fp_label_kind kind, const char *const *labels,
                                size_t count) {
    FPI_REQUIRE_POINTER(options);
    return fpi_classes_set_labels(&options->classes, kind, labels, count);
}

fp_status fp_options_set_feature_names(fp_options *options, const char *const *names,
                                       size_t count) {
    FPI_REQUIRE_POINTER(options);
    return fpi_names_assign(&options->feature_names, names, count);
}
