/* Steps that only move numbers: between columns, and out of a table. */
#include "kernels/unit.h"

#include <math.h>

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

/* `count` numbers of the entry, from its `first`. */
INLINE void copy_entry(const fpi_layer *table, float index, size_t first, size_t count, float *to) {
    const double entries = (double)table->depth;
    const double at = index < 0 ? index + entries : index;
    if (at >= 0 && at < entries && at == (double)(int64_t)at) {
        copy_floats(to, table->weights + (size_t)(int64_t)at * table->neurons + first, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        to[i] = NAN;
    }
}

/* Entries are gathered as the rows of a small matrix, which is then loaded as an input would be. */
static void look_up_by_column(const fpi_instruction *instruction, const fpi_tile *tile,
                              size_t group) {
    enum { ROWS = 32, COLUMNS = 64 };
    const fpi_layer *table = &instruction->layer;
    const float *indices = fpi_tile_lines(tile, instruction->operands).data + group * tile->span;
    float entries[ROWS * COLUMNS];
    fpi_tile rows = *tile;
    fpi_place columns = instruction->target;
    for (size_t first = 0; first < table->neurons; first += COLUMNS) {
        columns.offset[FPI_BY_COLUMN] =
            instruction->target.offset[FPI_BY_COLUMN] + group * table->neurons + first;
        columns.width = fpi_min(COLUMNS, table->neurons - first);
        const fpi_matrix matrix = fpi_row_major(entries, columns.width);
        for (size_t row = 0; row < tile->rows; row += ROWS) {
            rows.scratch = tile->scratch + row;
            rows.rows = fpi_min(ROWS, tile->rows - row);
            for (size_t i = 0; i < rows.rows; i++) {
                copy_entry(table, indices[row + i], first, columns.width,
                           entries + i * columns.width);
            }
            fpi_load(&rows, &columns, &matrix);
        }
    }
}

void fpi_look_up(const fpi_instruction *instruction, const fpi_tile *tile) {
    const fpi_layer *table = &instruction->layer;
    if (tile->layout != FPI_BY_ROW) {
        for (size_t group = 0; group < table->groups; group++) {
            look_up_by_column(instruction, tile, group);
        }
        return;
    }
    fpi_lines indices = fpi_tile_lines(tile, instruction->operands);
    fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    for (size_t row = 0; row < tile->rows;
         row++, indices.data += indices.stride, target.data += target.stride) {
        for (size_t group = 0; group < table->groups; group++) {
            copy_entry(table, indices.data[group], 0, table->neurons,
                       target.data + group * table->neurons);
        }
    }
}
