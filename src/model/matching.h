/* Finding a model's inputs among the named columns of a table. */
#ifndef FPI_MODEL_MATCHING_H
#define FPI_MODEL_MATCHING_H

#include "model/model.h"

/* As fp_network_match_columns. No name is NULL. */
fp_status fpi_model_match_columns(const fpi_model *model, const char *const *columns, size_t count,
                                  size_t *positions, int *by_name);

#endif
