#include "commands/commands.h"

#include "commands/stages.h"
#include "read/input.h"
#include "report.h"
#include "write/progress.h"

#include <stdlib.h>
#include <string.h>

static void note_inputs(stages *pass, const input *in, size_t row, size_t place) {
    const size_t width = stages_width(pass, 0);
    for (size_t i = 0; i < width; i++) {
        double number = 0;
        const char *text = input_value(in, row, i, &number);
        pass->a[0][place * width + i] = (float)number;
        pass->given[place * width + i] =
            text != NULL ? stages_text(text) : stages_number(pass, number);
    }
}

/* Makes `count` rows of the batch, from `first` on, those shown from `place` on. */
static bool trace_rows(stages *pass, const input *in, size_t first, size_t count, size_t place) {
    for (size_t r = 0; r < count; r++) {
        note_inputs(pass, in, first + r, place + r);
    }
    float **z = allocate(2 * pass->steps, sizeof *z);
    float **a = z + pass->steps;
    for (size_t step = 0; step < pass->steps; step++) {
        z[step] = pass->z[step + 1] + place * stages_width(pass, step + 1);
        a[step] = pass->a[step + 1] + place * stages_width(pass, step + 1);
    }
    const fp_table *table = in->rows.table;
    fp_status status = fp_table_trace(pass->net, table, first, count, z, a);
    free(z);
    if (status == FWDPROP_OK && pass->class_width > 0) {
        status = fp_table_forward(pass->net, NULL, table, first, count, FWDPROP_FLOAT32, NULL,
                                  pass->classes + place * pass->class_width);
    }
    return input_check(in, pass->net, status);
}

/* Drops the first `count` rows of the second half. */
static void slide(const stages *pass, void *rows, size_t row_size, size_t count) {
    char *tail = (char *)rows + pass->limit / 2 * row_size;
    memmove(tail, tail + count * row_size, (pass->limit - pass->limit / 2 - count) * row_size);
}

/* Appends a batch to the rows shown. Once they are full, the second half slides along. */
static bool keep_ends(stages *pass, const input *in) {
    const size_t rows = in->rows.rows;
    const size_t room = pass->limit - pass->rows;
    const size_t taken = rows < room ? rows : room;
    TRY(trace_rows(pass, in, 0, taken, pass->rows));
    pass->rows += taken;
    pass->total_rows += rows;

    const size_t tail_rows = pass->limit - pass->limit / 2;
    const size_t fresh = rows - taken < tail_rows ? rows - taken : tail_rows;
    if (fresh == 0) {
        return true;
    }
    for (size_t value = 0; value <= pass->steps; value++) {
        slide(pass, pass->a[value], stages_width(pass, value) * sizeof(float), fresh);
        if (value > 0) {
            slide(pass, pass->z[value], stages_width(pass, value) * sizeof(float), fresh);
        }
    }
    slide(pass, pass->given, stages_width(pass, 0) * sizeof *pass->given, fresh);
    slide(pass, pass->classes, pass->class_width * sizeof *pass->classes, fresh);
    return trace_rows(pass, in, rows - fresh, fresh, pass->limit - fresh);
}

static bool read_rows(stages *pass, const arguments *parsed) {
    input in;
    bool ok =
        input_open(&in, parsed->input_path, &parsed->request, rows_within(pass->net, BATCH_BYTES));
    progress bar = progress_start(in.from.never_waits);
    while (ok && (ok = input_read(&in)) && in.rows.rows > 0) {
        ok = keep_ends(pass, &in);
        progress_update(&bar, pass->total_rows, input_fraction(&in));
    }
    progress_clear(&bar);
    if (ok) {
        input_print_notes(&in);
    }
    input_close(&in);
    return ok;
}

bool command_trace(const fp_network *net, const arguments *parsed) {
    const size_t steps = fp_network_step_count(net);
    stages pass = {.net = net,
                   .steps = steps,
                   .z = allocate(steps + 1, sizeof *pass.z),
                   .a = allocate(steps + 1, sizeof *pass.a),
                   .class_width =
                       fp_network_decision_is_known(net) ? fp_network_prediction_width(net) : 0,
                   .digits = parsed->digits > 0 ? (int)parsed->digits
                             : parsed->units    ? 6
                                                : 4,
                   .limit = parsed->limit};
    for (size_t value = 0; value <= steps; value++) {
        const size_t count = pass.limit * stages_width(&pass, value);
        pass.a[value] = allocate(count, sizeof(float));
        pass.z[value] = value > 0 ? allocate(count, sizeof(float)) : pass.a[0];
    }
    pass.given = allocate(pass.limit * stages_width(&pass, 0), sizeof *pass.given);
    pass.classes = allocate(pass.limit * pass.class_width, sizeof *pass.classes);
    const bool ok = read_rows(&pass, parsed);
    if (ok) {
        (parsed->dot ? print_dot : parsed->units ? print_units : print_matrices)(&pass);
    }
    pass.z[0] = NULL;
    for (size_t value = 0; value <= steps; value++) {
        free(pass.z[value]);
        free(pass.a[value]);
    }
    free(pass.z);
    free(pass.a);
    free(pass.given);
    free(pass.classes);
    return ok;
}
