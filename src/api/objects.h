/* The objects behind the opaque handles. */
#ifndef FPI_API_OBJECTS_H
#define FPI_API_OBJECTS_H

#include "engines/plan.h"
#include "engines/schedule.h"
#include "formats/load.h"
#include "model/activation.h"

struct fp_options {
    bool has_engine;
    fpi_engine engine;
    size_t threads;       /* 0 if not set */
    const fpi_unit *unit; /* NULL if not set */
    fpi_load_options load;
};

struct fp_network {
    fpi_plan plan;
    fpi_policy policy;
    const fpi_unit *unit;
    fpi_model model;
    char (*activation_names)[FPI_ACTIVATION_TEXT_SIZE];
};

/* Copies `options`, which may be NULL, and fills in what is not set. The copy owns nothing. */
fp_status fpi_options_resolve(const fp_options *options, fp_options *resolved);

/* Fills a zeroed model. */
typedef fp_status fpi_model_maker(const void *source, const fpi_load_options *options,
                                  fpi_model *model);

fp_status fpi_network_create(fpi_model_maker *make, const void *source, const fp_options *options,
                             fp_network **out);

#endif
