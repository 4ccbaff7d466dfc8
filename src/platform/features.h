/* What the CPU, and the operating system, let kernels use. */
#ifndef FPI_PLATFORM_FEATURES_H
#define FPI_PLATFORM_FEATURES_H

#include <stdbool.h>

enum {
    FPI_CPU_AVX2 = 1, /* with FMA */
    FPI_CPU_AVX512 = 2,
    FPI_CPU_NEON = 4
};

/* Whether it has all of `features`. */
bool fpi_cpu_has(unsigned features);

#endif
