#include "base/names.h"

#include "base/error.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

fp_status fpi_names_append(fpi_names *names, const char *text, size_t length) {
    char **items = fpi_grow(names->items, &names->capacity, names->count + 1, sizeof *items);
    if (items == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    names->items = items;
    items[names->count] = fpi_allocate_zeroed(length + 1, 1);
    if (items[names->count] == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    memcpy(items[names->count], length > 0 ? text : "", length);
    names->count++;
    return FWDPROP_OK;
}

fp_status fpi_names_assign(fpi_names *names, const char *const *items, size_t count) {
    fpi_names copy = {0};
    for (size_t i = 0; i < count; i++) {
        const fp_status status = items == NULL || items[i] == NULL
                                     ? FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                                                "name %zu of %zu is a null pointer", i + 1, count)
                                     : fpi_names_append(&copy, items[i], strlen(items[i]));
        if (status != FWDPROP_OK) {
            fpi_names_clear(&copy);
            return status;
        }
    }
    fpi_names_clear(names);
    *names = copy;
    return FWDPROP_OK;
}

void fpi_names_clear(fpi_names *names) {
    for (size_t i = 0; i < names->count; i++) {
        free(names->items[i]);
    }
    free(names->items);
    *names = (fpi_names){0};
}

bool fpi_is_usual_integer(const char *text) {
    char written[24];
    (void)snprintf(written, sizeof written, "%" PRIdMAX, strtoimax(text, NULL, 10));
    return strcmp(written, text) == 0;
}
