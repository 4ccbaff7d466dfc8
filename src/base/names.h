/* An owned list of strings. A zeroed list is empty. */
#ifndef FPI_BASE_NAMES_H
#define FPI_BASE_NAMES_H

#include <fwdprop.h>

#include <stdbool.h>

typedef struct {
    char **items;
    size_t count;
    size_t capacity;
} fpi_names;

/* Appends a copy of `length` bytes, which need not end in NUL. */
fp_status fpi_names_append(fpi_names *names, const char *text, size_t length);

/* Replaces the list with copies of `items`. On failure the list stays as it was. */
fp_status fpi_names_assign(fpi_names *names, const char *const *items, size_t count);

void fpi_names_clear(fpi_names *names);

/* Whether it is a 64-bit integer, as printf writes that. */
bool fpi_is_usual_integer(const char *text);

#endif
