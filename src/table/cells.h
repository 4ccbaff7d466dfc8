/* One cell of any block. Plain numbers have a faster way, in kernels/io/tables.c. */
#ifndef FPI_TABLE_CELLS_H
#define FPI_TABLE_CELLS_H

#include "table/table.h"

/* A missing cell is the number NaN. A broken one has an offset or an index out of range. */
typedef struct {
    enum { FPI_CELL_NUMBER, FPI_CELL_TEXT, FPI_CELL_BROKEN } kind;
    double number;
    const char *text;
    size_t length;
    /* Where UTF-32 becomes UTF-8. What is cut short is still longer than any category. */
    char buffer[FPI_MAX_TEXT_BYTES + 4];
} fpi_cell;

void fpi_cell_read(const fp_table *table, const fpi_block *block, size_t row, size_t column,
                   fpi_cell *cell);

/* Many rows of a column of Arrow's text. False if it is of another form, or a cell is broken. */
bool fpi_cells_read_text(const fpi_block *block, size_t row, size_t count, fpi_text_span *texts);

static inline bool fpi_bit_at(const uint8_t *bits, size_t index) {
    return (bits[index / 8] >> index % 8 & 1) != 0;
}

#endif
