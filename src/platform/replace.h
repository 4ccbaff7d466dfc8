/* Writing a file so that a failure leaves the old one as it was: the bytes go to a temporary file
 * beside it, which takes its place when it is complete. Functions that return an int give an errno
 * value, or 0. */
#ifndef FPI_PLATFORM_REPLACE_H
#define FPI_PLATFORM_REPLACE_H

#include "platform/descriptors.h"
#include "platform/paths.h"

#include <stdatomic.h>

#define FPI_NO_TEMPORARY "can't make a file in its folder: "

typedef struct {
    int descriptor;            /* to write to */
    atomic_bool has_temporary; /* false if the bytes go straight to their place */
    const char *obstacle;      /* to put before the text of an error; often empty */
    char temporary[FPI_PATH_SIZE];
    char target[FPI_PATH_SIZE];
} fpi_replacement;

/* A symbolic link is followed, and an existing file keeps its rights and, but on Windows, its
 * owner. What can't be replaced is opened in the mode `direct`: a device, a pipe, or a file that is
 * named by its descriptor, as in /dev/fd/3. fpi_replacement_close is due even after a failure. */
int fpi_replacement_open(fpi_replacement *file, const char *path, fpi_open_mode direct);

/* The old content goes only once the new is on the disk. */
int fpi_replacement_commit(fpi_replacement *file);

/* Removes the temporary file, unless it was committed. Safe in a signal handler. */
void fpi_replacement_close(fpi_replacement *file);

#endif
