/* Compiled with -ffp-contract=fast, so that each a * b + c below is an FMA where there is one. */
#include "support/harness.h"

#include <string.h>

enum { STEPS = 20000 };

/* Enough independent sums to fill every FMA pipe, few enough to stay in registers. */
#define DEFINE_BURN(name, attributes, lanes, sum_count)                                            \
    attributes static void name(void *flops) {                                                     \
        typedef float vector __attribute__((vector_size((lanes) * sizeof(float))));                \
        static volatile float seed = 0.5F;                                                         \
        const vector factor = (vector){0} + seed;                                                  \
        vector sums[sum_count];                                                                    \
        _Pragma("GCC unroll 24") for (int i = 0; i < (sum_count); i++) {                           \
            sums[i] = factor + (float)i;                                                           \
        }                                                                                          \
        for (int step = 0; step < STEPS; step++) {                                                 \
            _Pragma("GCC unroll 24") for (int i = 0; i < (sum_count); i++) {                       \
                sums[i] = sums[i] * factor + factor;                                               \
            }                                                                                      \
        }                                                                                          \
        vector total = {0};                                                                        \
        _Pragma("GCC unroll 24") for (int i = 0; i < (sum_count); i++) { total += sums[i]; }       \
        static volatile vector sink;                                                               \
        sink = total;                                                                              \
        (void)sink;                                                                                \
        *(double *)flops = 2.0 * STEPS * (lanes) * (sum_count);                                    \
    }

#if defined(__x86_64__)
DEFINE_BURN(burn_avx512, __attribute__((target("avx512f"))), 16, 24)
DEFINE_BURN(burn_avx2, __attribute__((target("avx2,fma"))), 8, 12)
DEFINE_BURN(burn_baseline, , 4, 14)
#else
DEFINE_BURN(burn_baseline, , 4, 24)
#endif

contender fma_burner(const char *isa, double *flops) {
    contender burner = {.run = burn_baseline, .context = flops};
#if defined(__x86_64__)
    burner.run = strstr(isa, "avx512") != NULL ? burn_avx512
                 : strstr(isa, "avx2") != NULL ? burn_avx2
                                               : burn_baseline;
#else
    (void)isa;
#endif
    return burner;
}
