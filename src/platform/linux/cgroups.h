/* The limit that control groups, of either version, put on CPU time. */
#ifndef FPI_PLATFORM_LINUX_CGROUPS_H
#define FPI_PLATFORM_LINUX_CGROUPS_H

#include <stddef.h>

/* The tightest quota, in whole CPUs, of a process's groups and their ancestors; SIZE_MAX if there
 * is none. The arguments are the paths of its files `cgroup` and `mountinfo`. */
size_t fpi_cgroup_cpu_quota(const char *groups, const char *mounts);

#endif
