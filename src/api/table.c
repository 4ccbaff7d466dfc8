/* Describing a table. */
#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "table/arrow.h"

#include <stdlib.h>

fp_status fp_table_create(size_t rows, fp_table **out) {
    FPI_REQUIRE_POINTER(out);
    *out = fpi_duplicate(&(fp_table){.rows = rows}, 1, sizeof **out);
    return *out != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
}

void fp_table_free(fp_table *table) {
    if (table != NULL) {
        free(table->blocks.items);
        free(table->inner.items);
        free(table);
    }
}

fp_status fp_table_reset(fp_table *table, size_t rows) {
    FPI_REQUIRE_POINTER(table);
    fpi_table_restore(table, &(fp_table){.rows = rows});
    return FWDPROP_OK;
}

size_t fp_table_width(const fp_table *table) { return table != NULL ? table->width : 0; }

fp_status fp_table_set_first_row_number(fp_table *table, size_t number) {
    FPI_REQUIRE_POINTER(table);
    table->first_row_number = number;
    return FWDPROP_OK;
}

static bool can_reach(size_t count, ptrdiff_t stride) {
    size_t reach = 0;
    return count < 2 ||
           (fpi_checked_mul(count - 1, stride < 0 ? -(size_t)stride : (size_t)stride, &reach) &&
            reach < PTRDIFF_MAX / 2);
}

static fp_status check_cells(const char *name, const void *data, size_t rows, size_t width,
                             ptrdiff_t row_stride, ptrdiff_t column_stride) {
    if (data == NULL && rows > 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "%s is a null pointer", name);
    }
    if (!can_reach(rows, row_stride) || !can_reach(width, column_stride)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the size of %s overflows: %zu rows of %zu columns, at strides %td and %td",
                        name, rows, width, row_stride, column_stride);
    }
    return FWDPROP_OK;
}

static fp_status describe(fp_type type, const char *name, const void *data, size_t rows,
                          size_t width, ptrdiff_t row_stride, ptrdiff_t column_stride,
                          fpi_block *block) {
    if (fpi_type_size(type) == 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "unknown type %d", (int)type);
    }
    *block = (fpi_block){.type = type,
                         .rows = rows,
                         .width = width,
                         .data = data,
                         .row_stride = rows > 1 ? row_stride : (ptrdiff_t)fpi_type_size(type),
                         .column_stride = width > 1 ? column_stride : 0};
    return check_cells(name, data, rows, width, row_stride, column_stride);
}

fp_status fp_table_add_columns(fp_table *table, fp_type type, const void *data, size_t width,
                               ptrdiff_t row_stride, ptrdiff_t column_stride) {
    FPI_REQUIRE_POINTER(table);
    fpi_block block;
    FPI_TRY(describe(type, "data", data, table->rows, width, row_stride, column_stride, &block));
    return fpi_table_append(table, &block);
}

fp_status fp_table_add_padded_text(fp_table *table, size_t unit, size_t length, const void *data,
                                   size_t width, ptrdiff_t row_stride, ptrdiff_t column_stride) {
    FPI_REQUIRE_POINTER(table);
    if ((unit != 1 && unit != sizeof(uint32_t)) || !can_reach(length, (ptrdiff_t)unit)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "text can't have %zu units of %zu bytes", length,
                        unit);
    }
    fpi_block block;
    FPI_TRY(describe(unit == 1 ? FWDPROP_UINT8 : FWDPROP_UINT32, "data", data, table->rows, width,
                     row_stride, column_stride, &block));
    block.form = FPI_FORM_PADDED_TEXT;
    block.length = length;
    return fpi_table_append(table, &block);
}

static fp_status find_last(const fp_table *table, fpi_block **out) {
    FPI_REQUIRE_POINTER(table);
    if (table->width == 0 || fpi_table_sparse_block(table) != NULL) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "no columns have been added to the table");
    }
    *out = &table->blocks.items[table->blocks.count - 1];
    return FWDPROP_OK;
}

fp_status fp_table_set_mask(fp_table *table, const void *mask, ptrdiff_t row_stride,
                            ptrdiff_t column_stride) {
    fpi_block *block = NULL;
    FPI_TRY(find_last(table, &block));
    FPI_TRY(check_cells("mask", mask, table->rows, block->width, row_stride, column_stride));
    block->mask = mask;
    block->mask_row_stride = row_stride;
    block->mask_column_stride = column_stride;
    return FWDPROP_OK;
}

fp_status fp_table_set_dictionary(fp_table *table, const fp_table *entries) {
    fpi_block *codes = NULL;
    FPI_TRY(find_last(table, &codes));
    FPI_REQUIRE_POINTER(entries);
    if (!fpi_block_is_plain(codes) || !fpi_is_integer_type(codes->type)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the codes of a dictionary must be integers");
    }
    if (entries->width != 1 || entries->inner.count > 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the entries of a dictionary must be one column of numbers or text");
    }
    return fpi_table_nest(table, entries->blocks.items, codes);
}

static fp_status add_arrow(fp_table *table, const struct ArrowSchema *schema,
                           const struct ArrowArray *array, size_t first_row, const size_t *field) {
    FPI_REQUIRE_POINTER(table);
    FPI_REQUIRE_POINTER(schema);
    FPI_REQUIRE_POINTER(array);
    const fp_table before = *table;
    const fp_status status = fpi_table_add_arrow(table, schema, array, first_row, field);
    if (status != FWDPROP_OK) {
        fpi_table_restore(table, &before);
    }
    return status;
}

fp_status fp_table_add_arrow(fp_table *table, const struct ArrowSchema *schema,
                             const struct ArrowArray *array, size_t first_row) {
    return add_arrow(table, schema, array, first_row, NULL);
}

fp_status fp_table_add_arrow_field(fp_table *table, const struct ArrowSchema *schema,
                                   const struct ArrowArray *array, size_t first_row, size_t field) {
    return add_arrow(table, schema, array, first_row, &field);
}

fp_status fp_table_set_sparse(fp_table *table, size_t width, size_t count, fp_type type,
                              const void *values, fp_type index_type, const void *columns,
                              const void *starts) {
    FPI_REQUIRE_POINTER(table);
    if (type == FWDPROP_STRING || !fpi_is_integer_type(index_type)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "sparse rows need numbers, and integer indices");
    }
    const ptrdiff_t index_size = (ptrdiff_t)fpi_type_size(index_type);
    fpi_block entries;
    fpi_block block;
    FPI_TRY(
        describe(type, "values", values, count, 1, (ptrdiff_t)fpi_type_size(type), 0, &entries));
    FPI_TRY(check_cells("columns", columns, count, 1, index_size, 0));
    FPI_TRY(describe(index_type, "starts", starts, table->rows, width, index_size, 0, &block));
    block.form = FPI_FORM_SPARSE;
    block.length = count;
    block.contents = columns;
    FPI_TRY(fpi_table_nest(table, &entries, &block));
    const fp_status status = fpi_table_append(table, &block);
    table->inner.count -= status != FWDPROP_OK;
    return status;
}
