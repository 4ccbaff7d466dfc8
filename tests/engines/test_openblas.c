/* What the blas engine does to the host's OpenBLAS, and when "auto" turns to it. */
#include "base/sizes.h"
#include "engines/openblas.h"
#include "support/networks.h"

#include <cblas.h>
#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

/* While `pretended_core` is set, OpenBLAS seems to run on it, and the largest calls are noted. */
static const char *pretended_core;
static size_t largest_product;
static size_t largest_vector_product;

char *openblas_get_corename(void) {
    char *(*next)(void) = NULL;
    *(void **)&next = dlsym(RTLD_NEXT, "openblas_get_corename");
    return pretended_core != NULL ? (char *)pretended_core : next();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void cblas_sgemm(enum CBLAS_ORDER order, enum CBLAS_TRANSPOSE turns_a, enum CBLAS_TRANSPOSE turns_b,
                 blasint m, blasint n, blasint k, float alpha, const float *a, blasint a_stride,
                 const float *b, blasint b_stride, float beta, float *c, blasint c_stride) {
    if (pretended_core != NULL) {
        size_t *largest = m == 1 || n == 1 ? &largest_vector_product : &largest_product;
        *largest = fpi_max(*largest, (size_t)m * (size_t)n * (size_t)k);
    }
    __typeof__(cblas_sgemm) *next = NULL;
    *(void **)&next = dlsym(RTLD_NEXT, "cblas_sgemm");
    next(order, turns_a, turns_b, m, n, k, alpha, a, a_stride, b, b_stride, beta, c, c_stride);
}

static fp_network *wide_network(const char *engine, const char *isa, const char *activation) {
    random_source random = {1};
    fp_builder *builder = random_chain(&random, (size_t[]){700, 900, 10}, 3, activation);
    fp_network *net = build_on(builder, &(backend){engine, isa, 1});
    fp_builder_free(builder);
    return net;
}

static double cpu_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double other_threads_cpu_seconds(void) {
    return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
}

TEST(one_thread_means_one_thread_and_the_hosts_setting_stays) {
    openblas_set_num_threads(2);
    const int host_threads = openblas_get_num_threads();
    fp_network *net = wide_network("blas", "auto", "relu");
    float *x = filled_floats(2000 * 700, 1);
    /* OpenBLAS's workers spin for a while after they start. */
    for (double seen = -1; other_threads_cpu_seconds() > seen + 0.001; usleep(200000)) {
        seen = other_threads_cpu_seconds();
    }
    const double others = other_threads_cpu_seconds();
    const double own = cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    free(forward_to_new(net, x, 2000));
    assert_true(other_threads_cpu_seconds() - others <
                (cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - own) / 10);
    assert_int_equal(openblas_get_num_threads(), host_threads);
    free(x);
    fp_network_free(net);
}

TEST(whole_and_cut_up_products_agree) {
    random_source random = {2};
    fp_network *net = wide_network("blas", "auto", "relu");
    float *x = random_floats(&random, 150 * 700, 1);
    openblas_set_num_threads(1);
    float *whole = forward_to_new(net, x, 150);
    openblas_set_num_threads(2);
    float *cut = forward_to_new(net, x, 150);
    assert_floats_near(cut, whole, 150 * 10, 2e-5);
    free(whole);
    free(cut);
    free(x);
    fp_network_free(net);
}

static void multiply_ones(size_t m, size_t n, size_t k) {
    float *ones = filled_floats(fpi_max(m, n) * k, 1);
    float *sums = filled_floats(m * n, 0);
    fpi_openblas_multiply(m, n, k, (fpi_factor){ones, k, false}, (fpi_factor){ones, n, false},
                          (fpi_lines){sums, (ptrdiff_t)n});
    for (size_t i = 0; i < m * n; i++) {
        assert_true(sums[i] == (float)k);
    }
    free(sums);
    free(ones);
}

TEST(products_stay_below_the_thresholds_of_neoverse_cores) {
    static const size_t SHAPES[][3] = {{50, 50, 50},  {64, 64, 64},  {1, 158, 158},  {158, 1, 158},
                                       {1, 700, 900}, {2, 500, 500}, {17, 300, 300}, {1025, 1, 99}};
    openblas_set_num_threads(2);
    if (fpi_openblas_takes_whole_products()) {
        skip(); /* this OpenBLAS has no threads */
    }
    for (size_t i = 0; i < 2 * COUNT_OF(SHAPES); i++) {
        pretended_core = i % 2 == 0 ? "neoversev1" : "NEOVERSEV2";
        multiply_ones(SHAPES[i / 2][0], SHAPES[i / 2][1], SHAPES[i / 2][2]);
    }
    pretended_core = NULL;
    assert_in_range(largest_product, 60000, 50 * 50 * 50 - 1);
    assert_in_range(largest_vector_product, 12000, 158 * 158 - 1);
}

TEST(auto_takes_sgemm_only_for_bulk_work_on_tuned_kernels) {
    openblas_set_num_threads(2);
    fp_network *net = wide_network("auto", "portable", "relu");
    assert_string_equal(fp_network_engine(net, 1), "fused");
    assert_string_equal(fp_network_engine(net, 100), fpi_openblas_lanes() > 4 ? "blas" : "fused");
    fp_network_free(net);
}

TEST(beside_avx2_sgemm_needs_whole_products) {
    EACH_BACKEND(on) {
        for (int threads = 1; threads <= 2 && strcmp(on->isa, "avx2") == 0; threads++) {
            openblas_set_num_threads(threads);
            const bool is_level = fpi_openblas_takes_whole_products() && fpi_openblas_lanes() >= 8;
            fp_network *net = wide_network("auto", "avx2", "tanh");
            assert_string_equal(fp_network_engine(net, 64), "fused");
            assert_string_equal(fp_network_engine(net, 1024), is_level ? "blas" : "fused");
            fp_network_free(net);
            net = wide_network("auto", "avx2", "relu");
            assert_string_equal(fp_network_engine(net, 1024), "fused");
            fp_network_free(net);
        }
    }
}

RUN_TESTS(cmocka_unit_test(one_thread_means_one_thread_and_the_hosts_setting_stays),
          cmocka_unit_test(whole_and_cut_up_products_agree),
          cmocka_unit_test(products_stay_below_the_thresholds_of_neoverse_cores),
          cmocka_unit_test(beside_avx2_sgemm_needs_whole_products),
          cmocka_unit_test(auto_takes_sgemm_only_for_bulk_work_on_tuned_kernels))
