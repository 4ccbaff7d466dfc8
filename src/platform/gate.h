/* The process's one gate, which bounds the threads that are inside another library. It is empty and
 * shut during a fork: a child would inherit that library's locks as they were. */
#ifndef FPI_PLATFORM_GATE_H
#define FPI_PLATFORM_GATE_H

#include <stddef.h>

/* Waits until fewer than `limit` threads are inside. Every caller passes the same limit. */
void fpi_gate_enter(size_t limit);
void fpi_gate_leave(void);

#endif
