/* What only the owner of the process may do. The tool has this; the library does not. */
#ifndef FPI_PLATFORM_PROGRAM_H
#define FPI_PLATFORM_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

/* Sets up signals and the standard streams for a filter. */
void fpi_program_start(void);

/* Has `clean_up` called at exit, and before a signal ends the program. Call it once. */
void fpi_program_at_end(void (*clean_up)(void));

/* Opens a file without a name in the user's temporary folder. Returns an errno value, or 0. */
int fpi_program_open_scratch(int *descriptor, const char **folder);

bool fpi_is_terminal(int descriptor);

/* In characters; 0 if it is not known. */
size_t fpi_terminal_width(int descriptor);

#endif
