/* Some rows of input, on their way to the network. */
#ifndef FWDPROP_CLI_BATCH_H
#define FWDPROP_CLI_BATCH_H

#include "text.h"

#include <fwdprop.h>

enum { BATCH_TEXT_SIZE = 1 << 20 };

typedef struct {
    fp_table *table; /* it points into the reader */
    size_t capacity;
    size_t rows;
    span_list kept; /* the cells to pass through, row after row */
} batch;

static inline bool batch_is_full(const batch *rows) {
    return rows->rows == rows->capacity || rows->kept.bytes.length >= BATCH_TEXT_SIZE ||
           rows->kept.count * sizeof(size_t) >= BATCH_TEXT_SIZE;
}

#endif
