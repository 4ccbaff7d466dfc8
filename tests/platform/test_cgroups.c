/* Control-group quotas, read from made-up hierarchies. */
#include "platform/linux/cgroups.h"
#include "support/testing.h"

#include <stdio.h>
#include <sys/stat.h>

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static size_t quota_for(const char *groups, const char *mounts) {
    write_file("cgroups/groups", groups);
    write_file("cgroups/mounts", mounts);
    return fpi_cgroup_cpu_quota("cgroups/groups", "cgroups/mounts");
}

static int make_folders(void **state) {
    (void)state;
    const char *const folders[] = {"cgroups", "cgroups/pod", "cgroups/pod/job",
                                   "cgroups/cpu,cpuacct", "cgroups/cpu,cpuacct/job"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        (void)mkdir(folders[i], 0700);
    }
    return 0;
}

TEST(version_2_takes_the_tightest_ancestor) {
    const char *mounts = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                         "30 22 0:26 / cgroups rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
    write_file("cgroups/pod/job/cpu.max", "max 100000\n");
    write_file("cgroups/pod/cpu.max", "350000 100000\n");
    assert_int_equal(quota_for("0::/pod/job\n", mounts), 3);
    write_file("cgroups/pod/job/cpu.max", "20000 100000\n");
    assert_int_equal(quota_for("0::/pod/job\n", mounts), 1);
    assert_int_equal(quota_for("0::/\n", mounts), SIZE_MAX);
}

static void set_version_1_quotas(const char *top, const char *job) {
    write_file("cgroups/cpu,cpuacct/cpu.cfs_period_us", "50000\n");
    write_file("cgroups/cpu,cpuacct/cpu.cfs_quota_us", top);
    write_file("cgroups/cpu,cpuacct/job/cpu.cfs_period_us", "50000\n");
    write_file("cgroups/cpu,cpuacct/job/cpu.cfs_quota_us", job);
}

TEST(version_1_is_found_wherever_it_is_mounted) {
    const char *mounts = "31 22 0:27 / cgroups/pod rw - cgroup cgroup rw,cpuset\n"
                         "32 22 0:28 / cgroups/cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n";
    set_version_1_quotas("-1\n", "100000\n");
    assert_int_equal(quota_for("5:cpuset:/\n4:cpuacct,cpu:/job\n", mounts), 2);
    assert_int_equal(quota_for("5:cpuset:/job\n4:cpuacct,cpu:/\n", mounts), SIZE_MAX);
}

TEST(a_container_mounts_only_its_own_group) {
    const char *mounts =
        "32 22 0:28 /a\\040b\\134x2d cgroups/cpu,cpuacct ro - cgroup none rw,cpu\n";
    set_version_1_quotas("200000\n", "100000\n");
    assert_int_equal(quota_for("4:cpu:/a b\\x2d\n", mounts), 4);
    assert_int_equal(quota_for("4:cpu:/a b\\x2d/job\n", mounts), 2);
    assert_int_equal(quota_for("4:cpu:/a b\\x2d2/job\n", mounts), SIZE_MAX);
}

TEST(missing_or_malformed_files_mean_no_quota) {
    assert_int_equal(fpi_cgroup_cpu_quota("cgroups/absent", "cgroups/absent"), SIZE_MAX);
    assert_int_equal(quota_for("\n0\n0::/\n", "\n - cgroup2 \n"), SIZE_MAX);
}

RUN_TESTS(cmocka_unit_test_setup(version_2_takes_the_tightest_ancestor, make_folders),
          cmocka_unit_test_setup(version_1_is_found_wherever_it_is_mounted, make_folders),
          cmocka_unit_test_setup(a_container_mounts_only_its_own_group, make_folders),
          cmocka_unit_test_setup(missing_or_malformed_files_mean_no_quota, make_folders))
