#include "platform/cpus.h"

#include "platform/linux/cgroups.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MASK_SIZE = sizeof((fpi_scheduling *)NULL)->cpus, SETS = MASK_SIZE / sizeof(cpu_set_t) };

/* A mask that can't be read is empty. */
static void read_mask(pid_t thread, cpu_set_t mask[SETS]) {
    CPU_ZERO_S(MASK_SIZE, mask);
    (void)sched_getaffinity(thread, MASK_SIZE, mask);
}

static size_t count_cpus(const cpu_set_t mask[SETS]) {
    const int count = CPU_COUNT_S(MASK_SIZE, mask);
    return count > 0 ? (size_t)count : 1;
}

size_t fpi_allowed_cpus(void) {
    cpu_set_t own[SETS];
    cpu_set_t of_main[SETS];
    read_mask(0, own);
    read_mask(getpid(), of_main);
    CPU_OR_S(MASK_SIZE, own, own, of_main);
    return count_cpus(own);
}

static size_t most_cpus;

static void read_quota(void) {
    const size_t quota = fpi_cgroup_cpu_quota("/proc/self/cgroup", "/proc/self/mountinfo");
    most_cpus = quota < FPI_MAX_USABLE_CPUS ? quota : FPI_MAX_USABLE_CPUS;
}

size_t fpi_usable_cpus(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    const size_t allowed = fpi_allowed_cpus();
    return allowed < most_cpus ? allowed : most_cpus;
}

/* On Linux, each of these calls is about the thread, not the process. */
void fpi_scheduling_read(fpi_scheduling *out) {
    cpu_set_t mask[SETS];
    read_mask(0, mask);
    memcpy(out->cpus, mask, MASK_SIZE);
    out->cpu_count = count_cpus(mask);
    out->policy = sched_getscheduler(0);
    struct sched_param real_time = {0};
    if (out->policy != SCHED_OTHER) {
        (void)sched_getparam(0, &real_time);
    }
    out->priority = real_time.sched_priority;
    out->niceness = getpriority(PRIO_PROCESS, 0);
}
