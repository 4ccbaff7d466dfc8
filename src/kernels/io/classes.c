/* From a value that holds classes to the caller's integers. */
#include "kernels/unit.h"

/* With constant strides, the compiler converts whole vectors. */
INLINE void convert(const float *source, size_t source_step, fpi_class_matrix target, size_t first,
                    size_t target_step, size_t count) {
    if (target.class_size == sizeof(int32_t)) {
        for (size_t i = 0; i < count; i++) {
            ((int32_t *)target.data)[first + i * target_step] = (int32_t)source[i * source_step];
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            ((int64_t *)target.data)[first + i * target_step] = (int32_t)source[i * source_step];
        }
    }
}

void fpi_store_classes(const fpi_tile *tile, const fpi_place *place, size_t count) {
    const fpi_lines lines = fpi_tile_lines(tile, place);
    const size_t stride = (size_t)lines.stride;
    const size_t width = place->width;
    const vfloat limit = v_splat((float)(int)count);
    for (size_t i = 0; i < line_count(tile, place) * stride; i += LANES) {
        const vfloat x = v_load(lines.data + i);
        v_store(lines.data + i, v_select(v_less(x, limit), v_max(x, v_splat(-1)), v_splat(-1)));
    }
    const bool by_row = tile->layout == FPI_BY_ROW;
    if (width == 1 && by_row) {
        convert(lines.data, stride, tile->classes, 0, 1, tile->rows);
        return;
    }
    for (size_t line = 0; line < line_count(tile, place); line++) {
        if (by_row || width == 1) {
            convert(lines.data + line * stride, 1, tile->classes, line * width, 1,
                    line_length(tile, place));
        } else {
            convert(lines.data + line * stride, 1, tile->classes, line, width, tile->rows);
        }
    }
}
