/* Where threads may run, and with what priority. */
#ifndef FPI_PLATFORM_CPUS_H
#define FPI_PLATFORM_CPUS_H

#include <stddef.h>
#include <stdint.h>

enum { FPI_MAX_USABLE_CPUS = 1024 };

/* The CPUs that the calling thread or the main thread may run on; at least 1. One thread that is
 * pinned does not speak for the process. */
size_t fpi_allowed_cpus(void);

/* The same, within the process's quota of CPU time and FPI_MAX_USABLE_CPUS. */
size_t fpi_usable_cpus(void);

/* What a thread passes on to those that it starts. */
typedef struct {
    uint64_t cpus[128]; /* room for Linux's largest mask */
    size_t cpu_count;
    int policy;
    int priority;
    int niceness;
} fpi_scheduling;

/* The calling thread's. It takes a few system calls. */
void fpi_scheduling_read(fpi_scheduling *out);

#endif
