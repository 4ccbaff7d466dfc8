/* What the engines hand to the kernels: a program of instructions, and a tile of rows to run it on.
 *
 * A tile's values live in scratch memory as *lines* of whole vectors, in one of two layouts:
 *
 *   by row      a line is a row, so neurons lie across the lanes: few rows, or wide layers
 *   by column   a line is a column, so rows lie across the lanes: many rows of narrow layers
 *
 * Padding lanes hold anything and never reach a result. Every sum has one order, so a row gets the
 * same bits in both layouts, in any tile, on every vector unit that has FMA. */
#ifndef FPI_KERNELS_KERNELS_H
#define FPI_KERNELS_KERNELS_H

#include "model/operations.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { FPI_BY_ROW, FPI_BY_COLUMN, FPI_LAYOUTS } fpi_layout;

/* A value in scratch memory, or a constant. */
typedef struct {
    const float *constant; /* padded to whole vectors; NULL for a value */
    size_t width;
    size_t row_stride;          /* by row: whole vectors */
    size_t offset[FPI_LAYOUTS]; /* into scratch, in floats for each row of the tile's span */
    bool is_input;
} fpi_place;

/* A model's step, with its places. */
typedef struct {
    fpi_step_kind kind;
    fpi_activation activation;
    fpi_place target; /* may be an operand's place, unless the step moves columns or is dense */
    const fpi_place *operands;
    size_t operand_count;

    const float *weights; /* dense: (operand width, target width) */
    /* The same in panels of panel_width columns, each row-major. The last is as narrow as whole
     * vectors allow. */
    const float *panels;
    const float *bias; /* padded to whole vectors */

    size_t segment;      /* fpi_segment_length */
    bool may_skip_zeros; /* it is large, has one segment, and all its weights are finite */

    const uint32_t *columns;
    bool columns_are_adjacent;
    float epsilon;
} fpi_instruction;

typedef struct {
    const fpi_instruction *instructions; /* the last one gives the output */
    size_t count;
    fpi_place input;
    bool only_dense_reads_input; /* then rows can be read where they lie */
    /* Arithmetic flushes a subnormal, but whether selecting one does depends on the unit and the
     * compiler. So unless only arithmetic reads the input, it is flushed as it comes in. */
    bool flushes_input;
} fpi_program;

/* The caller's matrix. Strides count floats. */
typedef struct {
    float *data;
    ptrdiff_t row_stride;
    ptrdiff_t column_stride;
} fpi_matrix;

static inline fpi_matrix fpi_row_major(const void *data, size_t width) {
    return (fpi_matrix){(float *)data, (ptrdiff_t)width, 1};
}

static inline bool fpi_is_row_major(const fpi_matrix *matrix, size_t width) {
    return matrix->column_stride == 1 && matrix->row_stride == (ptrdiff_t)width;
}

typedef struct {
    float *data;
    ptrdiff_t stride;
} fpi_lines;

typedef struct fpi_tile fpi_tile;

struct fpi_tile {
    fpi_layout layout;
    size_t rows;
    size_t span; /* rows, rounded up to whole vectors if by column */
    float *scratch;
    fpi_matrix x; /* only read */
    fpi_matrix y;
    bool reads_x_in_place;

    /* Input that a later tile will need; dense steps fetch it into cache as they work. */
    const char *upcoming;
    size_t upcoming_bytes;

    /* If set, this runs a dense instruction, activation included, in place of the kernels. */
    void (*run_dense)(const fpi_instruction *dense, fpi_tile *tile);
    /* If set, this sees each result before and after its activation, and y is not written. */
    void (*observe)(const fpi_instruction *instruction, const fpi_tile *tile, bool is_activated);
    const void *context;
};

/* `lanes` is a power of two. */
static inline size_t fpi_span(fpi_layout layout, size_t rows, size_t lanes) {
    return layout == FPI_BY_ROW ? rows : (rows + lanes - 1) & ~(lanes - 1);
}

/* Where a value is in scratch memory. */
static inline fpi_lines fpi_tile_lines(const fpi_tile *tile, const fpi_place *place) {
    return (fpi_lines){tile->scratch + place->offset[tile->layout] * tile->span,
                       (ptrdiff_t)(tile->layout == FPI_BY_ROW ? place->row_stride : tile->span)};
}

/* Where a dense instruction finds its operand. */
static inline fpi_lines fpi_dense_source(const fpi_tile *tile, const fpi_instruction *dense) {
    return dense->operands->is_input && tile->reads_x_in_place
               ? (fpi_lines){tile->x.data, tile->x.row_stride}
               : fpi_tile_lines(tile, dense->operands);
}

enum { FPI_NARROW_WIDTH = 32 };

/* A narrow layer has too few sums to hide the latency of an FMA, so each is split into segments
 * that the CPU can overlap. This depends on nothing but the shape, as it sets the order of sums. */
static inline size_t fpi_segment_length(size_t depth, size_t width) {
    enum { SEGMENT = 16 };
    return width <= FPI_NARROW_WIDTH && depth >= 2 * SEGMENT ? SEGMENT : depth;
}

/* The dense kernel's main block is this many lines by one panel. */
enum { FPI_BLOCK_LINES = 6, FPI_TALL_BLOCK_LINES = 2 * FPI_BLOCK_LINES };

/* A block of half a panel or less is twice as tall, to have enough independent sums in flight. */
static inline size_t fpi_block_lines(size_t vectors, size_t panel_vectors) {
    return 2 * vectors <= panel_vectors ? FPI_TALL_BLOCK_LINES : FPI_BLOCK_LINES;
}

/* One vector unit's kernels. */
typedef struct {
    size_t lanes;
    size_t panel_width;

    /* Takes the tile from x through the program to y. */
    void (*run)(const fpi_program *program, fpi_tile *tile);

    /* For run_dense hooks. The first computes A·W + bias, by row, for `count` columns from `first`,
     * which starts a panel. The second applies the activation, after adding `bias` unless NULL. */
    void (*multiply)(const fpi_instruction *dense, const fpi_tile *tile, size_t first,
                     size_t count);
    void (*activate)(const fpi_instruction *instruction, const fpi_tile *tile, const float *bias);

    /* For observers: copies a value out of scratch memory. */
    void (*store)(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *target);
} fpi_kernels;

#endif
