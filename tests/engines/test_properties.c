/* Seeded comparisons of both engines, on every vector unit, with the double-precision reference. */
#include "api/objects.h"
#include "engines/random_graph.h"
#include "support/reference.h"

#include <math.h>

#define TOLERANCE 2e-5

/* Around the edges of blocks, vectors, panels and tiles. */
static const size_t EDGES[] = {1,   2,   3,   4,   5,   6,   7,   8,   9,   10,  11,  12,
                               13,  15,  16,  17,  23,  24,  25,  31,  32,  33,  47,  48,
                               49,  63,  64,  65,  80,  95,  96,  97,  112, 127, 128, 129,
                               191, 192, 193, 255, 256, 257, 511, 512, 513};

typedef enum { AS_PLANNED, ONLY_BY_ROW, ONLY_BY_COLUMN } layout_choice;

/* The policy would never run some shapes in some layouts here, but may on another machine. */
static void force_layout(fp_network *net, layout_choice choice) {
    if (choice != AS_PLANNED) {
        net->small_calls[FPI_TASK_FORWARD].most_rows = 0;
        net->policies[FPI_TASK_FORWARD].cost[FPI_BY_COLUMN].fixed =
            choice == ONLY_BY_ROW ? 1e30F : 0;
        net->policies[FPI_TASK_FORWARD].cost[FPI_BY_COLUMN].per_row = 0;
    }
}

/* Each batch is the last rows of one input, so that a row turns up in many positions. */
static void check_model(random_source *random, const fpi_model *model, const size_t *batches,
                        size_t batch_count, size_t threads) {
    const size_t most = batches[batch_count - 1];
    const size_t width = fpi_model_output_width(model);
    float *x = random_floats(random, most * model->input_width, 1.5F);
    float *expected = filled_floats(most * width, 0);
    reference_forward(model, x, most, expected);
    float *first_bits[2] = {NULL, NULL};

    EACH_BACKEND(on) {
        fp_network *net = network_of(model, &(backend){on->engine, on->isa, threads});
        float **bits = &first_bits[is_reproducible(on)];
        const bool has_fixed_bits = is_fused(on);
        if (has_fixed_bits && *bits == NULL) {
            *bits = forward_to_new(net, x, most);
        }
        for (layout_choice choice = AS_PLANNED; choice <= ONLY_BY_COLUMN; choice++) {
            force_layout(net, choice);
            for (size_t i = 0; i < batch_count; i++) {
                const size_t skipped = most - batches[i];
                float *y = forward_to_new(net, x + skipped * model->input_width, batches[i]);
                assert_floats_near(y, expected + skipped * width, batches[i] * width, TOLERANCE);
                if (has_fixed_bits) {
                    assert_int_equal(
                        memcmp(y, *bits + skipped * width, batches[i] * width * sizeof *y), 0);
                }
                free(y);
            }
        }
        fp_network_free(net);
    }
    free(first_bits[0]);
    free(first_bits[1]);
    free(expected);
    free(x);
}

static void check_chain(random_source *random, const size_t *widths, size_t count,
                        const size_t *batches, size_t batch_count, size_t threads) {
    fpi_model model = {0};
    ASSERT_OK(fpi_model_init(&model, widths[0]));
    for (size_t i = 1; i < count; i++) {
        add_random_dense(random, &model, model.output, widths[i]);
        model.steps[i - 1].activation.kind = random_below(random, 2) == 0 ? FPI_RELU : FPI_TANH;
    }
    check_model(random, &model, batches, batch_count, threads);
    fpi_model_clear(&model);
}

TEST(every_block_shape) {
    random_source random = {1};
    const size_t batches[] = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,  12,
                              13, 16, 17, 19, 23, 33, 49, 65, 81, 97, 113, 129};
    for (size_t i = 0; i < COUNT_OF(EDGES) && EDGES[i] < 200; i += test_stride()) {
        const size_t widths[] = {1 + random_below(&random, 9), EDGES[i]};
        check_chain(&random, widths, COUNT_OF(widths), batches, COUNT_OF(batches), 1);
    }
}

TEST(every_input_width) {
    random_source random = {2};
    const size_t batches[] = {1, 4, 7, 12, 16, 17, 70};
    for (size_t i = 0; i < COUNT_OF(EDGES); i += test_stride()) {
        const size_t widths[] = {EDGES[i], 1 + random_below(&random, 40)};
        check_chain(&random, widths, COUNT_OF(widths), batches, COUNT_OF(batches), 1);
    }
}

TEST(every_row_count) {
    random_source random = {3};
    const size_t widths[][4] = {{2, 3, 3, 1}, {3, 17, 5, 2}, {9, 20, 7, 3}};
    for (size_t i = 0; i < COUNT_OF(widths); i += test_stride()) {
        check_chain(&random, widths[i], COUNT_OF(widths[i]), EDGES, COUNT_OF(EDGES), 1);
    }
}

TEST(deep_sums_are_cut_into_blocks) {
    random_source random = {4};
    const size_t depths[] = {1025, 1023, 1024, 2049};
    const size_t batches[] = {1, 3, 6, 7, 20};
    for (size_t i = 0; i < COUNT_OF(depths); i += test_stride()) {
        const size_t widths[] = {depths[i], 85, 3};
        check_chain(&random, widths, COUNT_OF(widths), batches, COUNT_OF(batches), 1);
    }
}

TEST(threads_change_no_bits) {
    random_source random = {5};
    for (size_t threads = 3; threads < 6; threads += test_stride()) {
        const size_t narrow[] = {5, 24, 3};
        const size_t many[] = {700, 1023, 5001};
        check_chain(&random, narrow, COUNT_OF(narrow), many, COUNT_OF(many), threads - 1);
        const size_t wide[] = {40, 620, 430, 5};
        const size_t few[] = {1, 2, 5, 13, 101 / test_stride() + 14};
        check_chain(&random, wide, COUNT_OF(wide), few, COUNT_OF(few), threads - 1);
    }
}

/* By column, no term is skipped. */
TEST(skipping_zero_inputs_changes_no_bits) {
    enum { ROWS = 27 };
    random_source random = {7};
    const size_t shapes[][2] = {{130, 129}, {1100, 100}, {70, 250}, {171, 97},
                                {64, 256},  {17, 1000},  {100, 61}, {70, 32}};
    for (size_t trial = 0; trial < 3 * COUNT_OF(shapes); trial += test_stride()) {
        const size_t depth = shapes[trial / 3][0];
        const size_t width = shapes[trial / 3][1];
        fpi_model model = {0};
        ASSERT_OK(fpi_model_init(&model, depth));
        add_random_dense(&random, &model, FPI_INPUT_VALUE, width);
        model.steps->activation.kind = trial % 2 == 0 ? FPI_RELU : FPI_IDENTITY;
        float *x = random_floats(&random, ROWS * depth, 1);
        for (size_t k = 0; k < ROWS * depth; k++) {
            x[k] = x[k] > 0.7F && k % depth != 0 ? x[k] : 0;
        }
        x[2 * depth - 1] = NAN;
        float *weights = model.steps->weights->numbers;
        if (trial % 3 == 1) {
            weights[5] = INFINITY;
        } else if (trial % 3 == 2) {
            /* Column 5 stays at -0 but for the zero terms. */
            model.steps->bias[5] = -0.0F;
            for (size_t k = 0; k < depth; k++) {
                weights[k * width + 5] = k == 0 ? 1 : -0.0F;
            }
        }
        EACH_BACKEND(on) {
            fp_network *net = network_of(&model, on);
            force_layout(net, ONLY_BY_COLUMN);
            float *in_full = forward_to_new(net, x, ROWS);
            force_layout(net, ONLY_BY_ROW);
            for (size_t rows = ROWS; rows > 0 && is_fused(on); rows /= 3) {
                float *y = forward_to_new(net, x, rows);
                for (size_t i = 0; i < rows * width; i++) {
                    const float full = in_full[i];
                    assert_true(isnan(full) ? isnan(y[i])
                                            : y[i] == full && signbit(y[i]) == signbit(full));
                }
                free(y);
            }
            free(in_full);
            fp_network_free(net);
        }
        free(x);
        fpi_model_clear(&model);
    }
}

TEST(random_graphs) {
    random_source random = {6};
    for (size_t trial = 0; trial < 400; trial += test_stride()) {
        fpi_model model = {0};
        random_graph(&random, &model);
        const size_t batches[] = {1, 2 + random_below(&random, 14), 16 + random_below(&random, 90)};
        check_model(&random, &model, batches, COUNT_OF(batches), 1);
        fpi_model_clear(&model);
    }
}

RUN_TESTS(cmocka_unit_test(every_block_shape), cmocka_unit_test(every_input_width),
          cmocka_unit_test(every_row_count), cmocka_unit_test(deep_sums_are_cut_into_blocks),
          cmocka_unit_test(threads_change_no_bits),
          cmocka_unit_test(skipping_zero_inputs_changes_no_bits), cmocka_unit_test(random_graphs))
