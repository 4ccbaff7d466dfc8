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

void fpi_map_by_keys(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles) {
    const fpi_place *operand = instruction->operands;
    const fpi_place *target = &instruction->target;
    const size_t source_start = fpi_tile_start(tile, operand);
    const size_t target_start = fpi_tile_start(tile, target);
    for (size_t column = 0; column < target->width; column++) {
        size_t from = source_start + column * column_step(tile);
        size_t to = target_start + column * column_step(tile);
        for (size_t row = 0; row < tile->rows;
             row++, from += row_step(tile, operand), to += row_step(tile, target)) {
            const double x = doubles != NULL ? doubles[from] : tile->scratch[from];
            double result = 0;
            if (instruction->kind == FPI_STEP_INTERPOLATE) {
                result = height_at(instruction->mapping, column, x);
            } else if (!fpi_mapping_encode(instruction->mapping, x, &result)) {
                tile->hooks->fail(tile, &(fpi_failure){row, column, instruction, x});
            }
            if (doubles != NULL) {
                doubles[to] = result;
            } else {
                tile->scratch[to] = (float)result;
            }
        }
    }
}
