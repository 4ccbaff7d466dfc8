/* Reading and writing files. Messages about reading leave naming the file to the caller. */
#ifndef FPI_FORMATS_FILE_H
#define FPI_FORMATS_FILE_H

#include "base/error.h"

#include <stdio.h>

/* Room for the most parameters that a model may have, as float32. */
#define FPI_MAX_FILE_SIZE ((size_t)5 << 30)

/* Turns the errno value of a call into platform/, or 0, into a status. `what` opens the message. */
fp_status fpi_file_status(int error, const char *what);

/* Reads exactly `size` bytes. */
fp_status fpi_file_read_at(int descriptor, size_t offset, size_t size, void *target);

enum { FPI_FILE_HEAD_SIZE = 64 };

/* Fails if a file that starts with these bytes is one that often turns up in a model's place. */
fp_status fpi_file_check_head(const unsigned char *head, size_t size);

/* Fails if the open file only points to its real content, which was never downloaded. */
fp_status fpi_file_check_not_pointer(int descriptor);

/* Errors are left in the stream. */
typedef void fpi_file_writer(FILE *file, const void *content);

/* Writes the whole of a file, as platform/replace.h describes. */
fp_status fpi_file_replace(const char *path, fpi_file_writer *writer, const void *content);

#endif
