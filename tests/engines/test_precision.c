/* int16 and int8, on every integer kernel that this machine can run. */
#include "engines/random_graph.h"
#include "model/activation.h"
#include "support/reference.h"

#include <inttypes.h>
#include <math.h>

static const struct {
    const char *name;
    double error; /* of one layer, relative to the length of a row of results */
} PRECISIONS[] = {{"int16", 1e-3}, {"int8", 4e-2}};

static const char *const UNITS[] = {"avx512", "avx512-nodot", "avx2",    "avx2-nodot",
                                    "neon",   "neon-nodot",   "portable"};

static bool is_present(const char *unit) {
    fp_options *options = NULL;
    ASSERT_OK(fp_options_create(&options));
    const bool present = fp_options_set_isa(options, unit) == FWDPROP_OK;
    fp_options_free(options);
    return present;
}

static void assert_same(const float *a, const float *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (a[i] != b[i] && !(isnan(a[i]) && isnan(b[i]))) {
            FAIL("result %zu is %a in one run and %a in another", i, a[i], b[i]);
        }
    }
}

/* The results, once they are the same for every kernel, batch size and thread count. */
static float *run_everywhere(const char *precision, const fpi_model *model, const float *x,
                             size_t rows) {
    const size_t width = fpi_model_output_width(model);
    float *first = NULL;
    for (size_t u = 0; u < COUNT_OF(UNITS); u++) {
        if (!is_present(UNITS[u])) {
            continue;
        }
        fp_network *net = network_at(precision, model, &(backend){"auto", UNITS[u], 1 + u % 3});
        assert_string_not_equal(fp_network_step_precision(net, fp_network_step_count(net) - 1),
                                "float32");
        first = first != NULL ? first : forward_to_new(net, x, rows);
        for (size_t batch = rows; batch > 0; batch = batch * 2 / (2 + test_stride())) {
            float *y = forward_to_new(net, x + (rows - batch) * model->input_width, batch);
            assert_same(y, first + (rows - batch) * width, batch * width);
            free(y);
        }
        fp_network_free(net);
    }
    return first;
}

/* A row of the reference that is not finite must be NaN throughout. Clears the model. */
static void check(fpi_model *model, const float *x, size_t rows, double error_scale) {
    const size_t width = fpi_model_output_width(model);
    float *expected = filled_floats(rows * width, 0);
    reference_forward(model, x, rows, expected);
    for (size_t p = 0; p < COUNT_OF(PRECISIONS); p++) {
        float *y = run_everywhere(PRECISIONS[p].name, model, x, rows);
        for (size_t row = 0; row < rows; row++) {
            double error = 0;
            double size = 0;
            bool is_all_nan = true;
            for (size_t i = row * width; i < (row + 1) * width; i++) {
                error += pow((double)y[i] - expected[i], 2);
                size += pow(expected[i], 2);
                is_all_nan = is_all_nan && isnan(y[i]);
            }
            if (isfinite(size) ? !(sqrt(error) <= error_scale * PRECISIONS[p].error * sqrt(size))
                               : !is_all_nan) {
                FAIL("%s, %zu to %zu: row %zu is off by %g of %g", PRECISIONS[p].name,
                     model->input_width, width, row, sqrt(error), sqrt(size));
            }
        }
        free(y);
    }
    free(expected);
    fpi_model_clear(model);
}

static fpi_model one_layer(random_source *random, size_t depth, size_t neurons) {
    fpi_model model = {0};
    ASSERT_OK(fpi_model_init(&model, depth));
    add_random_dense(random, &model, FPI_INPUT_VALUE, neurons);
    return model;
}

TEST(shapes_around_every_edge) {
    const size_t shapes[][2] = {{1025, 70}, {48, 520},   {49, 497},  {63, 400},
                                {257, 64},  {129, 129},  {100, 177}, {1024, 65},
                                {1039, 81}, {2100, 113}, {530, 530}};
    random_source random = {1};
    for (size_t i = 0; i < COUNT_OF(shapes); i += test_stride()) {
        fpi_model model = one_layer(&random, shapes[i][0], shapes[i][1]);
        model.steps->activation.kind = i % 2 == 0 ? FPI_RELU : FPI_IDENTITY;
        const size_t rows = 13 + random_below(&random, 100 / test_stride());
        float *x = random_floats(&random, rows * model.input_width, 2);
        check(&model, x, rows, 1);
        free(x);
    }
}

TEST(groups) {
    const size_t shapes[][4] = {{1, 7, 100, 170},
                                {3, 3, 1030, 70},
                                {2, 10, 1030, 65}}; /* matrices, groups, depth, neurons */
    random_source random = {2};
    for (size_t i = 0; i < COUNT_OF(shapes); i += test_stride()) {
        const size_t *shape = shapes[i];
        fpi_model model = {0};
        ASSERT_OK(fpi_model_init(&model, shape[1] * shape[2]));
        float *numbers = random_floats(&random, shape[0] * shape[2] * shape[3], 1);
        const fpi_given_weights given = {
            {numbers, FPI_FLOAT32}, false, shape[0], shape[2], shape[3]};
        ASSERT_OK(fpi_model_add_weighted(&model, FPI_STEP_DENSE, FPI_INPUT_VALUE, &given,
                                         &(fpi_weights *){NULL}, numbers));
        float *x = random_floats(&random, 9 * model.input_width, 1);
        check(&model, x, 9, 1);
        free(x);
        free(numbers);
    }
}

/* Values and weights that are parallel make the largest sum. */
TEST(sums_never_overflow) {
    const size_t depths[] = {1024, 256, 70000};
    random_source random = {3};
    for (size_t i = 0; i < COUNT_OF(depths); i += test_stride()) {
        const size_t depth = depths[i];
        fpi_model model = one_layer(&random, depth, 64);
        for (size_t k = 0; k < depth * 64; k++) {
            model.steps->weights->numbers[k] = k % 2 == 0 ? 0.3F : -0.3F;
        }
        float *x = filled_floats(3 * depth, 7);
        for (size_t k = 0; k < depth; k++) {
            x[depth + k] = -7;
            x[2 * depth + k] = k == 5 ? 1.0F : 0.0F;
        }
        check(&model, x, 3, 2);
        free(x);
    }
}

TEST(any_size_of_input_and_nothing_leaves_its_row) {
    const float sizes[] = {1e36F, 1, 1e20F, 0, 1e-15F, 1e-24F, 1, 1, 1, 1};
    random_source random = {4};
    fpi_model model = one_layer(&random, 200, 100);
    memset(model.steps->bias, 0, 100 * sizeof(float));
    float x[COUNT_OF(sizes)][200];
    for (size_t row = 0; row < COUNT_OF(sizes); row++) {
        random_fill(&random, x[row], 200, sizes[row]);
    }
    x[1][199] = NAN;
    x[6][0] = INFINITY;
    x[8][190] = -INFINITY;
    check(&model, x[0], COUNT_OF(sizes), 1);
}

TEST(features_of_unlike_scales_are_balanced) {
    random_source random = {5};
    fpi_model model = one_layer(&random, 150, 120);
    float *x = random_floats(&random, 8 * 150, 1);
    for (size_t k = 0; k < 150; k++) {
        const float unit = powf(10, (float)(k % 13) - 6);
        for (size_t i = 0; i < 120; i++) {
            model.steps->weights->numbers[k * 120 + i] /= unit;
            x[i % 8 * 150 + k] *= i < 8 ? unit : 1;
        }
    }
    check(&model, x, 8, 1);
    free(x);
}

TEST(whole_numbers_are_multiplied_exactly) {
    const float bounds[][2] = {{-128, 127}, {0, 255}, {-255, 255}};
    random_source random = {6};
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        fpi_model model = {0};
        ASSERT_OK(fpi_model_init(&model, 70));
        ASSERT_OK(
            fpi_model_add_activation(&model, model.output, (fpi_activation){.kind = FPI_ROUND}));
        ASSERT_OK(fpi_model_add_activation(&model, model.output,
                                           (fpi_activation){FPI_CLIP, bounds[i][0], bounds[i][1]}));
        float *weights = random_floats(&random, 70 * 20, 140);
        for (size_t k = 0; k < 70 * 20; k++) {
            weights[k] = fmaxf(fminf(roundf(weights[k]), 127), -128);
        }
        ASSERT_OK(fpi_model_add_dense(&model, model.output, 20,
                                      (fpi_float_array){weights, FPI_FLOAT32}, false, NULL));
        float *x = random_floats(&random, 11 * 70, 300);
        check(&model, x, 11, 0);
        free(x);
        free(weights);
    }
}

TEST(cheaper_activations_keep_their_bound_and_their_limits) {
    const fpi_activation_kind kinds[] = {FPI_SIGMOID, FPI_TANH, FPI_ELU, FPI_SILU};
    float x[4000] = {NAN, INFINITY, -INFINITY, 0, 1e-20F, -1e-6F, 3e38F, -3e38F};
    for (size_t i = 8; i < COUNT_OF(x); i++) {
        x[i] = powf(((float)i - 2000) / 400, 3);
    }
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        fpi_model model = {0};
        ASSERT_OK(fpi_model_init(&model, 1));
        ASSERT_OK(fpi_model_add_activation(&model, model.output, fpi_activation_of(kinds[k])));
        EACH_BACKEND(on) {
            if (!is_fused(on)) {
                continue;
            }
            fp_network *net = network_at("int16", &model, on);
            float *y = forward_to_new(net, x, COUNT_OF(x));
            for (size_t i = 0; i < COUNT_OF(x); i++) {
                const double exact = reference_function(model.steps->activation, x[i]);
                if (y[i] != exact && !(isnan(y[i]) && isnan(exact)) &&
                    !(fabs(y[i] - exact) <=
                      fmin(1e-3 * fabs(exact) + 1e-35, 1.2e-4 * fmax(1, fabs(exact))))) {
                    FAIL("activation %zu of %g is %g, not %g", k, x[i], y[i], exact);
                }
            }
            free(y);
            fp_network_free(net);
        }
        fpi_model_clear(&model);
    }
}

/* A change here changes users' results, and belongs in the changelog. */
TEST(the_bits_are_the_same_on_every_machine) {
    const uint64_t expected[] = {0x39af61962f869fb9U, 0xe4a9c4d36e203329U};
    random_source random = {7};
    fpi_model model = one_layer(&random, 1100, 150);
    model.steps->activation.kind = FPI_RELU;
    add_random_dense(&random, &model, model.output, 130);
    float *x = random_floats(&random, 7 * 1100, 1);
    for (size_t p = 0; p < COUNT_OF(PRECISIONS); p++) {
        float *y = run_everywhere(PRECISIONS[p].name, &model, x, 7);
        uint64_t digest = 0;
        for (size_t i = 0; i < 7 * 130; i++) {
            uint32_t bits = 0;
            memcpy(&bits, &y[i], sizeof bits);
            digest = (digest ^ bits) * 0x100000001b3U;
        }
        free(y);
        if (digest != expected[p]) {
            FAIL("%s gives the digest 0x%016" PRIx64, PRECISIONS[p].name, digest);
        }
    }
    free(x);
    fpi_model_clear(&model);
}

TEST(small_layers_stay_float32_and_blas_refuses) {
    random_source random = {8};
    fp_builder *builder = random_chain(&random, (size_t[]){8, 200, 200, 4}, 4, "tanh");
    fp_options *options = NULL;
    fp_network *net = NULL;
    ASSERT_OK(fp_options_create(&options));
    ASSERT_FAILS(fp_options_set_precision(options, "int4"), FWDPROP_ERROR_ARGUMENT, "int16, int8");
    ASSERT_OK(fp_options_set_precision(options, "int8"));
    ASSERT_OK(fp_builder_build(builder, options, &net));
    assert_string_equal(fp_network_precision(net), "int8");
    for (size_t i = 0; i < 3; i++) {
        assert_string_equal(fp_network_step_precision(net, i), i == 1 ? "int8" : "float32");
    }
    assert_string_equal(fp_network_engine(net, 100000), "fused");
    fp_network_free(net);
    if (HAS_BLAS) {
        ASSERT_OK(fp_options_set_engine(options, "blas"));
        ASSERT_FAILS(fp_builder_build(builder, options, &net), FWDPROP_ERROR_ARGUMENT,
                     "blas engine has no int8");
    }
    fp_options_free(options);
    fp_builder_free(builder);
}

RUN_TESTS(cmocka_unit_test(cheaper_activations_keep_their_bound_and_their_limits),
          cmocka_unit_test(shapes_around_every_edge), cmocka_unit_test(groups),
          cmocka_unit_test(sums_never_overflow),
          cmocka_unit_test(any_size_of_input_and_nothing_leaves_its_row),
          cmocka_unit_test(features_of_unlike_scales_are_balanced),
          cmocka_unit_test(whole_numbers_are_multiplied_exactly),
          cmocka_unit_test(the_bits_are_the_same_on_every_machine),
          cmocka_unit_test(small_layers_stay_float32_and_blas_refuses))
