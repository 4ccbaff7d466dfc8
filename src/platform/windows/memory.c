#include "platform/memory.h"

#include <malloc.h>

void *fpi_aligned_allocate(size_t size, size_t alignment) {
    return _aligned_malloc(size, alignment);
}

/* Large pages need a privilege. */
void *fpi_huge_allocate(size_t size) { return fpi_aligned_allocate(size, FPI_CACHE_LINE); }

void fpi_aligned_free(void *memory) { _aligned_free(memory); }
