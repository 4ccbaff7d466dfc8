/* What -DFWDPROP_BLAS=OFF promises. scripts/test-lean checks the library's size. */
#include "support/networks.h"

#include <stdio.h>

static size_t status_of_process(const char *field) {
    char text[4096] = "";
    FILE *file = fopen("/proc/self/status", "r");
    assert_non_null(file);
    assert_true(fread(text, 1, sizeof text - 1, file) > 0);
    assert_int_equal(fclose(file), 0);
    const char *line = strstr(text, field);
    assert_non_null(line);
    return strtoul(line + strlen(field), NULL, 10);
}

/* The address space bounds what mlockall locks, and reading it needs no privilege. */
TEST(a_control_loop_has_one_thread_and_under_10_megabytes) {
    random_source random = {1};
    fp_builder *builder = random_chain(&random, (size_t[]){48, 512, 256, 128, 12}, 5, "elu");
    fp_network *net = build_on(builder, &(backend){"auto", "auto", 0});
    fp_builder_free(builder);
    fp_workspace *workspace = NULL;
    ASSERT_OK(fp_workspace_create(net, &workspace));
    ASSERT_OK(fp_forward_with_workspace(net, workspace, (float[48]){1}, 1, (float[12]){0}));
    assert_int_equal(status_of_process("Threads:"), 1);
    assert_in_range(status_of_process("VmSize:") * 1024, 1, 10000000);
    fp_workspace_free(workspace);
    fp_network_free(net);
}

TEST(auto_never_takes_sgemm) {
    random_source random = {2};
    fp_builder *builder = random_chain(&random, (size_t[]){1024, 1024}, 2, "relu");
    EACH_BACKEND(on) {
        fp_network *net = build_on(builder, &(backend){"auto", on->isa, 1});
        for (size_t rows = 1; rows < 100000000; rows *= 4) {
            assert_string_equal(fp_network_engine(net, rows), "fused");
        }
        fp_network_free(net);
    }
    fp_builder_free(builder);
}

TEST(asking_for_blas_is_an_error) {
    fp_options *options = NULL;
    fp_network *net = NULL;
    ASSERT_OK(fp_options_create(&options));
    ASSERT_FAILS(fp_options_set_engine(options, "blas"), FWDPROP_ERROR_UNSUPPORTED,
                 "FWDPROP_BLAS=OFF");
    ASSERT_OK(fp_options_set_environment(options, (const char *[]){"FWDPROP_ENGINE=blas"}, 1));
    ASSERT_FAILS(fp_network_load(PROJECT_ROOT "/examples/xor.json", options, &net),
                 FWDPROP_ERROR_UNSUPPORTED, "FWDPROP_ENGINE: this fwdprop was built with");
    fp_options_free(options);
}

RUN_TESTS(cmocka_unit_test(a_control_loop_has_one_thread_and_under_10_megabytes),
          cmocka_unit_test(auto_never_takes_sgemm), cmocka_unit_test(asking_for_blas_is_an_error))
