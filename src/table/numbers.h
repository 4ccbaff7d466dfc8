/* Reading numbers of every type, at any alignment. It is inline so that each vector unit has its
 * own. */
#ifndef FPI_TABLE_NUMBERS_H
#define FPI_TABLE_NUMBERS_H

#include "base/floats.h"
#include "platform/compiler.h"

#include <fwdprop.h>

#include <stdbool.h>
#include <string.h>

#define FPI_CONVERT(stored, value)                                                                 \
    for (size_t i = 0; i < count; i++) {                                                           \
        stored x;                                                                                  \
        memcpy(&x, source + (ptrdiff_t)i * (is_packed ? (ptrdiff_t)sizeof x : stride), sizeof x);  \
        target[i] = (double)(value);                                                               \
    }                                                                                              \
    break

/* `count` numbers that are `stride` bytes apart or, if the constant `is_packed` says so, adjacent.
 */
FPI_ALWAYS_INLINE void fpi_convert(fp_type type, const char *restrict source, bool is_packed,
                                   ptrdiff_t stride, size_t count, double *restrict target) {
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
        FPI_CONVERT(int64_t, x);
    case FWDPROP_UINT8:
        FPI_CONVERT(uint8_t, x);
    case FWDPROP_UINT16:
        FPI_CONVERT(uint16_t, x);
    case FWDPROP_UINT32:
        FPI_CONVERT(uint32_t, x);
    case FWDPROP_UINT64:
        FPI_CONVERT(uint64_t, x);
    case FWDPROP_STRING:
        break;
    }
}

/* Offsets and indices are read so too: whatever is in range is exact in a double. */
FPI_ALWAYS_INLINE double fpi_number_at(fp_type type, const char *source) {
    double number = 0;
    fpi_convert(type, source, true, 0, 1, &number);
    return number;
}

#endif
