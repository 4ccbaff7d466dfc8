/* Size arithmetic, and the library's stated limits (docs/limits.md). */
#ifndef FPI_BASE_SIZES_H
#define FPI_BASE_SIZES_H

#include "platform/compiler.h"
#include "platform/cpus.h"

#include <stdbool.h>
#include <stddef.h>

#define FPI_MAX_WIDTH ((size_t)1 << 20)
#define FPI_MAX_STEPS ((size_t)1 << 18)
/* The widths of all steps together, which bounds the working memory for one row. */
#define FPI_MAX_TOTAL_WIDTH ((size_t)1 << 26)
#define FPI_MAX_PARAMETERS ((size_t)1 << 30)
#define FPI_MAX_THREADS ((size_t)FPI_MAX_USABLE_CPUS)

#define FPI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns false on overflow. */
static inline bool fpi_checked_mul(size_t a, size_t b, size_t *product) {
    return !FPI_MUL_OVERFLOWS(a, b, product);
}

static inline size_t fpi_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t fpi_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t fpi_divide_up(size_t size, size_t unit) { return (size + unit - 1) / unit; }
static inline size_t fpi_round_up(size_t size, size_t unit) {
    return fpi_divide_up(size, unit) * unit;
}

#endif
