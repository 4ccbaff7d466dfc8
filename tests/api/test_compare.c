/* Comparing precisions on a table. */
#include "support/tables.h"

#include <math.h>

enum { ROWS = 400, INPUTS = 128, OUTPUTS = 128 };

static fp_network *build_at(const fp_builder *builder, const char *precision) {
    fp_options *options = options_for(&(backend){"fused", "auto", 1});
    ASSERT_OK(fp_options_set_precision(options, precision));
    fp_network *net = NULL;
    ASSERT_OK(fp_builder_build(builder, options, &net));
    fp_options_free(options);
    return net;
}

static fp_table *table_of(const float *x, size_t rows) {
    fp_table *table = new_table(rows);
    ASSERT_OK(
        fp_table_add_columns(table, FWDPROP_FLOAT32, x, INPUTS, INPUTS * sizeof *x, sizeof *x));
    return table;
}

TEST(it_reports_what_the_two_networks_give) {
    random_source random = {1};
    fp_builder *builder = random_chain(&random, (size_t[]){INPUTS, 128, OUTPUTS}, 3, "tanh");
    ASSERT_OK(fp_builder_set_decision(builder, FWDPROP_DECISION_ARGMAX));
    float *x = random_floats(&random, (size_t)ROWS * INPUTS, 1);
    x[0] = NAN;
    fp_network *nets[] = {build_at(builder, "float32"), build_at(builder, "int8")};
    float *y[2];
    int32_t classes[2][ROWS];
    for (size_t i = 0; i < 2; i++) {
        y[i] = forward_to_new(nets[i], x, ROWS);
        ASSERT_OK(fp_predict(nets[i], x, ROWS, classes[i]));
    }
    double worst = 0;
    double squared_errors = 0;
    double squares = 0;
    for (size_t i = OUTPUTS; i < (size_t)ROWS * OUTPUTS; i++) {
        const double error = (double)y[1][i] - (double)y[0][i];
        worst = fmax(worst, fabs(error));
        squared_errors += error * error;
        squares += (double)y[0][i] * (double)y[0][i];
    }
    double changed = 0;
    for (size_t r = 0; r < ROWS; r++) {
        changed += classes[0][r] != classes[1][r];
    }
    assert_true(worst > 0 && changed > 0);

    fp_table *table = table_of(x, ROWS);
    for (size_t i = 0; i < 2; i++) {
        double got[4] = {0};
        ASSERT_OK(fp_table_compare(nets[i], table, "int8", got, got + 1, got + 2, got + 3));
        assert_true(got[0] > 0 && got[1] == worst && got[3] == changed / ROWS);
        assert_true(fabs(got[2] - sqrt(squared_errors / squares)) < 1e-12);
        ASSERT_OK(fp_table_compare(nets[i], table, "float32", NULL, got + 1, got + 2, got + 3));
        assert_true(got[1] == 0 && got[2] == 0 && got[3] == 0);
        free(y[i]);
        fp_network_free(nets[i]);
    }
    fp_table_free(table);
    free(x);
    fp_builder_free(builder);
}

TEST(it_claims_no_classes_and_refuses_what_it_cannot_compare) {
    random_source random = {2};
    const float x[INPUTS] = {1};
    EACH_BACKEND(on) {
        fp_network *net = finish(random_chain(&random, (size_t[]){INPUTS, OUTPUTS}, 2, "tanh"), on);
        fp_table *table = table_of(x, 1);
        double changed = 0;
        ASSERT_OK(fp_table_compare(net, table, "int16", NULL, NULL, NULL, &changed));
        assert_true(isnan(changed) != 0);
        ASSERT_FAILS(fp_table_compare(net, table, "int4", NULL, NULL, NULL, NULL),
                     FWDPROP_ERROR_ARGUMENT, "unknown precision");
        ASSERT_OK(fp_table_reset(table, 1));
        ASSERT_FAILS(fp_table_compare(net, table, "int8", NULL, NULL, NULL, NULL),
                     FWDPROP_ERROR_ARGUMENT, "the table has 0");
        ASSERT_OK(fp_table_reset(table, 0));
        ASSERT_FAILS(fp_table_compare(net, table, "int8", NULL, NULL, NULL, NULL),
                     FWDPROP_ERROR_ARGUMENT, "no rows");
        fp_table_free(table);
        fp_network_free(net);
    }
}

RUN_TESTS(cmocka_unit_test(it_reports_what_the_two_networks_give),
          cmocka_unit_test(it_claims_no_classes_and_refuses_what_it_cannot_compare))
