#include "platform/features.h"

static unsigned present(void) {
#if defined(__x86_64__)
    /* These check the operating system's support as well as the CPU's. */
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
        return 0;
    }
#if defined(FPI_EMULATE_AVX512)
    return FPI_CPU_AVX2 | FPI_CPU_AVX512;
#else
    return FPI_CPU_AVX2 | (__builtin_cpu_supports("avx512f") ? FPI_CPU_AVX512 : 0U);
#endif
#elif defined(__aarch64__)
    return FPI_CPU_NEON;
#else
    return 0;
#endif
}

bool fpi_cpu_has(unsigned features) { return (present() & features) == features; }
