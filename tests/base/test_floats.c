/* Stored numbers. */
#include "base/floats.h"
#include "platform/c_locale.h"
#include "support/random.h"
#include "support/testing.h"

#include <math.h>

TEST(every_half_float) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const int exponent = (int)(bits >> 10 & 31);
        const double fraction = (bits & 1023) / 1024.0;
        const double size = exponent == 31  ? (fraction == 0 ? INFINITY : NAN)
                            : exponent == 0 ? ldexp(fraction, -14)
                                            : ldexp(1 + fraction, exponent - 15);
        const uint16_t stored = (uint16_t)bits;
        float read = 0;
        fpi_floats_read((fpi_float_array){&stored, FPI_FLOAT16}, 0, 1, &read);
        assert_floats_near(&read, FLOATS((float)(bits >> 15 != 0 ? -size : size)), 1, 0);
    }
}

TEST(transposing_unaligned_numbers_across_block_edges) {
    const size_t sides[] = {1, 3, 4, 5, 16, 63, 64, 67, 130};
    for (size_t shape = 0; shape < COUNT_OF(sides) * COUNT_OF(sides); shape++) {
        const size_t rows = sides[shape / COUNT_OF(sides)];
        const size_t columns = sides[shape % COUNT_OF(sides)];
        const fpi_float_type type = shape % 2 == 0 ? FPI_FLOAT32 : FPI_FLOAT64;
        const size_t size = fpi_float_size(type);
        char *bytes = must_allocate(rows * columns * size + 1, 1);
        for (size_t i = 0; i < rows * columns; i++) {
            const float single = (float)i;
            const double twice = (double)i;
            memcpy(bytes + 1 + i * size, type == FPI_FLOAT32 ? (const void *)&single : &twice,
                   size);
        }
        float *transposed = must_allocate(rows * columns, sizeof(float));
        fpi_floats_read_transposed((fpi_float_array){bytes + 1, type}, rows, columns, transposed);
        for (size_t i = 0; i < rows * columns; i++) {
            assert_true(transposed[i % columns * rows + i / columns] == (float)i);
        }
        free(transposed);
        free(bytes);
    }
}

TEST(text_reads_back_to_the_same_float) {
    random_source random = {1};
    char text[FPI_FLOAT_TEXT_SIZE];
    for (int trial = 0; trial < 2000; trial++) {
        const uint32_t bits = random_next(&random);
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        fpi_float_format(value, text);
        assert_floats_near(FLOATS(fpi_c_strtof(text, NULL)), &value, 1, 0);
    }
    fpi_float_format(0.1F, text);
    assert_string_equal(text, "0.1");
}

RUN_TESTS(cmocka_unit_test(every_half_float),
          cmocka_unit_test(transposing_unaligned_numbers_across_block_edges),
          cmocka_unit_test(text_reads_back_to_the_same_float))
