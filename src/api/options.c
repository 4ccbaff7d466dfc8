#include "api/objects.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "platform/cpus.h"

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
        free(options);
    }
}

fp_status fp_options_set_engine(fp_options *options, const char *engine) {
    static const char *const names[] = {
        [FPI_ENGINE_AUTO] = "auto", [FPI_ENGINE_BLAS] = "blas", [FPI_ENGINE_FUSED] = "fused"};
    FPI_REQUIRE_POINTER(options);
    FPI_REQUIRE_POINTER(engine);
    for (size_t i = 0; i < FPI_COUNT_OF(names); i++) {
        if (strcmp(engine, names[i]) == 0) {
            options->engine = (fpi_engine)i;
            options->has_engine = true;
            return FWDPROP_OK;
        }
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    "unknown engine \"%.64s\"; choose from auto, blas, fused", engine);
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

fp_status fp_options_set_activations(fp_options *options, const char *const *names, size_t count) {
    FPI_REQUIRE_POINTER(options);
    return fpi_names_assign(&options->load.activations, names, count);
}

fp_status fp_options_set_layers(fp_options *options, const char *const *names, size_t count) {
    FPI_REQUIRE_POINTER(options);
    return fpi_names_assign(&options->load.layers, names, count);
}

static fp_status set_threads_from_text(fp_options *options, const char *text) {
    if (text[strspn(text, "0123456789")] != '\0') {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "\"%.64s\" is not a number of threads", text);
    }
    return fp_options_set_threads(options, strtoul(text, NULL, 10));
}

/* An empty variable counts as not set. */
static fp_status set_from_environment(fp_options *options, const char *variable,
                                      fp_status (*set)(fp_options *, const char *),
                                      const char *otherwise) {
    const char *text = getenv(variable);
    const fp_status status = set(options, text != NULL && text[0] != '\0' ? text : otherwise);
    if (status != FWDPROP_OK) {
        fpi_error_prefix("%s", variable);
    }
    return status;
}

fp_status fpi_options_resolve(const fp_options *options, fp_options *resolved) {
    *resolved = options != NULL ? *options : (fp_options){0};
    if (!resolved->has_engine) {
        FPI_TRY(set_from_environment(resolved, "FWDPROP_ENGINE", fp_options_set_engine, "auto"));
    }
    if (resolved->unit == NULL) {
        FPI_TRY(set_from_environment(resolved, "FWDPROP_ISA", fp_options_set_isa, "auto"));
    }
    if (resolved->threads == 0) {
        FPI_TRY(set_from_environment(resolved, "FWDPROP_THREADS", set_threads_from_text, "0"));
    }
    if (resolved->threads == 0) {
        resolved->threads = fpi_usable_cpus();
    }
    return FWDPROP_OK;
}
