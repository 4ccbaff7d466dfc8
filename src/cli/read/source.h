/* The input's bytes, from a file, a pipe or memory, unpacked if they are gzip: as lines, in order,
 * or by offset. */
#ifndef FWDPROP_CLI_SOURCE_H
#define FWDPROP_CLI_SOURCE_H

#include "read/gzip.h"

enum { SOURCE_LINE_LIMIT = 16 << 20 };

typedef struct {
    uint64_t offset;
    uint64_t line; /* how many lines lie before it */
    bool after_cr; /* an LF here belongs to the previous line */
} source_position;

typedef struct {
    int descriptor;    /* -1 for memory */
    bool never_waits;  /* a regular file or memory */
    gzip_reader *gzip; /* or NULL */
    int copy;          /* -1, or the temporary file that made it seekable */
    bool seekable;     /* it is `size` bytes after `origin` */
    uint64_t origin;
    uint64_t size;
    bool ended;
    buffer window; /* the bytes from `window_offset` on */
    uint64_t window_offset;
    /* The next byte to read. While `holding`, it may be set back to any value it had since. */
    source_position position;
    bool holding;
} source;

typedef enum { SOURCE_LINE, SOURCE_END, SOURCE_NOT_YET, SOURCE_FAILED } source_result;

/* A `path` of "-" is standard input. source_close is due even after a failure. */
bool source_open(source *from, const char *path);
bool source_open_memory(source *from, const void *data, size_t size);
void source_close(source *from);

/* The bytes that have arrived, without using them up. There are none only at the end. */
bool source_peek(source *from, span *bytes);

/* The share that has been read, or a negative number if the size is unknown. */
double source_fraction(const source *from);

/* The next line without its LF, CRLF or CR, valid until the next call. Unless `wait` is set, a pipe
 * that has no whole line gives SOURCE_NOT_YET. */
source_result source_next_line(source *from, bool wait, span *line);

/* These read exactly `size` bytes; the second needs a seekable source. */
bool source_read(source *from, void *out, size_t size);
bool source_read_at(source *from, uint64_t offset, void *out, size_t size);

/* Copies the rest of a stream to a temporary file. Offsets then count from the current position. */
bool source_make_seekable(source *from);

#endif
