#include "kernels/units.h"

#include "base/error.h"
#include "base/sizes.h"
#include "platform/features.h"

#include <string.h>

#define DENSE(...) ((const fpi_dense_kernel *const[]){__VA_ARGS__, NULL})

/* Best first. */
static const fpi_unit UNITS[] = {
#if defined(FPI_HAS_X86_UNITS)
    {"avx512", FPI_CPU_AVX512, true, &fpi_kernels_avx512, DENSE(&fpi_float32_avx512)},
    {"avx2", FPI_CPU_AVX2, true, &fpi_kernels_avx2, DENSE(&fpi_float32_avx2)},
#elif defined(FPI_HAS_ARM_UNITS)
    {"neon", FPI_CPU_NEON, true, &fpi_kernels_neon, DENSE(&fpi_float32_neon)},
#endif
    {"portable", 0, false, &fpi_kernels_portable, DENSE(&fpi_float32_portable)},
};

const fpi_dense_kernel *fpi_unit_dense_kernel(const fpi_unit *unit) {
    const fpi_dense_kernel *const *kernel = unit->dense;
    while (!fpi_cpu_has((*kernel)->features)) {
        kernel++;
    }
    return *kernel;
}

fp_status fpi_unit_find(const char *name, const fpi_unit **out) {
    for (size_t i = 0; i < FPI_COUNT_OF(UNITS); i++) {
        if ((strcmp(name, "auto") == 0 || strcmp(name, UNITS[i].name) == 0) &&
            fpi_cpu_has(UNITS[i].features)) {
            *out = &UNITS[i];
            return FWDPROP_OK;
        }
    }
    if (strcmp(name, "avx512") == 0 || strcmp(name, "avx2") == 0 || strcmp(name, "neon") == 0) {
        return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED, "this machine has no %s vector unit", name);
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    "unknown vector unit \"%.64s\"; choose from auto, avx512, avx2, neon, portable",
                    name);
}
