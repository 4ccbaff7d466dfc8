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

void fpi_look_up(const fpi_instruction *instruction, const fpi_tile *tile) {
    const fpi_layer *table = &instruction->layer;
    const bool by_row = tile->layout == FPI_BY_ROW;
    const fpi_lines indices = fpi_tile_lines(tile, instruction->operands);
    const fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    const size_t step = by_row ? 1 : tile->span;
    const double entries = (double)table->depth;
    for (size_t row = 0; row < tile->rows; row++) {
        const float *index = indices.data + row * (by_row ? (size_t)indices.stride : 1);
        float *to = target.data + row * (by_row ? (size_t)target.stride : 1);
        for (size_t group = 0; group < table->groups;
             group++, index += step, to += table->neurons * step) {
            const double at = *index < 0 ? *index + entries : *index;
            const bool is_inside = at >= 0 && at < entries && at == (double)(int64_t)at;
            const float *entry =
                table->weights + (is_inside ? (size_t)(int64_t)at : 0) * table->neurons;
            if (is_inside && by_row) {
                copy_floats(to, entry, table->neurons);
                continue;
            }
            for (size_t i = 0; i < table->neurons; i++) {
                to[i * step] = is_inside ? entry[i] : NAN;
            }
        }
    }
}
