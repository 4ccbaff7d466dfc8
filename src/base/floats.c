#include "base/floats.h"

#include "base/sizes.h"
#include "platform/c_locale.h"

#include <float.h>
#include <stdint.h>
#include <string.h>

_Static_assert(FPI_IS_LITTLE_ENDIAN, "model files are read in place");

size_t fpi_float_size(fpi_float_type type) {
    return type == FPI_FLOAT64 ? sizeof(double) : type == FPI_FLOAT32 ? sizeof(float) : 2;
}

static uint32_t read_16_bits(const unsigned char *bytes) {
    uint16_t bits = 0;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

void fpi_floats_read(fpi_float_array source, size_t first, size_t count, float *target) {
    if (count == 0) {
        return;
    }
    const unsigned char *bytes =
        (const unsigned char *)source.data + first * fpi_float_size(source.type);
    switch (source.type) {
    case FPI_FLOAT32:
        memcpy(target, bytes, count * sizeof(float));
        break;
    case FPI_FLOAT64:
        for (size_t i = 0; i < count; i++) {
            double value = 0;
            memcpy(&value, bytes + i * sizeof value, sizeof value);
            target[i] = (float)value;
        }
        break;
    case FPI_FLOAT16:
        for (size_t i = 0; i < count; i++) {
            target[i] = fpi_float_from_half(read_16_bits(bytes + 2 * i));
        }
        break;
    case FPI_BFLOAT16:
        for (size_t i = 0; i < count; i++) {
            target[i] = fpi_float_from_bits(read_16_bits(bytes + 2 * i) << 16);
        }
        break;
    }
}

void fpi_floats_read_transposed(fpi_float_array source, size_t rows, size_t columns,
                                float *target) {
    /* Blocks keep both the reads and the writes in whole cache lines. */
    enum { BLOCK = 64 };
    float block[BLOCK][BLOCK];
    for (size_t column = 0; column < columns; column += BLOCK) {
        const size_t width = fpi_min(BLOCK, columns - column);
        for (size_t row = 0; row < rows; row += BLOCK) {
            const size_t height = fpi_min(BLOCK, rows - row);
            for (size_t r = 0; r < height; r++) {
                fpi_floats_read(source, (row + r) * columns + column, width, block[r]);
            }
            for (size_t c = 0; c < width; c++) {
                for (size_t r = 0; r < height; r++) {
                    target[(column + c) * rows + row + r] = block[r][c];
                }
            }
        }
    }
}

void fpi_float_format(float value, char text[FPI_FLOAT_TEXT_SIZE]) {
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        fpi_c_format(text, FPI_FLOAT_TEXT_SIZE, digits, (double)value);
        if (fpi_c_strtof(text, NULL) == value) {
            break;
        }
    }
}
