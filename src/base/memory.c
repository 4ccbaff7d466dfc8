#include "base/memory.h"

#include "base/error.h"
#include "base/sizes.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void *reported(void *memory, size_t count, size_t size) {
    if (memory == NULL) {
        fpi_error_set("out of memory: can't allocate %zu items of %zu bytes", count, size);
    }
    return memory;
}

void *fpi_allocate_zeroed(size_t count, size_t size) {
    return reported(calloc(fpi_max(count, 1), size), count, size);
}

/* On overflow, a size that no allocator grants. */
static size_t bytes_for(size_t count, size_t size) {
    size_t bytes = 0;
    return fpi_checked_mul(fpi_max(count, 1), size, &bytes) ? bytes : PTRDIFF_MAX;
}

void *fpi_duplicate(const void *source, size_t count, size_t size) {
    void *copy = reported(malloc(bytes_for(count, size)), count, size);
    if (copy != NULL && count > 0) {
        memcpy(copy, source, count * size);
    }
    return copy;
}

float *fpi_allocate_floats(size_t count) {
    const size_t bytes = bytes_for(count, sizeof(float));
    return reported(fpi_aligned_allocate(bytes, FPI_CACHE_LINE), count, sizeof(float));
}

float *fpi_allocate_weights(size_t count) {
    return reported(fpi_huge_allocate(bytes_for(count, sizeof(float))), count, sizeof(float));
}

void *fpi_grow(void *array, size_t *capacity, size_t needed, size_t size) {
    if (array != NULL && needed <= *capacity) {
        return array;
    }
    const size_t grown = fpi_max(fpi_max(needed, 2 * *capacity), 4);
    void *moved = reported(realloc(array, bytes_for(grown, size)), grown, size);
    if (moved != NULL) {
        *capacity = grown;
    }
    return moved;
}
