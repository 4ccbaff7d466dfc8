/* Options, the environment, and the choices that follow from them. */
#include "support/networks.h"

#include <stdio.h>

static fp_status build_with(const fp_options *options, fp_network **net) {
    random_source random = {1};
    fp_builder *builder = random_chain(&random, (size_t[]){16, 32, 4}, 3, "relu");
    const fp_status status = fp_builder_build(builder, options, net);
    fp_builder_free(builder);
    return status;
}

static int clear_environment(void **state) {
    (void)state;
    return unsetenv("FWDPROP_ENGINE") | unsetenv("FWDPROP_THREADS") | unsetenv("FWDPROP_ISA") |
           unsetenv("OMP_NUM_THREADS");
}

TEST(setters_win_over_the_environment) {
    const char *engine = HAS_BLAS ? "blas" : "fused";
    setenv("FWDPROP_ENGINE", engine, 1);
    setenv("FWDPROP_THREADS", "3", 1);
    setenv("FWDPROP_ISA", "portable", 1);
    fp_network *net = NULL;
    ASSERT_OK(build_with(NULL, &net));
    assert_string_equal(fp_network_engine(net, 1), engine);
    assert_string_equal(fp_network_isa(net), "portable");
    assert_int_equal(fp_network_threads(net, 1), 1);
    assert_int_equal(fp_network_threads(net, 1000000), 3);
    fp_network_free(net);

    fp_options *options = options_for(&(backend){"auto", "auto", 2});
    ASSERT_OK(build_with(options, &net));
    assert_string_equal(fp_network_engine(net, 1), "fused");
    assert_string_equal(fp_network_isa(net), all_backends()->isa);
    assert_int_equal(fp_network_threads(net, 1000000), 2);
    fp_network_free(net);
    fp_options_free(options);
}

TEST(bad_settings_are_named) {
    fp_options *options = options_for(all_backends());
    ASSERT_FAILS(fp_options_set_engine(options, "fast"), FWDPROP_ERROR_ARGUMENT, "\"fast\"");
    ASSERT_FAILS(fp_options_set_isa(options, "sse"), FWDPROP_ERROR_ARGUMENT, "\"sse\"");
    ASSERT_FAILS(
        fp_options_set_isa(options, strcmp(all_backends()->isa, "neon") == 0 ? "avx2" : "neon"),
        FWDPROP_ERROR_UNSUPPORTED, "this machine has no");
    ASSERT_FAILS(fp_options_set_threads(options, SIZE_MAX), FWDPROP_ERROR_LIMIT, "1024");
    fp_network *net = NULL;
    ASSERT_OK(fp_options_set_outputs(options, (const char *[]){"y"}, 1));
    ASSERT_FAILS(build_with(options, &net), FWDPROP_ERROR_ARGUMENT, "only for loading");
    fp_options_free(options);
    setenv("FWDPROP_THREADS", "-2", 1);
    ASSERT_FAILS(build_with(NULL, &net), FWDPROP_ERROR_ARGUMENT, "FWDPROP_THREADS: \"-2\"");
}

TEST(openmps_variable_caps_the_default_threads_alone) {
    setenv("OMP_NUM_THREADS", "1", 1);
    for (size_t threads = 0; threads <= 2; threads += 2) {
        fp_options *options = options_for(&(backend){"auto", "auto", threads});
        fp_network *net = NULL;
        ASSERT_OK(build_with(options, &net));
        assert_int_equal(fp_network_threads(net, 1000000), threads == 0 ? 1 : threads);
        fp_network_free(net);
        fp_options_free(options);
    }
}

TEST(default_threads_follow_the_affinity_mask) {
    confine_to_one_cpu();
    fp_network *net = NULL;
    ASSERT_OK(build_with(NULL, &net));
    end_confinement();
    assert_int_equal(fp_network_threads(net, 1000000), 1);
    fp_network_free(net);
}

/* CI names the units that each machine or emulator must have, so that none is skipped unseen. */
TEST(the_expected_vector_units_are_present) {
    char found[64] = "";
    EACH_BACKEND(on) {
        const size_t length = strlen(found);
        if (is_fused(on)) {
            (void)snprintf(found + length, sizeof found - length, "%s%s", length > 0 ? " " : "",
                           on->isa);
        }
    }
    const char *expected = getenv("FWDPROP_TEST_UNITS");
    assert_non_null(strstr(found, "portable"));
    assert_string_equal(found, expected != NULL ? expected : found);
}

TEST(the_version_matches_the_header) {
    char expected[32];
    (void)snprintf(expected, sizeof expected, "%d.%d.%d", FWDPROP_VERSION_MAJOR,
                   FWDPROP_VERSION_MINOR, FWDPROP_VERSION_PATCH);
    assert_string_equal(fp_version(), expected);
}

RUN_TESTS(cmocka_unit_test_teardown(openmps_variable_caps_the_default_threads_alone,
                                    clear_environment),
          cmocka_unit_test_setup(setters_win_over_the_environment, clear_environment),
          cmocka_unit_test_setup(bad_settings_are_named, clear_environment),
          cmocka_unit_test_setup(default_threads_follow_the_affinity_mask, clear_environment),
          cmocka_unit_test(the_expected_vector_units_are_present),
          cmocka_unit_test(the_version_matches_the_header))
