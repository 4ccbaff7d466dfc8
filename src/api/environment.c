/* The settings that options leave open. */
#include "api/objects.h"

#include "base/sizes.h"
#include "engines/precision.h"
#include "platform/cpus.h"

#include <stdlib.h>
#include <string.h>

/* Empty if it is not set. */
static const char *find_variable(const fp_options *options, const char *name) {
    const char *value = options->has_environment ? NULL : getenv(name);
    const size_t length = strlen(name);
    for (size_t i = 0; i < options->environment.count; i++) {
        const char *entry = options->environment.items[i];
        value =
            strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : value;
    }
    return value != NULL ? value : "";
}

static fp_status set_threads_from_text(fp_options *options, const char *text) {
    if (text[strspn(text, "0123456789")] != '\0') {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "\"%.64s\" is not a number of threads", text);
    }
    return fp_options_set_threads(options, strtoul(text, NULL, 10));
}

static fp_status set_from_environment(fp_options *options, const char *variable,
                                      fp_status (*set)(fp_options *, const char *),
                                      const char *otherwise) {
    const char *text = find_variable(options, variable);
    const fp_status status = set(options, text[0] != '\0' ? text : otherwise);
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
    if (resolved->precision != FPI_FLOAT32_PRECISION) {
        if (resolved->engine == FPI_ONLY_BLAS) {
            return FPI_FAIL(
                FWDPROP_ERROR_ARGUMENT,
                "the blas engine has no %s precision; choose float32, or the engine auto",
                fpi_precision_name(resolved->precision));
        }
        resolved->engine = FPI_ONLY_FUSED;
    }
    if (resolved->unit == NULL) {
        FPI_TRY(set_from_environment(resolved, "FWDPROP_ISA", fp_options_set_isa, "auto"));
    }
    if (resolved->threads == 0) {
        FPI_TRY(set_from_environment(resolved, "FWDPROP_THREADS", set_threads_from_text, "0"));
    }
    if (resolved->threads == 0) {
        /* Worker pools and MPI jobs set this for every library. It may list nested levels. */
        const long most = strtol(find_variable(resolved, "OMP_NUM_THREADS"), NULL, 10);
        resolved->threads = fpi_min(fpi_usable_cpus(), most > 0 ? (size_t)most : SIZE_MAX);
    }
    return FWDPROP_OK;
}
