/* Control-group quotas, read from made-up hierarchies. */
#include "platform/cpus.h"
#include "support/testing.h"

#include <stdio.h>
#include <sys/stat.h>

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static size_t quota_for(const char *membership) {
    write_file("cgroups/membership", membership);
    return fpi_cgroup_cpu_quota("cgroups/membership", "cgroups");
}

static int make_folders(void **state) {
    (void)state;
    const char *const folders[] = {"cgroups", "cgroups/pod", "cgroups/pod/job",
                                   "cgroups/cpu,cpuacct"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        (void)mkdir(folders[i], 0700);
    }
    return 0;
}

TEST(version_2_takes_the_tightest_ancestor) {
    write_file("cgroups/pod/job/cpu.max", "max 100000\n");
    write_file("cgroups/pod/cpu.max", "350000 100000\n");
    assert_int_equal(quota_for("0::/pod/job\n"), 3);
    write_file("cgroups/pod/job/cpu.max", "20000 100000\n");
    assert_int_equal(quota_for("0::/pod/job\n"), 1);
    assert_int_equal(quota_for("0::/\n"), SIZE_MAX);
}

TEST(version_1_inside_a_container) {
    write_file("cgroups/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
    write_file("cgroups/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
    assert_int_equal(quota_for("5:memory:/docker/1\n4:cpu,cpuacct:/docker/1\n"), 4);
    write_file("cgroups/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(quota_for("4:cpu,cpuacct:/docker/1\n"), SIZE_MAX);
}

TEST(no_file_means_no_quota) {
    assert_int_equal(fpi_cgroup_cpu_quota("cgroups/absent", "cgroups"), SIZE_MAX);
}

RUN_TESTS(cmocka_unit_test_setup(version_2_takes_the_tightest_ancestor, make_folders),
          cmocka_unit_test_setup(version_1_inside_a_container, make_folders),
          cmocka_unit_test(no_file_means_no_quota))
