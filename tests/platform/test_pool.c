/* Where workers run, with what priority, and which signals they take. */
#include "platform/cpus.h"
#include "platform/pool.h"
#include "support/testing.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MANY_WAITS = 30000 };

typedef struct {
    void (*task)(void *context);
    void *context;
    atomic_bool is_done;
} errand;

static void leave_to_worker(void *context, size_t thread_index) {
    errand *job = context;
    if (thread_index == 1) {
        job->task(job->context);
        job->is_done = true;
    }
    for (int i = 0; thread_index == 0 && i < 10 && !job->is_done; i++) {
        usleep(1000);
    }
}

/* Workers may miss a job, so it is offered again. */
static bool run_on_worker(void (*task)(void *), void *context, int attempts) {
    errand job = {task, context, false};
    for (int i = 0; i < attempts && !job.is_done; i++) {
        fpi_pool_run(2, false, leave_to_worker, &job);
    }
    return job.is_done;
}

typedef struct {
    cpu_set_t cpus;
    int policy;
    int niceness;
} settings;

static void read_settings(void *out) {
    settings *own = out;
    (void)sched_getaffinity(0, sizeof own->cpus, &own->cpus);
    own->policy = sched_getscheduler(0);
    own->niceness = getpriority(PRIO_PROCESS, 0);
}

static bool worker_is_like_caller(void) {
    settings own = {0};
    settings worker = {0};
    read_settings(&own);
    return run_on_worker(read_settings, &worker, MANY_WAITS / 10) &&
           CPU_EQUAL(&own.cpus, &worker.cpus) && own.policy == worker.policy &&
           own.niceness == worker.niceness;
}

static bool pin_to_one_cpu(void) {
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
}

static bool become_idle(void) {
    return sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) == 0;
}

static bool works_alone(void) { return !run_on_worker(read_settings, &(settings){0}, 3); }

typedef struct {
    bool (*run)(void);
    bool passes;
} check;

static void *run_check(void *context) {
    ((check *)context)->passes = ((check *)context)->run();
    return NULL;
}

/* Without privileges, a thread can't undo a drop in its priority. */
static bool passes_on_new_thread(bool (*run)(void)) {
    check job = {run, false};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_check, &job), 0);
    pthread_join(thread, NULL);
    return job.passes;
}

static bool pinned_idle_caller(void) { return pin_to_one_cpu() && become_idle() && works_alone(); }
static bool idle_caller(void) { return become_idle() && worker_is_like_caller(); }
static bool nice_caller(void) {
    return setpriority(PRIO_PROCESS, 0, 19) == 0 && worker_is_like_caller();
}

/* First, while the pool has no workers. */
TEST(a_pinned_idle_first_caller_leaves_no_mark) {
    if (fpi_allowed_cpus() < 2) {
        skip();
    }
    assert_true(passes_on_new_thread(pinned_idle_caller));
    assert_true(worker_is_like_caller());
}

static size_t count_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    size_t count = 0;
    while (folder != NULL && readdir(folder) != NULL) {
        count++;
    }
    assert_true(folder != NULL && closedir(folder) == 0);
    return count;
}

TEST(workers_have_the_priority_of_each_caller_and_do_not_pile_up) {
    assert_true(worker_is_like_caller());
    const size_t threads = count_threads();
    assert_true(passes_on_new_thread(idle_caller));
    assert_true(worker_is_like_caller());
    assert_true(passes_on_new_thread(nice_caller));
    assert_true(worker_is_like_caller());
    for (int i = 0; i < MANY_WAITS && count_threads() > threads; i++) {
        usleep(1000);
    }
    assert_true(count_threads() <= threads);
}

TEST(a_process_that_confines_itself_stays_confined) {
    const size_t cpus = fpi_allowed_cpus();
    if (cpus < 2) {
        skip();
    }
    settings usual = {0};
    read_settings(&usual);
    assert_true(worker_is_like_caller());

    cpu_set_t fewer = usual.cpus;
    CPU_CLR((size_t)sched_getcpu(), &fewer);
    assert_int_equal(sched_setaffinity(0, sizeof fewer, &fewer), 0);
    const bool stays = cpus > 2 ? worker_is_like_caller() : works_alone();
    const size_t left = fpi_allowed_cpus();
    assert_int_equal(sched_setaffinity(0, sizeof usual.cpus, &usual.cpus), 0);
    assert_true(stays);
    assert_int_equal(left, cpus - 1);
}

static void count_workers(void *count, size_t thread_index) {
    atomic_fetch_add((atomic_size_t *)count, thread_index > 0);
    for (volatile int i = 0; i < 2000; i++) {
    }
}

static size_t workers_in_short_jobs(void) {
    atomic_size_t count = 0;
    for (int i = 0; i < 1000; i++) {
        fpi_pool_run(2, true, count_workers, &count);
    }
    return count;
}

static bool short_jobs_notice_pinning(void) {
    (void)workers_in_short_jobs();
    const bool is_pinned = pin_to_one_cpu();
    (void)workers_in_short_jobs();
    return is_pinned && workers_in_short_jobs() == 0;
}

TEST(so_does_one_whose_jobs_never_let_the_workers_sleep) {
    if (fpi_allowed_cpus() < 2) {
        skip();
    }
    assert_true(passes_on_new_thread(short_jobs_notice_pinning));
}

static bool pinning_keeps_the_default(void) {
    const size_t cpus = fpi_usable_cpus();
    return pin_to_one_cpu() && fpi_usable_cpus() == cpus;
}

TEST(a_pinned_thread_does_not_set_the_default_for_others) {
    assert_true(passes_on_new_thread(pinning_keeps_the_default));
}

static int mapped_file;
static atomic_int bus_errors;

static void lengthen_file(int number) { bus_errors += ftruncate(mapped_file, 1) == 0 && number; }
static void touch(void *byte) { *(volatile char *)byte = 1; }
static void read_signal_mask(void *mask) { pthread_sigmask(SIG_SETMASK, NULL, mask); }

TEST(a_fault_in_a_worker_reaches_the_hosts_handler) {
    mapped_file = memfd_create("empty", 0);
    char *map = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, mapped_file, 0);
    assert_ptr_not_equal(map, MAP_FAILED);
    struct sigaction usual;
    assert_int_equal(sigaction(SIGBUS, &(struct sigaction){.sa_handler = lengthen_file}, &usual),
                     0);
    assert_true(run_on_worker(touch, map, MANY_WAITS / 10));
    assert_int_equal(sigaction(SIGBUS, &usual, NULL), 0);
    assert_int_equal(bus_errors, 1);
    assert_int_equal(munmap(map, 1) | close(mapped_file), 0);

    sigset_t blocked;
    assert_true(run_on_worker(read_signal_mask, &blocked, MANY_WAITS / 10));
    assert_true(sigismember(&blocked, SIGINT) && sigismember(&blocked, SIGALRM));
    assert_false(sigismember(&blocked, SIGSEGV) || sigismember(&blocked, SIGILL));
}

RUN_TESTS(cmocka_unit_test(a_pinned_idle_first_caller_leaves_no_mark),
          cmocka_unit_test(workers_have_the_priority_of_each_caller_and_do_not_pile_up),
          cmocka_unit_test(a_process_that_confines_itself_stays_confined),
          cmocka_unit_test(so_does_one_whose_jobs_never_let_the_workers_sleep),
          cmocka_unit_test(a_pinned_thread_does_not_set_the_default_for_others),
          cmocka_unit_test(a_fault_in_a_worker_reaches_the_hosts_handler))
