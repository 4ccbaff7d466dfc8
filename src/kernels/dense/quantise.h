/* From floats to the integers of a dense kernel. Every scale is computed in one order, and integer
 * sums are exact, so all vector units give the same bits.
 *
 * Inputs of unlike scales are *balanced* first: each is multiplied by the size of its row of
 * weights, and that row divided by it. Then each block of FPI_DEPTH_BLOCK inputs has one scale for
 * the line of values, and one for each neuron.
 *
 *   int16   Lengths, not elements, are scaled to 2^15 for values and 2^16 for weights. By the
 *           Cauchy-Schwarz inequality no sum, and no part of one, then passes 2^31.
 *   int8    Values span 0 to 255, with a whole number for zero, and weights -127 to 127.
 *
 * A line is taken in *chunks*. If the depth leaves a short last one, that overlaps the one before,
 * and the inputs that come twice have a balance of 0 there. */
#ifndef FPI_KERNELS_DENSE_QUANTISE_H
#define FPI_KERNELS_DENSE_QUANTISE_H

#include "kernels/dense/dense.h"
#include "kernels/unit.h"

#include <math.h>

enum {
    CHUNK = FPI_INTEGER_CHUNK,
    CHUNK_VECTORS = CHUNK / LANES,
    LINES_AT_ONCE = LANES >= 8 ? 4 : 1
};

/* Short of 2^15 and 2^16 by more than rounding can add to a length. */
#define VALUES_LENGTH 32700.0F
#define WEIGHTS_LENGTH 65500.0
/* Adding this rounds to an integer, which is then in the low bits. */
#define TO_INTEGER 0x1.8p23F

#if defined(FPI_WORDS_OF_BYTES)
typedef int8_t narrow;
#else
typedef int16_t narrow;
#endif

INLINE size_t padded_depth(size_t depth) { return fpi_round_up(depth, CHUNK); }
INLINE size_t word_count(size_t depth) { return padded_depth(depth) / WORD_VALUES; }
INLINE size_t block_count(size_t depth) { return fpi_divide_up(depth, FPI_DEPTH_BLOCK); }

/* The input at which the chunk from `position` starts. */
INLINE size_t chunk_start(size_t position, size_t depth) {
    return fpi_min(position, depth - CHUNK);
}

/* A staged line has its words, and then these for each block. */
enum { LINE_SCALE, LINE_ZERO, LINE_NUMBERS };

typedef struct {
    const float *values;
    ptrdiff_t stride;
    float *staged;
    size_t staged_stride;
    const float *balance;
    size_t depth;
    bool has_whole_numbers;
} staging;

/* The integers are value * factor + zero. A line that holds NaN or infinity has NaN for its scale.
 */
typedef struct {
    vfloat factor;
    vfloat zero;
    vfloat scale;
} line_scaling;

INLINE vfloat balanced(const staging *s, size_t line, size_t position, size_t v) {
    return v_load(s->values + (ptrdiff_t)line * s->stride + chunk_start(position, s->depth) +
                  v * LANES) *
           v_load(s->balance + position + v * LANES);
}

/* Input i goes into partial sum i mod CHUNK, and those are joined in halves. */
INLINE void sum_squares(const staging *s, size_t lines, size_t first, size_t end, float prescale,
                        vfloat *totals) {
    vfloat sums[LINES_AT_ONCE][CHUNK_VECTORS] = {0};
    for (size_t position = first; position < end; position += CHUNK) {
        UNROLLED for (size_t i = 0; i < lines * CHUNK_VECTORS; i++) {
            const vfloat x = balanced(s, i / CHUNK_VECTORS, position, i % CHUNK_VECTORS) * prescale;
            vfloat *sum = &sums[i / CHUNK_VECTORS][i % CHUNK_VECTORS];
            *sum = v_fma(x, x, *sum);
        }
    }
    UNROLLED for (size_t line = 0; line < lines; line++) {
        UNROLLED for (size_t half = CHUNK_VECTORS / 2; half > 0; half /= 2) {
            UNROLLED for (size_t v = 0; v < half; v++) { sums[line][v] += sums[line][v + half]; }
        }
        totals[line] = sums[line][0];
        UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
            totals[line] += v_exchange(totals[line], half);
        }
    }
}

/* For a line whose squares overflow or vanish. */
FPI_NEVER_INLINE static float extreme_length(staging s, size_t line, size_t first, size_t end,
                                             float squares) {
    const float prescale = squares < 1 ? 0x1p80F : 0x1p-70F;
    vfloat total;
    s.values += (ptrdiff_t)line * s.stride;
    sum_squares(&s, 1, first, end, prescale, &total);
    return sqrtf(total[0]) / prescale;
}

/* So that the reciprocal stays finite. NaN stays, and infinity becomes NaN. */
INLINE float usable(float size) { return size < 0x1p-110F ? 0x1p-110F : size + (size - size); }

INLINE void scale_lengths(const staging *s, size_t lines, size_t first, size_t end,
                          line_scaling *out) {
    vfloat totals[LINES_AT_ONCE];
    sum_squares(s, lines, first, end, 1, totals);
    UNROLLED for (size_t line = 0; line < lines; line++) {
        const float squares = totals[line][0];
        const float length = usable(FPI_UNLIKELY(!(squares > 0x1p-80F && squares < 0x1p120F))
                                        ? extreme_length(*s, line, first, end, squares)
                                        : sqrtf(squares));
        const float scale = s->has_whole_numbers ? length / length : length * (1 / VALUES_LENGTH);
        out[line] = (line_scaling){v_splat(1 / scale), v_splat(0), v_splat(scale)};
    }
}

INLINE void scale_ranges(const staging *s, size_t lines, size_t first, size_t end,
                         line_scaling *out) {
    /* The sum is only there to keep NaN. */
    struct {
        vfloat low, high, sum;
    } seen[LINES_AT_ONCE] = {0};
    for (size_t position = first; position < end; position += CHUNK) {
        UNROLLED for (size_t i = 0; i < lines * CHUNK_VECTORS; i++) {
            const size_t line = i / CHUNK_VECTORS;
            const vfloat x = balanced(s, line, position, i % CHUNK_VECTORS);
            seen[line].low = v_min(seen[line].low, x);
            seen[line].high = v_max(seen[line].high, x);
            seen[line].sum += x;
        }
    }
    UNROLLED for (size_t line = 0; line < lines; line++) {
        vfloat low = seen[line].low;
        vfloat high =
            v_select(v_equal(seen[line].sum, seen[line].sum), seen[line].high, v_splat(INFINITY));
        UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
            low = v_min(low, v_exchange(low, half));
            high = v_max(high, v_exchange(high, half));
        }
        /* One step is spare, for rounding the zero up. */
        const float range = usable(high[0] - low[0]);
        const float scale = s->has_whole_numbers ? range / range : range * (1.0F / 254);
        const float factor = 1 / scale;
        const float zero =
            ((s->has_whole_numbers ? 0 : 0.5F) - low[0] * factor + TO_INTEGER) - TO_INTEGER;
        out[line] = (line_scaling){v_splat(factor), v_splat(zero), v_splat(scale)};
    }
}

INLINE void stage_block(const staging *s, size_t lines, size_t block, fpi_precision precision) {
    const size_t first = block * FPI_DEPTH_BLOCK;
    const size_t end = fpi_min(first + FPI_DEPTH_BLOCK, padded_depth(s->depth));
    line_scaling scalings[LINES_AT_ONCE];
    (precision == FPI_INT8_PRECISION ? scale_ranges : scale_lengths)(s, lines, first, end,
                                                                     scalings);
    vfloat offsets[LINES_AT_ONCE];
    UNROLLED for (size_t line = 0; line < lines; line++) {
        float *numbers =
            s->staged + line * s->staged_stride + word_count(s->depth) + block * LINE_NUMBERS;
        numbers[LINE_SCALE] = scalings[line].scale[0];
        numbers[LINE_ZERO] = -scalings[line].zero[0];
        offsets[line] = scalings[line].zero + (TO_INTEGER - BYTE_OFFSET);
    }
    for (size_t position = first; position < end; position += CHUNK) {
        UNROLLED for (size_t i = 0; i < lines * CHUNK_VECTORS; i++) {
            const size_t line = i / CHUNK_VECTORS;
            const size_t v = i % CHUNK_VECTORS;
            const vint whole =
                (vint)v_fma(balanced(s, line, position, v), scalings[line].factor, offsets[line]);
            v_store_narrow((narrow *)(s->staged + line * s->staged_stride) + position + v * LANES,
                           whole);
        }
    }
}

/* A few lines at once, since each waits on its own sums. */
INLINE void stage_lines(staging s, size_t count, fpi_precision precision) {
    for (size_t done = 0; done < count;) {
        const size_t lines = count - done >= LINES_AT_ONCE ? LINES_AT_ONCE : 1;
        for (size_t block = 0; block < block_count(s.depth); block++) {
            if (lines == 1) {
                stage_block(&s, 1, block, precision);
            } else {
                stage_block(&s, LINES_AT_ONCE, block, precision);
            }
        }
        s.values += (ptrdiff_t)lines * s.stride;
        s.staged += lines * s.staged_stride;
        done += lines;
    }
}

#endif
