/* sin and cos that are right for arguments of any size. */
#ifndef FPI_PLATFORM_TRIGONOMETRY_H
#define FPI_PLATFORM_TRIGONOMETRY_H

#if defined(__MINGW64__)

/* MinGW's own reduce by the x87's pi, which has too few digits. These are Microsoft's. */
extern double (*const fpi_sin)(double) __asm__("__imp_sin");
extern double (*const fpi_cos)(double) __asm__("__imp_cos");

#else

#include <math.h>

static inline double fpi_sin(double x) { return sin(x); }
static inline double fpi_cos(double x) { return cos(x); }

#endif

#endif
