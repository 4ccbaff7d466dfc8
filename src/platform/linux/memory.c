#include "platform/memory.h"

#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

void *fpi_huge_allocate(size_t size) {
    if (size < HUGE_PAGE) {
        return fpi_aligned_allocate(size, FPI_CACHE_LINE);
    }
    void *memory = fpi_aligned_allocate(size, HUGE_PAGE);
    if (memory != NULL) {
        (void)madvise(memory, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    }
    return memory;
}
