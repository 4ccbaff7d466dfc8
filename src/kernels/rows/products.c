/* Products of matrices that a row holds. Each sum takes its terms in order.
 *
 * Results come in *units*: by row a vector of a line's columns, and by column one column for a
 * vector of rows. By row a unit may run on into the next line, so a line's last unit goes first. */
#include "kernels/unit.h"

enum { LINES_AT_ONCE = 4, SUMS_AT_ONCE = 8 };

/* One row's or one vector of rows' matrix. Its numbers are `step` floats apart. */
typedef struct {
    const float *data;
    size_t step;
    bool is_scalar; /* else each number is a vector's first */
} factor;

INLINE vfloat factor_at(factor matrix, size_t position) {
    const float *at = matrix.data + position * matrix.step;
    return matrix.is_scalar ? v_splat(*at) : v_load(at);
}

INLINE void multiply_block(const fpi_layer *sizes, factor a, factor b, float *target,
                           size_t target_step, size_t unit, size_t lines, size_t units) {
    const size_t depth = sizes->depth;
    const size_t width = sizes->neurons;
    vfloat sums[SUMS_AT_ONCE] = {0};
    FPI_ROLLED for (size_t k = 0; k < depth; k++, a.data += a.step, b.data += width * b.step) {
        UNROLLED for (size_t i = 0; i < lines * units; i++) {
            sums[i] =
                v_madd(factor_at(a, i / units * depth), factor_at(b, i % units * unit), sums[i]);
        }
    }
    UNROLLED for (size_t i = 0; i < lines * units; i++) {
        v_store(target + (i / units * width + i % units * unit) * target_step, sums[i]);
    }
}

INLINE void multiply_lines(const fpi_layer *sizes, factor a, factor b, float *target,
                           size_t target_step, size_t unit, size_t lines) {
    const size_t most = fpi_min(SUMS_AT_ONCE / lines, 4);
    for (size_t left = fpi_divide_up(sizes->neurons, unit); left > 0;) {
        const size_t units = left >= most ? most : 1;
        left -= units;
        const factor right = {b.data + left * unit * b.step, b.step, b.is_scalar};
        float *results = target + left * unit * target_step;
        if (units == 1) {
            multiply_block(sizes, a, right, results, target_step, unit, lines, 1);
        } else {
            multiply_block(sizes, a, right, results, target_step, unit, lines, most);
        }
    }
}

INLINE void multiply_matrices(const fpi_layer *sizes, factor a, factor b, float *target,
                              size_t target_step, size_t unit) {
    for (size_t matrix = 0; matrix < sizes->matrices; matrix++) {
        for (size_t left = sizes->groups_per_matrix; left > 0;) {
            const size_t lines = left >= LINES_AT_ONCE ? LINES_AT_ONCE : 1;
            if (lines == 1) {
                multiply_lines(sizes, a, b, target, target_step, unit, 1);
            } else {
                multiply_lines(sizes, a, b, target, target_step, unit, LINES_AT_ONCE);
            }
            a.data += lines * sizes->depth * a.step;
            target += lines * sizes->neurons * target_step;
            left -= lines;
        }
        b.data += sizes->depth * sizes->neurons * b.step;
    }
}

INLINE factor by_column(const fpi_tile *tile, const fpi_place *place, size_t row) {
    return place->constant != NULL
               ? (factor){place->constant, 1, true}
               : (factor){fpi_tile_lines(tile, place).data + row, tile->span, false};
}

INLINE factor by_row(const fpi_tile *tile, const fpi_place *place, size_t row, bool is_scalar) {
    const operand_view view = view_operand(tile, place);
    return (factor){view.data + (ptrdiff_t)row * view.stride, 1, is_scalar};
}

void fpi_multiply_values(const fpi_instruction *instruction, const fpi_tile *tile) {
    const fpi_place *a = &instruction->operands[0];
    const fpi_place *b = &instruction->operands[1];
    const fpi_layer sizes = instruction->layer;
    float *target = fpi_tile_lines(tile, &instruction->target).data;
    if (tile->layout == FPI_BY_ROW) {
        for (size_t row = 0; row < tile->rows; row++, target += instruction->target.row_stride) {
            multiply_matrices(&sizes, by_row(tile, a, row, true), by_row(tile, b, row, false),
                              target, 1, LANES);
        }
        return;
    }
    for (size_t row = 0; row < tile->rows; row += LANES) {
        multiply_matrices(&sizes, by_column(tile, a, row), by_column(tile, b, row), target + row,
                          tile->span, 1);
    }
}
