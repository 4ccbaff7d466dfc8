/* Fast, exact conversion between numbers and text, whatever the locale. */
#ifndef FWDPROP_CLI_NUMBERS_H
#define FWDPROP_CLI_NUMBERS_H

#include <math.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_SIZE = 32 };

/* Reads the number at `start`, with `mark` for its decimal point, and returns its end, or NULL.
 * One too large for a double gives infinity. */
const char *number_parse(const char *start, const char *end, char mark, double *value);

/* The same, rounded to float32, which is faster for long numbers. */
const char *number_parse_rounded(const char *start, const char *end, char mark, double *value);

/* Whether it is finite even when it is rounded to float32. */
static inline bool number_fits_float(double value) { return fabs(value) < 0x1.ffffffp127; }

/* These write the shortest text that reads back to `value`, and return its end. */
char *number_format_float(char out[NUMBER_TEXT_SIZE], float value);
char *number_format_double(char out[NUMBER_TEXT_SIZE], double value);

#ifdef __cplusplus
}
#endif

#endif
