/* Memory that is placed for the CPU. */
#ifndef FPI_PLATFORM_MEMORY_H
#define FPI_PLATFORM_MEMORY_H

#include <stddef.h>

enum { FPI_CACHE_LINE = 64 };

/* Uninitialised bytes, at a multiple of `alignment`; NULL on failure. */
void *fpi_aligned_allocate(size_t size, size_t alignment);

/* The same on a cache line, and on huge pages if the block is large and the system has them. */
void *fpi_huge_allocate(size_t size);

/* For both. Not every system lets free() do it. */
void fpi_aligned_free(void *memory);

#endif
