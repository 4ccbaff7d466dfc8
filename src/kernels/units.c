#include "kernels/units.h"

#include "base/error.h"
#include "base/sizes.h"
#include "platform/features.h"

#include <string.h>

#if defined(FPI_HAS_X86_UNITS)
/* The first AVX-512 had no 16-bit products. */
static const fpi_dense_kernel *const AVX512[] = {
    &fpi_float32_avx512, &fpi_int16_avx512_vnni, &fpi_int8_avx512_vnni_bytes, &fpi_int16_avx512,
    &fpi_int8_avx512,    &fpi_int16_avx2,        &fpi_int8_avx2_widened};
static const fpi_dense_kernel *const AVX2[] = {&fpi_float32_avx2, &fpi_int16_avx_vnni,
                                               &fpi_int8_avx_vnni_bytes, &fpi_int16_avx2,
                                               &fpi_int8_avx2_widened};
#elif defined(FPI_HAS_ARM_UNITS)
static const fpi_dense_kernel *const NEON[] = {&fpi_float32_neon, &fpi_int8_neon_bytes,
                                               &fpi_int16_neon, &fpi_int8_neon};
#endif
static const fpi_dense_kernel *const PORTABLE[] = {&fpi_float32_portable, &fpi_int16_portable,
                                                   &fpi_int8_portable};

/* Best first. */
static const fpi_unit UNITS[] = {
#if defined(FPI_HAS_X86_UNITS)
    {"avx512", FPI_CPU_AVX512, 0, true, &fpi_kernels_avx512, AVX512},
    {"avx512-nodot", FPI_CPU_AVX512, FPI_CPU_DOT_PRODUCTS, true, &fpi_kernels_avx512, AVX512},
    {"avx2", FPI_CPU_AVX2, 0, true, &fpi_kernels_avx2, AVX2},
    {"avx2-nodot", FPI_CPU_AVX2, FPI_CPU_DOT_PRODUCTS, true, &fpi_kernels_avx2, AVX2},
#elif defined(FPI_HAS_ARM_UNITS)
    {"neon", FPI_CPU_NEON, 0, true, &fpi_kernels_neon, NEON},
    {"neon-nodot", FPI_CPU_NEON, FPI_CPU_DOT_PRODUCTS, true, &fpi_kernels_neon, NEON},
#endif
    {"portable", 0, 0, false, &fpi_kernels_portable, PORTABLE},
};

static bool can_use(const fpi_unit *unit, unsigned features) {
    return (fpi_cpu_features() & ~unit->shunned & features) == features;
}

const fpi_dense_kernel *fpi_unit_dense_kernel(const fpi_unit *unit, fpi_precision precision) {
    const fpi_dense_kernel *const *kernel = unit->dense;
    while ((*kernel)->precision != precision || !can_use(unit, (*kernel)->features)) {
        kernel++;
    }
    return *kernel;
}

fp_status fpi_unit_find(const char *name, const fpi_unit **out) {
    for (size_t i = 0; i < FPI_COUNT_OF(UNITS); i++) {
        if ((strcmp(name, "auto") == 0 || strcmp(name, UNITS[i].name) == 0) &&
            can_use(&UNITS[i], UNITS[i].features)) {
            *out = &UNITS[i];
            return FWDPROP_OK;
        }
    }
    const char *variant = strchr(name, '-');
    const size_t length =
        variant != NULL && strcmp(variant, "-nodot") == 0 ? (size_t)(variant - name) : SIZE_MAX;
    if (length >= strlen("neon") &&
        (strncmp(name, "avx512", length) == 0 || strncmp(name, "avx2", length) == 0 ||
         strncmp(name, "neon", length) == 0)) {
        return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED, "this machine has no %s vector unit", name);
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    "unknown vector unit \"%.64s\"; choose from auto, avx512, avx2, neon, portable",
                    name);
}
