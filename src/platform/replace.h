/* Writing a file so that a failure leaves the old one as it was. */
#ifndef FPI_PLATFORM_REPLACE_H
#define FPI_PLATFORM_REPLACE_H

#include <fwdprop.h>

#include <stdio.h>

/* Errors are left in the stream. */
typedef void fpi_file_writer(FILE *file, const void *content);

/* A symbolic link is followed, and an existing file keeps its mode. A device or a pipe is written
 * to directly. */
fp_status fpi_file_replace(const char *path, fpi_file_writer *writer, const void *content);

#endif
