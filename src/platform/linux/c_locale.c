#include "platform/c_locale.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For "C", glibc and musl return a static object, so this neither allocates nor fails, and does
 * not read the environment. */
static locale_t c_locale(void) { return newlocale(LC_ALL_MASK, "C", (locale_t)0); }

float fpi_c_strtof(const char *text, char **end) { return strtof_l(text, end, c_locale()); }
double fpi_c_strtod(const char *text, char **end) { return strtod_l(text, end, c_locale()); }

void fpi_c_format(char *text, size_t size, int digits, double value) {
    const locale_t previous = uselocale(c_locale());
    (void)snprintf(text, size, "%.*g", digits, value);
    uselocale(previous);
}

const char *fpi_c_strerror(int error) { return strerror_l(error, c_locale()); }
