#include "platform/pool.h"

#include "platform/compiler.h"
#include "platform/cpus.h"
#include "platform/float_modes.h"
#include "platform/memory.h"
#include "platform/threads.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

/* Long enough to bridge back-to-back calls, where a wake-up would cost more than the work. */
#define SPIN_NANOSECONDS 100000L
/* So many short jobs in a row are taken as a sign that more will follow. */
enum { SHORT_STREAK = 8 };
/* Comparing the caller with the workers takes system calls, which short jobs can rarely afford. */
enum { SHORT_JOBS_PER_COMPARISON = 256 };
/* Unlike callers that take turns would otherwise spend their time starting threads. */
#define NANOSECONDS_BETWEEN_DISMISSALS 10000000L

typedef struct {
    atomic_bool is_taken; /* whoever sets it owns this group of fields, and may offer a job */
    size_t workers;
    fpi_scheduling scheduling; /* of the thread that started them */
    int64_t next_dismissal;
    int64_t last_short_job;
    size_t short_streak;
    size_t jobs_until_comparison;

    /* A job is written before its thread indices are offered, and read after one is claimed. */
    alignas(FPI_CACHE_LINE) atomic_size_t unclaimed;
    size_t offered;
    fpi_pool_work *work;
    void *context;
    atomic_size_t finished;
    atomic_uintptr_t generation; /* workers of an earlier one leave */

    alignas(FPI_CACHE_LINE) atomic_size_t sleepers; /* of this generation */
    pthread_mutex_t mutex;
    pthread_cond_t wake;
} thread_pool;

#define EMPTY_POOL                                                                                 \
    { .mutex = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER }

static thread_pool pool = EMPTY_POOL;

static void reset_in_child(void) { pool = (thread_pool)EMPTY_POOL; }

static bool is_fork_safe;
static size_t initial_cpus;

FPI_CONSTRUCTOR static void prepare_pool(void) {
    is_fork_safe = fpi_at_fork(NULL, NULL, reset_in_child);
    initial_cpus = fpi_allowed_cpus();
}

static bool spin_until(bool (*is_ready)(uintptr_t), uintptr_t argument) {
    for (int64_t deadline = 0;;) {
        for (int i = 0; i < 64; i++) {
            if (is_ready(argument)) {
                return true;
            }
            fpi_spin_pause();
        }
        const int64_t now = fpi_nanoseconds();
        if (deadline == 0) {
            deadline = now + SPIN_NANOSECONDS;
        } else if (now > deadline) {
            return false;
        }
    }
}

static bool is_dismissed(uintptr_t generation) {
    return atomic_load(&pool.generation) != generation;
}

static bool has_news(uintptr_t generation) {
    return atomic_load(&pool.unclaimed) > 0 || is_dismissed(generation);
}

static bool have_finished(uintptr_t count) { return atomic_load(&pool.finished) == count; }

static void sleep_until_woken(uintptr_t generation) {
    pthread_mutex_lock(&pool.mutex);
    if (!is_dismissed(generation)) {
        atomic_fetch_add(&pool.sleepers, 1);
        if (!has_news(generation)) {
            pthread_cond_wait(&pool.wake, &pool.mutex);
        }
        atomic_fetch_sub(&pool.sleepers, !is_dismissed(generation));
    }
    pthread_mutex_unlock(&pool.mutex);
}

static void *serve(void *argument) {
    const uintptr_t generation = (uintptr_t)argument;
    fpi_thread_name("fwdprop");
    fpi_float_modes unused_modes;
    fpi_float_modes_enter(&unused_modes);
    for (;;) {
        /* A job may be over before a sleeper wakes; it then spins, to be in time for the next. */
        while (!spin_until(has_news, generation)) {
            sleep_until_woken(generation);
        }
        size_t left = atomic_load(&pool.unclaimed);
        if (is_dismissed(generation)) {
            return NULL;
        }
        if (left > 0 && atomic_compare_exchange_strong(&pool.unclaimed, &left, left - 1)) {
            pool.work(pool.context, pool.offered - left + 1);
            atomic_fetch_add(&pool.finished, 1);
        }
    }
}

/* False if it is too soon after the last time. */
static bool dismiss_workers(void) {
    const int64_t now = fpi_nanoseconds();
    if (now < pool.next_dismissal) {
        return false;
    }
    pool.next_dismissal = now + NANOSECONDS_BETWEEN_DISMISSALS;
    pool.workers = 0;
    pthread_mutex_lock(&pool.mutex);
    atomic_fetch_add(&pool.generation, 1);
    atomic_store(&pool.sleepers, 0);
    pthread_mutex_unlock(&pool.mutex);
    pthread_cond_broadcast(&pool.wake);
    return true;
}

static bool is_alike(const fpi_scheduling *a, const fpi_scheduling *b) {
    return a->policy == b->policy && a->priority == b->priority && a->niceness == b->niceness &&
           memcmp(a->cpus, b->cpus, sizeof a->cpus) == 0;
}

/* Returns how many workers, scheduled like the caller, to offer a job to. Unlike ones are replaced,
 * not changed, because a thread needs privileges to regain a priority. */
static size_t recruit(size_t wanted) {
    fpi_scheduling caller;
    fpi_scheduling_read(&caller);
    pool.jobs_until_comparison = 0;
    /* The thread count was chosen for the process, not for a caller confined to a part of it. */
    if (caller.cpu_count < initial_cpus && caller.cpu_count <= wanted) {
        wanted = caller.cpu_count - 1;
    }
    if (wanted == 0 ||
        (pool.workers > 0 && !is_alike(&caller, &pool.scheduling) && !dismiss_workers())) {
        return 0;
    }
    pool.scheduling = caller;
    pool.jobs_until_comparison = SHORT_JOBS_PER_COMPARISON;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *generation = (void *)atomic_load(&pool.generation);
    while (pool.workers < wanted && fpi_thread_start(serve, generation)) {
        pool.workers++;
    }
    return wanted;
}

static bool continues_short_streak(void) {
    const int64_t previous = pool.last_short_job;
    pool.last_short_job = fpi_nanoseconds();
    pool.short_streak =
        pool.last_short_job - previous < SPIN_NANOSECONDS ? pool.short_streak + 1 : 0;
    return pool.short_streak >= SHORT_STREAK;
}

static size_t recruit_for_short_job(size_t wanted) {
    /* Waking a thread costs the caller as much as the job, so it pays only if more jobs follow. */
    if (atomic_load(&pool.sleepers) == pool.workers && !continues_short_streak()) {
        return 0;
    }
    if (wanted > pool.workers || pool.jobs_until_comparison == 0) {
        return recruit(wanted);
    }
    pool.jobs_until_comparison--;
    return wanted;
}

static void offer(size_t count) {
    atomic_store(&pool.unclaimed, count);
    const size_t sleepers = atomic_load(&pool.sleepers);
    const size_t awake = pool.workers - sleepers;
    if (awake < count && sleepers > 0) {
        pthread_mutex_lock(&pool.mutex);
        pthread_mutex_unlock(&pool.mutex);
        for (size_t i = awake; i < count && i < pool.workers; i++) {
            pthread_cond_signal(&pool.wake);
        }
    }
}

static void share(size_t workers, fpi_pool_work *work, void *context) {
    pool.offered = workers;
    pool.work = work;
    pool.context = context;
    atomic_store_explicit(&pool.finished, 0, memory_order_relaxed);
    offer(workers);

    work(context, 0);

    const size_t joined = workers - atomic_exchange(&pool.unclaimed, 0);
    /* Sleeping, unlike yielding, lets a worker of lower priority run on this CPU. */
    if (!spin_until(have_finished, joined)) {
        while (!have_finished(joined)) {
            fpi_sleep(SPIN_NANOSECONDS / 4);
        }
    }
}

/* False if no worker is to be had. A caller that works alone must not keep the pool from others. */
static bool try_to_share(size_t wanted, bool is_short, fpi_pool_work *work, void *context) {
    if (!is_fork_safe || atomic_exchange(&pool.is_taken, true)) {
        return false;
    }
    const size_t workers = is_short ? recruit_for_short_job(wanted) : recruit(wanted);
    if (workers > 0) {
        share(workers, work, context);
    }
    atomic_store_explicit(&pool.is_taken, false, memory_order_release);
    return workers > 0;
}

void fpi_pool_run(size_t threads, bool is_short, fpi_pool_work *work, void *context) {
    if (threads < 2 || !try_to_share(threads - 1, is_short, work, context)) {
        work(context, 0);
    }
}
