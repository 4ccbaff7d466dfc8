/* The header of NumPy's .npy format, versions 1 to 3. */
#ifndef FWDPROP_CLI_NPY_HEADER_H
#define FWDPROP_CLI_NPY_HEADER_H

#include "read/source.h"

#include <fwdprop.h>

enum { NPY_FIRST_BYTE = 0x93, NPY_DIMENSION_LIMIT = 32 };

typedef struct {
    fp_type type;
    char kind; /* NumPy's letter: f, i, u or b */
    size_t item_size;
    bool swapped; /* big-endian */
    bool fortran_order;
    size_t dimensions;
    uint64_t shape[NPY_DIMENSION_LIMIT];
    uint64_t items; /* whose bytes fit an int64_t */
} npy_header;

/* Leaves `from` at the data. */
bool npy_header_read(npy_header *header, source *from);

#endif
