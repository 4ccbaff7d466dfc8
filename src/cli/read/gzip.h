/* Unpacks gzip as it arrives, with zlib. */
#ifndef FWDPROP_CLI_GZIP_H
#define FWDPROP_CLI_GZIP_H

#include "text.h"

#include <stdint.h>

enum { GZIP_FIRST_BYTE = 0x1f };

typedef struct gzip_reader gzip_reader;

/* Reads `start`, and then `descriptor` unless that is -1. gzip_close is due even after a failure.
 */
bool gzip_open(gzip_reader **out, span start, int descriptor);
void gzip_close(gzip_reader *gzip);

/* Waits for at least one byte. `*count` is 0 at the end. */
bool gzip_read_some(gzip_reader *gzip, void *out, size_t size, size_t *count);
/* Whether there is more to unpack without reading the descriptor. */
bool gzip_has_more(const gzip_reader *gzip);
uint64_t gzip_bytes_read(const gzip_reader *gzip);

#endif
