/* Steps that only move numbers between columns. */
#include "kernels/unit.h"

/* Copies an operand to the target's columns from `at` on. */
static void copy_columns(const fpi_tile *tile, const fpi_place *operand, fpi_lines target,
                         size_t at) {
    const size_t width = operand->width;
    const operand_view source = view_operand(tile, operand);
    if (tile->layout == FPI_BY_ROW) {
        for (ptrdiff_t row = 0; row < (ptrdiff_t)tile->rows; row++) {
            copy_floats(target.data + row * target.stride + at, source.data + row * source.stride,
                        width);
        }
        return;
    }
    for (size_t column = 0; column < width; column++) {
        for (size_t i = 0; i < tile->span; i += LANES) {
            v_store(target.data + (at + column) * tile->span + i, view_at(source, column, i));
        }
    }
}

static void copy_runs(const fpi_instruction *instruction, const float *from, float *to) {
    const fpi_column_run *end = instruction->runs + instruction->run_count;
    for (const fpi_column_run *run = instruction->runs; run < end; to += run++->count) {
        if (!run->repeats) {
            copy_floats(to, from + run->first, run->count);
            continue;
        }
        const float number = from[run->first];
        for (size_t i = 0; i < run->count; i++) {
            to[i] = number;
        }
    }
}

static void gather_columns(const fpi_instruction *instruction, const fpi_tile *tile,
                           fpi_lines target) {
    const size_t width = instruction->target.width;
    const uint32_t *columns = instruction->columns;
    const fpi_lines source = fpi_tile_lines(tile, instruction->operands);
    if (tile->layout == FPI_BY_COLUMN) {
        const size_t span = tile->span;
        for (size_t i = 0; i < width; i++) {
            const float *from = source.data + columns[i] * span;
            FPI_ROLLED for (size_t row = 0; row < span; row += LANES) {
                FPI_CONCEAL(from); /* or this becomes a call of memmove */
                v_store(target.data + i * span + row, v_load(from + row));
            }
        }
        return;
    }
    for (ptrdiff_t row = 0; row < (ptrdiff_t)tile->rows; row++) {
        const float *restrict from = source.data + row * source.stride;
        float *restrict to = target.data + row * target.stride;
        if (instruction->runs != NULL) {
            copy_runs(instruction, from, to);
            continue;
        }
        for (size_t i = 0; i < width; i++) {
            to[i] = from[columns[i]];
        }
    }
}

void fpi_move_columns(const fpi_instruction *instruction, const fpi_tile *tile) {
    const fpi_lines target = fpi_tile_lines(tile, &instruction->target);
    if (instruction->kind == FPI_STEP_CONCAT) {
        size_t at = 0;
        for (size_t i = 0; i < instruction->operand_count; i++) {
            const fpi_place *operand = &instruction->operands[i];
            copy_columns(tile, operand, target, at);
            at += operand->width;
        }
    } else {
        gather_columns(instruction, tile, target);
    }
}
