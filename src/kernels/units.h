/* The vector units that this build has kernels for, and which of them the CPU can run. */
#ifndef FPI_KERNELS_UNITS_H
#define FPI_KERNELS_UNITS_H

#include "kernels/dense/dense.h"

#include <fwdprop.h>

extern const fpi_kernels fpi_kernels_avx512, fpi_kernels_avx2, fpi_kernels_neon,
    fpi_kernels_portable;
extern const fpi_dense_kernel fpi_float32_avx512, fpi_float32_avx2, fpi_float32_neon,
    fpi_float32_portable;
extern const fpi_dense_kernel fpi_int16_avx512_vnni, fpi_int16_avx512, fpi_int16_avx_vnni,
    fpi_int16_avx2, fpi_int16_neon, fpi_int16_portable;
extern const fpi_dense_kernel fpi_int8_avx512_vnni_bytes, fpi_int8_avx512_vnni, fpi_int8_avx512,
    fpi_int8_avx_vnni_bytes, fpi_int8_avx_vnni, fpi_int8_avx2, fpi_int8_avx2_widened,
    fpi_int8_neon_bytes, fpi_int8_neon, fpi_int8_portable;

typedef struct {
    const char *name;
    unsigned features;
    unsigned shunned; /* features that it does without */
    bool has_fma;
    const fpi_kernels *kernels;
    const fpi_dense_kernel *const *dense; /* the best first */
} fpi_unit;

/* `name` may be "auto", for the best one present. */
fp_status fpi_unit_find(const char *name, const fpi_unit **out);

/* The best of the unit's dense kernels that the CPU can run. */
const fpi_dense_kernel *fpi_unit_dense_kernel(const fpi_unit *unit, fpi_precision precision);

#endif
