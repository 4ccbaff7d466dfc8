/* Only one processor group is used, which has at most 64 CPUs. */
#include "platform/cpus.h"

#include "platform/compiler.h"

#include <windows.h>

static size_t count_cpus(uint64_t mask) { return mask != 0 ? fpi_bit_count(mask) : 1; }

static GROUP_AFFINITY own_cpus(void) {
    GROUP_AFFINITY cpus = {0};
    (void)GetThreadGroupAffinity(GetCurrentThread(), &cpus);
    return cpus;
}

size_t fpi_allowed_cpus(void) {
    /* This mask is empty if the process has threads in several groups. */
    DWORD_PTR of_process = 0;
    DWORD_PTR of_system = 0;
    (void)GetProcessAffinityMask(GetCurrentProcess(), &of_process, &of_system);
    return count_cpus(of_process | own_cpus().Mask);
}

size_t fpi_usable_cpus(void) { return fpi_allowed_cpus(); }

void fpi_scheduling_read(fpi_scheduling *out) {
    const GROUP_AFFINITY cpus = own_cpus();
    *out = (fpi_scheduling){.cpus = {cpus.Mask, cpus.Group},
                            .cpu_count = count_cpus(cpus.Mask),
                            .priority = GetThreadPriority(GetCurrentThread())};
}
