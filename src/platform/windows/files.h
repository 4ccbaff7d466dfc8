/* Between our UTF-8 paths, descriptors and errno values, and Windows' own. Functions that return an
 * int give an errno value, or 0. */
#ifndef FPI_PLATFORM_WINDOWS_FILES_H
#define FPI_PLATFORM_WINDOWS_FILES_H

#include "platform/paths.h"

#include <windows.h>

/* For the result of a Windows function that has just returned. */
int fpi_windows_error(BOOL succeeded);

/* Absolute, and in the form that is not limited to MAX_PATH. */
int fpi_windows_path(const char *path, wchar_t out[FPI_PATH_SIZE]);

/* CreateFileW's arguments. */
typedef struct {
    DWORD access;
    DWORD disposition;
    DWORD flags;
    void *security;
} fpi_windows_opening;

/* As on POSIX, others may go on using or delete the file. On failure `*out` is -1. */
int fpi_windows_open(const char *path, fpi_windows_opening how, int *out);

/* Opens a file or a folder only to ask about it. */
int fpi_windows_open_to_ask(const char *path, int *out);

/* The descriptor takes over the handle. */
int fpi_windows_descriptor(HANDLE handle, int *out);
HANDLE fpi_windows_handle(int descriptor);

#endif
