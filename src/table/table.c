#include "table/table.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"

bool fpi_block_is_rounded(const fp_table *table, const fpi_block *block) {
    while (block->inner != 0) {
        block = fpi_table_inner(table, block);
    }
    return block->form == FPI_FORM_TYPED &&
           (block->type == FWDPROP_FLOAT32 || block->type == FWDPROP_FLOAT16);
}

const fpi_block *fpi_table_find(const fp_table *table, size_t *column) {
    const fpi_block *block = table->blocks.items;
    for (; *column >= block->width; block++) {
        *column -= block->width;
    }
    return block;
}

static fp_status push(fpi_blocks *blocks, const fpi_block *block) {
    fpi_block *items = fpi_grow(blocks->items, &blocks->capacity, blocks->count + 1, sizeof *items);
    if (items == NULL) {
        return FWDPROP_ERROR_MEMORY;
    }
    blocks->items = items;
    items[blocks->count++] = *block;
    return FWDPROP_OK;
}

fp_status fpi_table_append(fp_table *table, const fpi_block *block) {
    if (block->width == 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "a width of 0 is not allowed");
    }
    if (block->width > FPI_MAX_WIDTH - table->width) {
        return FPI_FAIL(FWDPROP_ERROR_LIMIT, "the table is past the limit of %zu columns",
                        FPI_MAX_WIDTH);
    }
    if (table->width > 0 && (block->form == FPI_FORM_SPARSE || fpi_table_sparse_block(table))) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "sparse rows can't have other columns beside them");
    }
    FPI_TRY(push(&table->blocks, block));
    table->width += block->width;
    table->across_rows += fpi_block_lies_by_row(block) ? block->width : 0;
    table->has_digits |= !fpi_block_is_rounded(table, block);
    return FWDPROP_OK;
}

fp_status fpi_table_nest(fp_table *table, const fpi_block *inner, fpi_block *outer) {
    FPI_TRY(push(&table->inner, inner));
    outer->inner = table->inner.count;
    return FWDPROP_OK;
}

void fpi_table_restore(fp_table *table, const fp_table *before) {
    const fp_table grown = *table;
    *table = *before;
    table->blocks = (fpi_blocks){grown.blocks.items, before->blocks.count, grown.blocks.capacity};
    table->inner = (fpi_blocks){grown.inner.items, before->inner.count, grown.inner.capacity};
}
