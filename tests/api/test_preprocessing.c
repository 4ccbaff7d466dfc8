/* The first steps in float64, categories and curves: as built, and after saving. */
#include "support/tables.h"

#include <math.h>
#include <stdio.h>

/* Frees the network. Saving the copy gives the same bytes. */
static fp_network *reloaded(fp_network *net, const backend *on) {
    void *bytes[2] = {NULL};
    size_t sizes[2] = {0};
    ASSERT_OK(fp_network_save_memory(net, &bytes[0], &sizes[0]));
    fp_network_free(net);
    fp_options *options = options_for(on);
    ASSERT_OK(fp_network_load_memory(bytes[0], sizes[0], options, &net));
    ASSERT_OK(fp_network_save_memory(net, &bytes[1], &sizes[1]));
    assert_int_equal(sizes[0], sizes[1]);
    assert_memory_equal(bytes[0], bytes[1], sizes[0]);
    fp_buffer_free(bytes[0]);
    fp_buffer_free(bytes[1]);
    fp_options_free(options);
    return net;
}

/* Repeats the first `count` rows of `x`, so that both layouts come up. Frees the builder. */
static void check(fp_builder *builder, const double *x, size_t count, const float *expected) {
    enum { ROWS = 120, WIDEST = 4 };
    EACH_BACKEND(on) {
        fp_network *net = build_on(builder, on);
        const size_t inputs = fp_network_input_width(net);
        const size_t outputs = fp_network_output_width(net);
        double many[ROWS * WIDEST];
        for (size_t i = 0; i < ROWS * inputs; i++) {
            many[i] = x[i % (count * inputs)];
        }
        fp_table *table = new_table(ROWS);
        ASSERT_OK(
            fp_table_add_columns(table, FWDPROP_FLOAT64, many, inputs, (ptrdiff_t)inputs * 8, 8));
        float y[3][ROWS * WIDEST];
        ASSERT_OK(run_table(net, table, count, y[0]));
        assert_floats_near(y[0], expected, count * outputs, 1e-6);
        net = reloaded(net, on);
        ASSERT_OK(run_table(net, table, ROWS, y[1]));
        float *stages[16] = {NULL};
        stages[fp_network_step_count(net) - 1] = y[2];
        ASSERT_OK(fp_table_trace(net, table, 0, ROWS, NULL, stages));
        for (size_t i = 0; i < ROWS / count; i++) {
            assert_floats_near(y[1] + i * count * outputs, y[0], count * outputs, 0);
        }
        assert_floats_near(y[2], y[1], ROWS * outputs, 0);
        fp_table_free(table);
        fp_network_free(net);
    }
    fp_builder_free(builder);
}

TEST(a_time_is_imputed_and_centred_before_it_is_rounded) {
    fp_builder *builder = new_builder(3);
    ASSERT_OK(fp_builder_add_columns(builder, (size_t[]){2, 0}, 2));
    size_t choice[3] = {0, fp_builder_value(builder)};
    ASSERT_OK(fp_builder_add_operation(builder, "equal", (size_t[]){choice[1], choice[1]}, 2));
    choice[0] = fp_builder_value(builder);
    ASSERT_OK(fp_builder_add_constant(builder, DOUBLES(1700000003, 1700000004), 2, &choice[2]));
    ASSERT_OK(fp_builder_add_operation(builder, "where", choice, 3));
    (void)apply(builder, "sub", DOUBLES(1700000001.5, 1700000002), 2);
    (void)apply(builder, "div", DOUBLES(2), 1);
    fp_network *net = build_on(builder, all_backends());
    assert_int_equal(fp_network_column_kind(net, 0), FWDPROP_COLUMN_NUMBER);
    assert_int_equal(fp_network_column_kind(net, 1), FWDPROP_COLUMN_UNUSED);
    assert_true(fp_network_column_is_imputed(net, 2) && !fp_network_column_is_imputed(net, 1));
    fp_network_free(net);
    check(builder, DOUBLES(1700000007, 0, 1700000000, NAN, 0, NAN), 2,
          FLOATS(-0.75F, 2.5F, 0.75F, 1));
}

TEST(so_are_products_powers_logarithms_and_bounds) {
    fp_builder *builder = new_builder(1);
    (void)apply(builder, "mul", DOUBLES(0.1), 1);
    (void)apply(builder, "add", DOUBLES(-170000000.1), 1);
    ASSERT_OK(fp_builder_add_activation(builder, "clip:0:1"));
    check(builder, DOUBLES(1700000004, 0, 2e9), 3, FLOATS(0.3F, 0, 1));

    builder = new_builder(1);
    (void)apply(builder, "min", DOUBLES(2000.00001), 1);
    (void)apply(builder, "pow", DOUBLES(-3), 1);
    ASSERT_OK(fp_builder_add_activation(builder, "log"));
    (void)apply(builder, "add", DOUBLES(3 * log(2000)), 1);
    (void)apply(builder, "mul", DOUBLES(2000 / 3e-5), 1);
    ASSERT_OK(fp_builder_add_activation(builder, "softsign"));
    check(builder, DOUBLES(2000, 3000, NAN), 3, FLOATS(0, -0.5F, NAN));
}

TEST(curves_jump_where_a_knot_repeats) {
    fp_builder *builder = new_builder(2);
    const double *x = DOUBLES(0, 1, 1, 3, 1e9, 1e9 + 4, 1e9 + 4, 1e9 + 4);
    const double *y = DOUBLES(5, 6, 10, 20, 0, 1, 1, 1);
    ASSERT_FAILS(fp_builder_add_interpolation(builder, 1, 2, DOUBLES(1, 0), y),
                 FWDPROP_ERROR_ARGUMENT, "knot 2");
    ASSERT_FAILS(fp_builder_add_interpolation(builder, 4, 2, x, y), FWDPROP_ERROR_ARGUMENT,
                 "4 curves");
    ASSERT_OK(fp_builder_add_interpolation(builder, 2, 4, x, y));
    check(builder, DOUBLES(-INFINITY, 1e9 + 1, 0.5, 1e9 + 4, 1, 0, 2, NAN, 9, INFINITY), 5,
          FLOATS(5, 0.25F, 5.5F, 1, 10, 0, 15, NAN, 20, 1));
}

TEST(ids_stay_apart_or_are_refused) {
    fp_builder *builder = new_builder(1);
    const double *ids = DOUBLES(20240617, 20240616, NAN, NAN);
    const double *results = DOUBLES(1, 2, 3, 4);
    ASSERT_FAILS(fp_builder_add_encoding(builder, ids, results, 4, NULL), FWDPROP_ERROR_ARGUMENT,
                 "twice");
    ASSERT_FAILS(fp_builder_add_encoding(builder, DOUBLES(0x1p53), results, 1, NULL),
                 FWDPROP_ERROR_LIMIT, "2^53");
    ASSERT_FAILS(fp_builder_add_encoding(builder, ids, results, 3, DOUBLES(INFINITY)),
                 FWDPROP_ERROR_UNSUPPORTED, "not finite");
    ASSERT_OK(fp_builder_add_encoding(builder, ids, results, 3, DOUBLES(7)));
    fp_network *net = reloaded(build_on(builder, all_backends()), all_backends());
    assert_int_equal(fp_network_column_kind(net, 0), FWDPROP_COLUMN_CATEGORY);
    assert_false(fp_network_rounds_input(net));
    assert_int_equal(fp_network_category_count(net, 0), 2);
    assert_true(fp_network_category_number(net, 0, 1) == 20240617);
    float x[] = {20240616.0F, 0};
    fp_table *table = new_table(1);
    ASSERT_OK(fp_table_add_columns(table, FWDPROP_FLOAT32, x, 1, 0, 0));
    ASSERT_FAILS(run_table(net, table, 1, x + 1), FWDPROP_ERROR_ARGUMENT,
                 "float32 can't tell apart");
    ASSERT_FAILS(fp_forward(net, x, 1, x + 1), FWDPROP_ERROR_ARGUMENT, "float32 can't tell apart");
    fp_table_free(table);
    fp_network_free(net);
    check(builder, DOUBLES(20240616, 20240617, 20240618, NAN), 4, FLOATS(2, 1, 7, 3));

    builder = new_builder(1);
    ASSERT_OK(fp_builder_add_activation(builder, "elu"));
    ASSERT_OK(fp_builder_add_encoding(builder, ids, results, 2, NULL));
    ASSERT_FAILS(fp_builder_build(builder, NULL, &net), FWDPROP_ERROR_UNSUPPORTED,
                 "round to float32");
    fp_builder_free(builder);
}

enum { CITIES = 3000, NEURONS = 5 };
static char cities[CITIES][8];

/* A number, and a city whose first category is dropped. Neuron j has the weight i + j for input i.
 */
static fp_network *city_network(const double *unknown, const backend *on) {
    static const char *names[CITIES];
    static double codes[CITIES];
    static float weights[CITIES][NEURONS];
    for (size_t i = 0; i < CITIES; i++) {
        (void)snprintf(cities[i], sizeof cities[i], "c%zu", i);
        names[i] = cities[i];
        codes[i] = (double)i;
        for (size_t j = 0; j < NEURONS; j++) {
            weights[i][j] = (float)(i + j);
        }
    }
    fp_builder *builder = new_builder(2);
    ASSERT_OK(fp_builder_add_columns(builder, (size_t[]){0}, 1));
    size_t parts[2] = {fp_builder_value(builder)};
    ASSERT_OK(fp_builder_add_text_encoding(builder, 1, names, codes, CITIES, unknown));
    parts[1] = apply(builder, "equal", codes + 1, CITIES - 1);
    ASSERT_OK(fp_builder_add_operation(builder, "concat", parts, 2));
    ASSERT_OK(fp_builder_add_dense(builder, CITIES, NEURONS, weights[0], FLOATS(1, 1, 1, 1, 1),
                                   "relu", 0));
    fp_options *options = options_for(on);
    fp_network *net = NULL;
    ASSERT_OK(fp_options_set_feature_names(options, TEXTS("age", "city"), 2));
    ASSERT_OK(fp_builder_build(builder, options, &net));
    fp_options_free(options);
    fp_builder_free(builder);
    return net;
}

static fp_table *city_table(void) {
    static const double two = 2;
    fp_table *table = new_table(CITIES);
    ASSERT_OK(fp_table_add_columns(table, FWDPROP_FLOAT64, &two, 1, 0, 0));
    ASSERT_OK(fp_table_add_padded_text(table, 1, sizeof *cities, cities, 1, sizeof *cities, 0));
    return table;
}

static float scores[CITIES][NEURONS];

TEST(a_one_hot_column_is_one_look_up) {
    fp_table *table = city_table();
    EACH_BACKEND(on) {
        fp_network *net = reloaded(city_network(DOUBLES(-1), on), on);
        for (size_t i = 0; i < fp_network_step_count(net); i++) {
            assert_true(fp_network_step_width(net, i) <= NEURONS);
        }
        assert_int_equal(fp_network_column_kind(net, 1), FWDPROP_COLUMN_TEXT);
        assert_int_equal(fp_network_category_count(net, 1), CITIES);
        assert_string_equal(fp_network_category_text(net, 1, 12), "c12");
        assert_false(fp_network_column_is_imputed(net, 1));
        cities[77][0] = 'x';
        ASSERT_OK(run_table(net, table, CITIES, scores[0]));
        for (size_t i = 0; i < CITIES; i++) {
            for (size_t j = 0; j < NEURONS; j++) {
                assert_true(scores[i][j] == (float)(1 + 2 * j + (i == 0 || i == 77 ? 0 : i + j)));
            }
        }
        fp_network_free(net);
    }
    fp_table_free(table);
}

TEST(an_unknown_category_fails_the_call_or_only_its_row) {
    static int64_t classes[CITIES];
    fp_table *table = city_table();
    EACH_BACKEND(base) {
        const backend on = {base->engine, base->isa, 3};
        fp_network *net = reloaded(city_network(NULL, &on), &on);
        cities[1700][0] = cities[1701][0] = cities[2999][0] = 'x';
        ASSERT_FAILS(
            fp_table_forward(net, NULL, table, 5, CITIES - 5, FWDPROP_FLOAT32, scores, NULL),
            FWDPROP_ERROR_ARGUMENT, "column \"city\" has \"x1700\" in row 1700, which is not");
        fp_workspace *workspace = NULL;
        ASSERT_OK(fp_workspace_create(net, &workspace));
        ASSERT_OK(
            fp_table_forward(net, workspace, table, 0, CITIES, FWDPROP_FLOAT32, scores, classes));
        for (size_t i = 0; i < CITIES; i++) {
            assert_int_equal(classes[i], cities[i][0] == 'x' ? -1 : NEURONS - 1);
            assert_int_equal(isnan(scores[i][2]) != 0, cities[i][0] == 'x');
        }
        fp_workspace_free(workspace);
        fp_network_free(net);
    }
    fp_table_free(table);

    /* The same from floats, where the next step would hide NaN. */
    fp_builder *builder = new_builder(2);
    ASSERT_OK(fp_builder_add_encoding(builder, DOUBLES(5, 6), DOUBLES(0, 1), 2, NULL));
    (void)apply(builder, "equal", DOUBLES(1), 1);
    fp_network *net = finish(builder, NULL);
    fp_workspace *workspace = NULL;
    float y[4];
    ASSERT_FAILS(fp_forward(net, FLOATS(5, 6, 6, NAN), 2, y), FWDPROP_ERROR_ARGUMENT,
                 "the column at index 1 has a missing value in row 1");
    ASSERT_OK(fp_workspace_create(net, &workspace));
    ASSERT_OK(fp_forward_with_workspace(net, workspace, FLOATS(5, 6, 6, 7), 2, y));
    assert_floats_near(y, FLOATS(0, 1, NAN, NAN), 4, 0);
    fp_workspace_free(workspace);
    fp_network_free(net);
}

TEST(the_builder_names_mistakes) {
    fp_builder *builder = new_builder(2);
    const fp_status wrong = FWDPROP_ERROR_ARGUMENT;
    size_t constant = 0;
    ASSERT_FAILS(fp_builder_add_constant(builder, DOUBLES(1e300), 1, &constant),
                 FWDPROP_ERROR_UNSUPPORTED, "1e+300");
    ASSERT_OK(fp_builder_add_constant(builder, DOUBLES(1e-300, 1), 2, &constant));
    ASSERT_FAILS(fp_builder_add_operation(builder, "div", (size_t[]){0, constant}, 2),
                 FWDPROP_ERROR_UNSUPPORTED, "divisor");
    ASSERT_FAILS(fp_builder_continue_from(builder, constant), wrong, "no value");
    ASSERT_FAILS(fp_builder_add_operation(builder, "add", (size_t[]){0, 1}, 2), wrong,
                 "no value 1");
    ASSERT_FAILS(fp_builder_add_operation(builder, "add", (size_t[]){0}, 1), wrong, "needs 2");
    ASSERT_FAILS(fp_builder_add_operation(builder, "dense", (size_t[]){0}, 1), wrong,
                 "unknown operation");
    ASSERT_FAILS(fp_builder_add_columns(builder, (size_t[]){2}, 1), wrong, "column 2 is outside");
    ASSERT_FAILS(fp_builder_add_text_encoding(builder, 0, TEXTS("a", "a"), DOUBLES(1, 2), 2, NULL),
                 wrong, "twice");
    assert_int_equal(fp_builder_value(builder), 0);
    ASSERT_OK(fp_builder_add_text_encoding(builder, 0, TEXTS("a"), DOUBLES(1), 1, NULL));
    ASSERT_OK(
        fp_builder_add_operation(builder, "add", (size_t[]){0, fp_builder_value(builder)}, 2));
    fp_network *net = NULL;
    ASSERT_FAILS(fp_builder_build(builder, NULL, &net), wrong,
                 "is text, but is also used as a number");
    fp_builder_free(builder);
}

RUN_TESTS(cmocka_unit_test(a_time_is_imputed_and_centred_before_it_is_rounded),
          cmocka_unit_test(so_are_products_powers_logarithms_and_bounds),
          cmocka_unit_test(curves_jump_where_a_knot_repeats),
          cmocka_unit_test(ids_stay_apart_or_are_refused),
          cmocka_unit_test(a_one_hot_column_is_one_look_up),
          cmocka_unit_test(an_unknown_category_fails_the_call_or_only_its_row),
          cmocka_unit_test(the_builder_names_mistakes))
