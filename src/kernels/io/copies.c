/* Moving numbers between the caller's matrices and scratch memory. Nothing here touches a float
 * outside the caller's matrix. */
#include "kernels/unit.h"

/* The same numbers in the caller's matrix and in scratch memory. */
typedef struct {
    float *outer;
    ptrdiff_t line_stride;
    ptrdiff_t element_stride;
    fpi_lines inner;
    size_t count;
    size_t length;
} transfer;

/* Four lines by one vector of elements, where the caller's matrix runs across the lines. */
INLINE void move_block(transfer t, size_t line, size_t element, bool is_load) {
    float *outer = t.outer + (ptrdiff_t)element * t.element_stride + line;
    float *inner = t.inner.data + (ptrdiff_t)line * t.inner.stride + element;
    vfloat v[QUAD];
    UNROLLED for (ptrdiff_t i = 0; i < QUAD; i++) {
        const float *quads[LANES / QUAD];
        UNROLLED for (ptrdiff_t q = 0; q < LANES / QUAD; q++) {
            quads[q] = outer + (q * QUAD + i) * t.element_stride;
        }
        v[i] = is_load ? v_load_quads(quads) : v_load(inner + i * t.inner.stride);
    }
    transpose_quads(v);
    UNROLLED for (ptrdiff_t i = 0; i < QUAD; i++) {
        if (is_load) {
            v_store(inner + i * t.inner.stride, v[i]);
        } else {
            v_store_quads(outer + i * t.element_stride, QUAD * t.element_stride, v[i]);
        }
    }
}

INLINE void move_transposed(transfer t, bool is_load) {
    for (size_t element = 0; element < t.length; element += LANES) {
        for (size_t line = 0; line < t.count; line += QUAD) {
            move_block(t, fpi_min(line, t.count - QUAD), fpi_min(element, t.length - LANES),
                       is_load);
        }
    }
}

/* Too few lines for a block. With a constant `count`, the compiler turns this into shuffles. */
INLINE void move_interleaved(float *restrict outer, float *restrict first, float *restrict second,
                             float *restrict third, size_t length, size_t count, bool is_load) {
    float *const lines[] = {first, second, third};
    for (size_t i = 0; i < length; i++) {
        UNROLLED for (size_t line = 0; line < count; line++) {
            if (is_load) {
                lines[line][i] = outer[i * count + line];
            } else {
                outer[i * count + line] = lines[line][i];
            }
        }
    }
}

INLINE void move_scattered(transfer t, bool is_load) {
    for (ptrdiff_t line = 0; line < (ptrdiff_t)t.count; line++) {
        float *outer = t.outer + line * t.line_stride;
        float *inner = t.inner.data + line * t.inner.stride;
        for (ptrdiff_t i = 0; i < (ptrdiff_t)t.length; i++) {
            if (is_load) {
                inner[i] = outer[i * t.element_stride];
            } else {
                outer[i * t.element_stride] = inner[i];
            }
        }
    }
}

INLINE void move_lines(transfer t, bool is_load) {
    for (ptrdiff_t line = 0; line < (ptrdiff_t)t.count; line++) {
        float *outer = t.outer + line * t.line_stride;
        float *inner = t.inner.data + line * t.inner.stride;
        copy_floats(is_load ? inner : outer, is_load ? outer : inner, t.length);
    }
}

INLINE void move_across_lines(transfer t, bool is_load) {
    const bool is_dense = t.line_stride == 1 && t.element_stride == (ptrdiff_t)t.count;
    float *inner = t.inner.data;
    if (t.line_stride == 1 && t.count >= QUAD && t.length >= LANES) {
        move_transposed(t, is_load);
    } else if (is_dense && t.count == 2) {
        move_interleaved(t.outer, inner, inner + t.inner.stride, NULL, t.length, 2, is_load);
    } else if (is_dense && t.count == 3) {
        move_interleaved(t.outer, inner, inner + t.inner.stride, inner + 2 * t.inner.stride,
                         t.length, 3, is_load);
    } else {
        move_scattered(t, is_load);
    }
}

INLINE transfer transfer_of(const fpi_tile *tile, const fpi_place *place, fpi_matrix matrix) {
    const bool by_row = tile->layout == FPI_BY_ROW;
    return (transfer){.outer = matrix.data,
                      .line_stride = by_row ? matrix.row_stride : matrix.column_stride,
                      .element_stride = by_row ? matrix.column_stride : matrix.row_stride,
                      .inner = fpi_tile_lines(tile, place),
                      .count = line_count(tile, place),
                      .length = line_length(tile, place)};
}

/* Out of line, to keep their set-up off the path of a single row. */
FPI_NEVER_INLINE static void load_across_lines(const transfer *t) { move_across_lines(*t, true); }
FPI_NEVER_INLINE static void store_across_lines(const transfer *t) { move_across_lines(*t, false); }

void fpi_load(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *source) {
    const transfer t = transfer_of(tile, place, *source);
    if (t.element_stride == 1) {
        move_lines(t, true);
    } else {
        load_across_lines(&t);
    }
}

void fpi_store(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *target) {
    const transfer t = transfer_of(tile, place, *target);
    if (t.element_stride == 1) {
        move_lines(t, false);
    } else {
        store_across_lines(&t);
    }
}
