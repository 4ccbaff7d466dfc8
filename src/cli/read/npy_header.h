/* The header of NumPy's .npy format, versions 1 to 3. */
#ifndef FWDPROP_CLI_NPY_HEADER_H
#define FWDPROP_CLI_NPY_HEADER_H

#include "platform/compiler.h"
#include "read/source.h"

#include <fwdprop.h>

enum { NPY_FIRST_BYTE = 0x93, NPY_DIMENSION_LIMIT = 32 };

#define NPY_NATIVE_ORDER (FPI_IS_LITTLE_ENDIAN ? '<' : '>')

typedef struct {
    fp_type type;
    bool is_signed; /* of an integer */
    size_t item_size;
    bool swapped; /* not in this machine's byte order */
    bool fortran_order;
    size_t dimensions;
    uint64_t shape[NPY_DIMENSION_LIMIT];
    uint64_t items; /* whose bytes fit an int64_t */
} npy_header;

/* Leaves `from` at the data. */
bool npy_header_read(npy_header *header, source *from);

#endif
