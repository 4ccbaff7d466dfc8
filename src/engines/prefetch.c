#include "engines/prefetch.h"

#include "base/memory.h"
#include "platform/compiler.h"

enum { PREFETCHED_OUTPUTS = 1024 }; /* more in one burst would stall */

/* Columns are more streams than the CPU follows. Only a product by column takes a list of them. */
static bool takes_list(const fpi_tile *tile, size_t width) {
    return tile->layout == FPI_BY_COLUMN && tile->engine == FPI_FUSED &&
           width <= FPI_MOST_STRETCHES;
}

/* A line that the stretch shares with the rows before it is in cache already. */
static fpi_stretch stretch_of(const void *start, size_t bytes) {
    const char *first = (const char *)start + FPI_CACHE_LINE - 1;
    return (fpi_stretch){first, first + bytes};
}

void fpi_expect_matrix_rows(fpi_tile *tile, size_t width, size_t rows,
                            fpi_stretch stretches[FPI_MOST_STRETCHES]) {
    const float *first = tile->x.data + (ptrdiff_t)tile->rows * tile->x.row_stride;
    tile->upcoming = (fpi_upcoming){.later = stretches};
    if (fpi_is_row_major(&tile->x, width)) {
        tile->upcoming.stretch = stretch_of(first, rows * width * sizeof(float));
    } else if (tile->x.row_stride == 1 && takes_list(tile, width)) {
        for (ptrdiff_t i = 0; i < (ptrdiff_t)width; i++) {
            stretches[i] = stretch_of(first + i * tile->x.column_stride, rows * sizeof(float));
        }
        tile->upcoming.later_bytes = width * rows * sizeof(float);
    }
}

void fpi_expect_table_rows(fpi_tile *tile, const fpi_table_tile *from, size_t rows,
                           fpi_stretch stretches[FPI_MOST_STRETCHES]) {
    const fpi_blocks *blocks = &from->table->blocks;
    const size_t first = from->first_row + tile->rows;
    const fpi_block *block = blocks->items;
    tile->upcoming = (fpi_upcoming){.later = stretches};
    if (rows == 0) {
        return;
    }
    if (!takes_list(tile, from->table->width)) {
        if (fpi_block_is_packed(block)) {
            tile->upcoming.stretch =
                stretch_of(fpi_block_cell(block, first, 0), rows * (size_t)block->row_stride);
        }
        return;
    }
    size_t total = 0;
    for (; block < blocks->items + blocks->count; block++) {
        const size_t bytes = rows * (size_t)block->row_stride;
        const size_t count = fpi_block_is_packed(block)           ? 1
                             : fpi_block_has_dense_columns(block) ? block->width
                                                                  : 0;
        for (size_t i = 0; i < count; i++, total += bytes) {
            *stretches++ = stretch_of(fpi_block_cell(block, first, i), bytes);
        }
    }
    tile->upcoming.later_bytes = total;
}

FPI_ALWAYS_INLINE void prefetch(const float *start, size_t floats) {
    for (size_t i = 0; i < floats; i += FPI_LINE_FLOATS) {
        FPI_PREFETCH(start + i);
    }
}

void fpi_prefetch_edges(const fpi_program *program, const fpi_tile *tile) {
    const size_t outputs = tile->rows * program->output.width;
    if (tile->y.data != NULL && fpi_is_row_major(&tile->y, program->output.width) &&
        outputs <= PREFETCHED_OUTPUTS) {
        prefetch(tile->y.data, outputs);
    }
    const bool has_columns = tile->x.row_stride == 1 && tile->upcoming.later_bytes == 0;
    for (size_t i = 0; has_columns && i < program->input.width; i++) {
        prefetch(tile->x.data + (ptrdiff_t)i * tile->x.column_stride + tile->rows, tile->rows);
    }
}
