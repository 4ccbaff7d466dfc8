/* Allocation helpers. On failure each sets the error message and returns NULL. A count of zero
 * still gives a pointer. */
#ifndef FPI_BASE_MEMORY_H
#define FPI_BASE_MEMORY_H

#include "platform/memory.h"

#include <stddef.h>

enum { FPI_LINE_FLOATS = FPI_CACHE_LINE / sizeof(float) };

/* For free(), like the result of fpi_grow. */
void *fpi_allocate_zeroed(size_t count, size_t size);
void *fpi_duplicate(const void *source, size_t count, size_t size);

/* Uninitialised floats that start on a cache line, for fpi_aligned_free. */
float *fpi_allocate_floats(size_t count);

/* The same for weights: large arrays ask for huge pages, which load and stream faster. */
float *fpi_allocate_weights(size_t count);

/* Returns `array` with room for `needed` items, updating `*capacity`. On failure `array` stays. */
void *fpi_grow(void *array, size_t *capacity, size_t needed, size_t size);

#endif
