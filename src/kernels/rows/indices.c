/* Steps that take whole numbers, and fail the rows that hold others. */
#include "kernels/unit.h"

#include <math.h>

/* Below these sizes, no other whole number can have been rounded to one. */
INLINE double exact_range(const double *doubles) { return doubles != NULL ? 0x1p53 : 0x1p24; }

INLINE bool is_whole_below(double x, double limit) {
    return fabs(x) < limit && x == (double)(int64_t)x;
}

/* `count` numbers of the entry for a row's index, from its `first`. */
INLINE void copy_entry(const fpi_instruction *instruction, const fpi_tile *tile,
                       const double *doubles, size_t row, size_t group, size_t first, size_t count,
                       float *to) {
    const fpi_layer *table = &instruction->layer;
    const size_t from = fpi_tile_start(tile, instruction->operands) +
                        row * row_step(tile, instruction->operands) + group * column_step(tile);
    const double index = doubles != NULL ? doubles[from] : tile->scratch[from];
    const size_t at = is_whole_below(index, exact_range(doubles))
                          ? (size_t)(int64_t)index + (index < 0 ? table->depth : 0)
                          : SIZE_MAX;
    if (at < table->depth) {
        copy_floats(to, table->weights + at * table->neurons + first, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        to[i] = NAN;
    }
    if (!isnan(index)) {
        tile->hooks->fail(tile, &(fpi_failure){row, group, instruction, index});
    }
}

/* Entries are gathered as the rows of a small matrix, which is then loaded as an input would be. */
static void look_up_by_column(const fpi_instruction *instruction, const fpi_tile *tile,
                              const double *doubles, size_t group) {
    enum { ROWS = 32, COLUMNS = 64 };
    const size_t width = instruction->layer.neurons;
    float entries[ROWS * COLUMNS];
    fpi_tile rows = *tile;
    fpi_place columns = instruction->target;
    for (size_t first = 0; first < width; first += COLUMNS) {
        columns.offset[FPI_BY_COLUMN] =
            instruction->target.offset[FPI_BY_COLUMN] + group * width + first;
        columns.width = fpi_min(COLUMNS, width - first);
        const fpi_matrix matrix = fpi_row_major(entries, columns.width);
        for (size_t row = 0; row < tile->rows; row += ROWS) {
            rows.scratch = tile->scratch + row;
            rows.rows = fpi_min(ROWS, tile->rows - row);
            for (size_t i = 0; i < rows.rows; i++) {
                copy_entry(instruction, tile, doubles, row + i, group, first, columns.width,
                           entries + i * columns.width);
            }
            fpi_load(&rows, &columns, &matrix);
        }
    }
}

void fpi_look_up(const fpi_instruction *instruction, const fpi_tile *tile, const double *doubles) {
    const size_t width = instruction->layer.neurons;
    const fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    for (size_t group = 0; group < instruction->layer.groups; group++) {
        if (tile->layout != FPI_BY_ROW) {
            look_up_by_column(instruction, tile, doubles, group);
            continue;
        }
        for (size_t row = 0; row < tile->rows; row++) {
            copy_entry(instruction, tile, doubles, row, group, 0, width,
                       target.data + (ptrdiff_t)row * target.stride + group * width);
        }
    }
}

void fpi_require_whole(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles) {
    const fpi_place *operand = instruction->operands;
    const fpi_place *target = &instruction->target;
    const double limit = fmin(exact_range(doubles), instruction->limit);
    for (size_t column = 0; column < target->width; column++) {
        size_t from = fpi_tile_start(tile, operand) + column * column_step(tile);
        size_t to = fpi_tile_start(tile, target) + column * column_step(tile);
        for (size_t row = 0; row < tile->rows;
             row++, from += row_step(tile, operand), to += row_step(tile, target)) {
            const double x = doubles != NULL ? doubles[from] : tile->scratch[from];
            if (!is_whole_below(x, limit) && !isnan(x)) {
                tile->hooks->fail(tile, &(fpi_failure){row, column, instruction, x});
            }
            if (doubles != NULL) {
                doubles[to] = x;
            } else {
                tile->scratch[to] = (float)x;
            }
        }
    }
}
