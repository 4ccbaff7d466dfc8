#include "read/values.h"

#include "read/cells.h"
#include "report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

table_values values_make(const input_request *request, size_t capacity) {
    const size_t cells = capacity * request->width;
    return (table_values){.request = request,
                          .numbers = allocate(cells, sizeof(double)),
                          .texts =
                              allocate(request->features.texts > 0 ? cells : 0, sizeof(char *)),
                          .lines = allocate(capacity, sizeof(uint64_t))};
}

void values_clear(table_values *values) {
    for (size_t at = 0; at < values->copies.length; at += sizeof(char *)) {
        char *copy = NULL;
        memcpy(&copy, values->copies.text + at, sizeof copy);
        free(copy);
    }
    values->copies.length = values->copied_bytes = 0;
}

void values_free(table_values *values) {
    values_clear(values);
    free(values->copies.text);
    free(values->numbers);
    free(values->texts);
    free(values->lines);
}

static const char *keep_copy(table_values *values, span cell) {
    char *copy = memcpy(allocate(cell.length + 1, 1), cell.text, cell.length);
    buffer_append(&values->copies, (span){(const char *)&copy, sizeof copy});
    values->copied_bytes += cell.length;
    return copy;
}

bool values_set_word(table_values *values, size_t row, size_t slot, span cell) {
    const feature *input = &values->request->features.items[slot];
    const size_t index = row * values->request->width + slot;
    if (input->kind != FEATURE_TEXT) {
        return feature_read_word(input, cell, &values->numbers[index]);
    }
    /* "NA" may be a category, but "" is one only for want of a way to say missing. */
    const bool is_empty = span_trimmed(cell).length == 0;
    const char *text = is_empty && input->is_imputed ? NULL : feature_find_category(input, cell);
    if (text == NULL && !(input->is_imputed && cell_is_missing(cell))) {
        TRY(!is_empty && !span_has(cell, '\0'));
        text = keep_copy(values, cell);
    }
    values->texts[index] = text;
    values->numbers[index] = NAN;
    return true;
}

bool values_describe(const table_values *values, size_t rows, fp_table *table) {
    const size_t width = values->request->width;
    const feature *inputs = values->request->features.items;
    TRY(report_status(fp_table_reset(table, rows)));
    for (size_t first = 0, end = 0; first < width; first = end) {
        const bool is_text = inputs[first].kind == FEATURE_TEXT;
        while (end < width && (inputs[end].kind == FEATURE_TEXT) == is_text) {
            end++;
        }
        const ptrdiff_t size = is_text ? sizeof *values->texts : sizeof *values->numbers;
        const void *data = is_text ? (void *)(values->texts + first) : values->numbers + first;
        TRY(report_status(fp_table_add_columns(table, is_text ? FWDPROP_STRING : FWDPROP_FLOAT64,
                                               data, end - first, (ptrdiff_t)width * size, size)));
    }
    return true;
}
