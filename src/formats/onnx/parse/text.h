/* Text from a file: bytes that need not end in NUL and may hold anything. */
#ifndef FPI_FORMATS_ONNX_PARSE_TEXT_H
#define FPI_FORMATS_ONNX_PARSE_TEXT_H

#include <protobuf-c/protobuf-c.h>

#include <stdbool.h>

typedef ProtobufCBinaryData fpi_text;

fpi_text fpi_text_of(const char *string);
int fpi_text_compare(fpi_text a, fpi_text b);
bool fpi_text_is(fpi_text text, const char *string);

/* `words` are separated by single spaces. */
bool fpi_text_is_one_of(fpi_text text, const char *words);

typedef struct {
    char string[96];
} fpi_shown_text;

/* For a message: cut short, and without control characters. */
fpi_shown_text fpi_text_show(fpi_text text);
#define FPI_SHOW(text) (fpi_text_show(text).string)

/* A list of names for a message. A zeroed list is empty; a full one ends in "...". */
typedef struct {
    char string[400];
    size_t length;
} fpi_text_list;

void fpi_text_list_add(fpi_text_list *list, fpi_text text, const char *quote);

#endif
