/* Text as in the "C" locale, whatever the host has set. */
#ifndef FPI_PLATFORM_C_LOCALE_H
#define FPI_PLATFORM_C_LOCALE_H

#include <stddef.h>

float fpi_c_strtof(const char *text, char **end);
double fpi_c_strtod(const char *text, char **end);

/* snprintf with "%.*g". */
void fpi_c_format(char *text, size_t size, int digits, double value);

/* In other locales strerror calls getenv, which can crash beside another thread's setenv. */
const char *fpi_c_strerror(int error);

#endif
