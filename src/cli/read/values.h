/* The model's inputs for a batch of a text table. */
#ifndef FWDPROP_CLI_VALUES_H
#define FWDPROP_CLI_VALUES_H

#include "read/request.h"

typedef struct {
    const input_request *request;
    double *numbers;    /* (rows, width), with NaN for text */
    const char **texts; /* the same, if the model takes any */
    uint64_t *lines;    /* where each row starts */
    buffer copies;      /* pointers to the text that is not one of the model's categories */
    size_t copied_bytes;
} table_values;

table_values values_make(const input_request *request, size_t capacity);
void values_clear(table_values *values);
void values_free(table_values *values);

/* Sets a cell of an input that is no number, or fails without a message. */
bool values_set_word(table_values *values, size_t row, size_t slot, span cell);

/* Makes `table` show the first `rows` rows. */
bool values_describe(const table_values *values, size_t rows, fp_table *table);

#endif
