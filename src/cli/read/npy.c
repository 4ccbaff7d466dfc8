#include "read/npy.h"

#include "base/floats.h"
#include "numbers.h"
#include "read/cells.h"
#include "read/record.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { KEPT_CELLS = 1 << 17 };

static bool check_size(const npy_reader *npy) {
    const uint64_t expected = npy->header.items * npy->header.item_size;
    const uint64_t found = npy->from->size - npy->data_offset;
    return !npy->from->seekable || found == expected ||
           FAIL("the file %s: its shape needs %" PRIu64 " bytes of data, but it has %" PRIu64,
                found < expected ? "is cut short" : "goes on after the array", expected, found);
}

static bool refuse_shape(const npy_header *header) {
    char shape[NPY_DIMENSION_LIMIT * NUMBER_TEXT_SIZE] = "shape (";
    size_t used = strlen(shape);
    for (size_t d = 0; d < header->dimensions; d++) {
        used += (size_t)snprintf(shape + used, NUMBER_TEXT_SIZE, "%s%" PRIu64, d > 0 ? ", " : "",
                                 header->shape[d]);
    }
    memcpy(shape + used, ")", 2);
    report_prefix(shape);
    return false;
}

bool npy_open(npy_reader *npy, source *from, const input_request *request) {
    *npy = (npy_reader){.from = from, .width = request->width};
    npy_header *header = &npy->header;
    TRY(request->skip == 0 || FAIL("--skip is for text tables, and this is a .npy array"));
    TRY(npy_header_read(header, from));
    header->fortran_order &= header->dimensions >= 2;

    /* A vector is one row, unless the model takes a single column. */
    const bool one_row = header->dimensions == 0 || (header->dimensions == 1 && npy->width > 1);
    npy->rows = one_row ? 1 : header->shape[0];
    uint64_t columns = 1;
    for (size_t d = one_row ? 0 : 1; d < header->dimensions; d++) {
        columns *= header->shape[d];
    }
    if (columns > RECORD_COLUMN_LIMIT) {
        report_set("the rows are past the limit of %d columns", RECORD_COLUMN_LIMIT);
        return refuse_shape(header);
    }
    npy->columns = (size_t)columns;
    TRY(columns_map(&npy->map, request, NULL, npy->columns) || refuse_shape(header));
    TRY(!header->fortran_order || source_make_seekable(from));
    npy->data_offset = from->position.offset;
    return check_size(npy);
}

/* Where a Fortran-ordered array keeps `column` of its flattened rows. */
static uint64_t fortran_column(const npy_header *header, uint64_t column) {
    uint64_t stored = 0;
    for (size_t d = header->dimensions - 1; d > 0; d--) {
        stored = stored * header->shape[d] + column % header->shape[d];
        column /= header->shape[d];
    }
    return stored;
}

static void swap_bytes(char *items, size_t count, size_t size) {
    for (char *item = items; item < items + count * size; item += size) {
        for (size_t i = 0; i < size / 2; i++) {
            const char byte = item[i];
            item[i] = item[size - 1 - i];
            item[size - 1 - i] = byte;
        }
    }
}

/* The next `rows` rows, in the array's order but this machine's byte order. */
static bool read_items(npy_reader *npy, size_t rows, char *items) {
    const npy_header *header = &npy->header;
    const size_t size = header->item_size;
    TRY(header->fortran_order || source_read(npy->from, items, rows * npy->columns * size));
    for (size_t c = 0; header->fortran_order && c < npy->columns; c++) {
        const uint64_t first = fortran_column(header, c) * npy->rows + npy->rows_read;
        TRY(source_read_at(npy->from, npy->data_offset + first * size, items + c * rows * size,
                           rows * size));
    }
    if (header->swapped) {
        swap_bytes(items, rows * npy->columns, size);
    }
    return true;
}

static const char *item_at(const npy_reader *npy, size_t row, size_t column) {
    return npy->items.text + row * npy->row_stride + column * npy->column_stride;
}

/* Inputs that are neighbours in the array go to the library together. */
static bool describe(const npy_reader *npy, const batch *out) {
    const size_t *inputs = npy->map.inputs;
    TRY(report_status(fp_table_reset(out->table, out->rows)));
    for (size_t first = 0, end = 0; first < npy->width; first = end) {
        while (end < npy->width && inputs[end] == inputs[first] + (end - first)) {
            end++;
        }
        TRY(report_status(fp_table_add_columns(
            out->table, npy->header.type, item_at(npy, 0, inputs[first]), end - first,
            (ptrdiff_t)npy->row_stride, (ptrdiff_t)npy->column_stride)));
    }
    return true;
}

static bool check_range(const npy_reader *npy, size_t rows) {
    const double *items = (const void *)npy->items.text;
    /* A first look, in a form that compilers vectorise. */
    int unfit = 0;
    for (size_t i = 0; i < rows * npy->columns; i++) {
        unfit |= fabsf((float)items[i]) == INFINITY;
    }
    for (size_t r = 0; unfit && r < rows; r++) {
        for (size_t i = 0; i < npy->width; i++) {
            const size_t column = npy->map.inputs[i];
            const double item = *(const double *)(const void *)item_at(npy, r, column);
            TRY(number_fits_float(item) || !isfinite(item) ||
                FAIL("row %" PRIu64 ", column %zu: %g is too large for float32",
                     npy->rows_read + r + 1, column + 1, item));
        }
    }
    return true;
}

/* In its own precision: an id may not fit a float. */
static span format_item(const npy_header *header, const void *item, char *text) {
    const size_t size = header->item_size;
    uint64_t bits = 0;
    memcpy(&bits, item, size);
    if (header->kind == 'f') {
        const char *end = size == sizeof(double) ? number_format_double(text, *(const double *)item)
                          : size == sizeof(float)
                              ? number_format_float(text, *(const float *)item)
                              : number_format_float(text, fpi_float_from_half((uint32_t)bits));
        return (span){text, (size_t)(end - text)};
    }
    const uint64_t sign = (uint64_t)1 << (8 * size - 1);
    const bool negative = header->kind == 'i' && bits >= sign;
    (void)snprintf(text, NUMBER_TEXT_SIZE, "%s%" PRIu64, negative ? "-" : "",
                   negative ? 2 * sign - bits : bits);
    return span_of(text);
}

double npy_number(const npy_reader *npy, size_t row, size_t slot) {
    char text[NUMBER_TEXT_SIZE];
    double number = 0;
    char mark = 0;
    const char *item = item_at(npy, row, npy->map.inputs[slot]);
    (void)cell_parse(format_item(&npy->header, item, text), &number, &mark);
    return number;
}

static size_t at_most(uint64_t count, size_t limit) {
    return count < limit ? (size_t)count : limit;
}

bool npy_read(npy_reader *npy, batch *out) {
    if (npy->rows_read == npy->rows) {
        span rest = {0};
        TRY(npy->from->seekable || source_peek(npy->from, &rest));
        return rest.length == 0 || FAIL("the file goes on after the array");
    }
    const npy_header *header = &npy->header;
    const size_t size = header->item_size;
    const size_t row_size = npy->columns * size;
    out->rows = at_most(npy->rows - npy->rows_read, out->capacity);
    /* Items may be wider than floats, and other columns may lie beside the inputs. */
    out->rows = at_most(out->rows, out->capacity * (npy->width + 1) * sizeof(float) / row_size + 1);
    if (npy->map.kept_count > 0) {
        out->rows = at_most(out->rows, KEPT_CELLS / npy->map.kept_count + 1);
    }
    npy->row_stride = header->fortran_order ? size : row_size;
    npy->column_stride = header->fortran_order ? out->rows * size : size;
    TRY(read_items(npy, out->rows, buffer_reserve(&npy->items, out->rows * row_size)));
    TRY(header->type != FWDPROP_FLOAT64 || check_range(npy, out->rows));
    for (size_t r = 0; r < out->rows; r++) {
        for (size_t i = 0; i < npy->map.kept_count; i++) {
            char text[NUMBER_TEXT_SIZE];
            span_list_append(&out->kept,
                             format_item(header, item_at(npy, r, npy->map.kept[i]), text));
        }
    }
    npy->rows_read += out->rows;
    return describe(npy, out);
}

void npy_close(npy_reader *npy) {
    columns_free(&npy->map);
    free(npy->items.text);
}
