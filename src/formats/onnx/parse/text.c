#include "formats/onnx/parse/text.h"

#include "base/sizes.h"

#include <stdio.h>
#include <string.h>

fpi_text fpi_text_of(const char *string) {
    return (fpi_text){.len = strlen(string), .data = (uint8_t *)string};
}

int fpi_text_compare(fpi_text a, fpi_text b) {
    if (a.len != b.len) {
        return a.len < b.len ? -1 : 1;
    }
    return a.len == 0 ? 0 : memcmp(a.data, b.data, a.len);
}

bool fpi_text_is(fpi_text text, const char *string) {
    return fpi_text_compare(text, fpi_text_of(string)) == 0;
}

bool fpi_text_is_one_of(fpi_text text, const char *words) {
    while (*words != '\0') {
        const fpi_text word = {.len = strcspn(words, " "), .data = (uint8_t *)words};
        if (fpi_text_compare(text, word) == 0) {
            return true;
        }
        words += word.len + (words[word.len] == ' ');
    }
    return false;
}

fpi_shown_text fpi_text_show(fpi_text text) {
    fpi_shown_text shown = {{0}};
    size_t length = fpi_min(text.len, sizeof shown.string - sizeof "...");
    /* Don't cut a UTF-8 character in two. */
    while (length > 0 && length < text.len && (text.data[length] & 0xc0) == 0x80) {
        length--;
    }
    for (size_t i = 0; i < length; i++) {
        shown.string[i] = (char)(text.data[i] < ' ' || text.data[i] == 0x7f ? '?' : text.data[i]);
    }
    if (length < text.len) {
        memcpy(shown.string + length, "...", sizeof "...");
    }
    return shown;
}

void fpi_text_list_add(fpi_text_list *list, fpi_text text, const char *quote) {
    char *end = list->string + list->length;
    const size_t room = sizeof list->string - list->length;
    const size_t written = (size_t)snprintf(end, room, "%s%s%s%s", list->length > 0 ? ", " : "",
                                            quote, FPI_SHOW(text), quote);
    if (written + sizeof ", ..." <= room) {
        list->length += written;
    } else {
        memcpy(end, ", ...", sizeof ", ...");
    }
}
