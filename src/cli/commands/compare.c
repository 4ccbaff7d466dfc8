#include "commands/commands.h"

#include "read/input.h"
#include "report.h"

#include <inttypes.h>
#include <math.h>

/* Each precision runs these rows several times, and they stay in memory. */
enum { COMPARED_BYTES = 64 << 20 };

static const char *const precisions[] = {"float32", "int16", "int8"};
enum { PRECISIONS = sizeof precisions / sizeof *precisions };

typedef struct {
    double seconds;
    double worst_error;
    double rms_error;
    double changed_classes;
} comparison;

static void print_comparisons(const comparison *found) {
    const bool has_classes = !isnan(found->changed_classes);
    printf("Precision   Time (ms)  Speed-up  Worst error  Relative RMS error%s\n",
           has_classes ? "  Changed classes" : "");
    for (size_t i = 0; i < PRECISIONS; i++) {
        printf("%-9s  %10.4g  %8.2f  %11.3g  %18.3g", precisions[i], found[i].seconds * 1e3,
               found[0].seconds / found[i].seconds, found[i].worst_error, found[i].rms_error);
        if (has_classes) {
            printf("  %14.3g%%", found[i].changed_classes * 100);
        }
        printf("\n");
    }
}

static bool compare(const fp_network *net, input *in) {
    TRY(input_read(in));
    const size_t rows = in->rows.rows;
    comparison found[PRECISIONS];
    for (size_t i = 0; i < PRECISIONS; i++) {
        TRY(input_check(in, net,
                        fp_table_compare(net, in->rows.table, precisions[i], &found[i].seconds,
                                         &found[i].worst_error, &found[i].rms_error,
                                         &found[i].changed_classes)));
    }
    /* Some doubts about a table are settled only at its end. */
    uint64_t total = 0;
    while (in->rows.rows > 0) {
        total += in->rows.rows;
        TRY(input_read(in));
    }
    printf("Rows: %s%zu", rows < total ? "the first " : "", rows);
    if (rows < total) {
        printf(" of %" PRIu64, total);
    }
    printf("\n\n");
    print_comparisons(found);
    input_print_notes(in);
    return true;
}

bool command_compare(const fp_network *net, const arguments *parsed) {
    input_request request = parsed->request;
    request.fills_batches = true;
    input in;
    const bool ok =
        input_open(&in, parsed->input_path, &request, rows_within(net, COMPARED_BYTES)) &&
        compare(net, &in);
    input_close(&in);
    return ok;
}
