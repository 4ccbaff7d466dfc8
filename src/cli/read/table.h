/* Reads the rows of a text table. Each line below the header is a row, a comment, empty or an
 * error. */
#ifndef FWDPROP_CLI_TABLE_H
#define FWDPROP_CLI_TABLE_H

#include "read/batch.h"
#include "read/dialect.h"
#include "read/doubts.h"
#include "read/values.h"

typedef struct {
    source *from;
    const input_request *request;
    table_dialect dialect;
    column_map map;
    size_t columns;
    size_t fewest_cells; /* a row may leave out empty columns at the end */
    uint64_t shape_line; /* the line that set those two */
    record row;
    span *cells; /* of the latest row */
    table_values values;
    uint64_t rows;

    decimal_mark decimal;
    totals_watch totals;
    uint64_t counting_line; /* a first row that reads 0, 1, 2 ... */
    uint64_t gap_line;      /* the first empty row, which may be missing values */
    cell_place unknown;     /* the first text that is no category */
} table_reader;

/* Reads up to the first row. table_close is due even after a failure. */
bool table_open(table_reader *table, source *from, const input_request *request, size_t capacity);
/* Adds rows to `out` until it is full or more would mean waiting. Adds none only at the end. */
bool table_read(table_reader *table, batch *out);
/* Says on standard error what was passed over that might have been data, and what was assumed. */
void table_print_notes(const table_reader *table, const char *name);
void table_close(table_reader *table);

#endif
