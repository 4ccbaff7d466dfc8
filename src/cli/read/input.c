#include "read/input.h"

#include "report.h"

#include <stdlib.h>
#include <string.h>

static bool name_failure(const input *in) {
    report_prefix(in->name);
    return false;
}

static bool open_reader(input *in, const input_request *request, size_t capacity) {
    in->rows.capacity = capacity;
    in->rows.x = allocate(capacity * request->width, sizeof(float));
    int first = -1;
    TRY(source_peek(&in->from, &first));
    in->is_npy = first == NPY_FIRST_BYTE; /* no UTF-8 text starts so */
    return in->is_npy ? npy_open(&in->npy, &in->from, request)
                      : table_open(&in->table, &in->from, request);
}

bool input_open(input *in, const char *path, const input_request *request, size_t capacity) {
    *in = (input){.name = strcmp(path, "-") == 0 ? "standard input" : path};
    return (source_open(&in->from, path) && open_reader(in, request, capacity)) || name_failure(in);
}

bool input_open_memory(input *in, const void *data, size_t size, const input_request *request,
                       size_t capacity) {
    *in = (input){.name = "memory"};
    source_open_memory(&in->from, data, size);
    return open_reader(in, request, capacity) || name_failure(in);
}

void input_close(input *in) {
    npy_close(&in->npy);
    table_close(&in->table);
    source_close(&in->from);
    span_list_free(&in->rows.kept);
    free(in->rows.x);
}

bool input_read(input *in) {
    in->rows.rows = 0;
    span_list_clear(&in->rows.kept);
    return (in->is_npy ? npy_read(&in->npy, &in->rows) : table_read(&in->table, &in->rows)) ||
           name_failure(in);
}

const column_map *input_columns(const input *in) {
    return in->is_npy ? &in->npy.map : &in->table.map;
}

span input_column_name(const input *in, size_t column) {
    const table_dialect *dialect = &in->table.dialect;
    return dialect->header_line > 0 ? span_list_at(&dialect->header.cells, column) : span_of("");
}

double input_fraction(const input *in) {
    const uint64_t done = in->is_npy ? in->npy.rows_read : in->from.position.offset;
    const uint64_t total = in->is_npy ? in->npy.rows : in->from.size;
    return total > 0 && done <= total ? (double)done / (double)total : -1;
}

void input_print_notes(const input *in) {
    if (!in->is_npy) {
        table_print_notes(&in->table, in->name);
    }
}
