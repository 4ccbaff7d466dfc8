#include "platform/cpus.h"

#include "base/sizes.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A file that can't be read is empty. */
static void read_text(const char *path, char *text, size_t size) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file >= 0 ? read(file, text, size - 1) : 0;
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0) {
        close(file);
    }
}

/* The file's first two numbers; 0 for one that is missing or is "max". */
static void read_numbers(const char *folder, const char *name, long numbers[2]) {
    char path[PATH_MAX + 32];
    char text[64];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    read_text(path, text, sizeof text);
    char *rest = NULL;
    numbers[0] = strtol(text, &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
}

static size_t quota_of_group(const char *folder, bool is_version_2) {
    long quota[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!is_version_2) {
        long period[2];
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? fpi_max((size_t)(quota[0] / quota[1]), 1) : SIZE_MAX;
}

/* Inside a container the group's own path may not exist, and the mount's top is the group. */
static size_t quota_of_ancestry(const char *mount, const char *controllers, const char *group) {
    char folder[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group);
    const size_t top = strlen(mount) + 1 + strlen(controllers);
    size_t quota = SIZE_MAX;
    for (;;) {
        quota = fpi_min(quota, quota_of_group(folder, controllers[0] == '\0'));
        char *slash = strrchr(folder, '/');
        if (slash == NULL || (size_t)(slash - folder) < top) {
            return quota;
        }
        *slash = '\0';
    }
}

size_t fpi_cgroup_cpu_quota(const char *membership, const char *mount) {
    char text[4096];
    read_text(membership, text, sizeof text);
    size_t quota = SIZE_MAX;
    /* Each line is id:controllers:path. Version 2 has one line, with no controllers. */
    for (char *rest = text; rest != NULL;) {
        char *line = strsep(&rest, "\n");
        (void)strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line != NULL && (controllers[0] == '\0' || strstr(controllers, "cpu") != NULL)) {
            quota = fpi_min(quota, quota_of_ancestry(mount, controllers, line));
        }
    }
    return quota;
}

static size_t process_quota;

static void read_process_quota(void) {
    process_quota = fpi_cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
}

size_t fpi_usable_cpus(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_process_quota);
    cpu_set_t allowed[8]; /* room for the kernel's largest mask, of 8,192 CPUs */
    const int count = sched_getaffinity(0, sizeof allowed, allowed) == 0
                          ? CPU_COUNT_S(sizeof allowed, allowed)
                          : 1;
    return fpi_min(fpi_min((size_t)count, process_quota), FPI_MAX_THREADS);
}
