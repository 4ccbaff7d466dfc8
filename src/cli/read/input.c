#include "read/input.h"

#include "report.h"

#include <inttypes.h>
#include <string.h>

static bool name_failure(const input *in) {
    report_prefix(in->name);
    return false;
}

/* After its signature comes the start of a Thrift structure, which tells it from a header. */
static bool check_not_parquet(span start) {
    return !span_starts_with(start, "PAR1\x15") ||
           FAIL("this is a Parquet file, which the tool does not read; score it in Python, with "
                "fwdprop.load(MODEL)(pandas.read_parquet(FILE)), or convert it to CSV");
}

static bool open_reader(input *in, const input_request *request, size_t capacity) {
    in->rows.capacity = capacity;
    span start;
    TRY(report_status(fp_table_create(0, &in->rows.table)) && source_peek(&in->from, &start) &&
        check_not_parquet(start));
    /* No UTF-8 text starts so. */
    in->is_npy = start.length > 0 && (unsigned char)start.text[0] == NPY_FIRST_BYTE;
    return in->is_npy ? npy_open(&in->npy, &in->from, request)
                      : table_open(&in->table, &in->from, request, capacity);
}

bool input_open(input *in, const char *path, const input_request *request, size_t capacity) {
    *in = (input){.name = strcmp(path, "-") == 0 ? "standard input" : path};
    return (source_open(&in->from, path) && open_reader(in, request, capacity)) || name_failure(in);
}

bool input_open_memory(input *in, const void *data, size_t size, const input_request *request,
                       size_t capacity) {
    *in = (input){.name = "memory"};
    return (source_open_memory(&in->from, data, size) && open_reader(in, request, capacity)) ||
           name_failure(in);
}

void input_close(input *in) {
    npy_close(&in->npy);
    table_close(&in->table);
    source_close(&in->from);
    span_list_free(&in->rows.kept);
    fp_table_free(in->rows.table);
}

bool input_read(input *in) {
    batch *rows = &in->rows;
    in->rows_before += rows->rows;
    rows->rows = 0;
    span_list_clear(&rows->kept);
    TRY(report_status(fp_table_reset(rows->table, 0)));
    TRY((in->is_npy ? npy_read(&in->npy, rows) : table_read(&in->table, rows)) || name_failure(in));
    return report_status(fp_table_set_first_row_number(rows->table, (size_t)in->rows_before + 1));
}

static bool refuses(const fp_network *net, const batch *rows, size_t first, size_t end) {
    return fp_table_forward(net, NULL, rows->table, first, end - first, FWDPROP_FLOAT32, NULL,
                            NULL) == FWDPROP_ERROR_ARGUMENT;
}

/* The library gives the row only in words. */
static void name_refused_line(const input *in, const fp_network *net) {
    size_t first = 0;
    for (size_t end = in->rows.rows; end - first > 1;) {
        const size_t middle = first + (end - first) / 2;
        if (refuses(net, &in->rows, first, middle)) {
            end = middle;
        } else {
            first = middle;
        }
    }
    if (in->rows.rows > 0 && refuses(net, &in->rows, first, first + 1)) {
        report_set("line %" PRIu64 ": %s", in->table.values.lines[first], fp_last_error());
    }
}

bool input_check(const input *in, const fp_network *net, fp_status status) {
    if (report_status(status)) {
        return true;
    }
    if (!in->is_npy) {
        name_refused_line(in, net);
    }
    return name_failure(in);
}

const char *input_value(const input *in, size_t row, size_t slot, double *number) {
    if (in->is_npy) {
        *number = npy_number(&in->npy, row, slot);
        return NULL;
    }
    const table_values *values = &in->table.values;
    const size_t index = row * values->request->width + slot;
    *number = values->numbers[index];
    return values->request->features.items[slot].kind == FEATURE_TEXT ? values->texts[index] : NULL;
}

const column_map *input_columns(const input *in) {
    return in->is_npy ? &in->npy.map : &in->table.map;
}

span input_column_name(const input *in, size_t column) {
    const table_dialect *dialect = &in->table.dialect;
    return dialect->header_line > 0 ? span_list_at(&dialect->header.cells, column) : span_of("");
}

double input_fraction(const input *in) {
    return in->is_npy && in->npy.rows > 0 ? (double)in->npy.rows_read / (double)in->npy.rows
                                          : source_fraction(&in->from);
}

void input_print_notes(const input *in) {
    if (!in->is_npy) {
        table_print_notes(&in->table, in->name);
    }
}
