/* Making and releasing networks. */
#include "api/objects.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "model/classes.h"
#include "model/float64.h"
#include "model/interface.h"
#include "model/passes/simplify.h"
#include "platform/float_modes.h"

#include <stdlib.h>

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *fp_version(void) {
    return VERSION_TEXT(FWDPROP_VERSION_MAJOR, FWDPROP_VERSION_MINOR, FWDPROP_VERSION_PATCH);
}

const char *fp_last_error(void) { return fpi_error_message(); }

fp_status fpi_network_plan(fp_network *net, const fp_options *options) {
    FPI_TRY(fpi_plan_init(&net->plan, &net->model, options->unit, options->precision,
                          options->engine != FPI_ONLY_BLAS));
    for (size_t task = 0; task < FPI_TASKS && net->plan.programs[task].count > 0; task++) {
        net->policies[task] = fpi_policy_make(&net->plan.programs[task], options->unit,
                                              options->engine, options->threads);
        /* A small call has no way to fail. */
        if (!net->inputs.may_refuse_rows && net->inputs.beyond_float32 == FPI_NO_COLUMN) {
            net->small_calls[task] = fpi_find_small_calls(&net->policies[task]);
        }
        net->workspace_floats =
            fpi_max(net->workspace_floats,
                    task != FPI_TASK_DECIDE ? net->policies[task].workspace_floats : 0);
    }
    return FWDPROP_OK;
}

static fp_status prepare(fp_network *net, fpi_model_maker *make, const void *source,
                         const fp_options *given) {
    fp_options options;
    FPI_TRY(fpi_options_resolve(given, &options));
    fpi_model *model = &net->model;
    FPI_TRY(make(source, &options.load, model));
    FPI_TRY(fpi_classes_adopt(&model->classes, &options.classes));
    if (options.feature_names.count > 0) {
        FPI_TRY(fpi_model_set_feature_names(model, &options.feature_names));
    }
    FPI_TRY(fpi_model_simplify(model));
    FPI_TRY(fpi_model_name_ports(model));
    fpi_model_mark_float64(model);
    FPI_TRY(fpi_inputs_describe(model, &net->inputs));
    FPI_TRY(fpi_model_finish_classes(model));
    FPI_TRY(fpi_network_plan(net, &options));

    net->activation_names = fpi_allocate_zeroed(model->output, sizeof *net->activation_names);
    if (net->activation_names == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    for (size_t i = 0; i < model->output; i++) {
        fpi_activation_format(model->steps[i].activation, net->activation_names[i]);
    }
    return FWDPROP_OK;
}

fp_status fpi_network_create(fpi_model_maker *make, const void *source, const fp_options *options,
                             fp_network **out) {
    fp_network *net = fpi_allocate_zeroed(1, sizeof *net);
    if (net == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    const fpi_host_modes modes = fpi_standard_modes_enter();
    const fp_status status = prepare(net, make, source, options);
    fpi_standard_modes_leave(&modes);
    if (status == FWDPROP_OK) {
        *out = net;
    } else {
        fp_network_free(net);
    }
    return status;
}

void fp_network_free(fp_network *net) {
    if (net != NULL) {
        fpi_plan_clear(&net->plan);
        fpi_inputs_clear(&net->inputs);
        fpi_model_clear(&net->model);
        free(net->activation_names);
        free(net);
    }
}
