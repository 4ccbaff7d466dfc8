/* Reads JSON into jansson's values: bounded in memory and stack, in any locale, and safe when an
 * allocation fails. */
#ifndef FPI_FORMATS_JSON_PARSE_H
#define FPI_FORMATS_JSON_PARSE_H

#include <fwdprop.h>

#include <jansson.h>
#include <stdbool.h>

enum {
    FPI_JSON_MAX_BYTES = 16 << 20,
    FPI_JSON_MAX_DEPTH = 32,
    FPI_JSON_MAX_CONTAINERS = 1 << 19 /* lists and objects */
};

/* Parses an object or a list, which the caller releases with json_decref. A repeated key is an
 * error. Messages give the line and column. */
fp_status fpi_json_parse(const unsigned char *text, size_t size, json_t **out);

/* False if `text` is not UTF-8. Otherwise `*out` is NULL only for lack of memory. */
bool fpi_json_string(const char *text, json_t **out);

#endif
