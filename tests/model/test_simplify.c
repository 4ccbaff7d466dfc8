#include "model/compare.h"
#include "model/formula.h"
#include "model/passes/simplify.h"

TEST(steps_that_do_nothing_go) {
    CHECK_SIMPLIFICATIONS({"x", "identity"}, {"x sin x cos", "cos"}, {"x sin =a cos a", "sin"},
                          {"x identity 1 mul 0 add 0 sub 1 div 1 pow sin", "sin"},
                          {"x columns:0:1:2:3:4 concat:1 sin", "sin"},
                          {"x columns:0:1 x columns:2:3:4 concat:2", "identity"},
                          {"x columns:4:3:2:1:0 columns:4:3:2:1:0", "identity"},
                          {"x columns:1:2:3 columns:2:0", "columns"},
                          {"x columns:1 x columns:2:3 concat:2", "columns"},
                          {"x x row_sum columns:0:0:0:0:0 div", "row_sum div"},
                          {"x columns:1 row_max row_mean", "columns"},
                          {"x 1 0 where x C where", "where"});
}

TEST(steps_that_only_look_idle_stay) {
    CHECK_SIMPLIFICATIONS(
        {"0 x sub", "sub"}, {"1 x div", "div"}, {"1 x pow", "pow"}, {"x 0 mul", "mul"},
        {"x columns:1:0:2:3:4", "columns"}, {"x columns:0:1:2:3", "columns"},
        {"x columns:0:1 x sin columns:2:3:4 concat:2", "columns sin columns concat"},
        {"x row_sum columns:0:0:0:0:0 layer_norm C mul", "row_sum columns layer_norm"},
        {"x row_sum U mul", "row_sum mul"},
        {"x row_sum =a 0 less U U where", "row_sum less where"});
}

TEST(powers_become_cheaper_steps) {
    CHECK_SIMPLIFICATIONS({"x 2 pow", "mul"}, {"x 3 pow", "mul mul"}, {"x 0.5 pow", "sqrt"},
                          {"x -1 pow", "div"}, {"x 4 pow", "pow"}, {"x C pow", "pow"});
}

TEST(what_follows_a_dense_step_goes_into_it) {
    CHECK_SIMPLIFICATIONS(
        {"x dense C add relu", "dense+relu"}, {"C x dense sub softmax", "dense+softmax"},
        {"x dense C sub C mul C add tanh", "dense+tanh"}, {"x dense 2 mul 3 div C div", "dense"},
        {"x dense C mul columns:3:1 2 add relu", "dense+relu"},
        {"x layer_norm C mul C add C div gelu", "layer_norm+gelu"},
        {"x dense x add relu", "dense add+relu"});
}

TEST(folding_stops_where_it_would_do_harm) {
    CHECK_SIMPLIFICATIONS(
        {"x 1.7e9 sub 128 div dense", "sub div dense"}, {"x C mul dense", "mul dense"},
        {"x dense dense", "dense dense"}, {"x dense relu C mul", "dense+relu mul"},
        {"x dense sin cos", "dense+sin cos"}, {"2 x dense div", "dense div"},
        {"x dense inf mul", "dense mul"}, {"x dense 0 div", "dense div"},
        {"x dense 1e-38 mul 1e38 mul", "dense mul mul"},
        {"x dense columns:0:0:1:1:2:2", "dense columns"}, {"x dense columns:1 C add", "dense add"},
        {"x layer_norm columns:1:2", "layer_norm columns"});
}

TEST(a_value_with_a_second_reader_is_kept) {
    CHECK_SIMPLIFICATIONS({"x dense =a sin a add", "dense sin add"},
                          {"x dense =a C add a concat:2", "dense add concat"},
                          {"x dense =a columns:0 a mul", "dense columns mul"},
                          {"x dense C add =a 2 mul a concat:2", "dense mul concat"});
}

TEST(a_uniform_constant_becomes_one_number) {
    fpi_model model = {0};
    model_of_formula("x U mul", 0, &model);
    ASSERT_OK(fpi_model_simplify(&model));
    assert_int_equal(model.parameter_count, 1);
    fpi_model_clear(&model);
}

TEST(weights_are_moved_not_copied) {
    fpi_model model = {0};
    model_of_formula("x dense C mul C add relu", 0, &model);
    const float *weights = model.steps[0].weights->numbers;
    ASSERT_OK(fpi_model_simplify(&model));
    assert_ptr_equal(model.steps[0].weights->numbers, weights);
    fpi_model_clear(&model);
}

TEST(long_runs_collapse_in_one_call) {
    static const float shift = 1;
    fpi_model model = {0};
    model_of_formula("x dense", 0, &model);
    for (size_t i = 0; i < 40000; i++) {
        const fpi_operand operands[] = {fpi_value_operand(&model, model.output),
                                        fpi_constant_operand(&shift, 1)};
        ASSERT_OK(i < 20000 ? fpi_model_add_operation(&model, FPI_STEP_ADD, operands, 2)
                            : fpi_model_add_activation(&model, model.output,
                                                       (fpi_activation){.kind = FPI_RELU}));
    }
    ASSERT_OK(fpi_model_simplify(&model));
    assert_int_equal(model.step_count, 1);
    assert_float_equal(model.steps[0].bias[0], 20000, 0.5);
    fpi_model_clear(&model);
}

RUN_TESTS(cmocka_unit_test(steps_that_do_nothing_go),
          cmocka_unit_test(steps_that_only_look_idle_stay),
          cmocka_unit_test(powers_become_cheaper_steps),
          cmocka_unit_test(what_follows_a_dense_step_goes_into_it),
          cmocka_unit_test(folding_stops_where_it_would_do_harm),
          cmocka_unit_test(a_value_with_a_second_reader_is_kept),
          cmocka_unit_test(a_uniform_constant_becomes_one_number),
          cmocka_unit_test(weights_are_moved_not_copied),
          cmocka_unit_test(long_runs_collapse_in_one_call))
