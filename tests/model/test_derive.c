/* Derivatives against differences of the double-precision reference. */
#include "api/objects.h"
#include "engines/random_graph.h"
#include "support/reference.h"

#include <math.h>

enum { WIDEST = 200, MOST_CHOSEN = 6, ROWS = 20 };

typedef struct {
    const fp_network *net;
    size_t inputs;
    size_t outputs;
    size_t chosen[WIDEST];
    size_t count;
    float x[2 * WIDEST]; /* and then a vector */
} trial;

static fp_network *derived(const trial *t, fp_derivative kind, unsigned flags) {
    fp_network *net = NULL;
    ASSERT_OK(fp_network_derive(t->net, kind, t->chosen, t->count, flags, &net));
    return net;
}

/* By the input `column`. False if the two sides differ, as at a kink. */
static bool differences(const fpi_model *model, const float *x, size_t column, double *slopes) {
    const double step = 1e-6;
    double at[2 * WIDEST];
    double y[3][WIDEST];
    for (size_t i = 0; i < model->input_width; i++) {
        at[i] = x[i];
    }
    for (int side = 0; side < 3; side++) {
        at[column] = x[column] + (side - 1) * step;
        reference_row(model, at, y[side]);
    }
    bool is_smooth = true;
    for (size_t i = 0; i < fpi_model_output_width(model); i++) {
        slopes[i] = (y[2][i] - y[0][i]) / (2 * step);
        is_smooth &= fabs(y[2][i] - 2 * y[1][i] + y[0][i]) / step < 1e-4;
    }
    return is_smooth;
}

/* The row alone, in a batch, and after saving gives the same bits. Frees the network. */
static float *run(fp_network *net, const float *row) {
    const size_t inputs = fp_network_input_width(net);
    const size_t outputs = fp_network_output_width(net);
    float *x = filled_floats(ROWS * inputs, 0);
    memcpy(x + (ROWS - 1) * inputs, row, inputs * sizeof *x);
    float *one = forward_to_new(net, row, 1);
    float *many = forward_to_new(net, x, ROWS);
    assert_floats_near(many + (ROWS - 1) * outputs, one, outputs,
                       strcmp(fp_network_engine(net, ROWS), "fused") == 0 ? 0 : 1e-4);

    void *bytes = NULL;
    size_t size = 0;
    fp_network *loaded = NULL;
    ASSERT_OK(fp_network_save_memory(net, &bytes, &size));
    ASSERT_OK(fp_network_load_memory(bytes, size, NULL, &loaded));
    ASSERT_OK(fp_forward(loaded, row, 1, many));
    assert_floats_near(many, one, outputs, 1e-4);
    fp_network_free(loaded);
    fp_buffer_free(bytes);
    fp_network_free(net);
    free(many);
    free(x);
    return one;
}

static void assert_close(float actual, double expected, const char *what, int seed) {
    if (!(fabs(actual - expected) <= 3e-4 * fmax(1, fabs(expected)))) {
        FAIL("trial %d: the %s has %g, not %g", seed, what, actual, expected);
    }
}

/* Returns whether the model is smooth there. */
static bool check_first(const trial *t, const fpi_model *model, int seed) {
    static double slopes[WIDEST][WIDEST];
    for (size_t j = 0; j < t->count; j++) {
        if (!differences(model, t->x, t->chosen[j], slopes[j])) {
            return false;
        }
    }
    const float *vector = t->x + t->inputs;
    float *value = forward_to_new(t->net, t->x, 1);
    float *by_row = run(derived(t, FWDPROP_JACOBIAN, 0), t->x);
    float *by_column = run(
        derived(t, FWDPROP_JACOBIAN, FWDPROP_DERIVE_COLUMN_MAJOR | FWDPROP_DERIVE_WITHOUT_VALUE),
        t->x);
    float *vjp = run(derived(t, FWDPROP_VJP, 0), t->x);
    float *jvp = run(derived(t, FWDPROP_JVP, FWDPROP_DERIVE_WITHOUT_VALUE), t->x);
    assert_floats_near(by_row, value, t->outputs, 1e-4);
    assert_floats_near(vjp, value, t->outputs, 1e-4);
    double by_vector[WIDEST] = {0};
    for (size_t j = 0; j < t->count; j++) {
        double sum = 0;
        for (size_t i = 0; i < t->outputs; i++) {
            assert_close(by_row[t->outputs + i * t->count + j], slopes[j][i], "Jacobian", seed);
            assert_close(by_column[j * t->outputs + i], slopes[j][i], "transposed Jacobian", seed);
            sum += vector[i] * slopes[j][i];
            by_vector[i] += vector[j] * slopes[j][i];
        }
        assert_close(vjp[t->outputs + j], sum, "VJP", seed);
    }
    for (size_t i = 0; i < t->outputs; i++) {
        assert_close(jvp[i], by_vector[i], "JVP", seed);
    }
    free(value);
    free(by_row);
    free(by_column);
    free(vjp);
    free(jvp);
    return true;
}

/* Against differences of the gradient, which has just been checked. */
static void check_second(const trial *t, int seed) {
    fp_network *gradient = derived(t, FWDPROP_VJP, FWDPROP_DERIVE_WITHOUT_VALUE);
    const size_t first = seed % 2 == 0 ? t->outputs : 0;
    float *hessian =
        run(derived(t, FWDPROP_HESSIAN, first > 0 ? 0 : FWDPROP_DERIVE_WITHOUT_VALUE), t->x);
    for (size_t j = 0; j < t->count; j++) {
        double slopes[WIDEST];
        const bool is_smooth = differences(&gradient->model, t->x, t->chosen[j], slopes);
        for (size_t i = 0; i < t->count && is_smooth; i++) {
            assert_close(hessian[first + j * t->count + i], slopes[i], "Hessian", seed);
        }
    }
    free(hessian);
    fp_network_free(gradient);
}

TEST(random_graphs) {
    size_t backends = 0;
    EACH_BACKEND(on) { backends++; }
    int smooth = 0;
    int trials = 0;
    for (int seed = 0; seed < 600; seed += (int)test_stride(), trials++) {
        random_source random = {(uint64_t)seed};
        fpi_model model = {0};
        random_graph(&random, &model);
        fp_network *net = network_of(&model, all_backends() + random_below(&random, backends));
        trial t = {net, model.input_width, fpi_model_output_width(&model), .count = 0};
        const size_t start = random_below(&random, t.inputs);
        for (; t.count < t.inputs && t.count < MOST_CHOSEN; t.count++) {
            t.chosen[t.count] = (start + t.inputs - t.count) % t.inputs;
        }
        random_fill(&random, t.x, COUNT_OF(t.x), 2);
        if (check_first(&t, &model, seed)) {
            check_second(&t, seed);
            smooth++;
        }
        fp_network_free(net);
        fpi_model_clear(&model);
    }
    assert_true(10 * smooth > 9 * trials);
}

static void assert_derivative(const char *activation, fp_derivative kind, float x, float expected) {
    fp_network *net = activation_network(activation, 1, all_backends());
    fp_network *derivative = NULL;
    float result = 0;
    ASSERT_OK(fp_network_derive(net, kind, NULL, 0, FWDPROP_DERIVE_WITHOUT_VALUE, &derivative));
    ASSERT_OK(fp_forward(derivative, FLOATS(x, 1), 1, &result));
    if (!(fabsf(result - expected) < 1e-6F)) {
        FAIL("derivative %d of %s at %g is %g, not %g", kind, activation, x, result, expected);
    }
    fp_network_free(derivative);
    fp_network_free(net);
}

TEST(saturation_gives_limits_and_never_nan) {
    const char *const names[] = {"sigmoid",  "tanh", "softsign", "erf",       "hard_sigmoid",
                                 "clip:0:6", "relu", "elu",      "gelu",      "gelu_tanh",
                                 "silu",     "mish", "softplus", "hard_swish"};
    const size_t flat_on_both_sides = 6;
    const float sizes[] = {1e4F, 1e30F, INFINITY};
    for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(sizes); i++) {
        const size_t name = i / COUNT_OF(sizes);
        const float size = sizes[i % COUNT_OF(sizes)];
        assert_derivative(names[name], FWDPROP_JACOBIAN, -size, 0);
        assert_derivative(names[name], FWDPROP_JACOBIAN, size,
                          name >= flat_on_both_sides ? 1.0F : 0.0F);
        assert_derivative(names[name], FWDPROP_HESSIAN, -size, 0);
        assert_derivative(names[name], FWDPROP_HESSIAN, size, 0);
    }
}

TEST(kinks_are_as_in_pytorch) {
    assert_derivative("relu", FWDPROP_JACOBIAN, 0, 0);
    assert_derivative("abs", FWDPROP_JACOBIAN, 0, 0);
    assert_derivative("leaky_relu:0.25", FWDPROP_JACOBIAN, 0, 0.25F);
    assert_derivative("elu:0.5", FWDPROP_JACOBIAN, 0, 0.5F);
    assert_derivative("clip:0:6", FWDPROP_JACOBIAN, 6, 1);
    assert_derivative("floor", FWDPROP_JACOBIAN, 1, 0);
}

TEST(refusals) {
    fp_network *net = activation_network("tanh", 2000, all_backends());
    fp_network *out = NULL;
    ASSERT_FAILS(fp_network_derive(net, FWDPROP_JACOBIAN, NULL, 0, 0, &out), FWDPROP_ERROR_LIMIT,
                 "too large");
    ASSERT_FAILS(fp_network_derive(net, FWDPROP_VJP, (size_t[]){1, 1}, 2, 0, &out),
                 FWDPROP_ERROR_ARGUMENT, "twice");
    ASSERT_FAILS(fp_network_derive(net, FWDPROP_HESSIAN, (size_t[]){2000}, 1, 0, &out),
                 FWDPROP_ERROR_ARGUMENT, "not among");
    ASSERT_FAILS(fp_network_derive(net, FWDPROP_VJP, NULL, 0, 4, &out), FWDPROP_ERROR_ARGUMENT,
                 "unknown");
    assert_null(out);
    fp_network_free(net);
}

RUN_TESTS(cmocka_unit_test(random_graphs), cmocka_unit_test(saturation_gives_limits_and_never_nan),
          cmocka_unit_test(kinks_are_as_in_pytorch), cmocka_unit_test(refusals))
