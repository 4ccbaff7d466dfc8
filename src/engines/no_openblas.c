/* Takes the place of openblas.c and sgemm.c under -DFWDPROP_BLAS=OFF. */
#include "base/error.h"
#include "engines/openblas.h"
#include "engines/sgemm.h"

fp_status fpi_openblas_require(void) {
    return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                    "this fwdprop was built with FWDPROP_BLAS=OFF, so it has no blas engine; "
                    "choose the engine auto or fused");
}

/* Each of these answers keeps "auto" from sgemm. */
bool fpi_openblas_takes_whole_products(void) { return false; }
size_t fpi_openblas_lanes(void) { return 0; }
size_t fpi_openblas_caller_limit(void) { return 0; }

/* Plans point to it, but no schedule runs it. */
const fpi_dense_kernel fpi_sgemm = {.precision = FPI_FLOAT32_PRECISION};
