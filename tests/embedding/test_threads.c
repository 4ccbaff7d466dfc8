/* Many callers, fork and small stacks. scripts/test-openblas repeats this on each OpenBLAS build.
 */
#include "support/networks.h"

#include <pthread.h>
#include <stdatomic.h>

#if !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif

enum { WIDTH = 256 };

static fp_network *ones_network(const backend *on, size_t threads) {
    float *ones = filled_floats(WIDTH * WIDTH, 1);
    fp_builder *builder = new_builder(WIDTH);
    ASSERT_OK(fp_builder_add_dense(builder, WIDTH, WIDTH, ones, NULL, NULL, 0));
    fp_network *net = build_on(builder, &(backend){on->engine, on->isa, threads});
    fp_builder_free(builder);
    free(ones);
    return net;
}

/* CMocka's assertions work only on the main thread, so this returns the verdict. */
static bool sums_rightly(const fp_network *net, size_t rows, float value) {
    float *x = filled_floats(2 * rows * WIDTH, value);
    float *y = x + rows * WIDTH;
    bool is_right = fp_forward(net, x, rows, y) == FWDPROP_OK;
    for (size_t i = 0; i < rows * WIDTH; i++) {
        is_right = is_right && y[i] == WIDTH * value;
    }
    free(x);
    return is_right;
}

typedef struct {
    const fp_network *net;
    size_t rows;
    size_t calls;
    pthread_barrier_t start;
    atomic_int started;
    atomic_int wrong;
    atomic_bool must_stop;
} crowd;

static void *call_repeatedly(void *context) {
    crowd *callers = context;
    const float value = (float)atomic_fetch_add(&callers->started, 1) + 1;
    pthread_barrier_wait(&callers->start);
    for (size_t i = 0; i < callers->calls && !atomic_load(&callers->must_stop); i++) {
        atomic_fetch_add(&callers->wrong, !sums_rightly(callers->net, callers->rows, value));
    }
    return NULL;
}

static pthread_t *start_crowd(crowd *callers, unsigned count) {
    pthread_t *threads = must_allocate(count, sizeof *threads);
    assert_int_equal(pthread_barrier_init(&callers->start, NULL, count + 1), 0);
    for (unsigned i = 0; i < count; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, call_repeatedly, callers), 0);
    }
    pthread_barrier_wait(&callers->start);
    return threads;
}

static void join_crowd(crowd *callers, pthread_t *threads, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    free(threads);
    pthread_barrier_destroy(&callers->start);
    assert_int_equal(atomic_load(&callers->wrong), 0);
}

TEST(callers_share_a_network) {
    EACH_BACKEND(on) {
        fp_network *net = ones_network(on, 2);
        crowd callers = {
            .net = net, .rows = test_stride() > 1 ? 32 : 512, .calls = 1 + 8 / test_stride()};
        join_crowd(&callers, start_crowd(&callers, 8), 8);
        fp_network_free(net);
    }
}

TEST(more_callers_than_openblas_has_buffers) {
    const unsigned count = test_stride() > 1 ? 40 : 700;
    fp_network *net = ones_network(&(backend){HAS_BLAS ? "blas" : "fused", "auto", 1}, 1);
    crowd callers = {.net = net, .rows = test_stride() > 1 ? 8 : 200, .calls = 2};
    join_crowd(&callers, start_crowd(&callers, count), count);
    fp_network_free(net);
}

#if defined(_WIN32)

TEST(fork_while_idle_and_while_another_thread_is_inside) { skip(); }

#else

static void fork_and_run_in_both(const fp_network *net, size_t rows) {
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        alarm(60);
        _exit(sums_rightly(net, rows, 3) ? 0 : 1);
    }
    assert_true(sums_rightly(net, rows, 2));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(fork_while_idle_and_while_another_thread_is_inside) {
    if (getenv("FWDPROP_TEST_NO_FORK") != NULL) {
        skip(); /* sanitizers and emulators have locks of their own that a fork can catch held */
    }
    EACH_BACKEND(on) {
        fp_network *net = ones_network(on, 2);
        assert_true(sums_rightly(net, 512, 1));
        fork_and_run_in_both(net, 512);

        crowd callers = {.net = net, .rows = 128, .calls = SIZE_MAX};
        pthread_t *threads = start_crowd(&callers, 2);
        for (int i = 0; i < 15; i++) {
            fork_and_run_in_both(net, 128);
        }
        atomic_store(&callers.must_stop, true);
        join_crowd(&callers, threads, 2);
        fp_network_free(net);
    }
}

#endif

static bool loads_saves_and_runs(const backend *on) {
    random_source random = {1};
    fp_builder *builder = random_chain(&random, (size_t[]){300, 400, 7}, 3, "softmax");
    fp_network *built = build_on(builder, on);
    fp_options *options = options_for(on);
    fp_network *loaded = NULL;
    fp_network *typed = NULL;
    bool works = fp_network_save(built, "small_stack.onnx") == FWDPROP_OK &&
                 fp_network_load("small_stack.onnx", options, &loaded) == FWDPROP_OK &&
                 fp_network_load(PROJECT_ROOT "/examples/xor.json", options, &typed) == FWDPROP_OK;
    float *x = filled_floats(50 * 300, 1);
    int32_t classes[50];
    for (size_t rows = 1; rows <= 50; rows += 49) {
        works = works && fp_predict(loaded, x, rows, classes) == FWDPROP_OK &&
                fp_predict(typed, x, rows, classes) == FWDPROP_OK;
    }
    free(x);
    fp_network_free(built);
    fp_network_free(loaded);
    fp_network_free(typed);
    fp_options_free(options);
    fp_builder_free(builder);
    return works;
}

static void *use_everything(void *works) {
    EACH_BACKEND(on) {
        *(bool *)works = *(bool *)works && loads_saves_and_runs(&(backend){on->engine, on->isa, 2});
    }
    return NULL;
}

TEST(every_call_fits_a_stack_of_128_kilobytes) {
    if (IS_SANITIZED) {
        skip(); /* sanitizers inflate frames */
    }
    bool works = true;
    run_on_stack(128 * 1024, use_everything, &works);
    assert_true(works);
}

RUN_TESTS(cmocka_unit_test(callers_share_a_network),
          cmocka_unit_test(more_callers_than_openblas_has_buffers),
          cmocka_unit_test(fork_while_idle_and_while_another_thread_is_inside),
          cmocka_unit_test(every_call_fits_a_stack_of_128_kilobytes))
