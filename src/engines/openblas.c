#include "engines/openblas.h"

#include "base/sizes.h"
#include "platform/gate.h"

#include <cblas.h>
#include <string.h>
#include <strings.h>

/* The most multiply-adds that OpenBLAS keeps on the calling thread, from its interface/gemm.c and
 * gemv.c. Its sgemm may pass a product with one row or one column on to sgemv. */
typedef struct {
    size_t gemm;
    size_t gemv;
} thread_thresholds;

static const thread_thresholds USUAL = {262144, 460799};
/* Those of V2. V1's are a little higher, and other cores may get their own. */
static const thread_thresholds NEOVERSE = {124999, 24963};

fp_status fpi_openblas_require(void) { return FWDPROP_OK; }

/* The case of a name depends on how OpenBLAS was built. */
static bool is_core(const char *name) {
    return strncasecmp(openblas_get_corename(), name, strlen(name)) == 0;
}

bool fpi_openblas_takes_whole_products(void) {
    /* The OpenMP flavour's count differs between threads, so it can't be trusted. */
    const int flavour = openblas_get_parallel();
    return flavour == OPENBLAS_SEQUENTIAL ||
           (flavour == OPENBLAS_THREAD && openblas_get_num_threads() == 1);
}

size_t fpi_openblas_lanes(void) {
    static const struct {
        const char *core;
        size_t lanes;
    } TUNED[] = {{"SkylakeX", 16},   {"Cooperlake", 16}, {"SapphireRapids", 16}, {"Haswell", 8},
                 {"Zen", 8},         {"Sandybridge", 8}, {"Bulldozer", 8},       {"Piledriver", 8},
                 {"Steamroller", 8}, {"Excavator", 8},   {"NeoverseN1", 4},      {"NeoverseN2", 4},
                 {"NeoverseV1", 4},  {"NeoverseV2", 4},  {"Power8", 8},          {"Power9", 8},
                 {"Power10", 8}};
    for (size_t i = 0; i < FPI_COUNT_OF(TUNED); i++) {
        if (is_core(TUNED[i].core)) {
            return TUNED[i].lanes;
        }
    }
    return 0;
}

size_t fpi_openblas_caller_limit(void) {
    /* The serial flavour may be built without locks. The others have at least 25 buffers more than
     * their own workers need, and fail badly when they run out. */
    return openblas_get_parallel() == OPENBLAS_SEQUENTIAL ? 1 : 24;
}

static const float *element(fpi_factor factor, size_t row, size_t column) {
    return factor.data +
           (factor.is_transposed ? column * factor.stride + row : row * factor.stride + column);
}

/* Halves the longest side until OpenBLAS would not call on its own threads. */
static void fit_single_thread(size_t sides[3]) {
    const thread_thresholds most = is_core("Neoverse") ? NEOVERSE : USUAL;
    /* Whatever the sides, the last part may be left with one row or one column. */
    while (sides[0] * sides[1] * sides[2] > most.gemm ||
           fpi_max(sides[0], sides[1]) * sides[2] > most.gemv) {
        size_t longest = sides[1] > sides[0] ? 1 : 0;
        longest = sides[2] > sides[longest] ? 2 : longest;
        sides[longest] = fpi_round_up(fpi_divide_up(sides[longest], 2), 16);
    }
}

void fpi_openblas_multiply(size_t m, size_t n, size_t k, fpi_factor a, fpi_factor b, fpi_lines c) {
    size_t part[3] = {m, n, k};
    if (m * n * k > NEOVERSE.gemv && !fpi_openblas_takes_whole_products()) {
        fit_single_thread(part);
    }
    fpi_gate_enter(fpi_openblas_caller_limit());
    for (size_t depth = 0; depth < k; depth += part[2]) {
        for (size_t column = 0; column < n; column += part[1]) {
            for (size_t row = 0; row < m; row += part[0]) {
                cblas_sgemm(
                    CblasRowMajor, a.is_transposed ? CblasTrans : CblasNoTrans,
                    b.is_transposed ? CblasTrans : CblasNoTrans, (blasint)fpi_min(part[0], m - row),
                    (blasint)fpi_min(part[1], n - column), (blasint)fpi_min(part[2], k - depth), 1,
                    element(a, row, depth), (blasint)a.stride, element(b, depth, column),
                    (blasint)b.stride, depth == 0 ? 0 : 1,
                    c.data + (ptrdiff_t)row * c.stride + column, (blasint)c.stride);
            }
        }
    }
    fpi_gate_leave();
}
