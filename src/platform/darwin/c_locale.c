/* Here a null locale is "C". */
#include "platform/c_locale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xlocale.h>

float fpi_c_strtof(const char *text, char **end) { return strtof_l(text, end, NULL); }
double fpi_c_strtod(const char *text, char **end) { return strtod_l(text, end, NULL); }

void fpi_c_format(char *text, size_t size, int digits, double value) {
    (void)snprintf_l(text, size, NULL, "%.*g", digits, value);
}

const char *fpi_c_strerror(int error) { return strerror(error); }
