#include "read/npy_header.h"

#include "report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_LIMIT = 10000 }; /* NumPy's own */

static bool damaged(void) { return FAIL("the .npy header is damaged"); }

static bool take(const char **at, const char *token) {
    *at += strspn(*at, " \t\n");
    TRY(strncmp(*at, token, strlen(token)) == 0);
    *at += strlen(token);
    return true;
}

static bool take_string(const char **at, span *string) {
    TRY(take(at, "'") || take(at, "\""));
    const char *end = strchr(*at, (*at)[-1]);
    TRY(end != NULL);
    *string = (span){*at, (size_t)(end - *at)};
    *at = end + 1;
    return true;
}

static bool take_type(const char **at, npy_header *header) {
    static const struct {
        char name[3];
        fp_type type;
    } known[] = {{"f2", FWDPROP_FLOAT16}, {"f4", FWDPROP_FLOAT32}, {"f8", FWDPROP_FLOAT64},
                 {"b1", FWDPROP_BOOL},    {"i1", FWDPROP_INT8},    {"i2", FWDPROP_INT16},
                 {"i4", FWDPROP_INT32},   {"i8", FWDPROP_INT64},   {"u1", FWDPROP_UINT8},
                 {"u2", FWDPROP_UINT16},  {"u4", FWDPROP_UINT32},  {"u8", FWDPROP_UINT64}};
    span type;
    TRY(!take(at, "[") || FAIL("the array is structured; save a plain array of numbers"));
    TRY(take_string(at, &type) || damaged());
    const bool has_order = type.length > 0 && span_has(span_of("<>|="), type.text[0]);
    for (size_t i = 0; has_order && i < sizeof known / sizeof *known; i++) {
        if (span_equals(span_after(type, 1), span_of(known[i].name))) {
            header->type = known[i].type;
            header->kind = type.text[1];
            header->item_size = (size_t)(type.text[2] - '0');
            header->swapped = type.text[0] == '>';
            return true;
        }
    }
    return FAIL("the array's type is %s; save floats of up to 64 bits, or integers",
                excerpt_of(type).text);
}

static bool take_shape(const char **at, npy_header *header) {
    TRY(take(at, "(") || damaged());
    uint64_t bound = 1; /* zeros aside, so that no product of sizes overflows */
    header->items = 1;
    while (!take(at, ")")) {
        TRY((isdigit((unsigned char)**at) && header->dimensions < NPY_DIMENSION_LIMIT) ||
            damaged());
        char *end = NULL;
        const uint64_t size = strtoull(*at, &end, 10);
        *at = end;
        TRY(size <= INT64_MAX / sizeof(double) / bound || FAIL("the array's shape is too large"));
        bound *= size > 0 ? size : 1;
        header->items *= size;
        header->shape[header->dimensions++] = size;
        (void)take(at, "L"); /* from Python 2 */
        TRY(take(at, ",") || **at == ')' || damaged());
    }
    return true;
}

static bool parse_dictionary(const char *at, npy_header *header) {
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    TRY(take(&at, "{") || damaged());
    while (!take(&at, "}")) {
        span key;
        TRY((take_string(&at, &key) && take(&at, ":")) || damaged());
        if (!has_type && span_equals(key, span_of("descr"))) {
            TRY(take_type(&at, header));
            has_type = true;
        } else if (!has_shape && span_equals(key, span_of("shape"))) {
            TRY(take_shape(&at, header));
            has_shape = true;
        } else if (!has_order && span_equals(key, span_of("fortran_order"))) {
            header->fortran_order = take(&at, "True");
            TRY(header->fortran_order || take(&at, "False") || damaged());
            has_order = true;
        } else {
            return damaged();
        }
        TRY(take(&at, ",") || *at == '}' || damaged());
    }
    return (has_type && has_order && has_shape) || damaged();
}

bool npy_header_read(npy_header *header, source *from) {
    *header = (npy_header){0};
    unsigned char start[8];
    TRY(source_read(from, start, sizeof start));
    TRY(memcmp(start, "\x93NUMPY", 6) == 0 || damaged());
    const int version = start[6];
    TRY((version >= 1 && version <= 3) || FAIL("version %d of .npy is not known", version));

    unsigned char bytes[4] = {0};
    TRY(source_read(from, bytes, version == 1 ? 2 : 4));
    const size_t length =
        bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
    TRY(length <= HEADER_LIMIT ||
        FAIL("the .npy header is longer than the limit of %d bytes", HEADER_LIMIT));
    char dictionary[HEADER_LIMIT + 1];
    TRY(source_read(from, dictionary, length));
    dictionary[length] = '\0';
    return parse_dictionary(dictionary, header);
}
