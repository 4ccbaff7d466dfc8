/* Stored floating-point numbers: binary ones of any precision, and text that ignores the locale. */
#ifndef FPI_BASE_FLOATS_H
#define FPI_BASE_FLOATS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum { FPI_FLOAT32, FPI_FLOAT64, FPI_FLOAT16, FPI_BFLOAT16 } fpi_float_type;

/* Little-endian numbers at any alignment. */
typedef struct {
    const void *data;
    fpi_float_type type;
} fpi_float_array;

size_t fpi_float_size(fpi_float_type type);

static inline float fpi_float_from_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Branch-free, so that the loop around it is vectorised. */
static inline float fpi_float_from_half(uint32_t half) {
    const uint32_t magnitude = half & 0x7fffU;
    const float tiny = (float)(int32_t)magnitude * 0x1p-24F;
    uint32_t subnormal = 0;
    memcpy(&subnormal, &tiny, sizeof subnormal);
    const uint32_t exponent_shift = magnitude >= 0x7c00U ? 255U - 31U : 127U - 15U;
    const uint32_t normal = (magnitude << 13) + (exponent_shift << 23);
    const uint32_t is_subnormal = -(uint32_t)(magnitude < 0x0400U);
    return fpi_float_from_bits((half & 0x8000U) << 16 | (subnormal & is_subnormal) |
                               (normal & ~is_subnormal));
}

/* Converts the elements from `first` to `first + count`. */
void fpi_floats_read(fpi_float_array source, size_t first, size_t count, float *target);

/* Converts a (rows, columns) matrix into its (columns, rows) transpose. */
void fpi_floats_read_transposed(fpi_float_array source, size_t rows, size_t columns, float *target);

enum { FPI_FLOAT_TEXT_SIZE = 24 };

/* The fewest digits that fpi_c_strtof reads back to `value`. */
void fpi_float_format(float value, char text[FPI_FLOAT_TEXT_SIZE]);

#endif
