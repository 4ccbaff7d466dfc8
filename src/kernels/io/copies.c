/* Moving numbers: between the caller's matrices and scratch memory, and between columns. Nothing
 * here touches a float outside the caller's matrix. */
#include "kernels/unit.h"

enum { QUAD = 4 };

/* A ragged end is covered by overlapping the last move with the one before. */
INLINE void copy_floats(float *restrict target, const float *restrict source, size_t count) {
    if (count >= LANES) {
        for (size_t i = 0; i + LANES < count; i += LANES) {
            v_store(target + i, v_load(source + i));
        }
        v_store(target + count - LANES, v_load(source + count - LANES));
    } else if (count >= QUAD) {
        UNROLLED for (size_t i = 0; i < LANES; i += QUAD) {
            const size_t at = fpi_min(i, count - QUAD);
            memcpy(target + at, source + at, QUAD * sizeof(float));
        }
    } else {
        target[0] = source[0];
        target[count / 2] = source[count / 2];
        target[count - 1] = source[count - 1];
    }
}

/* Transposes the 4 x 4 block in each quad of lanes. */
INLINE void transpose_quads(vfloat v[QUAD]) {
    UNROLLED for (int round = 0; round < 2; round++) {
        const vfloat zipped[QUAD] = {v_zip_low(v[0], v[2]), v_zip_high(v[0], v[2]),
                                     v_zip_low(v[1], v[3]), v_zip_high(v[1], v[3])};
        UNROLLED for (int i = 0; i < QUAD; i++) { v[i] = zipped[i]; }
    }
}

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
        v[i] = is_load ? v_load_quads(outer + i * t.element_stride, QUAD * t.element_stride)
                       : v_load(inner + i * t.inner.stride);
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

/* Copies `width` columns of an operand, from `first`, to the target's column `at`. */
static void copy_columns(const fpi_tile *tile, const fpi_place *operand, size_t first, size_t width,
                         fpi_lines target, size_t at) {
    const operand_view source = view_operand(tile, operand);
    if (tile->layout == FPI_BY_ROW) {
        for (ptrdiff_t row = 0; row < (ptrdiff_t)tile->rows; row++) {
            copy_floats(target.data + row * target.stride + at,
                        source.data + row * source.stride + first, width);
        }
        return;
    }
    for (size_t column = 0; column < width; column++) {
        for (size_t i = 0; i < tile->span; i += LANES) {
            v_store(target.data + (at + column) * tile->span + i,
                    view_at(source, first + column, i));
        }
    }
}

static void gather_columns(const fpi_instruction *instruction, const fpi_tile *tile,
                           fpi_lines target) {
    const size_t width = instruction->target.width;
    if (tile->layout == FPI_BY_COLUMN) {
        for (size_t i = 0; i < width; i++) {
            copy_columns(tile, instruction->operands, instruction->columns[i], 1, target, i);
        }
        return;
    }
    const fpi_lines source = fpi_tile_lines(tile, instruction->operands);
    for (ptrdiff_t row = 0; row < (ptrdiff_t)tile->rows; row++) {
        const float *restrict from = source.data + row * source.stride;
        float *restrict to = target.data + row * target.stride;
        for (size_t i = 0; i < width; i++) {
            to[i] = from[instruction->columns[i]];
        }
    }
}

void fpi_move_columns(const fpi_instruction *instruction, const fpi_tile *tile) {
    const fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    if (instruction->kind == FPI_STEP_CONCAT) {
        size_t at = 0;
        for (size_t i = 0; i < instruction->operand_count; i++) {
            const fpi_place *operand = &instruction->operands[i];
            copy_columns(tile, operand, 0, operand->width, target, at);
            at += operand->width;
        }
    } else if (instruction->columns_are_adjacent) {
        copy_columns(tile, instruction->operands, instruction->columns[0],
                     instruction->target.width, target, 0);
    } else {
        gather_columns(instruction, tile, target);
    }
}
