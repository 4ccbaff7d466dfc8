#include "platform/pool.h"

#include "base/memory.h"
#include "platform/float_modes.h"

#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

/* Long enough to bridge back-to-back calls, where a wake-up would cost more than the work. */
#define SPIN_NANOSECONDS 100000L
enum { BRIEF_STREAK = 8 };

typedef struct {
    atomic_bool is_taken; /* whoever sets it owns `workers`, and may offer a job */
    size_t workers;
    int64_t last_brief_job;
    size_t brief_streak;

    /* A job is written before its seats open, and read after one is claimed. */
    alignas(FPI_CACHE_LINE) atomic_size_t open_seats;
    size_t seats;
    fpi_pool_work *work;
    void *context;
    atomic_size_t finished;

    alignas(FPI_CACHE_LINE) atomic_size_t sleepers;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
} thread_pool;

#define EMPTY_POOL                                                                                 \
    { .mutex = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER }

static thread_pool pool = EMPTY_POOL;

static void reset_in_child(void) { pool = (thread_pool)EMPTY_POOL; }

static bool is_fork_safe;

__attribute__((constructor)) static void register_fork_handler(void) {
    is_fork_safe = pthread_atfork(NULL, NULL, reset_in_child) == 0;
}

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool spin_until(bool (*is_ready)(size_t), size_t argument) {
    for (int64_t deadline = 0;;) {
        for (int i = 0; i < 64; i++) {
            if (is_ready(argument)) {
                return true;
            }
            relax();
        }
        const int64_t now = nanoseconds();
        if (deadline == 0) {
            deadline = now + SPIN_NANOSECONDS;
        } else if (now > deadline) {
            return false;
        }
    }
}

static bool has_open_seats(size_t count) { return atomic_load(&pool.open_seats) >= count; }
static bool have_finished(size_t count) { return atomic_load(&pool.finished) == count; }

static void wait_for_job(void) {
    /* A job may be over before a sleeper wakes; it then spins, to be in time for the next. */
    while (!spin_until(has_open_seats, 1)) {
        pthread_mutex_lock(&pool.mutex);
        atomic_fetch_add(&pool.sleepers, 1);
        if (!has_open_seats(1)) {
            pthread_cond_wait(&pool.wake, &pool.mutex);
        }
        atomic_fetch_sub(&pool.sleepers, 1);
        pthread_mutex_unlock(&pool.mutex);
    }
}

static void *serve(void *unused) {
    (void)unused;
    (void)pthread_setname_np(pthread_self(), "fwdprop");
    fpi_float_modes unused_modes;
    fpi_float_modes_enter(&unused_modes);
    for (;;) {
        wait_for_job();
        size_t open = atomic_load(&pool.open_seats);
        if (open > 0 && atomic_compare_exchange_strong(&pool.open_seats, &open, open - 1)) {
            pool.work(pool.context, pool.seats - open + 1);
            atomic_fetch_add(&pool.finished, 1);
        }
    }
    return NULL;
}

/* Workers block all signals, which belong to the host's own threads. */
static void start_workers(size_t wanted) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) {
        return;
    }
    (void)pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    while (pool.workers < wanted && pthread_create(&thread, &attributes, serve, NULL) == 0) {
        pool.workers++;
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
}

static void open_seats(size_t seats) {
    atomic_store(&pool.open_seats, seats);
    const size_t sleepers = atomic_load(&pool.sleepers);
    const size_t awake = pool.workers - sleepers;
    if (awake < seats && sleepers > 0) {
        pthread_mutex_lock(&pool.mutex);
        pthread_mutex_unlock(&pool.mutex);
        for (size_t i = awake; i < seats && i < pool.workers; i++) {
            pthread_cond_signal(&pool.wake);
        }
    }
}

static void share(size_t seats, fpi_pool_work *work, void *context) {
    if (pool.workers < seats) {
        start_workers(seats);
    }
    pool.seats = seats;
    pool.work = work;
    pool.context = context;
    atomic_store_explicit(&pool.finished, 0, memory_order_relaxed);
    open_seats(seats);

    work(context, 0);

    const size_t joined = seats - atomic_exchange(&pool.open_seats, 0);
    /* Sleeping, unlike yielding, lets a worker of lower priority run on this CPU. */
    if (!spin_until(have_finished, joined)) {
        while (!have_finished(joined)) {
            nanosleep(&(struct timespec){.tv_nsec = SPIN_NANOSECONDS / 4}, NULL);
        }
    }
}

/* Waking a thread costs the caller as much as a brief job, so it pays only if more jobs follow. */
static bool is_worth_offering(bool is_brief) {
    if (!is_brief || atomic_load(&pool.sleepers) < pool.workers) {
        return true;
    }
    const int64_t previous = pool.last_brief_job;
    pool.last_brief_job = nanoseconds();
    pool.brief_streak =
        pool.last_brief_job - previous < SPIN_NANOSECONDS ? pool.brief_streak + 1 : 0;
    return pool.brief_streak >= BRIEF_STREAK;
}

void fpi_pool_run(size_t threads, bool is_brief, fpi_pool_work *work, void *context) {
    if (threads < 2 || !is_fork_safe || atomic_exchange(&pool.is_taken, true)) {
        work(context, 0);
        return;
    }
    if (is_worth_offering(is_brief)) {
        share(threads - 1, work, context);
    } else {
        work(context, 0);
    }
    atomic_store_explicit(&pool.is_taken, false, memory_order_release);
}
