/* What the text of a cell or a line looks like. */
#ifndef FWDPROP_CLI_CELLS_H
#define FWDPROP_CLI_CELLS_H

#include "text.h"

/* Reads a whole cell as a number, with either decimal mark. `*mark` is the one it has, or 0. */
bool cell_parse(span cell, double *value, char *mark);
bool cell_is_number(span cell);
bool cell_has_digit(span cell);

/* True or False in any case, as 1 or 0. */
bool cell_parse_boolean(span cell, double *value);
/* Whether it is empty, or a word that programs write for a missing value. */
bool cell_is_missing(span cell);

/* Whether a number's mark could as well separate thousands, as in 1,234 or 30.000. */
bool cell_could_be_grouped(span cell);

/* Whether a cell that is no number is more like a mistyped or missing one than like a name. When
 * it is the row's only input, no neighbour can give a typo away, so that more counts as one. */
bool cell_is_failed_number(span cell, bool only_input);

/* Whether a cell is like "25;1", which splitting "0,25;1,5" at its commas leaves. */
bool cell_joins_numbers(span cell);

bool cell_says_total(span cell);

/* Whether a cell is `index` in plain digits. */
bool cell_is_index(span cell, size_t index);

/* "# text" is a comment. "#12" and "#N/A" are cells, and so is "#text" before a delimiter. */
bool line_is_comment(span line, char delimiter);

#endif
