/* Checks on a table that only later rows can settle. */
#ifndef FWDPROP_CLI_DOUBTS_H
#define FWDPROP_CLI_DOUBTS_H

#include "read/columns.h"

typedef struct {
    uint64_t line; /* 0 for nowhere */
    size_t column;
    excerpt text;
} cell_place;

/* The decimal mark, which a table uses throughout. */
typedef struct {
    char mark;    /* 0 until one is seen or given */
    bool certain; /* else each one so far could have separated thousands */
    cell_place first;
} decimal_mark;

/* Notes that the number `cell` has `mark`. */
bool decimal_mark_note(decimal_mark *decimal, char mark, char delimiter, span cell, uint64_t line,
                       size_t column);
bool decimal_mark_finish(const decimal_mark *decimal);

/* A last row that is called "Total" and holds the sums of the others is no example. NaN, which
 * also stands for text, adds nothing. */
typedef struct {
    double *sums;
    double *magnitudes;
    uint64_t line; /* of the latest row, if it is such a one */
} totals_watch;

void totals_note(totals_watch *totals, const double *x, size_t width, bool says_total,
                 uint64_t line);
bool totals_finish(const totals_watch *totals);
void totals_free(totals_watch *totals);

/* Whether the inputs read 0, 1, 2 ...: the header that pandas gives to an array. */
bool row_counts_columns(const span *cells, const column_map *map, size_t width);
/* Whether, given this second row, such a first row can't be trusted to be data. */
bool row_casts_doubt_on_count(const span *cells, const column_map *map, size_t width);

#endif
