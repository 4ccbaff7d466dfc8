/* What the files of one vector unit share. Each is compiled once for each unit. */
#ifndef FPI_KERNELS_UNIT_H
#define FPI_KERNELS_UNIT_H

#include "base/sizes.h"
#include "kernels/kernels.h"
#include "simd/simd.h"

#define fpi_activate UNIT_NAME(fpi_activate)
#define fpi_map UNIT_NAME(fpi_map)
#define fpi_combine UNIT_NAME(fpi_combine)
#define fpi_normalize_rows UNIT_NAME(fpi_normalize_rows)
#define fpi_reduce_rows UNIT_NAME(fpi_reduce_rows)
#define fpi_move_columns UNIT_NAME(fpi_move_columns)
#define fpi_require_whole UNIT_NAME(fpi_require_whole)
#define fpi_multiply_values UNIT_NAME(fpi_multiply_values)
#define fpi_look_up UNIT_NAME(fpi_look_up)
#define fpi_store_classes UNIT_NAME(fpi_store_classes)
#define fpi_load UNIT_NAME(fpi_load)
#define fpi_store UNIT_NAME(fpi_store)
#define fpi_map_by_keys UNIT_NAME(fpi_map_by_keys)
#define fpi_run_in_float64 UNIT_NAME(fpi_run_in_float64)
#define fpi_activate_in_float64 UNIT_NAME(fpi_activate_in_float64)
#define fpi_to_float32 UNIT_NAME(fpi_to_float32)
#define fpi_to_float64 UNIT_NAME(fpi_to_float64)
#define fpi_convert_numbers UNIT_NAME(fpi_convert_numbers)
#define fpi_load_table UNIT_NAME(fpi_load_table)
#define fpi_store_doubles UNIT_NAME(fpi_store_doubles)
#define fpi_load_sparse UNIT_NAME(fpi_load_sparse)
#define fpi_multiply_sparse UNIT_NAME(fpi_multiply_sparse)

/* elementwise/activations.c. The first works in place; the second reads `source`. */
void fpi_activate(const fpi_instruction *instruction, const fpi_tile *tile, const float *bias);
void fpi_map(const fpi_instruction *instruction, const fpi_tile *tile, const float *source);

/* elementwise/combine.c */
void fpi_combine(const fpi_instruction *instruction, const fpi_tile *tile);

/* rows/rowwise.c: the row-wise activations, and the steps that read a whole row. */
void fpi_normalize_rows(const fpi_instruction *instruction, const fpi_tile *tile,
                        const float *source);
void fpi_reduce_rows(const fpi_instruction *instruction, const fpi_tile *tile);

/* rows/columns.c */
void fpi_move_columns(const fpi_instruction *instruction, const fpi_tile *tile);

/* rows/indices.c. They read `doubles` unless it is NULL, and only the second writes there. */
void fpi_look_up(const fpi_instruction *instruction, const fpi_tile *tile, const double *doubles);
void fpi_require_whole(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles);

/* rows/products.c */
void fpi_multiply_values(const fpi_instruction *instruction, const fpi_tile *tile);

/* io/copies.c */
void fpi_load(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *source);
void fpi_store(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *target);

/* io/classes.c. It overwrites the value. What is not from 0 to below `count` becomes -1. */
void fpi_store_classes(const fpi_tile *tile, const fpi_place *place, size_t count);

/* In the rest, `doubles` is fpi_table_tile's. Where it may be NULL, that means float32. */

/* rows/mappings.c: encode and interpolate. */
void fpi_map_by_keys(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles);

/* elementwise/float64.c. The first leaves the activation to the second. */
void fpi_run_in_float64(const fpi_instruction *instruction, const fpi_tile *tile, double *doubles);
void fpi_activate_in_float64(const fpi_instruction *instruction, const fpi_tile *tile,
                             double *doubles);
void fpi_to_float32(const fpi_tile *tile, const fpi_place *place, double *doubles);
void fpi_to_float64(const fpi_tile *tile, const fpi_place *place, double *doubles);

/* io/tables.c */
void fpi_convert_numbers(fp_type type, const char *source, ptrdiff_t stride, size_t count,
                         double *target);
void fpi_load_table(const fpi_tile *tile, const fpi_place *place, const fpi_table_tile *from,
                    double *doubles);
void fpi_store_doubles(const fpi_tile *tile, const fpi_place *place, double *target);

/* io/sparse_rows.c. The second runs the program up to and with its sparse_product. */
void fpi_load_sparse(const fpi_tile *tile, const fpi_place *place, const fpi_table_tile *from,
                     double *doubles);
void fpi_multiply_sparse(const fpi_program *program, const fpi_tile *tile,
                         const fpi_table_tile *from);

INLINE double *double_lines(const fpi_tile *tile, const fpi_place *place, double *doubles) {
    return doubles + fpi_tile_start(tile, place);
}

/* From a number of a value to that in the next row, and in the next column. */
INLINE size_t row_step(const fpi_tile *tile, const fpi_place *place) {
    return tile->layout == FPI_BY_ROW ? place->row_stride : 1;
}
INLINE size_t column_step(const fpi_tile *tile) {
    return tile->layout == FPI_BY_ROW ? 1 : tile->span;
}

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

enum { QUAD = 4 };

/* Transposes the 4 x 4 block in each quad of lanes. */
INLINE void transpose_quads(vfloat v[QUAD]) {
    UNROLLED for (int round = 0; round < 2; round++) {
        const vfloat zipped[QUAD] = {v_zip_low(v[0], v[2]), v_zip_high(v[0], v[2]),
                                     v_zip_low(v[1], v[3]), v_zip_high(v[1], v[3])};
        UNROLLED for (int i = 0; i < QUAD; i++) { v[i] = zipped[i]; }
    }
}

/* A ragged end is covered by overlapping the last move with the one before. */
INLINE void copy_floats(float *restrict target, const float *restrict source, size_t count) {
    if (count >= LANES) {
        for (size_t i = 0; i + LANES < count; i += LANES) {
            FPI_CONCEAL(source); /* or this becomes a call of memmove */
            v_store(target + i, v_load(source + i));
        }
        v_store(target + count - LANES, v_load(source + count - LANES));
    } else if (count >= QUAD) {
        UNROLLED for (size_t i = 0; i < LANES; i += QUAD) {
            const size_t at = fpi_min(i, count - QUAD);
            memcpy(target + at, source + at, QUAD * sizeof(float));
        }
    } else {
        target[0] = source[0];
        target[count / 2] = source[count / 2];
        target[count - 1] = source[count - 1];
    }
}

#endif
