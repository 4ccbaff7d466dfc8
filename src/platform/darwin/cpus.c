/* macOS confines no thread to certain CPUs, and has no quotas. */
#include "platform/cpus.h"

#include <pthread.h>
#include <unistd.h>

size_t fpi_allowed_cpus(void) {
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (size_t)count : 1;
}

size_t fpi_usable_cpus(void) { return fpi_allowed_cpus(); }

void fpi_scheduling_read(fpi_scheduling *out) {
    *out = (fpi_scheduling){.cpu_count = fpi_allowed_cpus(), .policy = (int)qos_class_self()};
}
