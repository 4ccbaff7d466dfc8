/* Each allocation fails in turn, and so does starting a thread. */
#include "embedding/hooks.h"
#include "support/networks.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (status == FWDPROP_OK) {                                                                \
            status = (call);                                                                       \
        }                                                                                          \
    } while (0)

enum { RESULTS = 8, ROWS = 4000, MOST_FLOATS = 1 << 20 };

static float zeros_and_ones[MOST_FLOATS];
static float outputs[MOST_FLOATS];

/* Does some work, leaves its first results in `outputs`, and frees all that it made. */
typedef fp_status scenario(const char *argument);

static void fail_each_allocation(scenario *run, const char *argument) {
    for (size_t i = 0; i < MOST_FLOATS; i++) {
        zeros_and_ones[i] = (float)(i % 3 == 0);
    }
    /* The first run also makes what lives on: threads, and the C library's own buffers. */
    const fp_status usual = run(argument);
    float expected[RESULTS];
    memcpy(expected, outputs, sizeof expected);
    for (size_t failing = 1;; failing++) {
        const long live = hooks.live_blocks;
        hooks.allocations = 0;
        hooks.failing_allocation = failing;
        const fp_status status = run(argument);
        hooks.failing_allocation = 0;
        if (hooks.live_blocks != live) {
            FAIL("%s: failing allocation %zu leaks %ld blocks", argument, failing,
                 hooks.live_blocks - live);
        }
        if (status == usual) {
            assert_floats_near(outputs, expected, RESULTS, 0);
        } else if (status != FWDPROP_ERROR_MEMORY || strstr(fp_last_error(), "memory") == NULL) {
            FAIL("%s: failing allocation %zu gives status %d: %s", argument, failing, status,
                 fp_last_error());
        }
        if (hooks.allocations < failing) {
            assert_true(failing > 2);
            return;
        }
    }
}

static fp_status build_and_run(const char *unused) {
    static int32_t classes[ROWS];
    const float *values = zeros_and_ones;
    fp_options *options = NULL;
    fp_builder *builder = NULL;
    fp_network *net = NULL;
    fp_workspace *workspace = NULL;
    fp_status status = fp_options_create(&options);
    (void)unused;
    TRY(fp_options_set_engine(options, "fused"));
    TRY(fp_options_set_threads(options, 2));
    TRY(fp_builder_create(2, &builder));
    TRY(fp_builder_add_min_max(builder, 2, FLOATS(0, -1), FLOATS(2, 3)));
    TRY(fp_builder_add_dense(builder, 2, 200, values, values, "tanh", 0));
    TRY(fp_builder_add_layer_norm(builder, 200, values, values, 1e-5F));
    TRY(fp_builder_add_elementwise(builder, "pow", FLOATS(2), 1));
    TRY(fp_builder_add_dense(builder, 200, 1, values, NULL, NULL, FWDPROP_DENSE_TRANSPOSED));
    TRY(fp_builder_add_elementwise(builder, "mul", FLOATS(0.01F), 1));
    TRY(fp_builder_add_activation(builder, "sigmoid"));
    TRY(fp_builder_add_complement(builder));
    TRY(fp_builder_set_labels(builder, FWDPROP_LABELS_TEXT, (const char *[]){"no", "yes"}, 2));
    TRY(fp_builder_build(builder, options, &net));
    TRY(fp_workspace_create(net, &workspace));
    TRY(fp_predict(net, values, ROWS, classes));
    TRY(fp_forward_trace(net, values, ROWS, NULL, NULL));
    TRY(fp_forward(net, values, ROWS, outputs));
    fp_workspace_free(workspace);
    fp_network_free(net);
    fp_builder_free(builder);
    fp_options_free(options);
    return status;
}

static fp_status build_pipeline(fp_builder *builder) {
    enum { CATEGORIES = 20 };
    double positions[CATEGORIES];
    for (size_t i = 0; i < CATEGORIES; i++) {
        positions[i] = (double)i;
    }
    size_t parts[3] = {0};
    size_t pair[2] = {0};
    fp_status status = fp_builder_add_columns(builder, (size_t[]){0}, 1);
    const size_t first = fp_builder_value(builder);
    TRY(fp_builder_add_interpolation(builder, 1, 2, (double[]){0.1, 2}, (double[]){1, 3}));
    parts[0] = fp_builder_value(builder);
    TRY(fp_builder_add_text_encoding(builder, 1, (const char *[]){"a", NULL}, positions, 2, NULL));
    parts[1] = fp_builder_value(builder);
    TRY(fp_builder_continue_from(builder, first));
    TRY(fp_builder_add_encoding(builder, positions, positions, CATEGORIES, NULL));
    pair[0] = fp_builder_value(builder);
    TRY(fp_builder_add_constant(builder, positions, CATEGORIES, &pair[1]));
    TRY(fp_builder_add_operation(builder, "equal", pair, 2));
    parts[2] = fp_builder_value(builder);
    TRY(fp_builder_add_operation(builder, "concat", parts, 3));
    TRY(fp_builder_add_dense(builder, CATEGORIES + 2, 2, zeros_and_ones, NULL, "tanh", 0));
    return status;
}

static fp_status run_a_table(const char *unused) {
    static const int8_t codes[ROWS] = {0, -1};
    static const char *const text = "a";
    fp_builder *builder = NULL;
    fp_network *nets[2] = {NULL};
    fp_table *tables[2] = {NULL};
    void *bytes = NULL;
    size_t size = 0;
    fp_status status = fp_builder_create(2, &builder);
    (void)unused;
    TRY(build_pipeline(builder));
    TRY(fp_builder_build(builder, NULL, &nets[0]));
    TRY(fp_network_save_memory(nets[0], &bytes, &size));
    TRY(fp_network_load_memory(bytes, size, NULL, &nets[1]));
    TRY(fp_table_create(ROWS, &tables[0]));
    TRY(fp_table_create(1, &tables[1]));
    TRY(fp_table_add_columns(tables[0], FWDPROP_FLOAT32, zeros_and_ones, 1, sizeof(float), 0));
    TRY(fp_table_add_columns(tables[0], FWDPROP_INT8, codes, 1, 1, 0));
    TRY(fp_table_add_columns(tables[1], FWDPROP_STRING, (const void *)&text, 1, 0, 0));
    TRY(fp_table_set_dictionary(tables[0], tables[1]));
    TRY(fp_table_forward(nets[1], NULL, tables[0], 0, ROWS, FWDPROP_FLOAT32, outputs, NULL));
    for (size_t i = 0; i < 2; i++) {
        fp_table_free(tables[i]);
        fp_network_free(nets[i]);
    }
    fp_buffer_free(bytes);
    fp_builder_free(builder);
    return status;
}

static fp_status load_save_and_load(const char *path) {
    fp_options *options = NULL;
    fp_network *nets[3] = {NULL};
    void *bytes = NULL;
    size_t size = 0;
    fp_status status = fp_options_create(&options);
    if (strstr(path, ".safetensors") != NULL) {
        TRY(fp_options_set_activations(options, (const char *[]){"relu", "softmax"}, 2));
    }
    TRY(fp_network_load(path, options, &nets[0]));
    TRY(fp_network_save_memory(nets[0], &bytes, &size));
    TRY(fp_network_load_memory(bytes, size, NULL, &nets[1]));
    TRY(fp_network_save(nets[1], "failures.onnx"));
    TRY(fp_network_load("failures.onnx", NULL, &nets[2]));
    TRY(fp_forward(nets[2], zeros_and_ones, RESULTS, outputs));
    for (size_t i = 0; i < COUNT_OF(nets); i++) {
        fp_network_free(nets[i]);
    }
    fp_buffer_free(bytes);
    fp_options_free(options);
    return status;
}

/* First, while the pool has no workers. */
TEST(a_thread_that_fails_to_start_leaves_the_work_to_the_others) {
    if (IS_SANITIZED) {
        skip(); /* thread starts are not hooked */
    }
    random_source random = {1};
    fp_builder *builder = random_chain(&random, (size_t[]){8, 64, 3}, 3, "tanh");
    fp_network *single = build_on(builder, &(backend){"fused", "auto", 1});
    fp_network *net = build_on(builder, &(backend){"fused", "auto", 4});
    float *x = random_floats(&random, ROWS * 8, 1);
    float *expected = forward_to_new(single, x, ROWS);
    for (size_t allowed = 0; allowed < 2; allowed++) {
        hooks.thread_starts = 0;
        hooks.first_failing_thread = allowed + 1;
        float *y = forward_to_new(net, x, ROWS);
        assert_int_equal(hooks.thread_starts, allowed + 1);
        assert_memory_equal(y, expected, ROWS * 3 * sizeof *y);
        free(y);
    }
    hooks.first_failing_thread = 0;
    free(expected);
    free(x);
    fp_network_free(net);
    fp_network_free(single);
    fp_builder_free(builder);
}

TEST(building_and_running) {
    ASSERT_OK(build_and_run(""));
    fail_each_allocation(build_and_run, "the builder");
}

TEST(a_pipeline_on_a_table) {
    ASSERT_OK(run_a_table(""));
    fail_each_allocation(run_a_table, "the pipeline");
}

TEST(a_table_that_is_used_again_with_a_workspace_allocates_nothing) {
    const double three = 3;
    fp_builder *builder = new_builder(2);
    ASSERT_OK(build_pipeline(builder));
    fp_network *net = build_on(builder, &(backend){"auto", "auto", 2});
    fp_workspace *workspace = NULL;
    fp_table *table = NULL;
    ASSERT_OK(fp_workspace_create(net, &workspace));
    ASSERT_OK(fp_table_create(0, &table));
    for (size_t rows = 1; rows < ROWS; rows *= 7) {
        hooks.allocations = hooks.locks = 0;
        ASSERT_OK(fp_table_reset(table, rows));
        ASSERT_OK(fp_table_add_columns(table, FWDPROP_FLOAT64, &three, 1, 0, 0));
        ASSERT_OK(fp_table_add_padded_text(table, 1, 1, "a", 1, 0, 0));
        ASSERT_OK(fp_table_forward(net, workspace, table, 0, rows, FWDPROP_FLOAT32, outputs, NULL));
        assert_int_equal(hooks.allocations + hooks.locks, rows == 1);
    }
    fp_table_free(table);
    fp_workspace_free(workspace);
    fp_network_free(net);
    fp_builder_free(builder);
}

/* FWDPROP_TEST_MODELS is a pattern for further files to try. */
TEST(loading_and_saving) {
    const char *const patterns[] = {PROJECT_ROOT "/examples/*.{json,onnx}",
                                    PROJECT_ROOT "/tests/formats/samples/*.{json,onnx,safetensors}",
                                    getenv("FWDPROP_TEST_MODELS")};
    for (size_t i = 0; i < COUNT_OF(patterns) && patterns[i] != NULL; i++) {
        glob_t found;
        assert_int_equal(glob(patterns[i], GLOB_BRACE, NULL, &found), 0);
        for (size_t j = 0; j < found.gl_pathc; j++) {
            fail_each_allocation(load_save_and_load, found.gl_pathv[j]);
        }
        globfree(&found);
    }
}

RUN_TESTS(cmocka_unit_test(a_thread_that_fails_to_start_leaves_the_work_to_the_others),
          cmocka_unit_test(building_and_running), cmocka_unit_test(a_pipeline_on_a_table),
          cmocka_unit_test(a_table_that_is_used_again_with_a_workspace_allocates_nothing),
          cmocka_unit_test(loading_and_saving))
