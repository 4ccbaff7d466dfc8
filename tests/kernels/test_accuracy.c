/* A sample of the exhaustive sweep, and the functions that can't be swept. */
#include "kernels/accuracy.h"
#include "model/activation.h"
#include "support/reference.h"

#include <math.h>

static const float SPECIAL[] = {0,        -0.0F,   1,        -1,       2,         -2,
                                3,        -3,      0.5F,     -0.5F,    1e30F,     -1e30F,
                                16777215, 3.4e38F, -3.4e38F, INFINITY, -INFINITY, NAN};

TEST(activations_stay_within_their_limits) {
    size_t count = 0;
    EACH_BACKEND(on) { count++; }
    for (fpi_activation_kind kind = FPI_IDENTITY; !fpi_activation_is_rowwise(kind); kind++) {
        worst_case worst[8];
        sweep_activation(fpi_activation_of(kind), 20011 * (uint32_t)test_stride(), all_backends(),
                         count, worst);
        for (size_t b = 0; b < count; b++) {
            if (worst[b].error > error_limit(kind)) {
                FAIL("activation %d on %s errs by %g at %.9g", kind, all_backends()[b].isa,
                     worst[b].error, worst[b].input);
            }
        }
    }
}

static void check_rows(fpi_activation_kind kind, const float *x, size_t rows, size_t width) {
    char name[FPI_ACTIVATION_TEXT_SIZE];
    fpi_activation_format(fpi_activation_of(kind), name);
    double *row = must_allocate(width, sizeof *row);
    float *expected = filled_floats(rows * width, 0);
    for (size_t r = 0; r < rows; r++) {
        for (size_t i = 0; i < width; i++) {
            row[i] = x[r * width + i];
        }
        reference_activate(fpi_activation_of(kind), row, width);
        for (size_t i = 0; i < width; i++) {
            expected[r * width + i] = (float)row[i];
        }
    }
    EACH_BACKEND(on) {
        fp_network *net = activation_network(name, width, on);
        float *y = forward_to_new(net, x, rows);
        assert_floats_near(y, expected, rows * width, 1e-6);
        free(y);
        fp_network_free(net);
    }
    free(expected);
    free(row);
}

TEST(special_values) {
    for (fpi_activation_kind kind = FPI_IDENTITY; !fpi_activation_is_rowwise(kind); kind++) {
        check_rows(kind, SPECIAL, COUNT_OF(SPECIAL), 1);
    }
    const float rows[] = {0, 0, 0, 1, NAN, 2, NAN, 1, 2, 1e30F, -2e30F, 0, 1e-30F, 2e-30F, -2e-30F};
    for (fpi_activation_kind kind = FPI_SOFTMAX; (int)kind < FPI_ACTIVATION_KINDS; kind++) {
        check_rows(kind, rows, COUNT_OF(rows) / 3, 3);
    }
    check_rows(FPI_SOFTMAX, FLOATS(1, -INFINITY, 2), 1, 3);
    check_rows(FPI_LOG_SOFTMAX, FLOATS(1, -INFINITY, 2), 1, 3);
}

TEST(rowwise_activations_stay_within_the_limit) {
    random_source random = {1};
    const size_t widths[] = {1, 2, 5, 16, 17, 100, 1000, 4096, 50000};
    const float magnitudes[] = {0.1F, 3, 12, 300};
    for (size_t i = 0; i < COUNT_OF(widths) * COUNT_OF(magnitudes); i += test_stride()) {
        const size_t width = widths[i % COUNT_OF(widths)];
        const size_t rows = 1 + 8000 / width;
        float *x = random_floats(&random, rows * width, magnitudes[i / COUNT_OF(widths)]);
        for (fpi_activation_kind kind = FPI_SOFTMAX; (int)kind < FPI_ACTIVATION_KINDS; kind++) {
            check_rows(kind, x, rows, width);
        }
        free(x);
    }
}

/* One large term and a great many tiny ones, each of which a plain sum would round away. */
TEST(softmax_keeps_a_long_tail) {
    const size_t width = 4096;
    float *x = filled_floats(width, -16.7F);
    x[0] = 0;
    check_rows(FPI_SOFTMAX, x, 1, width);
    check_rows(FPI_LOG_SOFTMAX, x, 1, width);
    free(x);
}

static void check_powers(const float *bases, const float *exponents, size_t count) {
    float *expected = filled_floats(count, 0);
    for (size_t i = 0; i < count; i++) {
        expected[i] = (float)pow((double)bases[i], (double)exponents[i]);
    }
    fp_builder *builder = new_builder(count);
    ASSERT_OK(fp_builder_add_elementwise(builder, "pow", exponents, count));
    EACH_BACKEND(on) {
        fp_network *net = build_on(builder, on);
        float *y = forward_to_new(net, bases, 1);
        assert_floats_near(y, expected, count, 1e-6);
        free(y);
        fp_network_free(net);
    }
    fp_builder_free(builder);
    free(expected);
}

TEST(powers) {
    enum { PAIRS = COUNT_OF(SPECIAL) * COUNT_OF(SPECIAL), SAMPLES = 20000 };
    static float bases[SAMPLES], exponents[SAMPLES];
    for (size_t i = 0; i < PAIRS; i++) {
        bases[i] = SPECIAL[i / COUNT_OF(SPECIAL)];
        exponents[i] = SPECIAL[i % COUNT_OF(SPECIAL)];
    }
    check_powers(bases, exponents, PAIRS);

    random_source random = {2};
    random_fill(&random, bases, SAMPLES, 1);
    random_fill(&random, exponents, SAMPLES, 88);
    for (size_t i = 0; i < SAMPLES; i++) {
        const float logarithm = bases[i] * (i % 2 == 0 ? 0.7F : 80);
        bases[i] = expf(logarithm);
        exponents[i] /= logarithm;
    }
    check_powers(bases, exponents, SAMPLES);
}

RUN_TESTS(cmocka_unit_test(activations_stay_within_their_limits), cmocka_unit_test(special_values),
          cmocka_unit_test(rowwise_activations_stay_within_the_limit),
          cmocka_unit_test(softmax_keeps_a_long_tail), cmocka_unit_test(powers))
