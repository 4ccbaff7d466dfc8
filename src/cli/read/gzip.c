#include "read/gzip.h"

#include "files.h"
#include "report.h"

#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

enum { READ_SIZE = 64 << 10, ONLY_GZIP = 16 };

struct gzip_reader {
    z_stream stream;
    int descriptor;
    buffer packed;
    uint64_t bytes_read;
    bool between_members; /* a file may be several, one after another */
};

static void offer(gzip_reader *gzip, size_t count) {
    gzip->stream.next_in = (Bytef *)gzip->packed.text;
    gzip->stream.avail_in = (uInt)count;
    gzip->bytes_read += count;
}

bool gzip_open(gzip_reader **out, span start, int descriptor) {
    gzip_reader *gzip = *out = allocate(1, sizeof *gzip);
    gzip->descriptor = descriptor;
    (void)buffer_reserve(&gzip->packed, READ_SIZE);
    buffer_append(&gzip->packed, start);
    offer(gzip, start.length);
    const int result = inflateInit2(&gzip->stream, MAX_WBITS + ONLY_GZIP);
    return result == Z_OK || FAIL("zlib: %s", zError(result));
}

void gzip_close(gzip_reader *gzip) {
    if (gzip != NULL) {
        (void)inflateEnd(&gzip->stream);
        free(gzip->packed.text);
        free(gzip);
    }
}

bool gzip_read_some(gzip_reader *gzip, void *out, size_t size, size_t *count) {
    z_stream *stream = &gzip->stream;
    const uInt room = size < UINT_MAX ? (uInt)size : UINT_MAX;
    stream->next_out = out;
    stream->avail_out = room;
    for (;;) {
        if (gzip->between_members && stream->avail_in > 0) {
            (void)inflateReset(stream);
        }
        const int result = inflate(stream, Z_NO_FLUSH);
        gzip->between_members = result == Z_STREAM_END;
        TRY(result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR ||
            FAIL("the gzip data is damaged: %s", stream->msg ? stream->msg : zError(result)));
        *count = room - stream->avail_out;
        if (*count > 0) {
            return true;
        }
        if (stream->avail_in == 0) {
            size_t fresh = 0;
            TRY(gzip->descriptor < 0 ||
                file_read_some(gzip->descriptor, gzip->packed.text, READ_SIZE, &fresh));
            if (fresh == 0) {
                return gzip->between_members || FAIL("the gzip data is cut short");
            }
            offer(gzip, fresh);
        }
    }
}

bool gzip_has_more(const gzip_reader *gzip) {
    return gzip->stream.avail_in > 0 || (gzip->stream.avail_out == 0 && !gzip->between_members);
}

uint64_t gzip_bytes_read(const gzip_reader *gzip) { return gzip->bytes_read; }
