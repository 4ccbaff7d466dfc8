/* How many CPUs this process may use. */
#ifndef FPI_PLATFORM_CPUS_H
#define FPI_PLATFORM_CPUS_H

#include <stddef.h>

/* The smaller of the affinity mask and the control group's quota; at least 1. */
size_t fpi_usable_cpus(void);

/* The tightest quota, in whole CPUs, of the groups that the file `membership` lists and of their
 * ancestors, in the hierarchy at `mount`. SIZE_MAX if there is none. */
size_t fpi_cgroup_cpu_quota(const char *membership, const char *mount);

#endif
