/* Pieces of text, growing buffers and lists. When memory runs out, the program exits. */
#ifndef FWDPROP_CLI_TEXT_H
#define FWDPROP_CLI_TEXT_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Borrowed bytes, which may hold NULs. */
typedef struct {
    const char *text;
    size_t length;
} span;

/* These two start zeroed. */
typedef struct {
    char *text;
    size_t length;
    size_t capacity;
} buffer;

typedef struct {
    buffer bytes;
    size_t *ends;
    size_t count;
    size_t capacity;
} span_list;

/* Zeroed memory, for free(). */
FPI_RETURNS_NONNULL void *allocate(size_t count, size_t size);

/* Returns the buffer's end, with room for `extra` bytes. */
char *buffer_reserve(buffer *bytes, size_t extra);
void buffer_append(buffer *bytes, span piece);

void span_list_append(span_list *list, span piece);
void span_list_clear(span_list *list);
void span_list_free(span_list *list);
/* Valid until the list changes. Past the end, items are empty. */
span span_list_at(const span_list *list, size_t index);
/* The items as C strings, all in one block for free(). */
const char **span_list_strings(const span_list *list);

span span_of(const char *string);
span span_after(span piece, size_t skipped);
/* Without spaces and tabs at either end. */
span span_trimmed(span piece);
/* Its start, of at most `longest` bytes, which does not end inside a UTF-8 character. */
span span_shortened(span piece, size_t longest);
bool span_starts_with(span piece, const char *prefix);
bool span_has(span piece, char wanted);
bool span_equals(span a, span b);
bool span_equals_folded(span a, span b);
/* Whether `piece` is in the NULL-terminated `words`, in any case. */
bool span_is_among(span piece, const char *const *words);

/* For messages: cut short, in quotes. The result lasts to the end of the full expression. */
typedef struct {
    char text[64];
} excerpt;
excerpt excerpt_of(span piece);

/* Prints with control characters spelled out, so that a file's text can't steer the terminal. */
void print_visibly(FILE *stream, const char *string);

#endif
