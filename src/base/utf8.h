/* Code points as UTF-8. */
#ifndef FPI_BASE_UTF8_H
#define FPI_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* Returns the bytes written, at most 4. A number beyond Unicode gives bytes that no text has. */
static inline size_t fpi_write_utf8(uint32_t code, char *target) {
    const size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    target[0] = (char)(more == 0         ? code
                       : code > 0x10ffff ? 0xff
                                         : 0xff80U >> more | code >> 6 * more);
    for (size_t i = 1; i <= more; i++) {
        target[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
    }
    return 1 + more;
}

#endif
