#include "commands/commands.h"

#include "platform/program.h"
#include "report.h"
#include "write/csv_writer.h"
#include "write/npy_writer.h"
#include "write/progress.h"

#include <stdlib.h>

typedef struct {
    const arguments *parsed;
    const fp_network *runner; /* the model, or the network of its Jacobian */
    input in;
    destination to;
    bool as_npy;
    npy_writer npy;
    csv_writer csv;
    results answers;
    float *y;
    int64_t *classes;
    progress bar;
} job;

size_t rows_within(const fp_network *net, size_t bytes) {
    const size_t row_bytes =
        (fp_network_input_width(net) + fp_network_output_width(net)) * sizeof(float);
    size_t rows = bytes / row_bytes;
    /* With a huge network, a batch should still take about a second, so that progress shows. */
    const size_t affordable = (size_t)(2e10 / (double)(fp_network_operation_count(net) + 1)) + 256;
    rows = rows < affordable ? rows : affordable;
    return rows >= 64 ? rows / 64 * 64 : rows > 0 ? rows : 1;
}

const char *why_no_classes(const fp_network *net) {
    if (fp_network_decision_is_known(net)) {
        return "this model is a regressor; if it is a classifier, pass --decision";
    }
    (void)fp_predict(net, NULL, 0, NULL);
    return fp_last_error();
}

static bool name_output_failure(const job *work) {
    report_prefix(work->to.name);
    return false;
}

static bool start_output(job *work) {
    const arguments *parsed = work->parsed;
    TRY(destination_open(&work->to, parsed->output_path, parsed->model_path,
                         work->in.from.descriptor));
    if (work->as_npy) {
        return npy_writer_open(&work->npy, &work->to, &work->answers);
    }
    work->csv.descriptor = work->to.descriptor;
    work->csv.delimiter = path_ends_with(parsed->output_path, ".tsv") ? '\t' : ',';
    return !parsed->write_header || csv_writer_header(&work->csv, &work->answers, &work->in);
}

static bool score_batch(job *work) {
    const results *answers = &work->answers;
    const batch *rows = &work->in.rows;
    const fp_network *net = work->runner;
    TRY(input_check(&work->in, net,
                    fp_table_forward(net, NULL, rows->table, 0, rows->rows, FWDPROP_FLOAT32,
                                     results_y_width(answers) > 0 ? work->y : NULL,
                                     answers->class_width > 0 ? work->classes : NULL)));
    return (work->as_npy ? npy_writer_rows(&work->npy, answers)
                         : csv_writer_rows(&work->csv, answers)) ||
           name_output_failure(work);
}

static bool score_all(job *work) {
    work->answers.rows = &work->in.rows;
    work->answers.kept_width = input_columns(&work->in)->kept_count;
    TRY(start_output(work) || name_output_failure(work));
    /* Rows that scroll by on a terminal are their own progress. */
    work->bar = progress_start(!work->parsed->quiet && !fpi_is_terminal(work->to.descriptor) &&
                               !fpi_is_terminal(work->in.from.descriptor));
    for (uint64_t done = 0;;) {
        TRY(input_read(&work->in));
        if (work->in.rows.rows == 0) {
            break;
        }
        TRY(score_batch(work));
        done += work->in.rows.rows;
        progress_update(&work->bar, done, input_fraction(&work->in));
    }
    TRY(!work->as_npy || npy_writer_finish(&work->npy, &work->answers) ||
        name_output_failure(work));
    return destination_commit(&work->to) || name_output_failure(work);
}

static bool run_with(const fp_network *net, const fp_network *runner, const arguments *parsed) {
    const size_t class_width = parsed->labels ? fp_network_prediction_width(net) : 0;
    TRY(!parsed->labels || class_width > 0 || FAIL("--labels: %s", why_no_classes(net)));
    const size_t capacity = rows_within(runner, BATCH_BYTES);
    const size_t width = fp_network_output_width(net);
    job work = {.parsed = parsed,
                .runner = runner,
                .to = {.descriptor = -1},
                .as_npy = path_ends_with(parsed->output_path, ".npy"),
                .npy = {.scratch = -1},
                .y = allocate(capacity * fp_network_output_width(runner), sizeof(float)),
                .classes = allocate(capacity * class_width, sizeof(int64_t))};
    work.answers = (results){
        .net = net,
        .classes = work.classes,
        .class_width = class_width,
        .y = work.y,
        .score_width = !(parsed->labels || parsed->jacobian) || parsed->scores ? width : 0,
        .jacobian_width = parsed->jacobian ? width * fp_network_input_width(net) : 0};

    const bool ok =
        input_open(&work.in, parsed->input_path, &parsed->request, capacity) && score_all(&work);
    progress_clear(&work.bar);
    if (ok) {
        input_print_notes(&work.in);
    }
    npy_writer_close(&work.npy);
    destination_close(&work.to);
    input_close(&work.in);
    free(work.csv.pending.text);
    free(work.classes);
    free(work.y);
    return ok;
}

bool command_run(const fp_network *net, const arguments *parsed) {
    fp_network *derived = NULL;
    const unsigned flags = parsed->scores ? 0 : FWDPROP_DERIVE_WITHOUT_VALUE;
    TRY(!parsed->jacobian ||
        fp_network_derive(net, FWDPROP_JACOBIAN, NULL, 0, flags, &derived) == FWDPROP_OK ||
        FAIL("--jacobian: %s", fp_last_error()));
    const bool ok = run_with(net, derived != NULL ? derived : net, parsed);
    fp_network_free(derived);
    return ok;
}
