/* What a model's columns are called: its ports and its feature names. */
#ifndef FPI_MODEL_INTERFACE_H
#define FPI_MODEL_INTERFACE_H

#include "model/model.h"

/* Appends a named range of columns. `name` need not end in NUL. */
fp_status fpi_model_add_port(fpi_model *model, fp_side side, const char *name, size_t length,
                             size_t width);

fp_status fpi_model_set_feature_names(fpi_model *model, const fpi_names *names);

/* Names a side that has no ports "input" or "output". With text, each column is a port. */
fp_status fpi_model_name_ports(fpi_model *model);

typedef struct {
    char string[96];
} fpi_column_name;

/* An input column, for a message. */
fpi_column_name fpi_model_column_name(const fpi_model *model, size_t column);

#endif
