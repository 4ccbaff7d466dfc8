/* The caller's table: where its cells lie, and how to read one. It owns none of its data. */
#ifndef FPI_TABLE_TABLE_H
#define FPI_TABLE_TABLE_H

#include "base/memory.h"
#include "model/vocabulary.h"

#include <inttypes.h>
#include <stdbool.h>

typedef enum {
    FPI_FORM_TYPED,       /* cells of `type`; with an inner block, they are codes for its rows */
    FPI_FORM_BITS,        /* Booleans, from `first_bit` on */
    FPI_FORM_DECIMALS,    /* integers of `length` bytes, over `power_of_ten` */
    FPI_FORM_PADDED_TEXT, /* `length` units of `type` */
    FPI_FORM_OFFSET_TEXT, /* offsets of `type` into the `length` bytes of `contents` */
    FPI_FORM_VIEW_TEXT,   /* Arrow's views into `length` buffers, which `contents` lists */
    FPI_FORM_LISTS,       /* `length` rows of the inner block: from offsets of `type` or, without
                             data, one after another from `first_bit` times that */
    FPI_FORM_SPARSE       /* offsets of `type` into `length` columns, which are `contents`, and the
                             inner block's values */
} fpi_form;

/* Columns that lie alike. Cell (r, c), or its offset, is at data + r * row_stride + c *
 * column_stride. */
typedef struct {
    fpi_form form;
    fp_type type;
    size_t rows;
    size_t width;
    const char *data;
    ptrdiff_t row_stride;
    ptrdiff_t column_stride;

    const uint8_t *validity; /* NULL, or from `first_bit` on a bit for each row: 0 if missing */
    size_t first_bit;
    const uint8_t *mask; /* NULL, or a byte for each cell: 0 if present */
    ptrdiff_t mask_row_stride;
    ptrdiff_t mask_column_stride;

    size_t inner; /* 0, or 1 more than its index among the table's inner blocks */
    size_t length;
    const void *contents;
    double power_of_ten; /* of decimals; negative to multiply by its size */
} fpi_block;

typedef struct {
    fpi_block *items;
    size_t count;
    size_t capacity;
} fpi_blocks;

struct fp_table {
    size_t rows;
    size_t width;
    size_t first_row_number;
    size_t across_rows; /* its columns in blocks that lie by row */
    bool has_digits;    /* some column is of another type than float32 and float16 */
    fpi_blocks blocks;  /* side by side */
    fpi_blocks inner;
};

/* 0 if it is no type. */
static inline size_t fpi_type_size(fp_type type) {
    static const unsigned char SIZES[] = {[FWDPROP_FLOAT32] = 4,
                                          [FWDPROP_FLOAT64] = 8,
                                          [FWDPROP_FLOAT16] = 2,
                                          [FWDPROP_BOOL] = 1,
                                          [FWDPROP_INT8] = 1,
                                          [FWDPROP_INT16] = 2,
                                          [FWDPROP_INT32] = 4,
                                          [FWDPROP_INT64] = 8,
                                          [FWDPROP_UINT8] = 1,
                                          [FWDPROP_UINT16] = 2,
                                          [FWDPROP_UINT32] = 4,
                                          [FWDPROP_UINT64] = 8,
                                          [FWDPROP_STRING] = sizeof(const char *)};
    return (size_t)type < sizeof SIZES ? SIZES[type] : 0;
}

static inline bool fpi_is_integer_type(fp_type type) {
    return type >= FWDPROP_INT8 && type <= FWDPROP_UINT64;
}

static inline const char *fpi_block_cell(const fpi_block *block, size_t row, size_t column) {
    return block->data + (ptrdiff_t)row * block->row_stride +
           (ptrdiff_t)column * block->column_stride;
}

/* Whether fpi_convert reads its cells. */
static inline bool fpi_block_is_plain(const fpi_block *block) {
    return block->form == FPI_FORM_TYPED && block->type != FWDPROP_STRING && block->inner == 0;
}

/* Whether it is plain numbers with none marked missing. */
static inline bool fpi_block_is_bare(const fpi_block *block) {
    return fpi_block_is_plain(block) && block->mask == NULL && block->validity == NULL;
}

/* Whether it is bare and row-major, without gaps. */
static inline bool fpi_block_is_packed(const fpi_block *block) {
    const ptrdiff_t size = (ptrdiff_t)fpi_type_size(block->type);
    return fpi_block_is_bare(block) && block->column_stride == size &&
           block->row_stride == (ptrdiff_t)block->width * size;
}

/* Whether a run down a column uses every cache line that it spans. */
static inline bool fpi_block_has_dense_columns(const fpi_block *block) {
    return block->data != NULL && block->row_stride > 0 && block->row_stride <= FPI_CACHE_LINE;
}

/* Whether it is better read along its rows than down its columns. */
static inline bool fpi_block_lies_by_row(const fpi_block *block) {
    enum { SHORTEST_RUN = 8 };
    return block->width >= SHORTEST_RUN &&
           imaxabs(block->column_stride) < imaxabs(block->row_stride);
}

static inline const fpi_block *fpi_table_inner(const fp_table *table, const fpi_block *block) {
    return &table->inner.items[block->inner - 1];
}

static inline const fpi_block *fpi_table_sparse_block(const fp_table *table) {
    return table->blocks.count > 0 && table->blocks.items->form == FPI_FORM_SPARSE
               ? table->blocks.items
               : NULL;
}

/* Whether its numbers have been rounded to float32 or less. */
bool fpi_block_is_rounded(const fp_table *table, const fpi_block *block);

/* The block of `*column`, which becomes its index there. */
const fpi_block *fpi_table_find(const fp_table *table, size_t *column);

fp_status fpi_table_append(fp_table *table, const fpi_block *block);
/* Makes `inner` the inner block of `outer`. */
fp_status fpi_table_nest(fp_table *table, const fpi_block *inner, fpi_block *outer);
/* Goes back to the blocks that `before`, an earlier copy of the table, had. */
void fpi_table_restore(fp_table *table, const fp_table *before);

#endif
