/* What threads need beyond the mutexes and conditions of pthreads, which MinGW has too. */
#ifndef FPI_PLATFORM_THREADS_H
#define FPI_PLATFORM_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* Starts a thread that nobody joins. It takes no signal but those of its own faults. */
bool fpi_thread_start(void *(*run)(void *), void *argument);

/* Names the calling thread, for debuggers. */
void fpi_thread_name(const char *name);

/* pthread_atfork, on a system that has fork. False if there is no room for the handlers. */
bool fpi_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* From a clock that never goes back. */
int64_t fpi_nanoseconds(void);

/* For less than a second. */
void fpi_sleep(long nanoseconds);

#endif
