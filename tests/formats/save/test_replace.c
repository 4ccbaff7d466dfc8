/* Saving to a path. Each test runs in an empty folder of its own. */
#include "support/networks.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static fp_network *net;
static void *saved;
static size_t saved_size;
static char folder[32];

static void enter_new_folder(void) {
    (void)snprintf(folder, sizeof folder, "replace-XXXXXX");
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    ASSERT_OK(fp_network_load(PROJECT_ROOT "/examples/xor.json", NULL, &net));
    ASSERT_OK(fp_network_save_memory(net, &saved, &saved_size));
}

/* Fails if the test left anything but the files that `pattern` matches. */
static void remove_folder(const char *pattern) {
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        assert_int_equal(remove(found.gl_pathv[i]), 0);
    }
    globfree(&found);
    assert_int_equal(chdir(".."), 0);
    assert_int_equal(rmdir(folder), 0);
    fp_buffer_free(saved);
    fp_network_free(net);
}

static void check_and_close(int descriptor, const void *expected, size_t size) {
    char content[4096];
    assert_int_equal(read(descriptor, content, sizeof content), size);
    assert_memory_equal(content, expected, size);
    assert_int_equal(close(descriptor), 0);
}

static void write_old_file(const char *path, mode_t mode) {
    const int descriptor = creat(path, mode);
    assert_int_equal(write(descriptor, "old", 3), 3);
    assert_int_equal(fchmod(descriptor, mode), 0);
    assert_int_equal(close(descriptor), 0);
}

static mode_t mode_of(const char *path) {
    struct stat status;
    assert_int_equal(lstat(path, &status), 0);
    return status.st_mode;
}

TEST(a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode) {
    enter_new_folder();
    const mode_t mask = umask(027);
    write_old_file("old.onnx", 0604);
    ASSERT_OK(fp_network_save(net, "new.onnx"));
    ASSERT_OK(fp_network_save(net, "old.onnx"));
    umask(mask);
    assert_int_equal(mode_of("new.onnx"), S_IFREG | 0640);
    assert_int_equal(mode_of("old.onnx"), S_IFREG | 0604);
    check_and_close(open("old.onnx", O_RDONLY), saved, saved_size);
    remove_folder("*.onnx");
}

TEST(links_are_followed) {
    enter_new_folder();
    assert_int_equal(mkdir("sub", 0700), 0);
    assert_int_equal(symlink("sub/second.onnx", "first.onnx"), 0);
    assert_int_equal(symlink("../target.onnx", "sub/second.onnx"), 0);
    for (int exists = 0; exists < 2; exists++) {
        ASSERT_OK(fp_network_save(net, "first.onnx"));
        assert_true(S_ISLNK(mode_of("first.onnx")) && S_ISLNK(mode_of("sub/second.onnx")));
        check_and_close(open("target.onnx", O_RDONLY), saved, saved_size);
        write_old_file("target.onnx", 0600);
    }
    assert_int_equal(symlink("loop.onnx", "loop.onnx"), 0);
    ASSERT_FAILS(fp_network_save(net, "loop.onnx"), FWDPROP_ERROR_IO, strerror(ELOOP));
    remove_folder("{*.onnx,sub/*.onnx,sub}");
}

TEST(a_pipe_is_written_to) {
    enter_new_folder();
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    ASSERT_OK(fp_network_save(net, "pipe"));
    check_and_close(reader, saved, saved_size);
    remove_folder("pipe");
}

static void save_to_descriptor(const char *path, int descriptor) {
    static const char LONGER[4000] = "old";
    assert_int_equal(pwrite(descriptor, LONGER, sizeof LONGER, 0), sizeof LONGER);
    ASSERT_OK(fp_network_save(net, path));
    assert_int_equal(lseek(descriptor, 0, SEEK_SET), 0);
    check_and_close(dup(descriptor), saved, saved_size);
}

TEST(a_file_named_by_its_descriptor_is_written_in_place) {
    enter_new_folder();
    const int descriptors[] = {open("named", O_RDWR | O_CREAT, 0600),
                               open("removed", O_RDWR | O_CREAT, 0600), memfd_create("model", 0)};
    assert_int_equal(unlink("removed"), 0);
    for (size_t i = 0; i < COUNT_OF(descriptors); i++) {
        char path[64];
        (void)snprintf(path, sizeof path, "/proc/thread-self/fd/%d", descriptors[i]);
        save_to_descriptor(path, descriptors[i]);
        (void)snprintf(path, sizeof path, "/dev/fd/%d", descriptors[i]);
        save_to_descriptor(path, descriptors[i]);
        assert_int_equal(symlink(path, "link"), 0);
        save_to_descriptor("link", descriptors[i]);
        assert_int_equal(unlink("link") | close(descriptors[i]), 0);
    }
    remove_folder("named");
}

TEST(a_failure_leaves_the_old_file_and_nothing_else) {
    enter_new_folder();
    write_old_file("old.onnx", 0600);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}), 0);
    const fp_status status = fp_network_save(net, "old.onnx");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    ASSERT_FAILS(status, FWDPROP_ERROR_IO, strerror(EFBIG));
    ASSERT_FAILS(fp_network_save(net, "missing/new.onnx"), FWDPROP_ERROR_IO, "missing/new.onnx");
    ASSERT_FAILS(fp_network_save(net, "."), FWDPROP_ERROR_IO, strerror(EISDIR));
    ASSERT_FAILS(fp_network_save(net, ""), FWDPROP_ERROR_IO, strerror(ENOENT));
    if (geteuid() != 0) {
        assert_int_equal(chmod("old.onnx", 0400), 0);
        ASSERT_FAILS(fp_network_save(net, "old.onnx"), FWDPROP_ERROR_IO, strerror(EACCES));
    }
    check_and_close(open("old.onnx", O_RDONLY), "old", 3);
    remove_folder("old.onnx");
}

RUN_TESTS(cmocka_unit_test(a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode),
          cmocka_unit_test(links_are_followed), cmocka_unit_test(a_pipe_is_written_to),
          cmocka_unit_test(a_file_named_by_its_descriptor_is_written_in_place),
          cmocka_unit_test(a_failure_leaves_the_old_file_and_nothing_else))
