#include "platform/memory.h"

void *fpi_huge_allocate(size_t size) { return fpi_aligned_allocate(size, FPI_CACHE_LINE); }
