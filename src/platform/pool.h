/* The process's pool of worker threads. It starts on first use and is empty again after a fork. */
#ifndef FPI_PLATFORM_POOL_H
#define FPI_PLATFORM_POOL_H

#include <stdbool.h>
#include <stddef.h>

typedef void fpi_pool_work(void *context, size_t thread_index);

/* Calls work(context, 0) on this thread, while up to `threads - 1` workers call it with the thread
 * indices 1, 2, ... Returns when all those calls have. Any number of workers may stay away, because
 * they wake too late, can't be started or serve another caller, so the calls must share out the
 * work among themselves. Workers run in the modes of float_modes.h, on the caller's CPUs and with
 * its priority. A job that `is_short`, some microseconds, wakes no worker unless such jobs come
 * back to back, and may get the workers of an earlier caller. */
void fpi_pool_run(size_t threads, bool is_short, fpi_pool_work *work, void *context);

#endif
