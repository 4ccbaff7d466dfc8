/* Open files. Functions that return an int give an errno value, or 0. They see through
 * interruptions, short counts and pipes that don't block. No child process inherits these files. */
#ifndef FPI_PLATFORM_DESCRIPTORS_H
#define FPI_PLATFORM_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { FPI_STANDARD_INPUT, FPI_STANDARD_OUTPUT, FPI_STANDARD_ERROR };

typedef enum {
    FPI_OPEN_TO_READ,
    FPI_OPEN_TO_INSPECT, /* to read, but follows no last link and waits for no pipe's writer */
    FPI_OPEN_TO_OVERWRITE,
    FPI_OPEN_TO_APPEND
} fpi_open_mode;

/* The file must exist. On failure these set `*out` to -1. */
int fpi_descriptor_open(const char *path, fpi_open_mode mode, int *out);
int fpi_descriptor_duplicate(int descriptor, int *out);

/* Does nothing for -1. */
void fpi_descriptor_close(int descriptor);

/* A buffered stream that writes to the file. Closing it leaves `descriptor` open. */
int fpi_descriptor_stream(int descriptor, FILE **out);

/* For one system call. macOS refuses 2 GiB, and Windows counts in 32 bits. */
static inline uint32_t fpi_transfer_size(size_t size) {
    return size < 1U << 30 ? (uint32_t)size : 1U << 30;
}

/* Waits for at least one byte. `*count` is 0 at the end. */
int fpi_descriptor_read(int descriptor, void *out, size_t size, size_t *count);
/* `*count` is less than `size` only at the end. */
int fpi_descriptor_read_at(int descriptor, uint64_t offset, void *out, size_t size, size_t *count);
int fpi_descriptor_write(int descriptor, const void *data, size_t size);

int fpi_descriptor_seek(int descriptor, uint64_t offset);
int fpi_descriptor_tell(int descriptor, uint64_t *offset);

/* Whether a read would return at once. */
bool fpi_descriptor_is_ready(int descriptor);

typedef enum { FPI_REGULAR_FILE, FPI_PIPE, FPI_FOLDER, FPI_DEVICE } fpi_file_kind;

typedef struct {
    fpi_file_kind kind;
    uint64_t size;
    uint64_t device;
    uint64_t number; /* tells it from the device's other files */
} fpi_file_info;

int fpi_descriptor_describe(int descriptor, fpi_file_info *out);
/* Follows links. */
int fpi_path_describe(const char *path, fpi_file_info *out);

static inline bool fpi_is_same_file(const fpi_file_info *a, const fpi_file_info *b) {
    return a->device == b->device && a->number == b->number;
}

#endif
