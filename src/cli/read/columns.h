/* Turns --columns, --keep and the model's names into positions. */
#ifndef FWDPROP_CLI_COLUMNS_H
#define FWDPROP_CLI_COLUMNS_H

#include "read/request.h"

#include <stdint.h>

enum { NOT_AN_INPUT = -1 };

typedef struct {
    int32_t *slots; /* for each column, its place in the model's input, or NOT_AN_INPUT */
    size_t *inputs; /* for each such place, its column */
    size_t *kept;
    size_t kept_count;
} column_map;

/* Maps a table of `count` columns. `header` may be NULL. columns_free is due either way. */
bool columns_map(column_map *map, const input_request *request, const span_list *header,
                 size_t count);
void columns_free(column_map *map);

/* Whether the request gives any column by name, and whether `cells` holds all those names. */
bool columns_are_named(const input_request *request);
bool columns_are_named_in(const input_request *request, const span_list *cells);

#endif
