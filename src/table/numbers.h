/* Reading numbers of every type, at any alignment. It is inline so that each vector unit has its
 * own. */
#ifndef FPI_TABLE_NUMBERS_H
#define FPI_TABLE_NUMBERS_H

#include "base/floats.h"
#include "platform/compiler.h"
#include "table/table.h"

#include <stdbool.h>
#include <string.h>

/* Rounded as a cast rounds, but in operations that every vector unit has. Each half is put into the
 * fraction of a power of two. */
FPI_ALWAYS_INLINE double fpi_double_from_int64(uint64_t bits, bool is_signed) {
    const uint64_t halves[] = {(bits & UINT32_MAX) | 0x4330000000000000U,
                               (bits >> 32) ^
                                   (is_signed ? 0x4530000080000000U : 0x4530000000000000U)};
    double low = 0;
    double high = 0;
    memcpy(&low, &halves[0], sizeof low);
    memcpy(&high, &halves[1], sizeof high);
    return high - (0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0)) + low;
}

#define FPI_CONVERT(stored, value)                                                                 \
    for (size_t i = 0; i < count; i++) {                                                           \
        stored x;                                                                                  \
        memcpy(&x, source + (ptrdiff_t)i * (is_packed ? (ptrdiff_t)sizeof x : stride), sizeof x);  \
        if (to_floats) {                                                                           \
            ((float *)target)[i] = (float)(value);                                                 \
        } else {                                                                                   \
            ((double *)target)[i] = (double)(value);                                               \
        }                                                                                          \
    }                                                                                              \
    break

/* `count` numbers that are `stride` bytes apart, or adjacent, become doubles or floats. Both flags
 * are constants. */
FPI_ALWAYS_INLINE void fpi_convert(fp_type type, const char *restrict source, bool is_packed,
                                   ptrdiff_t stride, size_t count, bool to_floats,
                                   void *restrict target) {
    switch (type) {
    case FWDPROP_FLOAT32:
        FPI_CONVERT(float, x);
    case FWDPROP_FLOAT64:
        FPI_CONVERT(double, x);
    case FWDPROP_FLOAT16:
        FPI_CONVERT(uint16_t, fpi_float_from_half(x));
    case FWDPROP_BOOL:
        FPI_CONVERT(uint8_t, x != 0);
    case FWDPROP_INT8:
        FPI_CONVERT(int8_t, x);
    case FWDPROP_INT16:
        FPI_CONVERT(int16_t, x);
    case FWDPROP_INT32:
        FPI_CONVERT(int32_t, x);
    case FWDPROP_INT64:
        FPI_CONVERT(uint64_t, is_packed ? fpi_double_from_int64(x, true) : (double)(int64_t)x);
    case FWDPROP_UINT8:
        FPI_CONVERT(uint8_t, x);
    case FWDPROP_UINT16:
        FPI_CONVERT(uint16_t, x);
    case FWDPROP_UINT32:
        FPI_CONVERT(uint32_t, x);
    case FWDPROP_UINT64:
        FPI_CONVERT(uint64_t, fpi_double_from_int64(x, false));
    case FWDPROP_STRING:
        break;
    }
}

/* Offsets and indices are read so too: whatever is in range is exact in a double. */
FPI_ALWAYS_INLINE double fpi_number_at(fp_type type, const char *source) {
    double number = 0;
    fpi_convert(type, source, false, 0, 1, false, &number);
    return number;
}

/* Two's complement, in words of 32 bits. */
FPI_ALWAYS_INLINE void fpi_convert_wide_integers(const char *restrict source, size_t bytes,
                                                 size_t count, double *restrict target) {
    const size_t word = sizeof(uint32_t);
    for (size_t i = 0; i < count; i++, source += bytes) {
        double number = fpi_number_at(FWDPROP_INT32, source + bytes - word);
        for (size_t left = bytes - word; left > 0; left -= word) {
            number = number * 0x1p32 + fpi_number_at(FWDPROP_UINT32, source + left - word);
        }
        target[i] = number;
    }
}

/* `count` cells down a column of decimals. */
FPI_ALWAYS_INLINE void fpi_convert_decimals(const fpi_block *block, const char *source,
                                            size_t count, double *restrict target) {
    enum { USUAL_BYTES = 16 };
    if (block->length == USUAL_BYTES) {
        fpi_convert_wide_integers(source, USUAL_BYTES, count, target);
    } else {
        fpi_convert_wide_integers(source, block->length, count, target);
    }
    const double power = block->power_of_ten;
    for (size_t i = 0; i < count; i++) {
        target[i] = power > 0 ? target[i] / power : target[i] * -power;
    }
}

#endif
