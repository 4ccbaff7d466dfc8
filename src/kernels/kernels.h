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

#include "model/mapping.h"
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
    size_t first;               /* its first column there, if it is a window on another value */
    bool is_input;
    const double *doubles; /* a constant of a float64 step, for when it runs so */
} fpi_place;

typedef enum { FPI_FUSED, FPI_BLAS, FPI_ENGINES } fpi_engine;

typedef struct fpi_dense_kernel fpi_dense_kernel;

/* A dense step's matrices, as one kernel has them. */
typedef struct {
    const fpi_dense_kernel *kernel;
    const void *data;
    size_t matrix_bytes;
    bool may_skip_zeros;
} fpi_packed;

/* A stack of (depth, neurons) matrices, each for an equal run of groups. For a look-up, the one
 * matrix is the table. A product has only the sizes, with a matrix of b for each run of a's lines.
 * An element-wise step has groups of `neurons` columns, for each of which a window may repeat. */
typedef struct {
    size_t depth;
    size_t neurons;
    size_t groups;
    size_t matrices;
    size_t groups_per_matrix;
    size_t segment; /* fpi_segment_length */
    const float *weights;
    const float *bias;      /* for each column of the step, and a vector of padding */
    bool has_whole_numbers; /* it is from a quantised model, so an integer kernel needs no scales */
    fpi_packed packed[FPI_ENGINES];
    fpi_place staging; /* where a kernel may keep its operand in another form */
} fpi_layer;

/* Columns that follow each other from `first`, or that all repeat it. */
typedef struct {
    uint32_t first;
    uint32_t count;
    bool repeats;
} fpi_column_run;

/* A model's step, with its places. */
typedef struct {
    fpi_step_kind kind;
    fpi_activation activation;
    bool may_be_rough; /* the activation may err by 1e-4 or so, to be faster */
    fpi_place target;  /* may be an operand's place, if the step is FPI_IN_PLACE */
    const fpi_place *operands;
    size_t operand_count;

    fpi_layer layer;
    const uint32_t *columns;
    const fpi_column_run *runs; /* NULL, or the same columns, if they mostly come in runs */
    size_t run_count;
    bool is_idle; /* its readers have windows on its operand, so it runs only if it is observed */
    float epsilon;
    float limit;
    const fpi_mapping *mapping;

    /* For a tile with float64 steps (model/float64.h): whether this is one, and what its result is
     * read as. */
    bool in_float64;
    unsigned char read_as;
} fpi_instruction;

enum { FPI_AS_FLOAT32 = 1, FPI_AS_FLOAT64 = 2 };

typedef struct {
    const fpi_instruction *instructions;
    size_t count;
    fpi_place input;
    fpi_place output;
    size_t class_count;                /* if not 0, the last instruction gives classes */
    size_t scratch_width[FPI_LAYOUTS]; /* floats for each row of a tile's span */
    bool only_dense_reads_input;       /* then rows can be read where they lie */
    /* Arithmetic flushes a subnormal, but whether selecting one does depends on the unit and the
     * compiler. So unless only arithmetic reads the input, it is flushed as it comes in. */
    bool flushes_input;

    unsigned char input_read_as;
    size_t float64_width[FPI_LAYOUTS]; /* as scratch_width, in doubles */
    /* NULL, or the dense step that alone reads the input, after steps that only scale that. */
    const fpi_instruction *sparse_product;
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

/* The caller's row-major classes, of int32_t or int64_t. */
typedef struct {
    void *data;
    size_t class_size;
} fpi_class_matrix;

/* One of a layer's matrices times `count` vectors, for the neurons from `first` to `end`. By row
 * the vectors are lines. By column they lie across the lanes, and all neurons are computed. */
typedef struct {
    fpi_lines source;
    fpi_lines target;
    size_t count;
    size_t matrix;
    const float *bias;
    size_t first; /* a multiple of the kernel's neuron_step */
    size_t end;
} fpi_product;

typedef struct {
    const char *start;
    const char *end;
} fpi_stretch;

/* Input that a later tile will need; dense steps fetch it into cache as they work. */
typedef struct {
    fpi_stretch stretch;
    const fpi_stretch *later; /* as many as hold `later_bytes` */
    size_t later_bytes;
} fpi_upcoming;

static inline size_t fpi_upcoming_bytes(const fpi_upcoming *upcoming) {
    const ptrdiff_t at_hand = upcoming->stretch.end - upcoming->stretch.start;
    return upcoming->later_bytes + (size_t)(at_hand > 0 ? at_hand : 0);
}

typedef struct fpi_tile fpi_tile;
typedef struct fpi_kernels fpi_kernels;
typedef struct fpi_table_tile fpi_table_tile; /* kernels/io/tables.h */

/* A zeroed field asks for nothing. */
struct fpi_tile {
    const fpi_kernels *kernels;
    fpi_engine engine;
    fpi_layout layout;
    size_t rows;
    size_t span; /* rows, rounded up to whole vectors if by column */
    float *scratch;
    fpi_matrix x; /* only read */
    fpi_matrix y;
    fpi_class_matrix classes;
    bool reads_x_in_place;
    fpi_upcoming upcoming;
    const struct fpi_tile_hooks *hooks;
};

/* A row that has no result: a step refuses a number in a column of its operand or, without an
 * instruction, a cell of the table can't be read. */
typedef struct {
    size_t row;
    size_t column;
    const fpi_instruction *instruction;
    double number;
} fpi_failure;

typedef struct fpi_tile_hooks {
    /* Has several threads run the kernel's `multiply`, each on some of the neurons. */
    void (*share)(const fpi_instruction *dense, fpi_tile *tile, const fpi_product *product);
    /* Sees each result before and after its activation. */
    void (*observe)(const fpi_instruction *instruction, const fpi_tile *tile, bool is_activated);
    /* Hears of a row of the tile that fails. The kernel then carries on, with anything in that row.
     * A program that may fail is never run without hooks. */
    void (*fail)(const fpi_tile *tile, const fpi_failure *failure);
    void *context;
} fpi_tile_hooks;

/* `lanes` is a power of two. */
static inline size_t fpi_span(fpi_layout layout, size_t rows, size_t lanes) {
    return layout == FPI_BY_ROW ? rows : (rows + lanes - 1) & ~(lanes - 1);
}

/* Where a value starts in scratch memory. */
static inline size_t fpi_tile_start(const fpi_tile *tile, const fpi_place *place) {
    return tile->layout == FPI_BY_ROW ? place->offset[FPI_BY_ROW] * tile->span + place->first
                                      : (place->offset[FPI_BY_COLUMN] + place->first) * tile->span;
}

static inline fpi_lines fpi_tile_lines(const fpi_tile *tile, const fpi_place *place) {
    return (fpi_lines){tile->scratch + fpi_tile_start(tile, place),
                       (ptrdiff_t)(tile->layout == FPI_BY_ROW ? place->row_stride : tile->span)};
}

/* Where a dense instruction finds its operand. */
static inline fpi_lines fpi_dense_source(const fpi_tile *tile, const fpi_instruction *dense) {
    return dense->operands->is_input && tile->reads_x_in_place
               ? (fpi_lines){tile->x.data + dense->operands->first, tile->x.row_stride}
               : fpi_tile_lines(tile, dense->operands);
}

/* One vector unit's kernels, but for the dense ones (kernels/dense/dense.h). */
struct fpi_kernels {
    size_t lanes;

    /* Takes the tile from x through the program to y and the classes. */
    void (*run)(const fpi_program *program, fpi_tile *tile);
    /* The same from a table. */
    void (*run_table)(const fpi_program *program, fpi_tile *tile, const fpi_table_tile *from);

    /* Applies the activation in place, after adding `bias` unless it is NULL. */
    void (*activate)(const fpi_instruction *instruction, const fpi_tile *tile, const float *bias);

    /* For observers: copies a value out of scratch memory. */
    void (*store)(const fpi_tile *tile, const fpi_place *place, const fpi_matrix *target);
};

#endif
