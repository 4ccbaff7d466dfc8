#include "platform/memory.h"

#include <stdlib.h>

void *fpi_aligned_allocate(size_t size, size_t alignment) {
    void *memory = NULL;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

void fpi_aligned_free(void *memory) { free(memory); }
