/* Steps that take whole numbers, and fail the rows that hold others. */
#include "kernels/unit.h"

#include <math.h>

/* Below these sizes, no other whole number can have been rounded to one. */
INLINE double exact_range(const double *doubles) { return doubles != NULL ? 0x1p53 : 0x1p24; }

INLINE bool is_whole_below(double x, double limit) {
    return fabs(x) < limit && x == (double)(int64_t)x;
}

enum { ROWS_AT_ONCE = 64 };

/* Whole vectors of indices, as long as all are in the table. Returns how many indices that is. */
INLINE size_t find_plain_entries(const fpi_layer *table, const float *indices, size_t count,
                                 const float **entries) {
    const float *first = table->weights;
    const size_t width = table->neurons;
    const float depth = (float)(int64_t)table->depth;
    size_t done = 0;
    for (; done + LANES <= count && depth < 0x1p24F; done += LANES) {
        const vfloat index = v_load(indices + done);
        const vfloat inside = v_max(v_min(index, v_splat(depth - 1)), v_splat(-depth));
        vint at = FPI_CONVERT_VECTOR(inside, vint);
        if (v_mask_bits(v_equal(FPI_CONVERT_VECTOR(at, vfloat), index)) != (1U << LANES) - 1) {
            break;
        }
        at += (at < 0) & (int32_t)table->depth;
        for (size_t lane = 0; lane < LANES; lane++) {
            entries[done + lane] = first + (uint32_t)at[lane] * width;
        }
    }
    return done;
}

/* Finds the entries for a column of indices, from `row` down, and gives a bit for each row that has
 * none. Those get the first entry meanwhile, as do the rows up to a whole vector. */
static uint64_t find_entries(const fpi_instruction *instruction, const fpi_tile *tile,
                             const double *doubles, size_t row, size_t count, size_t group,
                             const float **entries) {
    const float *table = instruction->layer.weights;
    const size_t depth = instruction->layer.depth;
    const size_t width = instruction->layer.neurons;
    const size_t step = row_step(tile, instruction->operands);
    const float *floats = tile->scratch;
    size_t from =
        fpi_tile_start(tile, instruction->operands) + row * step + group * column_step(tile);
    size_t i = 0;
    if (doubles == NULL && step == 1) {
        i = find_plain_entries(&instruction->layer, floats + from, count, entries);
        from += i;
    }
    uint64_t lacking = 0;
    for (; i < count; i++, from += step) {
        const double index = doubles != NULL ? doubles[from] : floats[from];
        const int64_t whole =
            is_whole_below(index, exact_range(doubles)) ? (int64_t)index : INT64_MAX;
        size_t at = (size_t)whole + (whole < 0 ? depth : 0);
        if (FPI_UNLIKELY(at >= depth)) {
            at = 0;
            lacking |= (uint64_t)1 << i;
            if (!isnan(index)) {
                tile->hooks->fail(tile, &(fpi_failure){row + i, group, instruction, index});
            }
        }
        entries[i] = table + at * width;
    }
    for (; i % LANES != 0; i++) {
        entries[i] = table;
    }
    return lacking;
}

/* Each entry goes down a lane. */
static void copy_transposed(const float *const *entries, size_t count, size_t width, float *target,
                            size_t span) {
    for (size_t row = 0; row < count; row += LANES) {
        for (size_t next = 0; next < width; next += QUAD) {
            const size_t column = fpi_min(next, width - QUAD);
            vfloat v[QUAD];
            UNROLLED for (size_t i = 0; i < QUAD; i++) {
                const float *quads[LANES / QUAD];
                UNROLLED for (size_t q = 0; q < LANES / QUAD; q++) {
                    quads[q] = entries[row + q * QUAD + i] + column;
                }
                v[i] = v_load_quads(quads);
            }
            transpose_quads(v);
            UNROLLED for (size_t i = 0; i < QUAD; i++) {
                v_store(target + (column + i) * span + row, v[i]);
            }
        }
    }
}

static void copy_entries(const fpi_tile *tile, const float *const *entries, size_t count,
                         size_t width, float *target, size_t step) {
    const size_t span = tile->span;
    if (tile->layout == FPI_BY_ROW) {
        for (size_t i = 0; i < count; i++) {
            copy_floats(target + i * step, entries[i], width);
        }
    } else if (width >= QUAD) {
        copy_transposed(entries, count, width, target, span);
    } else {
        for (size_t column = 0; column < width; column++) {
            for (size_t i = 0; i < count; i++) {
                target[column * span + i] = entries[i][column];
            }
        }
    }
}

void fpi_look_up(const fpi_instruction *instruction, const fpi_tile *tile, const double *doubles) {
    const size_t width = instruction->layer.neurons;
    const size_t step = row_step(tile, &instruction->target);
    const float *entries[ROWS_AT_ONCE];
    for (size_t group = 0; group < instruction->layer.groups; group++) {
        for (size_t row = 0; row < tile->rows; row += ROWS_AT_ONCE) {
            float *target = fpi_tile_lines(tile, &instruction->target).data + row * step +
                            group * width * column_step(tile);
            const size_t count = fpi_min(ROWS_AT_ONCE, tile->rows - row);
            uint64_t lacking = find_entries(instruction, tile, doubles, row, count, group, entries);
            copy_entries(tile, entries, count, width, target, step);
            for (; lacking != 0; lacking &= lacking - 1) {
                for (size_t column = 0; column < width; column++) {
                    target[fpi_lowest_bit(lacking) * step + column * column_step(tile)] = NAN;
                }
            }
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
