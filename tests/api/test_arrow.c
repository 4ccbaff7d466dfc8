/* Arrow arrays, laid out by hand. */
#include "support/tables.h"
#include "table/arrow.h"

#include <math.h>

typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
} column;

static void keep_schema(struct ArrowSchema *schema) { (void)schema; }
static void keep_array(struct ArrowArray *array) { (void)array; }

static column column_of(const char *format, int64_t offset, int64_t length, const void **buffers,
                        size_t count) {
    return (column){{.format = format, .name = "field", .release = keep_schema},
                    {.length = length,
                     .null_count = -1,
                     .offset = offset,
                     .n_buffers = (int64_t)count,
                     .buffers = buffers,
                     .release = keep_array}};
}

/* The arguments after the length are the buffers. */
#define COLUMN(format, offset, length, ...)                                                        \
    column_of(format, offset, length, (const void *[]){__VA_ARGS__},                               \
              COUNT_OF(((const void *[]){__VA_ARGS__})))

#define SET_CHILD(parent, child)                                                                   \
    (parent).schema.n_children = (parent).array.n_children = 1;                                    \
    (parent).schema.children = (struct ArrowSchema *[]){&(child).schema};                          \
    (parent).array.children = (struct ArrowArray *[]) { &(child).array }

/* From its second row on. */
static void check(const fp_network *net, column given, const float *expected) {
    const size_t rows = (size_t)given.array.length - 1;
    fp_table *table = new_table(rows);
    ASSERT_OK(fp_table_add_arrow(table, &given.schema, &given.array, 1));
    assert_gives(net, table, rows, expected);
    fp_table_free(table);
}

static void check_numbers(size_t width, column given, const float *expected) {
    EACH_BACKEND(on) {
        fp_network *net = activation_network("identity", width, on);
        check(net, given, expected);
        fp_network_free(net);
    }
}

static void check_refused(column given, const char *cause) {
    fp_network *net = text_network();
    fp_table *table = new_table((size_t)given.array.length);
    const fp_status added = fp_table_add_arrow(table, &given.schema, &given.array, 0);
    assert_true(added == FWDPROP_OK || fp_table_width(table) == 0);
    ASSERT_FAILS(added != FWDPROP_OK ? added
                                     : run_table(net, table, (size_t)given.array.length, NULL),
                 FWDPROP_ERROR_ARGUMENT, cause);
    fp_table_free(table);
    fp_network_free(net);
}

TEST(validity_bits_start_anywhere) {
    enum { ROWS = 700 };
    static uint32_t values[ROWS + 9];
    static uint8_t bits[ROWS / 8 + 3];
    static float expected[ROWS];
    static float y[ROWS];
    random_source random = {1};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = (uint32_t)i;
        bits[i / 8] = (uint8_t)random_next(&random);
    }
    EACH_BACKEND(on) {
        fp_network *net = activation_network("identity", 1, on);
        for (size_t offset = 0; offset < 9; offset++) {
            for (size_t i = offset; i < offset + ROWS; i++) {
                expected[i - offset] = (bits[i / 8] >> i % 8 & 1) != 0 ? (float)i : NAN;
            }
            const column given = COLUMN("I", (int64_t)offset, ROWS, bits, values);
            fp_table *table = new_table(ROWS);
            ASSERT_OK(fp_table_add_arrow(table, &given.schema, &given.array, 0));
            ASSERT_OK(run_table(net, table, ROWS, y));
            assert_floats_near(y, expected, ROWS, 0);
            fp_table_free(table);
        }
        fp_network_free(net);
    }
}

TEST(booleans_decimals_and_nulls) {
    check_numbers(1, COLUMN("b", 6, 4, "\xff\x01", "\x80\x02"), FLOATS(1, 0, NAN));
    const int64_t decimals[] = {0, 0, 125, 0, -50, -1, 0, 25};
    check_numbers(1, COLUMN("d:30,2", 0, 4, NULL, decimals), FLOATS(1.25F, -0.5F, 0x1p62F));
    check_numbers(1, COLUMN("d:9,-1,64", 3, 2, NULL, decimals), FLOATS(-500));
    check_numbers(1, column_of("n", 0, 3, NULL, 0), FLOATS(NAN, NAN));
    check_refused(COLUMN("tsn:", 0, 1, NULL, decimals), "dates or times");
    check_refused(COLUMN("d:5", 0, 1, NULL, decimals), "decimal format");
    check_refused(COLUMN("l", 0, 1, NULL, NULL), "a buffer is missing");
}

TEST(text_and_dictionaries) {
    static const char bytes[] = "xa" LONG_TEXT "b";
    int32_t offsets[] = {0, 1, 2, 24, 24, 25};
    const int64_t large[] = {0, 1, 2, 24, 24, 25};
    fp_network *net = text_network();
    column text = COLUMN("u", 0, 5, "\x17", offsets, bytes);
    check(net, text, FLOATS(1, 3, 9, 0));
    check(net, COLUMN("U", 1, 4, NULL, large, bytes), FLOATS(3, 0, 0));
    int32_t views[][4] = {{0}, {1, 'a'}, {22, 0, 0, 2}};
    const column viewed = COLUMN("vu", 0, 3, NULL, views, bytes, &large[5]);
    check(net, viewed, FLOATS(1, 3));
    uint16_t codes[] = {0, 2, 1, 3, 99};
    column coded = COLUMN("S", 0, 5, "\x0f", codes);
    coded.schema.dictionary = &text.schema;
    coded.array.dictionary = &text.array;
    check(net, coded, FLOATS(3, 1, 9, 9));

    codes[1] = 5;
    check_refused(coded, "out of range in row 1");
    views[2][3] = 4;
    check_refused(viewed, "out of range in row 2");
    views[2][2] = 1;
    views[2][3] = 0;
    check_refused(viewed, "out of range in row 2");
    offsets[3] = 26;
    check_refused(text, "out of range in row 2");
    fp_network_free(net);
}

TEST(lists_and_structs) {
    const double numbers[] = {9, 1, 2, 3, 4, 5, 6, 7, 8};
    column elements = COLUMN("g", 1, 8, NULL, numbers);
    column fixed = COLUMN("+w:2", 1, 3, "\x07");
    SET_CHILD(fixed, elements);
    check_numbers(2, fixed, FLOATS(5, 6, NAN, NAN));
    int32_t offsets[] = {0, 2, 4, 6};
    column lists = COLUMN("+l", 0, 3, NULL, offsets);
    SET_CHILD(lists, elements);
    check_numbers(2, lists, FLOATS(3, 4, 5, 6));
    offsets[2] = 2;
    offsets[3] = 4;
    check_refused(lists, "that in row 1 has 0 elements");
    lists.array.buffers[0] = "\x05";
    elements.array.buffers[0] = "\xd7\x01";
    check_numbers(2, lists, FLOATS(NAN, NAN, NAN, 4));
    check_numbers(2, fixed, FLOATS(NAN, 6, NAN, NAN));
    offsets[3] = 9;
    check_refused(lists, "out of range");
    fixed.array.length = 4;
    check_refused(fixed, "too few elements");

    column batch = COLUMN("+s", 2, 3, NULL);
    SET_CHILD(batch, elements);
    check_numbers(1, batch, FLOATS(4, NAN));
    fp_table *table = new_table(3);
    ASSERT_OK(fp_table_add_arrow_field(table, &batch.schema, &batch.array, 0, 0));
    ASSERT_FAILS(fp_table_add_arrow_field(table, &batch.schema, &batch.array, 0, 1),
                 FWDPROP_ERROR_ARGUMENT, "no field 1");
    ASSERT_FAILS(fp_table_add_arrow(table, &batch.schema, &batch.array, 1), FWDPROP_ERROR_ARGUMENT,
                 "has 3 rows");
    assert_int_equal(fp_table_width(table), 1);
    fp_table_free(table);
    elements.schema.format = "z";
    check_refused(batch, "column \"field\": the Arrow format \"z\"");
    batch.array.buffers[0] = "\x0c";
    check_refused(batch, "row 2 of the struct is null");
}

RUN_TESTS(cmocka_unit_test(validity_bits_start_anywhere),
          cmocka_unit_test(booleans_decimals_and_nulls), cmocka_unit_test(text_and_dictionaries),
          cmocka_unit_test(lists_and_structs))
