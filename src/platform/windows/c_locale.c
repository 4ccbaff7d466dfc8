/* MinGW's conversions round correctly, but take no locale. So the text gets the host's point. */
#include "platform/c_locale.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double parse_float(const char *text, char **end) { return strtof(text, end); }

static double parse(double (*convert)(const char *, char **), const char *text, char **end) {
    const char *point = localeconv()->decimal_point;
    if (strcmp(point, ".") == 0) {
        return convert(text, end);
    }
    const size_t length = strspn(text, " +-.0123456789abcdefinptxyABCDEFINPTXY");
    const char *dot = memchr(text, '.', length);
    const size_t before = dot != NULL ? (size_t)(dot - text) : length;
    size_t used = 0;
    double value = NAN;
    char *copy = calloc(length + strlen(point) + 1, 1);
    if (copy != NULL) {
        memcpy(copy, text, before);
        if (dot != NULL) {
            memcpy(strchr(strcat(copy, point), '\0'), dot + 1, length - before - 1);
        }
        char *rest = NULL;
        value = convert(copy, &rest);
        used = (size_t)(rest - copy);
        used -= used > before ? strlen(point) - 1 : 0;
        free(copy);
    }
    if (end != NULL) {
        *end = (char *)text + used;
    }
    return value;
}

float fpi_c_strtof(const char *text, char **end) { return (float)parse(parse_float, text, end); }
double fpi_c_strtod(const char *text, char **end) { return parse(strtod, text, end); }

void fpi_c_format(char *text, size_t size, int digits, double value) {
    (void)snprintf(text, size, "%.*g", digits, value);
    const char *point = localeconv()->decimal_point;
    char *found = strstr(text, point);
    if (found != NULL) {
        const char *rest = found + strlen(point);
        *found = '.';
        memmove(found + 1, rest, strlen(rest) + 1);
    }
}

const char *fpi_c_strerror(int error) { return strerror(error); }
