/* This build against another, such as the last release, in one run. */
#include "support/harness.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static struct {
    fp_status (*create_options)(fp_options **);
    fp_status (*set_threads)(fp_options *, size_t);
    fp_status (*load)(const void *, size_t, const fp_options *, fp_network **);
    fp_status (*forward)(const fp_network *, const float *, size_t, float *);
    void (*free_options)(fp_options *);
    void (*free_network)(fp_network *);
} other;

static void find(void *library, const char *name, void *function) {
    void *address = library != NULL ? dlsym(library, name) : NULL;
    if (address == NULL) {
        die("%s", dlerror());
    }
    memcpy(function, &address, sizeof address);
}

static void run_other(void *context) {
    const forward_call *call = context;
    if (other.forward(call->net, call->x, call->rows, call->y) != FWDPROP_OK) {
        die("the other build failed");
    }
}

static void measure(const bench_arguments *chosen, const char *name, size_t threads,
                    forward_call call) {
    void *bytes = NULL;
    size_t size = 0;
    fp_options *options = NULL;
    fp_network *net = NULL;
    must_succeed(fp_network_save_memory(call.net, &bytes, &size));
    if (other.create_options(&options) != FWDPROP_OK ||
        other.set_threads(options, threads) != FWDPROP_OK ||
        other.load(bytes, size, options, &net) != FWDPROP_OK) {
        die("the other build can't load %s", name);
    }
    contender timed[] = {{run_forward, &call, 0},
                         {run_other, &(forward_call){net, call.x, call.rows, call.y}, 0}};
    time_in_turns(timed, COUNT_OF(timed));
    printf("%-8s %8zu %7zu %12.3f %12.3f %8.2f\n", name, call.rows, threads, timed[0].seconds * 1e6,
           timed[1].seconds * 1e6, timed[1].seconds / timed[0].seconds);
    if (chosen->csv != NULL) {
        (void)fprintf(chosen->csv, "\"%s\",%zu,%zu,%.6g,%.6g\n", name, call.rows, threads,
                      timed[0].seconds, timed[1].seconds);
    }
    other.free_network(net);
    other.free_options(options);
    fp_buffer_free(bytes);
}

int main(int argc, char **argv) {
    const bench_arguments chosen = parse_arguments(
        argc, argv, "Times this build against the shared library at the path in OTHER_BUILD.");
    const char *path = getenv("OTHER_BUILD");
    if (path == NULL) {
        die("set OTHER_BUILD to the path of another libfwdprop.so");
    }
    /* Its calls to its own exports must not reach ours. */
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
    find(library, "fp_options_create", &other.create_options);
    find(library, "fp_options_set_threads", &other.set_threads);
    find(library, "fp_network_load_memory", &other.load);
    find(library, "fp_forward", &other.forward);
    find(library, "fp_options_free", &other.free_options);
    find(library, "fp_network_free", &other.free_network);
    printf("%-8s %8s %7s %12s %12s %8s\n", "network", "rows", "threads", "this us", "other us",
           "gain");
    for_each_cell(&chosen, measure);
    return EXIT_SUCCESS;
}
