/* Tables of every type and layout, against the plain float32 call. */
#include "support/tables.h"

#include <math.h>
#include <uchar.h>

static const size_t SIZES[] = {4, 8, 2, 1, 1, 2, 4, 8, 1, 2, 4, 8};

/* Writes a random number of the type, and returns it. */
static float put_random(random_source *random, fp_type type, char *cell) {
    const bool is_signed = type < FWDPROP_UINT8 && type != FWDPROP_BOOL;
    const int64_t whole = (int64_t)random_below(random, 7) - (is_signed ? 3 : 0);
    static const uint16_t halves[] = {0xc200, 0xc000, 0xbc00, 0, 0x3c00, 0x4000, 0x4200};
    memcpy(cell,
           type == FWDPROP_FLOAT32   ? (const void *)&(float){(float)whole}
           : type == FWDPROP_FLOAT64 ? (const void *)&(double){(double)whole}
           : type == FWDPROP_FLOAT16 ? (const void *)&halves[whole + 3]
                                     : (const void *)&whole,
           SIZES[type]);
    return type == FWDPROP_BOOL ? (float)(whole != 0) : (float)whole;
}

/* Adds `width` random columns, and copies them to `x`. Returns their memory. */
static char *add_random_block(random_source *random, fp_table *table, size_t rows, size_t width,
                              float *x, size_t x_stride) {
    const fp_type type = (fp_type)random_below(random, COUNT_OF(SIZES));
    const size_t step = SIZES[type] + (random_below(random, 4) == 0 ? 3 : 0);
    const bool by_row = random_below(random, 2) == 0;
    const bool is_masked = random_below(random, 3) == 0;
    const ptrdiff_t direction = random_below(random, 4) == 0 ? -1 : 1;
    const ptrdiff_t down = direction * (ptrdiff_t)(by_row ? width : 1);
    const ptrdiff_t across = (ptrdiff_t)(by_row ? 1 : rows);
    const ptrdiff_t first = direction < 0 ? -down * (ptrdiff_t)(rows - 1) : 0;
    const size_t shift = random_below(random, 2);
    char *memory = must_allocate(shift + rows * width * (step + 1), 1);
    char *mask = memory + shift + rows * width * step + first;
    char *data = memory + shift + first * (ptrdiff_t)step;
    for (ptrdiff_t r = 0; r < (ptrdiff_t)rows; r++) {
        for (ptrdiff_t c = 0; c < (ptrdiff_t)width; c++) {
            const ptrdiff_t at = r * down + c * across;
            const float number = put_random(random, type, data + at * (ptrdiff_t)step);
            mask[at] = (char)(is_masked && random_below(random, 5) == 0 ? 7 : 0);
            x[r * (ptrdiff_t)x_stride + c] = mask[at] != 0 ? NAN : number;
        }
    }
    ASSERT_OK(fp_table_add_columns(table, type, data, width, down * (ptrdiff_t)step,
                                   across * (ptrdiff_t)step));
    if (is_masked) {
        ASSERT_OK(fp_table_set_mask(table, mask, down, across));
    }
    return memory;
}

static void add_layer(random_source *random, fp_builder *builder, size_t outputs,
                      const char *name) {
    const size_t inputs = fp_builder_width(builder);
    float *weights = random_floats(random, (inputs + 1) * outputs, 1 / sqrtf((float)inputs));
    ASSERT_OK(fp_builder_add_dense(builder, inputs, outputs, weights + outputs, weights, name, 0));
    free(weights);
}

/* Its first steps are exact on small integers, so float64 changes no bit. */
static fp_network *random_network(random_source *random, size_t width, const backend *on) {
    fp_builder *builder = new_builder(width);
    if (random_below(random, 4) > 0) {
        size_t choice[3] = {0};
        ASSERT_OK(fp_builder_add_operation(builder, "equal", choice, 2));
        choice[0] = fp_builder_value(builder);
        ASSERT_OK(fp_builder_add_constant(builder, DOUBLES(0.5), 1, &choice[2]));
        ASSERT_OK(fp_builder_add_operation(builder, "where", choice, 3));
        const size_t parts[] = {choice[0], apply(builder, "mul", DOUBLES(2), 1), choice[2]};
        ASSERT_OK(
            fp_builder_add_operation(builder, "concat", parts, 1 + 2 * random_below(random, 2)));
        ASSERT_OK(
            fp_builder_add_activation(builder, random_below(random, 2) == 0 ? "abs" : "none"));
        (void)apply(builder, "sub", DOUBLES(1), 1);
    }
    add_layer(random, builder, 1 + random_below(random, 90), "tanh");
    add_layer(random, builder, 3, "softmax");
    return finish(builder, on);
}

static void compare_with_floats(const fp_network *net, const backend *on, fp_workspace *workspace,
                                const fp_table *table, const float *x, size_t first, size_t rows) {
    const size_t width = fp_network_input_width(net);
    float *y = filled_floats(6 * rows, 0);
    double *doubles = must_allocate(3 * rows, sizeof *doubles);
    int64_t *classes = must_allocate(2 * rows, sizeof *classes);
    ASSERT_OK(fp_classify(net, NULL, x + first * width, (ptrdiff_t)width, 1, rows, y, classes));
    ASSERT_OK(
        fp_table_forward(net, workspace, table, first, rows, FWDPROP_FLOAT32, y + 3 * rows, NULL));
    assert_floats_near(y + 3 * rows, y, 3 * rows, is_fused(on) ? 0 : 1e-5);
    ASSERT_OK(fp_table_forward(net, workspace, table, first, rows, FWDPROP_FLOAT64, doubles,
                               classes + rows));
    for (size_t i = 0; i < 3 * rows; i++) {
        y[3 * rows + i] = (float)doubles[i];
    }
    assert_floats_near(y + 3 * rows, y, 3 * rows, is_fused(on) ? 0 : 1e-5);
    if (is_fused(on)) {
        assert_memory_equal(classes, classes + rows, rows * sizeof *classes);
    }
    free(classes);
    free(doubles);
    free(y);
}

TEST(any_columns_give_what_their_floats_do) {
    static const size_t ROWS[] = {1, 2, 7, 15, 16, 17, 63, 97, 256, 257, 513, 1100, 2600};
    enum { BLOCKS = 6 };
    random_source random = {1};
    EACH_BACKEND(base) {
        for (size_t trial = 0; trial < 4 * COUNT_OF(ROWS); trial += test_stride()) {
            const backend on = {base->engine, base->isa, 1 + trial % 3};
            const size_t rows = ROWS[trial % COUNT_OF(ROWS)];
            const size_t count = 1 + random_below(&random, BLOCKS);
            size_t starts[BLOCKS + 1] = {0};
            for (size_t i = 0; i < count; i++) {
                static const size_t widths[] = {1, 1, 1, 3, 8, 33, 300};
                starts[i + 1] = starts[i] + widths[random_below(&random, rows < 300 ? 7 : 6)];
            }
            const size_t width = starts[count];
            fp_network *net = random_network(&random, width, &on);
            fp_table *table = new_table(rows);
            float *x = filled_floats(rows * width, 0);
            char *memory[BLOCKS] = {NULL};
            for (size_t i = 0; i < count; i++) {
                memory[i] = add_random_block(&random, table, rows, starts[i + 1] - starts[i],
                                             x + starts[i], width);
            }
            fp_workspace *workspace = NULL;
            ASSERT_OK(fp_workspace_create(net, &workspace));
            compare_with_floats(net, &on, NULL, table, x, 0, rows);
            compare_with_floats(net, &on, workspace, table, x, rows / 3, rows - rows / 2);
            for (size_t i = 0; i < count; i++) {
                free(memory[i]);
            }
            fp_workspace_free(workspace);
            fp_table_free(table);
            fp_network_free(net);
            free(x);
        }
    }
}

TEST(sparse_rows_give_what_dense_ones_do) {
    enum { ROWS = 150, WIDTH = 90, MOST = 80 };
    static int32_t columns[ROWS * MOST];
    static int16_t values[ROWS * MOST];
    static float x[ROWS * WIDTH];
    int32_t starts[ROWS + 1] = {0};
    random_source random = {2};
    for (size_t r = 0; r < ROWS; r++) {
        starts[r + 1] = starts[r] + (int32_t)random_below(&random, r % 10 == 0 ? MOST : 4);
        for (int32_t i = starts[r]; i < starts[r + 1]; i++) {
            columns[i] = (int32_t)random_below(&random, WIDTH);
            values[i] = (int16_t)((int)random_below(&random, 7) - 3);
            x[r * WIDTH + (size_t)columns[i]] += (float)values[i];
        }
    }
    fp_table *table = new_table(ROWS);
    ASSERT_OK(fp_table_set_sparse(table, WIDTH, (size_t)starts[ROWS], FWDPROP_INT16, values,
                                  FWDPROP_INT32, columns, starts));
    static const char *const firsts[] = {"mul", "div", "sub", "max", NULL};
    EACH_BACKEND(on) {
        for (size_t i = 0; i < 2 * COUNT_OF(firsts); i++) {
            fp_builder *builder = new_builder(WIDTH);
            double scales[WIDTH];
            for (size_t j = 0; j < WIDTH; j++) {
                scales[j] = 0.3 + 0.01 * (double)j;
            }
            if (firsts[i / 2] != NULL) {
                (void)apply(builder, firsts[i / 2], scales, i % 2 == 0 ? WIDTH : 1);
            }
            add_layer(&random, builder, 1 + random_below(&random, 100), "relu");
            fp_network *net = finish(builder, &(backend){on->engine, on->isa, 1 + i % 2});
            const size_t width = fp_network_output_width(net);
            float *expected = forward_to_new(net, x, ROWS);
            float *y = filled_floats(ROWS * width, 0);
            ASSERT_OK(fp_table_forward(net, NULL, table, 1, ROWS - 1, FWDPROP_FLOAT32, y, NULL));
            assert_floats_near(y, expected + width, (ROWS - 1) * width, 1e-5);
            float *stages[2] = {NULL};
            stages[fp_network_step_count(net) - 1] = y;
            ASSERT_OK(fp_table_trace(net, table, 0, ROWS, NULL, stages));
            assert_floats_near(y, expected, ROWS * width, 1e-5);

            const int32_t kept[] = {columns[starts[100]], starts[41]};
            columns[starts[100]] = i % 2 == 0 ? WIDTH : -1;
            ASSERT_FAILS(run_table(net, table, ROWS, y), FWDPROP_ERROR_ARGUMENT, "sparse row 100 ");
            starts[41] = i % 2 == 0 ? ROWS * MOST : -1;
            ASSERT_FAILS(run_table(net, table, ROWS, y), FWDPROP_ERROR_ARGUMENT, "sparse row 40 ");
            columns[starts[100]] = kept[0];
            starts[41] = kept[1];
            free(y);
            free(expected);
            fp_network_free(net);
        }
    }
    fp_table_free(table);
}

TEST(text_comes_in_every_form) {
    static const char bytes[5][24] = {"a", "é€😀", LONG_TEXT, "ab", ""};
    static const char32_t wide[5][24] = {U"a", U"é€😀", U"more than twelve bytes", U"ab", U""};
    const char *const *pointers = TEXTS("a", "é€😀", LONG_TEXT, "ab", NULL);
    fp_network *net = text_network();
    fp_table *table = new_table(5);
    ASSERT_OK(fp_table_add_columns(table, FWDPROP_STRING, (const void *)pointers, 1,
                                   sizeof *pointers, 0));
    assert_gives(net, table, 5, FLOATS(1, 2, 3, 0, 9));
    ASSERT_OK(fp_table_add_padded_text(table, 1, 23, bytes, 1, sizeof *bytes, 0));
    assert_gives(net, table, 5, FLOATS(1, 2, 3, 0, 0));
    ASSERT_OK(fp_table_add_padded_text(table, 4, 22, wide, 1, sizeof *wide, 0));
    ASSERT_OK(fp_table_set_mask(table, "\0\0\0\0\1", 1, 0));
    assert_gives(net, table, 5, FLOATS(1, 2, 3, 0, 9));
    const double missing = NAN;
    ASSERT_OK(fp_table_add_columns(table, FWDPROP_FLOAT64, &missing, 1, 0, 0));
    assert_gives(net, table, 5, FLOATS(9, 9, 9, 9, 9));

    enum { LONG = 5000 };
    char32_t *long_text = must_allocate(LONG, sizeof *long_text);
    for (size_t i = 0; i < LONG; i++) {
        long_text[i] = U'😀';
    }
    ASSERT_OK(fp_table_add_padded_text(table, 4, LONG, long_text, 1, 0, 0));
    assert_gives(net, table, 5, FLOATS(0, 0, 0, 0, 0));
    free(long_text);

    int8_t codes[] = {2, -1, 0, 4, 3};
    fp_table *entries = new_table(5);
    ASSERT_OK(fp_table_add_columns(entries, FWDPROP_STRING, (const void *)pointers, 1,
                                   sizeof *pointers, 0));
    ASSERT_OK(fp_table_add_columns(table, FWDPROP_INT8, codes, 1, 1, 0));
    float y[5];
    ASSERT_FAILS(run_table(net, table, 5, y), FWDPROP_ERROR_ARGUMENT,
                 "takes text, but has 2 in row 0");
    ASSERT_OK(fp_table_set_dictionary(table, entries));
    fp_table_free(entries);
    codes[3] = 5;
    ASSERT_FAILS(run_table(net, table, 5, y), FWDPROP_ERROR_ARGUMENT, "out of range in row 3");
    codes[3] = 4;
    assert_gives(net, table, 5, FLOATS(3, 9, 1, 9, 0));
    ASSERT_FAILS(fp_forward(net, FLOATS(0), 1, y), FWDPROP_ERROR_ARGUMENT, "takes text");
    fp_table_free(table);
    fp_network_free(net);
}

TEST(mistakes_are_named) {
    fp_network *net = activation_network("relu", 2, all_backends());
    fp_table *table = new_table(3);
    const double x[6] = {0};
    double y[7];
    const fp_status wrong = FWDPROP_ERROR_ARGUMENT;
    ASSERT_FAILS(fp_table_set_mask(table, x, 1, 1), wrong, "no columns");
    ASSERT_FAILS(fp_table_add_columns(table, (fp_type)13, x, 1, 8, 0), wrong, "unknown type");
    ASSERT_FAILS(fp_table_add_columns(table, FWDPROP_INT8, NULL, 1, 8, 0), wrong, "null pointer");
    ASSERT_FAILS(fp_table_add_columns(table, FWDPROP_INT8, x, 0, 8, 0), wrong, "width of 0");
    ASSERT_FAILS(fp_table_add_columns(table, FWDPROP_INT8, x, 1, PTRDIFF_MIN, 0), wrong,
                 "overflows");
    ASSERT_FAILS(fp_table_add_padded_text(table, 2, 1, x, 1, 2, 0), wrong, "units of 2");
    ASSERT_OK(fp_table_add_columns(table, FWDPROP_FLOAT64, x, 1, 8, 0));
    ASSERT_FAILS(fp_table_set_dictionary(table, table), wrong, "must be integers");
    ASSERT_FAILS(fp_table_set_sparse(table, 2, 0, FWDPROP_INT8, x, FWDPROP_INT8, x, x), wrong,
                 "beside");
    ASSERT_FAILS(run_table(net, table, 3, (float *)y), wrong,
                 "takes 2 columns, but the table has 1");
    ASSERT_OK(fp_table_add_padded_text(table, 1, 2, "no", 1, 0, 0));
    ASSERT_OK(fp_table_set_first_row_number(table, 100));
    ASSERT_FAILS(fp_table_forward(net, NULL, table, 2, 1, FWDPROP_FLOAT64, y, NULL), wrong,
                 "the column at index 1 takes numbers, but has \"no\" in row 102");
    ASSERT_FAILS(fp_table_forward(net, NULL, table, 2, 2, FWDPROP_FLOAT64, y, NULL), wrong,
                 "has 3 rows");
    ASSERT_FAILS(fp_table_forward(net, NULL, table, 0, 3, FWDPROP_INT8, y, NULL), wrong,
                 "float32 or");
    ASSERT_FAILS(fp_table_forward(net, NULL, table, 0, 3, FWDPROP_FLOAT64, (char *)y + 4, NULL),
                 wrong, "aligned");
    ASSERT_FAILS(fp_table_forward(net, NULL, table, 0, 3, FWDPROP_FLOAT64, y, (int64_t *)y + 3),
                 wrong, "overlaps");
    ASSERT_OK(fp_table_forward(net, NULL, table, 3, 0, FWDPROP_FLOAT32, NULL, NULL));
    fp_table_free(table);
    fp_network_free(net);
}

RUN_TESTS(cmocka_unit_test(any_columns_give_what_their_floats_do),
          cmocka_unit_test(sparse_rows_give_what_dense_ones_do),
          cmocka_unit_test(text_comes_in_every_form), cmocka_unit_test(mistakes_are_named))
