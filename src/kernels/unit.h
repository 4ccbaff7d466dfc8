/* What the files of one vector unit share. Each is compiled once for each unit. */
#ifndef FPI_KERNELS_UNIT_H
#define FPI_KERNELS_UNIT_H

#include "base/sizes.h"
#include "kernels/kernels.h"
#include "simd/simd.h"

#define fpi_multiply UNIT_NAME(fpi_multiply)
#define fpi_multiply_sparse UNIT_NAME(fpi_multiply_sparse)
#define fpi_run_dense UNIT_NAME(fpi_run_dense)
#define fpi_activate UNIT_NAME(fpi_activate)
#define fpi_map UNIT_NAME(fpi_map)
#define fpi_combine UNIT_NAME(fpi_combine)
#define fpi_normalize_rows UNIT_NAME(fpi_normalize_rows)
#define fpi_reduce_rows UNIT_NAME(fpi_reduce_rows)
#define fpi_move_columns UNIT_NAME(fpi_move_columns)
#define fpi_load UNIT_NAME(fpi_load)
#define fpi_store UNIT_NAME(fpi_store)

/* FPI_BLOCK_LINES by this many accumulators leaves registers for the operands. */
enum { PANEL_VECTORS = REGISTERS / 8, PANEL_WIDTH = PANEL_VECTORS * LANES };

/* dense.c. The first applies the activation too, the second does not. */
void fpi_run_dense(const fpi_instruction *dense, fpi_tile *tile);
void fpi_multiply(const fpi_instruction *dense, const fpi_tile *tile, size_t first, size_t count);

/* sparse.c: one row's A·W + bias for the columns from `first` to `end`. False if it declines. */
bool fpi_multiply_sparse(const fpi_instruction *dense, const float *source, float *target,
                         size_t first, size_t end);

/* activations.c. The first works in place; the second reads `source`. */
void fpi_activate(const fpi_instruction *instruction, const fpi_tile *tile, const float *bias);
void fpi_map(const fpi_instruction *instruction, const fpi_tile *tile, const float *source);

/* elementwise.c */
void fpi_combine(const fpi_instruction *instruction, const fpi_tile *tile);

/* rowwise.c: the row-wise activations, and the steps that read a whole row. */
void fpi_normalize_rows(const fpi_instruction *instruction, const fpi_tile *tile,
                        const float *source);
void fpi_reduce_rows(const fpi_instruction *instruction, const fpi_tile *tile);

/* copies.c */
void fpi_move_columns(const fpi_instruction *instruction, const fpi_tile *tile);
void fpi_load(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *source);
void fpi_store(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *target);

INLINE size_t line_count(const fpi_tile *tile, const fpi_place *place) {
    return tile->layout == FPI_BY_ROW ? tile->rows : place->width;
}

/* The floats of a line that are not padding. */
INLINE size_t line_length(const fpi_tile *tile, const fpi_place *place) {
    return tile->layout == FPI_BY_ROW ? place->width : tile->rows;
}

/* An operand as seen from the target's lines, where it may repeat along or across them. */
typedef struct {
    const float *data;
    ptrdiff_t stride;
    bool is_uniform_in_line;
} operand_view;

INLINE operand_view view_constant(const fpi_tile *tile, const float *constant, size_t width) {
    const bool by_column = tile->layout == FPI_BY_COLUMN;
    return (operand_view){constant, by_column && width > 1, by_column || width == 1};
}

INLINE operand_view view_operand(const fpi_tile *tile, const fpi_place *place) {
    if (place->constant != NULL) {
        return view_constant(tile, place->constant, place->width);
    }
    const fpi_lines lines = fpi_tile_lines(tile, place);
    return tile->layout == FPI_BY_ROW
               ? (operand_view){lines.data, lines.stride, place->width == 1}
               : (operand_view){lines.data, place->width == 1 ? 0 : lines.stride, false};
}

INLINE vfloat view_at(operand_view view, size_t line, size_t position) {
    const float *start = view.data + (ptrdiff_t)line * view.stride;
    return view.is_uniform_in_line ? v_splat(*start) : v_load(start + position);
}

#endif
