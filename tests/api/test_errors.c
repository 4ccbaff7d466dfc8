/* Bad arguments give a status and a message that names the cause. */
#include "support/networks.h"

#include <math.h>
#include <pthread.h>

#define ASSERT_BAD(call, cause) ASSERT_FAILS(call, FWDPROP_ERROR_ARGUMENT, cause)

TEST(null_pointers) {
    fp_network *net = activation_network("relu", 2, all_backends());
    fp_builder *builder = new_builder(2);
    float values[4] = {0};
    int32_t classes[1];
    fp_network *out = net;
    ASSERT_BAD(fp_forward(NULL, values, 1, values + 2), "net is a null pointer");
    ASSERT_BAD(fp_forward(net, NULL, 1, values), "the input is a null pointer");
    ASSERT_BAD(fp_forward(net, values, 1, NULL), "the output is a null pointer");
    ASSERT_BAD(fp_forward_with_workspace(net, NULL, values, 1, values + 2), "workspace is a null");
    ASSERT_BAD(fp_forward_strided(NULL, NULL, values, 2, 1, 1, values + 2, 2, 1), "net is a null");
    ASSERT_BAD(fp_forward_trace(net, NULL, 1, NULL, NULL), "x is a null");
    ASSERT_BAD(fp_predict(NULL, values, 1, classes), "net is a null");
    ASSERT_BAD(fp_decide(net, values, 1, NULL), "classes is a null");
    ASSERT_BAD(fp_network_load(NULL, NULL, &out), "path is a null");
    assert_null(out);
    ASSERT_BAD(fp_network_load("model.onnx", NULL, NULL), "out is a null");
    ASSERT_BAD(fp_network_load_memory(NULL, 4, NULL, &out), "data is a null");
    ASSERT_BAD(fp_network_save(net, NULL), "path is a null");
    ASSERT_BAD(fp_builder_add_dense(builder, 2, 1, NULL, NULL, NULL, 0), "weights is a null");
    ASSERT_BAD(fp_builder_set_labels(builder, FWDPROP_LABELS_TEXT, NULL, 2), "is a null");
    ASSERT_BAD(fp_builder_build(NULL, NULL, &out), "builder is a null");
    ASSERT_BAD(fp_options_set_engine(NULL, "blas"), "options is a null");
    fp_builder_free(builder);
    fp_network_free(net);
}

TEST(getters_and_releases_accept_anything) {
    fp_network *net = activation_network("relu", 2, all_backends());
    assert_int_equal(fp_network_input_width(NULL), 0);
    assert_int_equal(fp_network_prediction_width(NULL), 0);
    assert_null(fp_network_engine(NULL, 1));
    assert_null(fp_network_step_kind(net, 1));
    assert_null(fp_network_step_weights(net, 0));
    assert_null(fp_network_label(net, 0));
    assert_null(fp_network_port_name(net, FWDPROP_OUTPUT, 1));
    assert_string_equal(fp_network_port_name(net, FWDPROP_OUTPUT, 0), "output");
    assert_int_equal(fp_network_step_source_count(net, SIZE_MAX), 0);
    fp_network_free(net);
    fp_network_free(NULL);
    fp_builder_free(NULL);
    fp_options_free(NULL);
    fp_workspace_free(NULL);
    fp_buffer_free(NULL);
}

TEST(zero_rows_is_fine) {
    fp_network *net = activation_network("relu", 2, all_backends());
    ASSERT_OK(fp_forward(net, NULL, 0, NULL));
    ASSERT_OK(fp_forward_trace(net, NULL, 0, NULL, NULL));
    ASSERT_OK(fp_predict(net, NULL, 0, NULL));
    fp_network_free(net);
}

TEST(bad_buffers) {
    fp_network *net = activation_network("relu", 2, all_backends());
    float values[16] = {0};
    ASSERT_BAD(fp_forward(net, values, 2, values), "overlaps the input");
    ASSERT_BAD(fp_forward(net, values, 2, values + 3), "overlaps the input");
    ASSERT_BAD(fp_forward(net, values + 3, 2, values), "overlaps the input");
    ASSERT_OK(fp_forward(net, values, 2, values + 4));
    ASSERT_BAD(fp_forward_trace(net, values, 2, (float *[]){values + 1}, NULL),
               "overlaps the input");
    ASSERT_BAD(fp_predict(net, values, 2, (int32_t *)(void *)values), "overlaps the input");
    ASSERT_BAD(fp_forward(net, values, SIZE_MAX / 4, values + 8), "overflows");
    ASSERT_BAD(fp_forward_strided(net, NULL, values, PTRDIFF_MIN, 1, 2, values + 8, 2, 1),
               "overflows");
    ASSERT_BAD(fp_forward_strided(net, NULL, values, 2, 1, 2, values + 8, 0, 1), "overlaps itself");
    ASSERT_BAD(fp_forward_strided(net, NULL, values, 2, 1, 2, values + 8, 1, 1), "overlaps itself");
    ASSERT_BAD(fp_forward(net, (const void *)((const char *)values + 1), 1, values + 8), "aligned");
    fp_network_free(net);
}

TEST(a_workspace_must_be_large_enough) {
    fp_network *small = activation_network("relu", 2, all_backends());
    fp_network *large = activation_network("relu", 5000, all_backends());
    fp_workspace *workspace = NULL;
    ASSERT_OK(fp_workspace_create(small, &workspace));
    float *values = filled_floats(10000, 1);
    ASSERT_BAD(fp_forward_with_workspace(large, workspace, values, 1, values + 5000),
               "smaller network");
    free(values);
    fp_workspace_free(workspace);
    fp_network_free(small);
    fp_network_free(large);
}

TEST(a_failed_addition_leaves_the_builder_usable) {
    const float ones[] = {1, 1, 1, 1, 1, 1};
    fp_builder *builder = NULL;
    fp_network *net = NULL;
    ASSERT_BAD(fp_builder_create(0, &builder), "width of 0");
    ASSERT_FAILS(fp_builder_create(SIZE_MAX, &builder), FWDPROP_ERROR_LIMIT, "past the limit");
    builder = new_builder(2);
    ASSERT_BAD(fp_builder_build(builder, NULL, &net), "no layers");
    ASSERT_BAD(fp_builder_add_dense(builder, 3, 2, ones, NULL, NULL, 0),
               "takes 3 columns, but the input has 2");
    ASSERT_FAILS(fp_builder_add_dense(builder, 2, SIZE_MAX / 2 + 2, ones, NULL, NULL, 0),
                 FWDPROP_ERROR_LIMIT, "past the limit");
    ASSERT_BAD(fp_builder_add_dense(builder, 2, 1, ones, NULL, "sigmod", 0),
               "\"sigmod\"; choose from");
    ASSERT_BAD(fp_builder_add_dense(builder, 2, 1, ones, NULL, NULL, 4), "flags");
    ASSERT_BAD(fp_builder_add_activation(builder, "elu:1,5"), "not a number");
    ASSERT_BAD(fp_builder_add_activation(builder, "relu:6"), "takes 0 parameter");
    ASSERT_BAD(fp_builder_add_elementwise(builder, "xor", ones, 2), "\"xor\"");
    ASSERT_BAD(fp_builder_add_elementwise(builder, "add", ones, 3), "mismatched widths");
    ASSERT_BAD(fp_builder_add_min_max(builder, 2, ones, FLOATS(2, 0)), "column 2");
    ASSERT_BAD(fp_builder_add_layer_norm(builder, 2, NULL, NULL, NAN), "epsilon");
    ASSERT_BAD(fp_builder_add_complement(builder), "mismatched widths");
    ASSERT_BAD(
        fp_builder_set_labels(builder, FWDPROP_LABELS_INTEGER, (const char *[]){"1", "x"}, 2),
        "\"x\"");

    ASSERT_OK(fp_builder_add_dense(builder, 2, 1, ones, NULL, "Leaky-ReLU:0.25", 0));
    ASSERT_OK(fp_builder_build(builder, NULL, &net));
    assert_string_equal(fp_network_step_activation(net, 0), "leaky_relu:0.25");
    float y = 0;
    ASSERT_OK(fp_forward(net, FLOATS(-3, -5), 1, &y));
    assert_true(y == -2);
    fp_network_free(net);
    fp_builder_free(builder);
}

TEST(the_number_of_steps_is_limited) {
    fp_builder *builder = new_builder(1);
    for (size_t i = 0; i < (size_t)1 << 18; i++) {
        ASSERT_OK(fp_builder_add_elementwise(builder, "add", FLOATS(1), 1));
    }
    ASSERT_FAILS(fp_builder_add_activation(builder, "relu"), FWDPROP_ERROR_LIMIT, "262144 steps");
    fp_builder_free(builder);
}

static void *fail_elsewhere(void *was_empty) {
    *(bool *)was_empty = fp_last_error()[0] == '\0';
    (void)fp_options_create(NULL);
    return NULL;
}

TEST(each_thread_has_its_own_message) {
    ASSERT_BAD(fp_forward(NULL, NULL, 1, NULL), "net");
    bool was_empty = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, &was_empty), 0);
    pthread_join(thread, NULL);
    assert_true(was_empty);
    assert_string_equal(fp_last_error(), "net is a null pointer");
}

RUN_TESTS(cmocka_unit_test(null_pointers), cmocka_unit_test(getters_and_releases_accept_anything),
          cmocka_unit_test(zero_rows_is_fine), cmocka_unit_test(bad_buffers),
          cmocka_unit_test(a_workspace_must_be_large_enough),
          cmocka_unit_test(a_failed_addition_leaves_the_builder_usable),
          cmocka_unit_test(the_number_of_steps_is_limited),
          cmocka_unit_test(each_thread_has_its_own_message))
