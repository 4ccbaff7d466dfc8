/* The library is opened and closed as a plug-in, while its threads and fork handlers live on. */
#include "support/testing.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIND(library, name)                                                                        \
    __typeof__(name) *name##_found = NULL;                                                         \
    *(void **)&name##_found = dlsym(library, #name);                                               \
    assert_non_null(name##_found)

enum { ROWS = 200000 };

static void run_as_plug_in(const char *engine) {
    static float x[2 * ROWS], y[ROWS];
    setenv("FWDPROP_ENGINE", engine, 1);
    setenv("FWDPROP_THREADS", "2", 1);
    void *library = dlopen(LIBRARY_PATH, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        FAIL("%s", dlerror());
    }
    FIND(library, fp_network_load);
    FIND(library, fp_forward);
    FIND(library, fp_network_free);
    fp_network *net = NULL;
    y[ROWS - 1] = 0;
    assert_int_equal(fp_network_load_found(PROJECT_ROOT "/examples/xor.json", NULL, &net),
                     FWDPROP_OK);
    assert_int_equal(fp_forward_found(net, x, ROWS, y), FWDPROP_OK);
    assert_floats_near(&y[ROWS - 1], FLOATS(0.5677F), 1, 1e-4);
    fp_network_free_found(net);
    assert_int_equal(dlclose(library), 0);
}

TEST(closing_is_safe_while_workers_still_spin) {
    assert_null(dlsym(RTLD_DEFAULT, "fp_forward"));
    for (int i = 0; i < 6; i++) {
        run_as_plug_in(HAS_BLAS && i % 2 == 1 ? "blas" : "fused");
        usleep(1000);
    }
    const pid_t child = fork();
    if (child == 0) {
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

RUN_TESTS(cmocka_unit_test(closing_is_safe_while_workers_still_spin))
