/* The objects behind the opaque handles. */
#ifndef FPI_API_OBJECTS_H
#define FPI_API_OBJECTS_H

#include "base/error.h"
#include "engines/plan.h"
#include "engines/schedule.h"
#include "formats/load.h"
#include "model/activation.h"
#include "model/inputs.h"

struct fp_options {
    bool has_engine;
    fpi_engine_choice engine;
    fpi_precision precision;
    size_t threads;       /* 0 if not set */
    const fpi_unit *unit; /* NULL if not set */
    bool has_environment;
    fpi_names environment;
    fpi_load_options load;
    fpi_classes classes;
    fpi_names feature_names;
};

struct fp_network {
    fpi_small_calls small_calls[FPI_TASKS];
    fpi_policy policies[FPI_TASKS];
    size_t workspace_floats;
    fpi_plan plan;
    fpi_model model;
    fpi_inputs inputs;
    char (*activation_names)[FPI_ACTIVATION_TEXT_SIZE];
};

struct fp_workspace {
    float *scratch;
    size_t floats;
};

static inline fp_status fpi_workspace_check(const fp_workspace *workspace, const fp_network *net) {
    return workspace == NULL || workspace->floats >= net->workspace_floats
               ? FWDPROP_OK
               : FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the workspace was made for a smaller network");
}

/* Copies `options`, which may be NULL, and fills in what is not set. The copy owns nothing. */
fp_status fpi_options_resolve(const fp_options *options, fp_options *resolved);

/* Gives a network that has its finished model and its inputs the plan and the policies. The
 * options are resolved. */
fp_status fpi_network_plan(fp_network *net, const fp_options *options);

/* Fills a zeroed model. */
typedef fp_status fpi_model_maker(const void *source, const fpi_load_options *options,
                                  fpi_model *model);

fp_status fpi_network_create(fpi_model_maker *make, const void *source, const fp_options *options,
                             fp_network **out);

#endif
