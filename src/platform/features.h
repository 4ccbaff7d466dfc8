/* What the CPU, and the operating system, let kernels use. */
#ifndef FPI_PLATFORM_FEATURES_H
#define FPI_PLATFORM_FEATURES_H

enum {
    FPI_CPU_AVX2 = 1, /* with FMA and BMI1 */
    FPI_CPU_AVX512 = 2,
    FPI_CPU_NEON = 4,
    FPI_CPU_AVX512_BW = 8,
    FPI_CPU_AVX512_VNNI = 16, /* with BW */
    FPI_CPU_AVX_VNNI = 32,
    FPI_CPU_NEON_DOT = 64,
    FPI_CPU_DOT_PRODUCTS = FPI_CPU_AVX512_VNNI | FPI_CPU_AVX_VNNI | FPI_CPU_NEON_DOT
};

unsigned fpi_cpu_features(void);

#endif
