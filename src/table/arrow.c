/* The interface does not give the sizes of buffers, so they are trusted to fit the array's length.
 * Offsets and indices within them are not trusted. */
#include "table/arrow.h"

#include "base/error.h"
#include "base/sizes.h"
#include "table/cells.h"
#include "table/numbers.h"

#include <math.h>
#include <stdlib.h>

enum { DEEPEST = 4, VIEW_BYTES = 16 };

/* No array in memory is longer, and sizes computed from this don't overflow. */
#define LONGEST ((int64_t)1 << 40)

/* Some rows of an array. */
typedef struct {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    size_t first_row;
    size_t rows;
    int depth;
} slice;

#define DAMAGED(what) FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the Arrow array is not valid: %s", what)

static bool has_format(slice from, const char *format) {
    return strcmp(from.schema->format, format) == 0;
}

static fp_status check_slice(slice from) {
    const struct ArrowArray *array = from.array;
    if (from.schema == NULL || array == NULL || from.schema->release == NULL ||
        array->release == NULL || from.schema->format == NULL) {
        return DAMAGED("a part is missing, or has been released");
    }
    if (array->length < 0 || array->length > LONGEST || array->offset < 0 ||
        array->offset > LONGEST || (array->n_buffers > 0 && array->buffers == NULL) ||
        array->n_children < 0 || array->n_children != from.schema->n_children ||
        (array->n_children > 0 && (array->children == NULL || from.schema->children == NULL))) {
        return DAMAGED("its sizes or its children don't fit its schema");
    }
    if (from.first_row > (size_t)array->length ||
        from.rows > (size_t)array->length - from.first_row) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the Arrow array has %zu rows, but %zu from row %zu on are needed",
                        (size_t)array->length, from.rows, from.first_row);
    }
    return from.depth <= DEEPEST
               ? FWDPROP_OK
               : FPI_FAIL(FWDPROP_ERROR_LIMIT, "it is nested past the limit of %d levels", DEEPEST);
}

/* Its rows and their validity. */
static fpi_block block_of(slice from) {
    const struct ArrowArray *array = from.array;
    return (fpi_block){
        .rows = from.rows,
        .width = 1,
        .validity = array->null_count != 0 && array->n_buffers > 0 ? array->buffers[0] : NULL,
        .first_bit = (size_t)array->offset + from.first_row};
}

/* Buffer 1 has an item of `size` bytes for each row. */
static fp_status set_items(slice from, fpi_form form, fp_type type, size_t size, fpi_block *block) {
    const char *items = from.array->n_buffers > 1 ? from.array->buffers[1] : NULL;
    if (items == NULL && from.rows > 0) {
        return DAMAGED("a buffer is missing");
    }
    block->form = form;
    block->type = type;
    block->row_stride = (ptrdiff_t)size;
    block->data = items != NULL ? items + block->first_bit * size : NULL;
    return FWDPROP_OK;
}

static fp_status set_offsets(slice from, fpi_form form, bool are_large, fpi_block *block) {
    const fp_type type = are_large ? FWDPROP_INT64 : FWDPROP_INT32;
    return set_items(from, form, type, fpi_type_size(type), block);
}

static double offset_at(const fpi_block *block, size_t row) {
    return fpi_number_at(block->type, block->data + (ptrdiff_t)row * block->row_stride);
}

static fp_status read_offset_text(slice from, fpi_block *block) {
    FPI_TRY(set_offsets(from, FPI_FORM_OFFSET_TEXT, has_format(from, "U"), block));
    block->contents = from.array->n_buffers > 2 ? from.array->buffers[2] : NULL;
    const double end =
        from.rows > 0 ? offset_at(block, (size_t)from.array->length - from.first_row) : 0;
    if (end < 0 || (end > 0 && block->contents == NULL)) {
        return DAMAGED("its text is missing");
    }
    block->contents = end > 0 ? block->contents : "";
    block->length = (size_t)end;
    return FWDPROP_OK;
}

static fp_status read_view_text(slice from, fpi_block *block) {
    const int64_t count = from.array->n_buffers;
    if (count < 3 || (count > 3 && from.array->buffers[count - 1] == NULL)) {
        return DAMAGED("the sizes of its buffers are missing");
    }
    block->contents = (const void *)(from.array->buffers + 2);
    block->length = (size_t)count - 3;
    return set_items(from, FPI_FORM_VIEW_TEXT, FWDPROP_UINT8, VIEW_BYTES, block);
}

/* "d:precision,scale", and then perhaps ",bits". */
static fp_status read_decimals(slice from, fpi_block *block) {
    char *end = strchr(from.schema->format, ',');
    const long scale = end != NULL ? strtol(end + 1, &end, 10) : 0;
    const long bits = end != NULL && *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (end == NULL || *end != '\0' || scale < -200 || scale > 200 ||
        (bits != 32 && bits != 64 && bits != 128 && bits != 256)) {
        return DAMAGED("its decimal format is unknown");
    }
    block->power_of_ten = scale < 0 ? -1 : 1;
    for (long i = 0; i < labs(scale); i++) {
        block->power_of_ten *= 10;
    }
    block->length = (size_t)bits / 8;
    return set_items(from, FPI_FORM_DECIMALS, FWDPROP_UINT8, block->length, block);
}

static fp_status read_block(fp_table *table, slice from, fpi_block *block);

// NOLINTBEGIN(misc-no-recursion): DEEPEST bounds it

static fp_status read_whole(fp_table *table, const struct ArrowSchema *schema,
                            const struct ArrowArray *array, int depth, fpi_block *block) {
    const size_t rows = array != NULL ? (size_t)array->length : 0;
    return read_block(table, (slice){schema, array, 0, rows, depth}, block);
}

/* Sets the block's `length`. */
static fp_status measure_lists(const fp_table *table, const fpi_block *elements, fpi_block *block,
                               bool *are_even) {
    for (size_t row = 0; row < block->rows; row++) {
        const double start = offset_at(block, row);
        const double end = offset_at(block, row + 1);
        if (start < 0 || start > end || end > (double)elements->rows) {
            return DAMAGED("an offset of its lists is out of range");
        }
        if (block->validity != NULL && !fpi_bit_at(block->validity, block->first_bit + row)) {
            *are_even = false;
            continue;
        }
        const size_t length = (size_t)(end - start);
        block->length = block->length == 0 ? length : block->length;
        if (length == 0 || length != block->length) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "its lists must be equally long and not empty, but that in row %zu has "
                            "%zu elements",
                            table->first_row_number + row, length);
        }
    }
    if (block->length == 0 && block->rows > 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "all its lists are null, so their length is unknown");
    }
    block->length = fpi_max(block->length, 1);
    return FWDPROP_OK;
}

static fp_status read_lists(fp_table *table, slice from, fpi_block *block) {
    fpi_block elements;
    FPI_TRY(from.array->n_children == 1 ? FWDPROP_OK : DAMAGED("a list needs one child"));
    FPI_TRY(read_whole(table, from.schema->children[0], from.array->children[0], from.depth + 1,
                       &elements));
    bool are_even = true;
    size_t start = 0;
    if (from.schema->format[1] == 'w') {
        block->form = FPI_FORM_LISTS;
        block->length = fpi_min(strtoul(from.schema->format + 3, NULL, 10), FPI_MAX_WIDTH + 1);
        start = block->first_bit * block->length;
        if (start + block->rows * block->length > elements.rows) {
            return DAMAGED("its lists have too few elements");
        }
    } else {
        FPI_TRY(set_offsets(from, FPI_FORM_LISTS, has_format(from, "+L"), block));
        FPI_TRY(measure_lists(table, &elements, block, &are_even));
        start = block->rows > 0 ? (size_t)offset_at(block, 0) : 0;
    }
    block->width = fpi_min(block->length, FPI_MAX_WIDTH + 1) * elements.width;
    block->width = fpi_min(block->width, FPI_MAX_WIDTH + 1);
    const bool is_packed =
        elements.row_stride > 0 && elements.data != NULL &&
        (size_t)elements.row_stride == elements.width * fpi_type_size(elements.type);
    if (!are_even || !fpi_block_is_plain(&elements) || elements.validity != NULL || !is_packed) {
        return fpi_table_nest(table, &elements, block);
    }
    /* They are a matrix. */
    block->form = FPI_FORM_TYPED;
    block->type = elements.type;
    block->data = elements.data + (ptrdiff_t)start * elements.row_stride;
    block->row_stride = (ptrdiff_t)block->length * elements.row_stride;
    block->column_stride = (ptrdiff_t)fpi_type_size(elements.type);
    return FWDPROP_OK;
}

static fp_status read_numbers(fp_table *table, slice from, fp_type type, fpi_block *block) {
    FPI_TRY(set_items(from, FPI_FORM_TYPED, type, fpi_type_size(type), block));
    if (from.schema->dictionary == NULL) {
        return FWDPROP_OK;
    }
    fpi_block entries;
    FPI_TRY(read_whole(table, from.schema->dictionary, from.array->dictionary, from.depth + 1,
                       &entries));
    return fpi_is_integer_type(type) && entries.width == 1
               ? fpi_table_nest(table, &entries, block)
               : DAMAGED("a dictionary needs integer indices, and one value in each entry");
}

static fp_status read_block(fp_table *table, slice from, fpi_block *block) {
    static const char LETTERS[] = "fgecsilCSIL";
    static const fp_type TYPES[] = {FWDPROP_FLOAT32, FWDPROP_FLOAT64, FWDPROP_FLOAT16,
                                    FWDPROP_INT8,    FWDPROP_INT16,   FWDPROP_INT32,
                                    FWDPROP_INT64,   FWDPROP_UINT8,   FWDPROP_UINT16,
                                    FWDPROP_UINT32,  FWDPROP_UINT64};
    static const double missing = NAN;
    FPI_TRY(check_slice(from));
    *block = block_of(from);
    const char *format = from.schema->format;
    const char *letter = format[0] != '\0' && format[1] == '\0' ? strchr(LETTERS, format[0]) : NULL;
    if (letter != NULL) {
        return read_numbers(table, from, TYPES[letter - LETTERS], block);
    }
    if (has_format(from, "n")) {
        *block = (fpi_block){
            .type = FWDPROP_FLOAT64, .rows = from.rows, .width = 1, .data = (const char *)&missing};
        return FWDPROP_OK;
    }
    if (has_format(from, "b")) {
        return set_items(from, FPI_FORM_BITS, FWDPROP_BOOL, 0, block);
    }
    if (has_format(from, "u") || has_format(from, "U")) {
        return read_offset_text(from, block);
    }
    if (has_format(from, "vu")) {
        return read_view_text(from, block);
    }
    if (strncmp(format, "d:", 2) == 0) {
        return read_decimals(from, block);
    }
    if (has_format(from, "+l") || has_format(from, "+L") || strncmp(format, "+w:", 3) == 0) {
        return read_lists(table, from, block);
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                    format[0] == 't'
                        ? "it holds dates or times (the Arrow format \"%.32s\"); cast them to "
                          "numbers in the unit that the model was trained on"
                        : "the Arrow format \"%.32s\" is not one of numbers, text or lists of them",
                    format);
}

static fp_status add_slice(fp_table *table, slice from, const size_t *field);

static fp_status add_field(fp_table *table, slice from, size_t field) {
    const fpi_block rows = block_of(from);
    for (size_t row = 0; row < from.rows && rows.validity != NULL; row++) {
        if (!fpi_bit_at(rows.validity, rows.first_bit + row)) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "row %zu of the struct is null as a whole; only its fields may be",
                            table->first_row_number + row);
        }
    }
    const struct ArrowSchema *schema = from.schema->children[field];
    const fp_status status = add_slice(
        table,
        (slice){schema, from.array->children[field], rows.first_bit, from.rows, from.depth + 1},
        NULL);
    if (status != FWDPROP_OK && schema != NULL && schema->name != NULL) {
        fpi_error_prefix("column \"%.80s\"", schema->name);
    }
    return status;
}

static fp_status add_slice(fp_table *table, slice from, const size_t *field) {
    FPI_TRY(check_slice(from));
    const bool is_struct = has_format(from, "+s");
    if (field != NULL) {
        return is_struct && *field < (size_t)from.array->n_children
                   ? add_field(table, from, *field)
                   : FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the Arrow array has no field %zu", *field);
    }
    if (is_struct) {
        for (size_t i = 0; i < (size_t)from.array->n_children; i++) {
            FPI_TRY(add_field(table, from, i));
        }
        return FWDPROP_OK;
    }
    fpi_block block;
    FPI_TRY(read_block(table, from, &block));
    return fpi_table_append(table, &block);
}

// NOLINTEND(misc-no-recursion)

fp_status fpi_table_add_arrow(fp_table *table, const struct ArrowSchema *schema,
                              const struct ArrowArray *array, size_t first_row,
                              const size_t *field) {
    return add_slice(table, (slice){schema, array, first_row, table->rows, 0}, field);
}
