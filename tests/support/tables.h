/* Short ways to build pipelines and to run tables. */
#ifndef TESTS_SUPPORT_TABLES_H
#define TESTS_SUPPORT_TABLES_H

#include "support/networks.h"

#define DOUBLES(...) ((const double[]){__VA_ARGS__})
#define TEXTS(...) ((const char *const[]){__VA_ARGS__})

static inline fp_table *new_table(size_t rows) {
    fp_table *table = NULL;
    ASSERT_OK(fp_table_create(rows, &table));
    return table;
}

/* Frees the builder. */
static inline fp_network *finish(fp_builder *builder, const backend *on) {
    fp_network *net = build_on(builder, on != NULL ? on : &(backend){"auto", "auto", 2});
    fp_builder_free(builder);
    return net;
}

/* Appends the current value OP a constant, and returns the result. */
static inline size_t apply(fp_builder *builder, const char *operation, const double *numbers,
                           size_t width) {
    size_t pair[2] = {fp_builder_value(builder)};
    ASSERT_OK(fp_builder_add_constant(builder, numbers, width, &pair[1]));
    ASSERT_OK(fp_builder_add_operation(builder, operation, pair, 2));
    return fp_builder_value(builder);
}

static inline fp_status run_table(const fp_network *net, const fp_table *table, size_t rows,
                                  float *y) {
    return fp_table_forward(net, NULL, table, 0, rows, FWDPROP_FLOAT32, y, NULL);
}

/* The table gives exactly these few outputs. It is then reset. */
static inline void assert_gives(const fp_network *net, fp_table *table, size_t rows,
                                const float *expected) {
    float y[64];
    ASSERT_OK(run_table(net, table, rows, y));
    assert_floats_near(y, expected, rows * fp_network_output_width(net), 0);
    ASSERT_OK(fp_table_reset(table, rows));
}

/* One column of text, whose outputs are 1, 2 and 3 for these, 9 if it is missing, and else 0. */
#define LONG_TEXT "more than twelve bytes"
static inline fp_network *text_network(void) {
    fp_builder *builder = new_builder(1);
    ASSERT_OK(fp_builder_add_text_encoding(builder, 0, TEXTS("a", "é€😀", LONG_TEXT, NULL),
                                           DOUBLES(1, 2, 3, 9), 4, DOUBLES(0)));
    return finish(builder, NULL);
}

#endif
