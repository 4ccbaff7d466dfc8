/* Reads the rows of a .npy array. */
#ifndef FWDPROP_CLI_NPY_H
#define FWDPROP_CLI_NPY_H

#include "read/batch.h"
#include "read/columns.h"
#include "read/npy_header.h"

typedef struct {
    source *from;
    npy_header header;
    size_t width;
    column_map map;
    uint64_t rows;
    size_t columns;
    uint64_t rows_read;
    uint64_t data_offset;
    /* The latest batch, whose item (r, c) is at r * row_stride + c * column_stride. */
    buffer items;
    size_t row_stride;
    size_t column_stride;
} npy_reader;

/* npy_close is due even after a failure. */
bool npy_open(npy_reader *npy, source *from, const input_request *request);
/* Fills the empty batch `out`, which gets no rows only at the end. */
bool npy_read(npy_reader *npy, batch *out);
/* One of the model's inputs in a row of the latest batch. */
double npy_number(const npy_reader *npy, size_t row, size_t slot);
void npy_close(npy_reader *npy);

#endif
