/* Steps that search sorted keys. They compute in float64, whatever their operand is stored as. */
#include "kernels/unit.h"
#include "model/mapping.h"

INLINE double height_at(const fpi_mapping *mapping, size_t column, double x) {
    const size_t count = mapping->count;
    const double *knots = mapping->keys + (mapping->curves > 1 ? column * count : 0);
    const double *knot = fpi_last_at_most(knots, count, x);
    const double *height = knot + mapping->curves * count;
    if (x < *knots || knot == knots + count - 1) {
        return *height;
    }
    return *height + (x - knot[0]) / (knot[1] - knot[0]) * (height[1] - height[0]);
}

INLINE void map_columns(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles,
                        bool has_doubles) {
    const fpi_mapping *mapping = instruction->mapping;
    const bool interpolates = instruction->kind == FPI_STEP_INTERPOLATE;
    const size_t from_step = row_step(tile, instruction->operands);
    const size_t to_step = row_step(tile, &instruction->target);
    const size_t rows = tile->rows;
    float *floats = tile->scratch;
    /* Adjacent integers, such as the codes of text, index their results. */
    const double lowest = mapping->is_consecutive ? mapping->keys[0] : NAN;
    const double count = (double)(int64_t)mapping->count;
    const double *results = fpi_mapping_results(mapping);
    for (size_t column = 0; column < instruction->target.width; column++) {
        size_t from = fpi_tile_start(tile, instruction->operands) + column * column_step(tile);
        size_t to = fpi_tile_start(tile, &instruction->target) + column * column_step(tile);
        for (size_t row = 0; row < rows; row++, from += from_step, to += to_step) {
            const double x = has_doubles ? doubles[from] : floats[from];
            const double offset = x - lowest;
            double result = 0;
            if (offset >= 0 && offset < count && mapping->keys[(int64_t)offset] == x) {
                result = results[(int64_t)offset];
            } else if (interpolates) {
                result = height_at(mapping, column, x);
            } else if (!fpi_mapping_encode(mapping, x, &result)) {
                tile->hooks->fail(tile, &(fpi_failure){row, column, instruction, x});
            }
            if (has_doubles) {
                doubles[to] = result;
            } else {
                floats[to] = (float)result;
            }
        }
    }
}

void fpi_map_by_keys(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles) {
    if (doubles != NULL) {
        map_columns(instruction, tile, doubles, true);
    } else {
        map_columns(instruction, tile, NULL, false);
    }
}
