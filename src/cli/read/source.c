#include "read/source.h"

#include "files.h"
#include "platform/descriptors.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { READ_SIZE = 128 << 10 };

/* No text table or .npy file starts as gzip does. */
static bool unpack_if_gzip(source *from) {
    span start;
    TRY(source_peek(from, &start));
    if (start.length == 0 || start.text[0] != GZIP_FIRST_BYTE) {
        return true;
    }
    from->seekable = from->ended = false;
    from->window.length = 0;
    return gzip_open(&from->gzip, start, from->descriptor);
}

bool source_open(source *from, const char *path) {
    *from = (source){.descriptor = -1, .copy = -1};
    TRY(file_succeeded(strcmp(path, "-") == 0
                           ? fpi_descriptor_duplicate(FPI_STANDARD_INPUT, &from->descriptor)
                           : fpi_descriptor_open(path, FPI_OPEN_TO_READ, &from->descriptor)));
    fpi_file_info info;
    TRY(file_succeeded(fpi_descriptor_describe(from->descriptor, &info)));
    uint64_t origin = 0;
    if (info.kind == FPI_REGULAR_FILE && fpi_descriptor_tell(from->descriptor, &origin) == 0 &&
        origin <= info.size) {
        from->seekable = from->never_waits = true;
        from->origin = origin;
        from->size = info.size - origin;
    }
    (void)buffer_reserve(&from->window, READ_SIZE);
    return unpack_if_gzip(from);
}

bool source_open_memory(source *from, const void *data, size_t size) {
    *from = (source){.descriptor = -1,
                     .copy = -1,
                     .never_waits = true,
                     .seekable = true,
                     .size = size,
                     .ended = true};
    buffer_append(&from->window, (span){data, size});
    return unpack_if_gzip(from);
}

void source_close(source *from) {
    fpi_descriptor_close(from->descriptor);
    fpi_descriptor_close(from->copy);
    gzip_close(from->gzip);
    free(from->window.text);
}

static span unread(const source *from) {
    return span_after((span){from->window.text, from->window.length},
                      (size_t)(from->position.offset - from->window_offset));
}

static bool read_some(source *from, void *out, size_t size, size_t *count) {
    return from->gzip != NULL ? gzip_read_some(from->gzip, out, size, count)
                              : file_read_some(from->descriptor, out, size, count);
}

static bool refill(source *from) {
    buffer *window = &from->window;
    if (!from->holding && from->position.offset > from->window_offset) {
        const span rest = unread(from);
        memmove(window->text, rest.text, rest.length);
        window->length = rest.length;
        from->window_offset = from->position.offset;
    }
    if (window->length > SOURCE_LINE_LIMIT) {
        return FAIL("line %" PRIu64 ": %s longer than the limit of %d MiB", from->position.line + 1,
                    from->holding ? "the lines up to the first row are" : "the line is",
                    SOURCE_LINE_LIMIT >> 20);
    }
    size_t count = 0;
    TRY(read_some(from, buffer_reserve(window, READ_SIZE), READ_SIZE, &count));
    window->length += count;
    from->ended = count == 0;
    return true;
}

bool source_peek(source *from, span *bytes) {
    TRY(unread(from).length > 0 || from->ended || refill(from));
    *bytes = unread(from);
    return true;
}

double source_fraction(const source *from) {
    const uint64_t done = from->gzip != NULL ? gzip_bytes_read(from->gzip) : from->position.offset;
    return from->size > 0 && done <= from->size ? (double)done / (double)from->size : -1;
}

/* In blocks, so that a file without any LF is not searched to its end for each line. */
static size_t find_line_end(span bytes, size_t start) {
    enum { BLOCK = 512 };
    for (; start < bytes.length; start += BLOCK) {
        const char *block = bytes.text + start;
        const size_t length = bytes.length - start < BLOCK ? bytes.length - start : BLOCK;
        const char *lf = memchr(block, '\n', length);
        const char *cr = memchr(block, '\r', lf != NULL ? (size_t)(lf - block) : length);
        if (cr != NULL || lf != NULL) {
            return (size_t)((cr != NULL ? cr : lf) - bytes.text);
        }
    }
    return bytes.length;
}

static bool has_more_now(const source *from) {
    return from->never_waits || (from->gzip != NULL && gzip_has_more(from->gzip)) ||
           fpi_descriptor_is_ready(from->descriptor);
}

source_result source_next_line(source *from, bool wait, span *line) {
    source_position *position = &from->position;
    for (size_t length = 0;;) {
        span rest = unread(from);
        if (position->after_cr && rest.length > 0) {
            position->offset += rest.text[0] == '\n';
            position->after_cr = false;
            rest = unread(from);
        }
        length = find_line_end(rest, length);
        const bool terminated = length < rest.length;
        if (terminated || (from->ended && length > 0)) {
            *line = (span){rest.text, length};
            if (position->line++ == 0 && span_starts_with(*line, "\xEF\xBB\xBF")) {
                *line = span_after(*line, 3);
            }
            position->offset += length + terminated;
            position->after_cr = terminated && rest.text[length] == '\r';
            return SOURCE_LINE;
        }
        if (from->ended) {
            return SOURCE_END;
        }
        if (!wait && !has_more_now(from)) {
            return SOURCE_NOT_YET;
        }
        if (!refill(from)) {
            return SOURCE_FAILED;
        }
    }
}

static bool cut_short(void) { return FAIL("the file is cut short"); }

bool source_read(source *from, void *out, size_t size) {
    const span rest = unread(from);
    size_t done = rest.length < size ? rest.length : size;
    memcpy(out, rest.text, done);
    from->position.offset += done;
    while (done < size) {
        size_t count = 0;
        TRY(from->ended || read_some(from, (char *)out + done, size - done, &count));
        TRY(count > 0 || cut_short());
        done += count;
        from->window.length = 0;
        from->window_offset = from->position.offset += count;
    }
    return true;
}

bool source_read_at(source *from, uint64_t offset, void *out, size_t size) {
    TRY((offset <= from->size && size <= from->size - offset) || cut_short());
    const int descriptor = from->copy >= 0 ? from->copy : from->descriptor;
    if (descriptor < 0) {
        memcpy(out, from->window.text + offset, size);
        return true;
    }
    size_t count = 0;
    TRY(file_succeeded(
        fpi_descriptor_read_at(descriptor, from->origin + offset, out, size, &count)));
    return count == size || cut_short();
}

bool source_make_seekable(source *from) {
    if (from->seekable) {
        return true;
    }
    TRY(file_open_scratch(&from->copy));
    for (from->origin = from->size = 0;;) {
        span rest;
        TRY(source_peek(from, &rest) && file_write(from->copy, rest.text, rest.length));
        if (rest.length == 0) {
            break;
        }
        from->size += rest.length;
        from->position.offset += rest.length;
    }
    from->seekable = true;
    from->position.offset = from->window_offset = from->window.length = 0;
    return true;
}
