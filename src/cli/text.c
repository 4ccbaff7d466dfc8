#include "text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void *or_exit(void *memory) {
    if (memory == NULL) {
        (void)fputs("fwdprop: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t count, size_t size) { return or_exit(calloc(count > 0 ? count : 1, size)); }

char *buffer_reserve(buffer *bytes, size_t extra) {
    if (bytes->text == NULL || bytes->capacity - bytes->length < extra) {
        bytes->capacity += bytes->capacity / 2 + extra + 64;
        bytes->text = or_exit(realloc(bytes->text, bytes->capacity));
    }
    return bytes->text + bytes->length;
}

void buffer_append(buffer *bytes, span piece) {
    memcpy(buffer_reserve(bytes, piece.length), piece.text, piece.length);
    bytes->length += piece.length;
}

void span_list_append(span_list *list, span piece) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity * 2 + 16;
        list->ends = or_exit(realloc(list->ends, list->capacity * sizeof *list->ends));
    }
    buffer_append(&list->bytes, piece);
    list->ends[list->count++] = list->bytes.length;
}

void span_list_clear(span_list *list) { list->count = list->bytes.length = 0; }

void span_list_free(span_list *list) {
    free(list->bytes.text);
    free(list->ends);
    *list = (span_list){0};
}

span span_list_at(const span_list *list, size_t index) {
    if (index >= list->count) {
        return span_of("");
    }
    const size_t start = index > 0 ? list->ends[index - 1] : 0;
    return (span){list->bytes.text + start, list->ends[index] - start};
}

const char **span_list_strings(const span_list *list) {
    const char **strings = allocate(list->count * (sizeof *strings + 1) + list->bytes.length, 1);
    char *next = (char *)(strings + list->count);
    for (size_t i = 0; i < list->count; i++) {
        const span item = span_list_at(list, i);
        strings[i] = memcpy(next, item.text, item.length);
        next += item.length + 1;
    }
    return strings;
}

span span_of(const char *string) { return (span){string, strlen(string)}; }

span span_after(span piece, size_t skipped) {
    return (span){piece.text + skipped, piece.length - skipped};
}

span span_trimmed(span piece) {
    while (piece.length > 0 && isblank((unsigned char)piece.text[0])) {
        piece = span_after(piece, 1);
    }
    while (piece.length > 0 && isblank((unsigned char)piece.text[piece.length - 1])) {
        piece.length--;
    }
    return piece;
}

bool span_starts_with(span piece, const char *prefix) {
    const size_t length = strlen(prefix);
    return piece.length >= length && memcmp(piece.text, prefix, length) == 0;
}

bool span_has(span piece, char wanted) { return memchr(piece.text, wanted, piece.length) != NULL; }

bool span_equals(span a, span b) {
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool span_equals_folded(span a, span b) {
    return a.length == b.length && strncasecmp(a.text, b.text, a.length) == 0;
}

bool span_is_among(span piece, const char *const *words) {
    while (*words != NULL && !span_equals_folded(piece, span_of(*words))) {
        words++;
    }
    return *words != NULL;
}

span span_shortened(span piece, size_t longest) {
    size_t length = piece.length < longest ? piece.length : longest;
    while (length > 0 && length < piece.length && (piece.text[length] & 0xC0) == 0x80) {
        length--;
    }
    return (span){piece.text, length};
}

excerpt excerpt_of(span piece) {
    enum { LONGEST = 48 };
    const size_t length = span_shortened(piece, LONGEST).length;
    excerpt shown = {"\""};
    for (size_t i = 0; i < length; i++) {
        shown.text[1 + i] = (char)(piece.text[i] == '\0' ? '?' : piece.text[i]);
    }
    (void)snprintf(shown.text + 1 + length, 5, "%s\"", length < piece.length ? "..." : "");
    return shown;
}

void print_visibly(FILE *stream, const char *string) {
    for (; *string != '\0'; string++) {
        const unsigned char byte = (unsigned char)*string;
        (void)fprintf(stream, iscntrl(byte) ? "\\x%02x" : "%c", byte);
    }
}
