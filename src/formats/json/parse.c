/* Not json_loadb: where its token buffer fails to grow, that drops a byte, and then misreads the
 * token, reads past it or aborts. The tests compare the two. */
#include "formats/json/parse.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "platform/c_locale.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const unsigned char *text;
    size_t size;
    char *copy; /* ends in a NUL, which stops every scan; strings are unescaped where they lie */
    char *at;
    size_t containers;
} parser;

static fp_status invalid(const parser *in, const char *cause) {
    const size_t offset = (size_t)(in->at - in->copy);
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < offset; i++) {
        line += in->text[i] == '\n';
        column = in->text[i] == '\n' ? 1 : column + ((in->text[i] & 0xc0) != 0x80);
    }
    const char *hint = offset == in->size ? ", at the end of file"
                       : *in->at == '/'   ? "; JSON has no // comments"
                                          : "";
    return FPI_FAIL(FWDPROP_ERROR_FORMAT, "line %zu, column %zu: not valid JSON: %s%s", line,
                    column, cause, hint);
}

/* Takes one character, if it is among `choices`. */
static bool take(parser *in, const char *choices) {
    const bool is_there = *in->at != '\0' && strchr(choices, *in->at) != NULL;
    in->at += is_there;
    return is_there;
}

static bool take_all(parser *in, const char *choices) {
    const size_t count = strspn(in->at, choices);
    in->at += count;
    return count > 0;
}

static bool take_word(parser *in, const char *word) {
    const bool is_there = strncmp(in->at, word, strlen(word)) == 0;
    in->at += is_there ? strlen(word) : 0;
    return is_there;
}

static void skip_space(parser *in) { (void)take_all(in, " \t\r\n"); }

static fp_status made(json_t *value, json_t **out) {
    *out = value;
    return value != NULL ? FWDPROP_OK : FPI_OUT_OF_MEMORY();
}

static fp_status parse_number(parser *in, json_t **out) {
    static const char DIGITS[] = "0123456789";
    const char *start = in->at;
    (void)take(in, "-");
    if (!take(in, "0") && !take_all(in, DIGITS)) {
        return invalid(in, "a value expected");
    }
    const char *end_of_integer = in->at;
    bool has_digits = !take(in, ".") || take_all(in, DIGITS);
    if (has_digits && take(in, "eE")) {
        (void)take(in, "+-");
        has_digits = take_all(in, DIGITS);
    }
    if (!has_digits) {
        return invalid(in, "a digit expected");
    }
    if (in->at == end_of_integer) {
        errno = 0;
        const json_int_t integer = strtoll(start, NULL, 10);
        return errno == 0 ? made(json_integer(integer), out) : invalid(in, "too big an integer");
    }
    const double real = fpi_c_strtod(start, NULL);
    return isfinite(real) ? made(json_real(real), out) : invalid(in, "too big a number");
}

/* Takes an escape such as \u00e9, and returns its UTF-16 unit; 0 if there is none. */
static uint32_t take_unit(parser *in) {
    char digits[5] = "";
    const bool is_escape = take_word(in, "\\u");
    for (size_t i = 0; i < 4; i++) {
        digits[i] = *in->at;
        if (!is_escape || !take(in, "0123456789abcdefABCDEF")) {
            return 0;
        }
    }
    return (uint32_t)strtoul(digits, NULL, 16);
}

static fp_status parse_escape(parser *in, char **out) {
    static const char LETTERS[] = "\"\\/bfnrt";
    static const char MEANINGS[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(LETTERS, in->at[1], sizeof LETTERS - 1);
    if (letter != NULL) {
        *(*out)++ = MEANINGS[letter - LETTERS];
        in->at += 2;
        return FWDPROP_OK;
    }
    if (take_word(in, "\\u0000")) {
        return invalid(in, "text can't hold \\u0000");
    }
    enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALVES = 0x400 };
    uint32_t code = take_unit(in);
    if (code - HIGH_HALF < HALVES) {
        const uint32_t low = take_unit(in) - LOW_HALF;
        code = low < HALVES ? 0x10000 + (code - HIGH_HALF) * HALVES + low : 0;
    }
    if (code == 0 || code - LOW_HALF < HALVES) {
        return invalid(in, "a wrong escape");
    }
    *out += fpi_write_utf8(code, *out);
    return FWDPROP_OK;
}

bool fpi_json_string(const char *text, json_t **out) {
    json_error_t error = {0}; /* Jansson sets no code if memory runs out */
    *out = json_pack_ex(&error, 0, "s", text);
    return *out != NULL || json_error_code(&error) != json_error_invalid_utf8;
}

/* Follows the opening quote. */
static fp_status parse_string(parser *in, json_t **out) {
    char *start = in->at;
    char *end = start;
    while (!take(in, "\"")) {
        if ((unsigned char)*in->at < ' ') {
            return invalid(in, "'\"' expected");
        }
        if (*in->at == '\\') {
            FPI_TRY(parse_escape(in, &end));
        } else {
            *end++ = *in->at++;
        }
    }
    *end = '\0';
    return fpi_json_string(start, out) ? made(*out, out)
                                       : invalid(in, "the text has a wrong byte; save it as UTF-8");
}

/* Whatever this leaves in `*out` is the caller's to release, also after a failure. */
static fp_status parse_value(parser *in, size_t depth, json_t **out);

static fp_status parse_key(parser *in, const json_t *object, json_t **key) {
    skip_space(in);
    FPI_TRY(take(in, "\"") ? parse_string(in, key) : invalid(in, "a key in quotes expected"));
    if (json_object_get(object, json_string_value(*key)) != NULL) {
        in->at--;
        return invalid(in, "duplicate key");
    }
    skip_space(in);
    return take(in, ":") ? FWDPROP_OK : invalid(in, "':' expected");
}

static fp_status parse_member(parser *in, size_t depth, json_t *container) {
    json_t *key = NULL;
    json_t *value = NULL;
    fp_status status = json_is_object(container) ? parse_key(in, container, &key) : FWDPROP_OK;
    if (status == FWDPROP_OK) {
        status = parse_value(in, depth, &value);
    }
    if (status == FWDPROP_OK &&
        (key != NULL ? json_object_set_nocheck(container, json_string_value(key), value)
                     : json_array_append(container, value)) != 0) {
        status = FPI_OUT_OF_MEMORY();
    }
    json_decref(key);
    json_decref(value);
    return status;
}

/* Follows the opening bracket. */
static fp_status parse_container(parser *in, size_t depth, bool is_object, json_t **out) {
    if (depth > FPI_JSON_MAX_DEPTH || ++in->containers > FPI_JSON_MAX_CONTAINERS) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT,
                        "the JSON is past the limit of %d lists and objects, %d deep",
                        FPI_JSON_MAX_CONTAINERS, FPI_JSON_MAX_DEPTH);
    }
    FPI_TRY(made(is_object ? json_object() : json_array(), out));
    const char *closing = is_object ? "}" : "]";
    skip_space(in);
    for (bool is_first = true; !take(in, closing); is_first = false) {
        if (!is_first && !take(in, ",")) {
            return invalid(in, is_object ? "',' or '}' expected" : "',' or ']' expected");
        }
        FPI_TRY(parse_member(in, depth, *out));
        skip_space(in);
    }
    return FWDPROP_OK;
}

static fp_status parse_value(parser *in, size_t depth, json_t **out) {
    skip_space(in);
    if (take(in, "{[")) {
        return parse_container(in, depth + 1, in->at[-1] == '{', out);
    }
    return take(in, "\"")           ? parse_string(in, out)
           : take_word(in, "true")  ? made(json_true(), out)
           : take_word(in, "false") ? made(json_false(), out)
           : take_word(in, "null")  ? made(json_null(), out)
                                    : parse_number(in, out);
}

static fp_status parse_document(parser *in, json_t **out) {
    skip_space(in);
    if (*in->at != '{' && *in->at != '[') {
        return invalid(in, "it must start with '{' or '['");
    }
    FPI_TRY(parse_value(in, 0, out));
    skip_space(in);
    return in->at == in->copy + in->size ? FWDPROP_OK : invalid(in, "end of file expected");
}

fp_status fpi_json_parse(const unsigned char *text, size_t size, json_t **out) {
    *out = NULL;
    if (size > FPI_JSON_MAX_BYTES) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT, "%zu bytes of JSON are past the limit of %d", size,
                        FPI_JSON_MAX_BYTES);
    }
    char *copy = fpi_allocate_zeroed(size + 1, 1);
    if (copy == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    if (size > 0) {
        memcpy(copy, text, size);
    }
    const fp_status status = parse_document(&(parser){text, size, copy, copy, 0}, out);
    free(copy);
    if (status != FWDPROP_OK) {
        json_decref(*out);
        *out = NULL;
    }
    return status;
}
