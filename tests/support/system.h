/* What tests need that differs by system. A folder for each system implements it. */
#ifndef TESTS_SUPPORT_SYSTEM_H
#define TESTS_SUPPORT_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>

#if defined(_WIN32)
#define GERMAN_LOCALE "German"
int setenv(const char *name, const char *value, int overwrite);
int unsetenv(const char *name);
char *stpcpy(char *target, const char *source);
#else
#define GERMAN_LOCALE "de_DE.UTF-8"
#endif

/* Address space that faults until it is opened. */
char *reserve_pages(size_t bytes);
void open_pages(void *start, size_t bytes);
void release_pages(void *start, size_t bytes);

/* For overflow, invalid operations and division by zero. Some CPUs have none. */
void set_traps(bool is_on);
int enabled_traps(void);

/* Confines the process, as seen from its main thread, to one CPU, and undoes that. */
void confine_to_one_cpu(void);
void end_confinement(void);

/* Runs a thread whose stack has that many bytes, and waits for it. */
void run_on_stack(size_t bytes, void *(*run)(void *), void *argument);

#endif
