/* Gives each of a model's values a place in scratch memory, reusing those of dead values. */
#ifndef FPI_ENGINES_PLACES_H
#define FPI_ENGINES_PLACES_H

#include "kernels/kernels.h"
#include "model/model.h"

/* Fills `places`, one for each value. */
fp_status fpi_assign_places(const fpi_model *model, size_t lanes, fpi_place *places);

#endif
