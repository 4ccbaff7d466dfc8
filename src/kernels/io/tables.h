/* What a tile needs beyond fpi_tile to come from a table. */
#ifndef FPI_KERNELS_IO_TABLES_H
#define FPI_KERNELS_IO_TABLES_H

#include "kernels/kernels.h"
#include "model/inputs.h"
#include "table/table.h"

struct fpi_table_tile {
    const fp_table *table;
    const fpi_model *model; /* for its text */
    const fpi_inputs *inputs;
    size_t first_row;
    double *y;              /* NULL, or row-major outputs in place of the tile's */
    bool multiplies_sparse; /* straight from the table, in program->sparse_product */
    /* NULL, or the float64 steps run so, and this is a second scratch memory for their values. It
     * is laid out as the first. */
    double *doubles;
};

#endif
