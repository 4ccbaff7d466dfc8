#include "platform/features.h"

#if defined(__x86_64__)

#include <cpuid.h>
#include <stdatomic.h>

/* The built-ins check the operating system's support as well as the CPU's. */
static unsigned ask_cpu(void) {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi")) {
        return 0;
    }
    /* Clang's built-in does not know AVX-VNNI. */
    unsigned leaf[4] = {0};
    (void)__get_cpuid_count(7, 1, &leaf[0], &leaf[1], &leaf[2], &leaf[3]);
    unsigned features = FPI_CPU_AVX2 | ((leaf[0] & bit_AVXVNNI) != 0 ? FPI_CPU_AVX_VNNI : 0U);
#if defined(FPI_EMULATE_AVX512)
    features |= FPI_CPU_AVX512;
#endif
    features |= __builtin_cpu_supports("avx512f") ? FPI_CPU_AVX512 : 0U;
    if (__builtin_cpu_supports("avx512bw")) {
        features |=
            FPI_CPU_AVX512_BW | (__builtin_cpu_supports("avx512vnni") ? FPI_CPU_AVX512_VNNI : 0U);
    }
    return features;
}

/* Asking takes microseconds in a virtual machine. */
unsigned fpi_cpu_features(void) {
    static atomic_uint known;
    if (known == 0) {
        known = ask_cpu();
    }
    return known;
}

#elif defined(__aarch64__) && defined(__linux__)

#include <sys/auxv.h>

unsigned fpi_cpu_features(void) {
    return FPI_CPU_NEON | ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? FPI_CPU_NEON_DOT : 0U);
}

#elif defined(__aarch64__) && defined(__APPLE__)

/* Every Mac with an Arm CPU has both. */
unsigned fpi_cpu_features(void) { return FPI_CPU_NEON | FPI_CPU_NEON_DOT; }

#else

unsigned fpi_cpu_features(void) { return 0; }

#endif
