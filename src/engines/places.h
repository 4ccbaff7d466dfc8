/* Gives each of a model's values a place in scratch memory, reusing those of dead values. */
#ifndef FPI_ENGINES_PLACES_H
#define FPI_ENGINES_PLACES_H

#include "engines/windows.h"
#include "kernels/kernels.h"

/* Fills `places`, one for each value. `windows` are those of all steps, one after another. */
fp_status fpi_assign_places(const fpi_model *model, const fpi_window *windows, size_t lanes,
                            fpi_place *places);

#endif
