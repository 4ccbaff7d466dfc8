#include "model/compare.h"

#include "model/activation.h"
#include "model/formula.h"
#include "model/passes/simplify.h"
#include "support/networks.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>

void describe_model(const fpi_model *model, char text[DESCRIPTION_SIZE]) {
    size_t length = 0;
    for (size_t i = 0; i < model->step_count && length < DESCRIPTION_SIZE; i++) {
        const fpi_step *step = &model->steps[i];
        const bool has_kind = step->kind != FPI_STEP_ACTIVATION;
        const bool has_activation = !has_kind || step->activation.kind != FPI_IDENTITY;
        char activation[FPI_ACTIVATION_TEXT_SIZE];
        fpi_activation_format(step->activation, activation);
        length += (size_t)snprintf(
            text + length, DESCRIPTION_SIZE - length, "%s%s%s%s", i > 0 ? " " : "",
            has_kind ? fpi_step_table[step->kind].name : "", has_kind && has_activation ? "+" : "",
            has_activation ? activation : "");
    }
}

static bool same_words(const void *a, const void *b, size_t count) {
    return a == NULL || b == NULL ? a == b : memcmp(a, b, count * sizeof(float)) == 0;
}

static bool is_same_step(const fpi_step *a, const fpi_step *b) {
    bool same = a->kind == b->kind && a->width == b->width && a->epsilon == b->epsilon &&
                a->activation.kind == b->activation.kind &&
                a->activation.alpha == b->activation.alpha &&
                a->activation.beta == b->activation.beta && a->operand_count == b->operand_count;
    for (size_t i = 0; i < a->operand_count && same; i++) {
        same = a->operands[i].width == b->operands[i].width &&
               a->operands[i].value == b->operands[i].value &&
               same_words(a->operands[i].constant, b->operands[i].constant, a->operands[i].width);
    }
    const fpi_weights *w = a->weights;
    if (same && w != NULL) {
        same = w->matrices == b->weights->matrices && w->outputs == b->weights->outputs &&
               w->first_user == b->weights->first_user &&
               same_words(w->numbers, b->weights->numbers, fpi_weights_count(w)) &&
               same_words(a->bias, b->bias, w->matrices * w->outputs);
    }
    return same && same_words(a->columns, b->columns, a->width);
}

bool have_same_steps(const fpi_model *a, const fpi_model *b) {
    bool same = a->step_count == b->step_count && a->input_width == b->input_width;
    for (size_t i = 0; i < a->step_count && same; i++) {
        same = is_same_step(&a->steps[i], &b->steps[i]);
    }
    return same;
}

static void check_is_valid(const fpi_model *model) {
    bool *is_read = must_allocate(model->step_count + 1, sizeof *is_read);
    assert_true(model->step_count > 0 && model->output == model->step_count);
    is_read[model->output] = true;
    for (size_t i = model->step_count; i-- > 0;) {
        assert_true(is_read[i + 1]);
        for (size_t j = 0; j < model->steps[i].operand_count; j++) {
            const fpi_operand operand = model->steps[i].operands[j];
            if (operand.constant == NULL) {
                assert_true(operand.value <= i);
                assert_int_equal(operand.width, fpi_model_width(model, operand.value));
                is_read[operand.value] = true;
            }
        }
    }
    free(is_read);
}

static void check_same_results(const fpi_model *before, const fpi_model *after, float magnitude,
                               const char *context) {
    enum { ROWS = 24 };
    const size_t width = before->input_width;
    const size_t count = ROWS * fpi_model_output_width(before);
    assert_int_equal(ROWS * fpi_model_output_width(after), count);
    random_source random = {7};
    float *x = random_floats(&random, ROWS * width, magnitude);
    random_fill(&random, x, ROWS / 2 * width, 2);
    memset(x, 0, (width + 1) * sizeof *x);
    x[2 * width] = NAN;
    float *expected = filled_floats(count, 0);
    float *actual = filled_floats(count, 0);
    reference_forward(before, x, ROWS, expected);
    reference_forward(after, x, ROWS, actual);
    for (size_t i = 0; i < count; i++) {
        if (!(actual[i] == expected[i] || (isnan(actual[i]) && isnan(expected[i])) ||
              fabsf(actual[i] - expected[i]) <=
                  1e-5F * fmaxf(1, fminf(fabsf(expected[i]), fabsf(actual[i]))))) {
            char steps[2][DESCRIPTION_SIZE];
            describe_model(before, steps[0]);
            describe_model(after, steps[1]);
            FAIL("%s: result %zu is %.9g by \"%s\" but %.9g by \"%s\"", context, i,
                 (double)expected[i], steps[0], (double)actual[i], steps[1]);
        }
    }
    free(x);
    free(expected);
    free(actual);
}

void simplify_and_check(const fpi_model *model, float magnitude, const char *context,
                        fpi_model *simple) {
    ASSERT_OK(fpi_model_copy_steps(model, simple));
    ASSERT_OK(fpi_model_simplify(simple));
    check_is_valid(simple);
    check_same_results(model, simple, magnitude, context);

    fpi_model again = {0};
    ASSERT_OK(fpi_model_copy_steps(simple, &again));
    assert_int_equal(again.total_width, simple->total_width);
    assert_int_equal(again.parameter_count, simple->parameter_count);
    ASSERT_OK(fpi_model_simplify(&again));
    if (!have_same_steps(simple, &again)) {
        FAIL("%s: simplifying again changed the steps", context);
    }
    fpi_model_clear(&again);
}

void check_simplifications(const simplification *cases, size_t count) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        for (uint64_t swaps = 0, before = wrong; swaps < 8 && wrong == before; swaps++) {
            fpi_model model = {0};
            fpi_model simple = {0};
            char steps[DESCRIPTION_SIZE];
            model_of_formula(cases[i].formula, swaps, &model);
            simplify_and_check(&model, 30, cases[i].formula, &simple);
            describe_model(&simple, steps);
            if (strcmp(steps, cases[i].steps) != 0) {
                print_error("%s: gave \"%s\", expected \"%s\"\n", cases[i].formula, steps,
                            cases[i].steps);
                wrong++;
            }
            fpi_model_clear(&model);
            fpi_model_clear(&simple);
        }
    }
    assert_int_equal(wrong, 0);
}
