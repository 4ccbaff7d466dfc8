/* Reading and writing file descriptors, with failures reported. */
#ifndef FWDPROP_CLI_FILES_H
#define FWDPROP_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Turns the errno value of a call into platform/, or 0, into a result. */
bool file_succeeded(int error);

/* Waits for at least one byte. `*count` is 0 at the end. */
bool file_read_some(int descriptor, void *out, size_t size, size_t *count);
bool file_write(int descriptor, const void *data, size_t size);
/* Copies all that is left of `from`. */
bool file_copy(int from, int to);
/* Opens a file without a name in TMPDIR. */
bool file_open_scratch(int *descriptor);

#endif
