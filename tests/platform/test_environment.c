/* Once the options leave nothing open, no call reads the environment, which another thread may be
 * changing. The C library's own reads can't be hooked, so the environment is made unreadable. */
#include "support/networks.h"

#include <locale.h>
#include <sys/mman.h>
#include <unistd.h>

static bool loads_runs_saves_and_fails(const char *path, const fp_options *options) {
    enum { ROWS = 20000, MOST_WIDTH = 4 };
    static float x[ROWS * MOST_WIDTH], y[ROWS * MOST_WIDTH];
    fp_network *net = NULL;
    fp_network *missing = NULL;
    const bool works = fp_network_load(path, options, &net) == FWDPROP_OK &&
                       fp_forward(net, x, ROWS, y) == FWDPROP_OK &&
                       fp_network_save(net, "environment.onnx") == FWDPROP_OK &&
                       fp_network_save(net, "missing/model.onnx") == FWDPROP_ERROR_IO &&
                       fp_network_load("missing/model.onnx", options, &missing) == FWDPROP_ERROR_IO;
    fp_network_free(net);
    return works;
}

TEST(calls_work_without_an_environment) {
    /* Only outside "C" does strerror look for a translation. */
    assert_non_null(setlocale(LC_ALL, "C.UTF-8"));
    char **const usual = environ;
    char **const unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EACH_BACKEND(on) {
        fp_options *options = options_for(&(backend){on->engine, on->isa, 2});
        environ = unreadable;
        const bool works = loads_runs_saves_and_fails(PROJECT_ROOT "/examples/xor.json", options) &&
                           loads_runs_saves_and_fails(PROJECT_ROOT "/examples/iris.onnx", options);
        environ = usual;
        assert_true(works);
        fp_options_free(options);
    }
}

RUN_TESTS(cmocka_unit_test(calls_work_without_an_environment))
