#include "commands/commands.h"

#include "commands/stages.h"
#include "read/input.h"
#include "report.h"
#include "write/progress.h"

#include <stdlib.h>
#include <string.h>

/* Appends a batch to the rows shown. Once they are full, the second half slides along. */
static void keep_ends(stages *pass, const batch *rows) {
    const size_t width = stages_width(pass, 0);
    const size_t row_size = width * sizeof(float);
    const size_t room = pass->limit - pass->rows;
    const size_t taken = rows->rows < room ? rows->rows : room;
    memcpy(pass->a[0] + pass->rows * width, rows->x, taken * row_size);
    pass->rows += taken;
    pass->total_rows += rows->rows;

    const size_t tail_rows = pass->limit - pass->limit / 2;
    const size_t fresh = rows->rows - taken < tail_rows ? rows->rows - taken : tail_rows;
    float *tail = pass->a[0] + pass->limit / 2 * width;
    memmove(tail, tail + fresh * width, (tail_rows - fresh) * row_size);
    memcpy(tail + (tail_rows - fresh) * width, rows->x + (rows->rows - fresh) * width,
           fresh * row_size);
}

static bool read_rows(stages *pass, const arguments *parsed) {
    input in;
    bool ok = input_open(&in, parsed->input_path, &parsed->request, rows_per_batch(pass->net));
    progress bar = progress_start(in.from.seekable);
    while (ok && (ok = input_read(&in)) && in.rows.rows > 0) {
        keep_ends(pass, &in.rows);
        progress_update(&bar, pass->total_rows, input_fraction(&in));
    }
    progress_clear(&bar);
    if (ok) {
        input_print_notes(&in);
    }
    input_close(&in);
    return ok;
}

static bool run_pass(stages *pass) {
    for (size_t value = 1; value <= pass->steps; value++) {
        pass->z[value] = allocate(pass->rows * stages_width(pass, value), sizeof(float));
        pass->a[value] = allocate(pass->rows * stages_width(pass, value), sizeof(float));
    }
    pass->classes = allocate(pass->rows * pass->class_width, sizeof *pass->classes);
    TRY(report_status(
        fp_forward_trace(pass->net, pass->a[0], pass->rows, pass->z + 1, pass->a + 1)));
    return pass->class_width == 0 ||
           report_status(fp_classify(pass->net, NULL, pass->a[0], (ptrdiff_t)stages_width(pass, 0),
                                     1, pass->rows, NULL, pass->classes));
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
    pass.z[0] = pass.a[0] = allocate(pass.limit * fp_network_input_width(net), sizeof(float));
    const bool ok = read_rows(&pass, parsed) && run_pass(&pass);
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
    free(pass.classes);
    return ok;
}
