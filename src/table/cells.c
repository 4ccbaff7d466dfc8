#include "table/cells.h"

#include "base/utf8.h"
#include "table/numbers.h"

#include <math.h>

static void set_text(fpi_cell *cell, const char *text, size_t length) {
    cell->kind = FPI_CELL_TEXT;
    cell->text = text;
    cell->length = length;
}

static void read_padded_text(const fpi_block *block, const char *at, fpi_cell *cell) {
    const size_t unit = block->type == FWDPROP_UINT8 ? 1 : sizeof(uint32_t);
    size_t bytes = block->length * unit;
    while (bytes >= sizeof(uint32_t) && memcmp(at + bytes - sizeof(uint32_t), "\0\0\0", 4) == 0) {
        bytes -= sizeof(uint32_t);
    }
    while (unit == 1 && bytes > 0 && at[bytes - 1] == 0) {
        bytes--;
    }
    size_t length = 0;
    for (size_t i = 0; unit > 1 && i < bytes && length <= FPI_MAX_TEXT_BYTES; i += unit) {
        uint32_t code = 0;
        memcpy(&code, at + i, sizeof code);
        length += fpi_write_utf8(code, cell->buffer + length);
    }
    set_text(cell, unit == 1 ? at : cell->buffer, unit == 1 ? bytes : length);
}

static int64_t offset_at(const char *at, bool is_large) {
    int64_t large = 0;
    int32_t small = 0;
    if (is_large) {
        memcpy(&large, at, sizeof large);
    } else {
        memcpy(&small, at, sizeof small);
    }
    return large + small;
}

/* These two give false for a broken cell. */
FPI_ALWAYS_INLINE bool read_offset_text(const fpi_block *block, const char *at, bool is_large,
                                        fpi_text_span *text) {
    const int64_t start = offset_at(at, is_large);
    const int64_t end = offset_at(at + block->row_stride, is_large);
    if (start < 0 || start > end || (uint64_t)end > block->length) {
        return false;
    }
    *text = (fpi_text_span){(const char *)block->contents + start, (size_t)(end - start)};
    return true;
}

/* Short text lies in its view. The list of buffers is followed by one of their sizes. */
FPI_ALWAYS_INLINE bool read_view_text(const fpi_block *block, const char *at, fpi_text_span *text) {
    enum { LONGEST_INLINE = 12 };
    struct {
        int32_t length, prefix, buffer, offset;
    } view;
    memcpy(&view, at, sizeof view);
    const char *const *buffers = block->contents;
    *text = (fpi_text_span){at + sizeof view.length, (size_t)view.length};
    if (view.length <= LONGEST_INLINE) {
        return view.length >= 0;
    }
    if (view.buffer < 0 || (size_t)view.buffer >= block->length || view.offset < 0 ||
        buffers[view.buffer] == NULL ||
        (int64_t)view.offset + view.length >
            offset_at(buffers[block->length] + (size_t)view.buffer * sizeof(int64_t), true)) {
        return false;
    }
    text->start = buffers[view.buffer] + view.offset;
    return true;
}

static void read_typed(const fpi_block *block, const char *at, fpi_cell *cell) {
    if (block->type != FWDPROP_STRING) {
        cell->number = fpi_number_at(block->type, at);
        return;
    }
    const char *text = NULL;
    memcpy((void *)&text, at, sizeof text);
    if (text != NULL) {
        set_text(cell, text, strlen(text));
    }
}

FPI_ALWAYS_INLINE bool is_missing(const fpi_block *block, size_t row, size_t column) {
    return (block->validity != NULL && !fpi_bit_at(block->validity, block->first_bit + row)) ||
           (block->mask != NULL && block->mask[(ptrdiff_t)row * block->mask_row_stride +
                                               (ptrdiff_t)column * block->mask_column_stride] != 0);
}

FPI_ALWAYS_INLINE bool read_texts(const fpi_block block, bool has_views, bool is_large, size_t row,
                                  size_t count, fpi_text_span *texts) {
    const char *at = fpi_block_cell(&block, row, 0);
    for (size_t i = 0; i < count; i++, at += block.row_stride) {
        if (is_missing(&block, row + i, 0)) {
            texts[i] = (fpi_text_span){0};
        } else if (has_views ? !read_view_text(&block, at, &texts[i])
                             : !read_offset_text(&block, at, is_large, &texts[i])) {
            return false;
        }
    }
    return true;
}

bool fpi_cells_read_text(const fpi_block *block, size_t row, size_t count, fpi_text_span *texts) {
    if (block->form != FPI_FORM_OFFSET_TEXT) {
        return block->form == FPI_FORM_VIEW_TEXT &&
               read_texts(*block, true, false, row, count, texts);
    }
    return block->type == FWDPROP_INT64 ? read_texts(*block, false, true, row, count, texts)
                                        : read_texts(*block, false, false, row, count, texts);
}

void fpi_cell_read(const fp_table *table, const fpi_block *block, size_t row, size_t column,
                   fpi_cell *cell) {
    cell->kind = FPI_CELL_NUMBER;
    cell->number = NAN;
    for (; block->inner != 0 && !is_missing(block, row, column);
         block = fpi_table_inner(table, block)) {
        const fpi_block *inner = fpi_table_inner(table, block);
        const bool is_list = block->form == FPI_FORM_LISTS;
        double at = block->data != NULL
                        ? fpi_number_at(block->type, fpi_block_cell(block, row, column))
                        : (double)((block->first_bit + row) * block->length);
        if (is_list) {
            const size_t element = column / inner->width;
            at += (double)element;
        }
        if (at < 0 || at >= (double)inner->rows) {
            cell->kind = at < 0 && !is_list ? FPI_CELL_NUMBER : FPI_CELL_BROKEN;
            return;
        }
        row = (size_t)(int64_t)at;
        column = is_list ? column % inner->width : 0;
    }
    if (is_missing(block, row, column)) {
        return;
    }
    const char *at = fpi_block_cell(block, row, column);
    switch (block->form) {
    case FPI_FORM_TYPED:
        read_typed(block, at, cell);
        break;
    case FPI_FORM_BITS:
        cell->number = fpi_bit_at((const uint8_t *)block->data, block->first_bit + row);
        break;
    case FPI_FORM_DECIMALS:
        fpi_convert_decimals(block, at, 1, &cell->number);
        break;
    case FPI_FORM_PADDED_TEXT:
        read_padded_text(block, at, cell);
        break;
    case FPI_FORM_OFFSET_TEXT:
    case FPI_FORM_VIEW_TEXT: {
        fpi_text_span text;
        cell->kind = FPI_CELL_BROKEN;
        if (fpi_cells_read_text(block, row, 1, &text)) {
            set_text(cell, text.start, text.length);
        }
        break;
    }
    case FPI_FORM_LISTS: /* these have inner blocks */
    case FPI_FORM_SPARSE:
        break;
    }
}
