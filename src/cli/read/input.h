/* Batches of rows from a text table or a .npy array; the content tells which. */
#ifndef FWDPROP_CLI_INPUT_H
#define FWDPROP_CLI_INPUT_H

#include "read/npy.h"
#include "read/table.h"

/* It points into itself, so it must stay where it was opened. */
typedef struct {
    const char *name; /* for messages */
    source from;
    bool is_npy;
    npy_reader npy;
    table_reader table;
    batch rows;
    uint64_t rows_before;
} input;

/* A batch has room for `capacity` rows. input_close is due even after a failure. */
bool input_open(input *in, const char *path, const input_request *request, size_t capacity);
bool input_open_memory(input *in, const void *data, size_t size, const input_request *request,
                       size_t capacity);
void input_close(input *in);

/* Replaces in->rows with the next batch, which is empty only at the end. */
bool input_read(input *in);

/* Turns the status of a call that ran `net` on the batch into a result that names the place. */
bool input_check(const input *in, const fp_network *net, fp_status status);

/* One of the model's inputs in a row of the batch: its text, or NULL and `*number`. */
const char *input_value(const input *in, size_t row, size_t slot, double *number);

const column_map *input_columns(const input *in);
/* Empty if the column has no name. */
span input_column_name(const input *in, size_t column);
/* The share that has been read, or a negative number if the size is unknown. */
double input_fraction(const input *in);
void input_print_notes(const input *in);

#endif
