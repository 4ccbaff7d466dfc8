/* Kinds of fault that inference libraries are known for, on both engines and every vector unit.
 * Those about threads and fork are in test_threads.c. */
#include "embedding/tiny_onnx.h"

#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <math.h>

/* Checks the rows as given and repeated into a large batch, which takes other kernels. Frees `net`.
 */
static void check(fp_network *net, const float *x, size_t rows, const float *expected,
                  double tolerance) {
    const size_t inputs = rows * fp_network_input_width(net);
    const size_t outputs = rows * fp_network_output_width(net);
    for (size_t copies = 1; copies < 100; copies *= 37) {
        float *batch = filled_floats(copies * inputs, 0);
        for (size_t i = 0; i < copies; i++) {
            memcpy(batch + i * inputs, x, inputs * sizeof *x);
        }
        float *y = forward_to_new(net, batch, copies * rows);
        for (size_t i = 0; i < copies; i++) {
            assert_floats_near(y + i * outputs, expected, outputs, tolerance);
        }
        free(y);
        free(batch);
    }
    fp_network_free(net);
}

static void check_builder(fp_builder *builder, const float *x, size_t rows, const float *expected) {
    EACH_BACKEND(on) { check(build_on(builder, on), x, rows, expected, 0); }
    fp_builder_free(builder);
}

static void add_uniform_dense(fp_builder *builder, size_t inputs, size_t outputs, float weight,
                              float bias) {
    float *weights = filled_floats(inputs * outputs, weight);
    float *biases = filled_floats(outputs, bias);
    ASSERT_OK(fp_builder_add_dense(builder, inputs, outputs, weights, biases, NULL, 0));
    free(weights);
    free(biases);
}

static fp_builder *uniform_dense(size_t inputs, size_t outputs, float weight, float bias) {
    fp_builder *builder = new_builder(inputs);
    add_uniform_dense(builder, inputs, outputs, weight, bias);
    return builder;
}

static void check_gemm(gemm_recipe recipe, const float *x, const float *expected) {
    const message model = gemm_model(recipe);
    EACH_BACKEND(on) {
        fp_network *net = NULL;
        ASSERT_OK(load_message(&model, on, &net));
        check(net, x, 1, expected, 0);
    }
}

static float activate_one(const char *activation, const backend *on, float x) {
    fp_network *net = activation_network(activation, 1, on);
    float y = NAN;
    ASSERT_OK(fp_forward(net, &x, 1, &y));
    fp_network_free(net);
    return y;
}

TEST(softmax_is_shifted_for_each_row) {
    EACH_BACKEND(on) {
        check(activation_network("softmax", 3, on), FLOATS(200, 199, -200, -500, -501, -900), 2,
              FLOATS(0.731059F, 0.268941F, 0, 0.731059F, 0.268941F, 0), 1e-6);
    }
}

TEST(sigmoid_keeps_its_range_and_its_tail) {
    static float x[20001];
    for (size_t i = 0; i < COUNT_OF(x); i++) {
        x[i] = (float)i / 100 - 100;
    }
    EACH_BACKEND(on) {
        assert_floats_near(FLOATS(activate_one("sigmoid", on, -17.5F) / 2.5110e-8F), FLOATS(1), 1,
                           1e-5);
        fp_network *net = activation_network("sigmoid", 1, on);
        float *y = forward_to_new(net, x, COUNT_OF(x));
        for (size_t i = 0; i < COUNT_OF(x); i++) {
            assert_true(y[i] >= 0 && y[i] <= 1);
        }
        free(y);
        fp_network_free(net);
    }
}

TEST(no_exponential_overflows_inside_an_activation) {
    EACH_BACKEND(on) {
        check(activation_network("gelu_tanh", 2, on), FLOATS(12, -15), 1, FLOATS(12, 0), 0);
        check(activation_network("softplus", 1, on), FLOATS(120), 1, FLOATS(120), 0);
        assert_floats_near(FLOATS(activate_one("softplus", on, -30) / 9.3576e-14F), FLOATS(1), 1,
                           1e-5);
        check(activation_network("sigmoid", 4, on), FLOATS(800, -800, INFINITY, -INFINITY), 1,
              FLOATS(1, 0, 1, 0), 0);
    }
}

TEST(nan_survives_and_stays_in_its_row) {
    const char *const activations[] = {"relu", "clip:0:6"};
    for (size_t i = 0; i < COUNT_OF(activations); i++) {
        fp_builder *builder = uniform_dense(1, 1, 1, 0);
        ASSERT_OK(fp_builder_add_activation(builder, activations[i]));
        check_builder(builder, FLOATS(NAN, -2, 3), 3, FLOATS(NAN, 0, 3));
    }
}

/* Whether this thread flushes subnormal results. */
static bool flushes(void) {
    volatile float smallest = FLT_MIN;
    return smallest / 2 == 0;
}

TEST(the_hosts_traps_and_modes_are_respected) {
    enum { ROWS = 3001 };
    const char *const activations[] = {"sigmoid", "gelu_tanh", "softplus", "log_softmax",
                                       "l2_normalize"};
    random_source random = {1};
    float *x = random_floats(&random, ROWS * 5, 1e4F);
    float *y = filled_floats(ROWS * 3, 0);
    int32_t *classes = must_allocate(ROWS, sizeof *classes);
    for (size_t i = 0; i < COUNT_OF(activations); i++) {
        fp_builder *builder = random_chain(&random, (size_t[]){5, 37, 3}, 3, activations[i]);
        EACH_BACKEND(on) {
            const backend threaded = {on->engine, on->isa, 2};
            fp_network *calm = build_on(builder, &threaded);
            for (size_t rows = 1; rows <= ROWS; rows += ROWS - 1) {
                float *expected = forward_to_new(calm, x, rows);
                feclearexcept(FE_ALL_EXCEPT);
                fesetround(FE_UPWARD);
                set_traps(true);
                const int traps = enabled_traps();
                fp_network *net = build_on(builder, &threaded);
                ASSERT_OK(fp_forward(net, x, rows, y));
                ASSERT_OK(fp_predict(net, x, rows, classes));
                const bool is_unchanged = fegetround() == FE_UPWARD && enabled_traps() == traps &&
                                          fetestexcept(FE_ALL_EXCEPT) == 0;
                set_traps(false);
                fesetround(FE_TONEAREST);
                assert_true(is_unchanged);
                assert_false(flushes());
                assert_memory_equal(y, expected, rows * 3 * sizeof *y);
                free(expected);
                fp_network_free(net);
            }
            fp_network_free(calm);
        }
        fp_builder_free(builder);
    }
    free(classes);
    free(x);
    free(y);
}

TEST(a_constant_feature_gives_zero) {
    fp_builder *builder = new_builder(1);
    ASSERT_OK(fp_builder_add_min_max(builder, 1, FLOATS(3), FLOATS(3)));
    check_builder(builder, FLOATS(3), 1, FLOATS(0));
}

TEST(a_scaler_is_not_folded_into_the_weights) {
    check_gemm((gemm_recipe){1, 1, FLOATS(0.3F), 1, .scaler = FLOATS(1.7e9F, 1.0F / 128)},
               FLOATS(1700000128.0F), FLOATS(0.3F));
}

TEST(square_weights_keep_their_orientation) {
    check_gemm((gemm_recipe){2, 2, FLOATS(1, 2, 3, 4), 4, .is_transposed = true}, FLOATS(1, 10),
               FLOATS(21, 43));
    check_gemm((gemm_recipe){2, 2, FLOATS(1, 2, 3, 4), 4, .is_transposed = false}, FLOATS(1, 10),
               FLOATS(31, 42));
}

TEST(a_row_shaped_bias_behind_a_scaler) {
    check_gemm((gemm_recipe){1, 2, FLOATS(1, 3), 2, .bias = FLOATS(5, 6), .scaler = FLOATS(1, 2)},
               FLOATS(2), FLOATS(7, 12));
}

TEST(column_major_input) {
    fp_builder *builder = new_builder(2);
    ASSERT_OK(fp_builder_add_dense(builder, 2, 1, FLOATS(1, 10), NULL, NULL, 0));
    EACH_BACKEND(on) {
        fp_network *net = build_on(builder, on);
        float y[3];
        ASSERT_OK(fp_forward_strided(net, NULL, FLOATS(1, 3, 5, 2, 4, 6), 1, 3, 3, y, 1, 1));
        assert_floats_near(y, FLOATS(21, 43, 65), 3, 0);
        fp_network_free(net);
    }
    fp_builder_free(builder);
}

TEST(stale_output_is_not_read_back) {
    float *ones = filled_floats(5 * 3, 1);
    float *threes = filled_floats(5 * 7, 3);
    check_builder(uniform_dense(3, 7, 1, 0), ones, 5, threes);
    free(ones);
    free(threes);
}

TEST(nothing_is_touched_past_either_end_of_a_buffer) {
    const size_t span = 65536;
    const size_t floats = span / sizeof(float);
    char *memory = reserve_pages(5 * span);
    float *x = (float *)(void *)(memory + span);
    float *y = (float *)(void *)(memory + 3 * span);
    open_pages(x, span);
    open_pages(y, span);
    const size_t batches[] = {1, 2, 5, 15, 16, 17, 33, 67};
    for (size_t width = 1; width < 36; width += test_stride()) {
        fp_builder *builder = uniform_dense(width, width, 1, 2);
        EACH_BACKEND(on) {
            fp_network *nets[] = {build_on(builder, on), activation_network("cos", width, on)};
            for (size_t i = 0; i < 2 * COUNT_OF(batches); i++) {
                const size_t rows = batches[i / 2];
                const size_t last = floats - rows * width;
                ASSERT_OK(fp_forward(nets[i % 2], x, rows, y));
                ASSERT_OK(fp_forward(nets[i % 2], x + last, rows, y + last));
                ASSERT_OK(fp_forward_strided(nets[i % 2], NULL, x + last, 1, (ptrdiff_t)rows, rows,
                                             y + last, 1, (ptrdiff_t)rows));
                assert_floats_near(&y[floats - 1], FLOATS(i % 2 == 0 ? 2 : 1), 1, 1e-6);
            }
            fp_network_free(nets[0]);
            fp_network_free(nets[1]);
        }
        fp_builder_free(builder);
    }
    release_pages(memory, 5 * span);
}

TEST(a_result_does_not_depend_on_the_batch) {
    const size_t batches[] = {1, 2, 17, 1000};
    float *x = filled_floats(1000 * 64, 1);
    for (size_t i = 0; i < 1000 * 64; i += 2) {
        x[i] = i % 4 == 0 ? 1e8F : -1e8F;
    }
    fp_builder *builder = uniform_dense(64, 1, 1, 0);
    fp_network *first = build_on(builder, all_backends());
    float *alone = forward_to_new(first, x, 1);
    EACH_BACKEND(on) {
        fp_network *net = build_on(builder, on);
        for (size_t i = 0; i < COUNT_OF(batches) && is_fused(on); i++) {
            float *y = forward_to_new(net, x, batches[i]);
            for (size_t row = 0; row < batches[i]; row++) {
                assert_memory_equal(&y[row], alone, sizeof *y);
            }
            free(y);
        }
        fp_network_free(net);
    }
    free(alone);
    free(x);
    fp_network_free(first);
    fp_builder_free(builder);
}

TEST(no_size_wraps_at_32_bits) {
    /* Emulators and sanitizers would take minutes over the full count. */
    const size_t rows = ((size_t)1 << (test_stride() > 1 ? 11 : 21)) + 1;
    float *x = filled_floats(rows, 0);
    for (size_t row = 0; row < rows; row++) {
        x[row] = (float)(row % 7);
    }
    const size_t far = (size_t)1 << 30;
    const size_t reach = 2 * far * sizeof(float) + 65536;
    float *sparse = (float *)(void *)reserve_pages(reach);
    for (size_t row = 0; row < 3; row++) {
        open_pages(sparse + row * far, 65536);
        sparse[row * far] = (float)row + 1;
    }
    fp_builder *builder = uniform_dense(1, 1024, 1, 0);
    add_uniform_dense(builder, 1024, 1, 1.0F / 1024, 0);
    EACH_BACKEND(on) {
        fp_network *net = build_on(builder, &(backend){on->engine, on->isa, 2});
        float *y = forward_to_new(net, x, rows);
        assert_int_equal(memcmp(x, y, rows * sizeof *x), 0);
        ASSERT_OK(fp_forward_strided(net, NULL, sparse, (ptrdiff_t)far, 1, 3, sparse + 1,
                                     (ptrdiff_t)far, 1));
        assert_floats_near(FLOATS(sparse[1], sparse[far + 1], sparse[2 * far + 1]), FLOATS(1, 2, 3),
                           3, 0);
        ASSERT_OK(fp_forward_strided(net, NULL, sparse, (ptrdiff_t)(2 * far), 1, 2, y, 1, 1));
        assert_floats_near(y, FLOATS(1, 3), 2, 0);
        sparse[1] = sparse[far + 1] = sparse[2 * far + 1] = 0;
        free(y);
        fp_network_free(net);
    }
    fp_builder_free(builder);
    release_pages(sparse, reach);
    free(x);
}

TEST(subnormals_never_reach_the_arithmetic) {
    float *ones = filled_floats(64, 1);
    check_builder(uniform_dense(64, 64, 1e-40F, 1), ones, 1, ones);
    /* It is the flushing that keeps the speed, and this shows it. */
    check_builder(uniform_dense(1, 1, 1e-40F, 0), FLOATS(1e30F), 1, FLOATS(0));
    free(ones);
}

TEST(numbers_do_not_follow_the_locale) {
    const char json[] = "{\"layers\": [{\"weights\": [[0.5]], \"bias\": [0.25], \"activation\": "
                        "\"leaky_relu:0.5\"}]}";
    assert_non_null(setlocale(LC_ALL, GERMAN_LOCALE));
    assert_string_equal(localeconv()->decimal_point, ",");
    EACH_BACKEND(on) {
        fp_options *options = options_for(on);
        fp_network *typed = NULL;
        fp_network *saved = NULL;
        ASSERT_OK(fp_network_load_memory(json, strlen(json), options, &typed));
        ASSERT_OK(fp_network_save(typed, "locale.onnx"));
        ASSERT_OK(fp_network_load("locale.onnx", options, &saved));
        assert_string_equal(fp_network_step_activation(saved, 0), "leaky_relu:0.5");
        check(typed, FLOATS(3), 1, FLOATS(1.75F), 0);
        check(saved, FLOATS(3), 1, FLOATS(1.75F), 0);
        fp_options_free(options);
    }
    assert_non_null(setlocale(LC_ALL, "C"));
}

TEST(declared_sizes_neither_wrap_nor_explode) {
    const uint64_t sides[] = {0, (uint64_t)1 << 32, 30000};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const message model =
            gemm_model((gemm_recipe){sides[i], sides[i], FLOATS(0), .weight_count = 0});
        fp_network *net = NULL;
        const fp_status status = load_message(&model, all_backends(), &net);
        assert_true(status != FWDPROP_OK && status != FWDPROP_ERROR_MEMORY);
        assert_null(net);
        assert_true(strlen(fp_last_error()) > 0);
    }
}

RUN_TESTS(cmocka_unit_test(softmax_is_shifted_for_each_row),
          cmocka_unit_test(sigmoid_keeps_its_range_and_its_tail),
          cmocka_unit_test(no_exponential_overflows_inside_an_activation),
          cmocka_unit_test(nan_survives_and_stays_in_its_row),
          cmocka_unit_test(the_hosts_traps_and_modes_are_respected),
          cmocka_unit_test(a_constant_feature_gives_zero),
          cmocka_unit_test(a_scaler_is_not_folded_into_the_weights),
          cmocka_unit_test(square_weights_keep_their_orientation),
          cmocka_unit_test(a_row_shaped_bias_behind_a_scaler), cmocka_unit_test(column_major_input),
          cmocka_unit_test(stale_output_is_not_read_back),
          cmocka_unit_test(nothing_is_touched_past_either_end_of_a_buffer),
          cmocka_unit_test(a_result_does_not_depend_on_the_batch),
          cmocka_unit_test(no_size_wraps_at_32_bits),
          cmocka_unit_test(subnormals_never_reach_the_arithmetic),
          cmocka_unit_test(numbers_do_not_follow_the_locale),
          cmocka_unit_test(declared_sizes_neither_wrap_nor_explode))
