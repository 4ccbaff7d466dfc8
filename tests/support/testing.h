/* CMocka with the headers that it needs, and the checks that most tests share. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include "support/system.h"

#include <fwdprop.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* The build defines this as 1 under a sanitizer. */
#ifndef IS_SANITIZED
#define IS_SANITIZED 0
#endif

/* The build defines this as 0 without OpenBLAS. */
#ifndef HAS_BLAS
#define HAS_BLAS 1
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TEST(name) static void name(void **state __attribute__((unused)))
#define FLOATS(...) ((const float[]){__VA_ARGS__})

#define RUN_TESTS(...)                                                                             \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

/* The abort is never reached; it tells analysers that a failed test stops. */
#define FAIL(...)                                                                                  \
    do {                                                                                           \
        (void)fprintf(stderr, __VA_ARGS__);                                                        \
        (void)fputc('\n', stderr);                                                                 \
        fail();                                                                                    \
        abort();                                                                                   \
    } while (0)

#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        if ((call) != FWDPROP_OK) {                                                                \
            FAIL("%s: %s", #call, fp_last_error());                                                \
        }                                                                                          \
    } while (0)

/* The call returns `status`, and the message contains `cause`. */
#define ASSERT_FAILS(call, status, cause)                                                          \
    do {                                                                                           \
        const fp_status returned = (call);                                                         \
        if (returned != (status) || strstr(fp_last_error(), cause) == NULL) {                      \
            FAIL("%s gave status %d and \"%s\"; expected %s and \"%s\"", #call, (int)returned,     \
                 fp_last_error(), #status, cause);                                                 \
        }                                                                                          \
    } while (0)

/* Each value is within tolerance * max(1, |expected|). NaN and infinity match themselves. */
void assert_floats_near(const float *actual, const float *expected, size_t count, double tolerance);

/* Sweeps take every nth case: 1, or FWDPROP_TEST_STRIDE, which slow emulators set. */
size_t test_stride(void);

/* Zeroed memory; the test fails if there is none. */
void *must_allocate(size_t count, size_t size);

#endif
