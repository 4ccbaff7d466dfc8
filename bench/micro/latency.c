/* The spread of single calls with a workspace, and what class prediction adds to a call. */
#include "support/harness.h"

#include <stdlib.h>

enum { SAMPLES = 20000, INPUTS = 64 };

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorted times, each with one reading of the clock in it. The input changes from call to call. */
static const double *sample_one_row(forward_call call) {
    static double seconds[SAMPLES];
    const size_t width = fp_network_input_width(call.net);
    float *x = new_floats(INPUTS * width, 1);
    fp_workspace *workspace = NULL;
    must_succeed(fp_workspace_create(call.net, &workspace));
    for (size_t i = 0; i < SAMPLES; i++) {
        const double start = seconds_now();
        must_succeed(
            fp_forward_with_workspace(call.net, workspace, x + i % INPUTS * width, 1, call.y));
        seconds[i] = seconds_now() - start;
    }
    fp_workspace_free(workspace);
    free(x);
    qsort(seconds, SAMPLES, sizeof *seconds, compare_doubles);
    return seconds;
}

static void run_predict(void *context) {
    const forward_call *call = context;
    must_succeed(fp_predict(call->net, call->x, call->rows, (int32_t *)(void *)call->y));
}

static void measure(const bench_arguments *chosen, const char *name, size_t threads,
                    forward_call call) {
    contender timed[] = {{run_forward, &call, 0}, {run_predict, &call, 0}};
    time_in_turns(timed, fp_network_prediction_width(call.net) > 0 ? 2 : 1);
    const double ratio = timed[1].seconds / timed[0].seconds;
    printf("%-8s %8zu %7zu %18.2f", name, call.rows, threads, ratio);
    double median = 0;
    double p99 = 0;
    if (call.rows == 1 && threads == 1) {
        const double *seconds = sample_one_row(call);
        median = seconds[SAMPLES / 2] * 1e6;
        p99 = seconds[SAMPLES * 99 / 100] * 1e6;
        printf(" %10.3f %10.3f %13.2f", median, p99, p99 / median);
    }
    printf("\n");
    if (chosen->csv != NULL) {
        (void)fprintf(chosen->csv, "\"%s\",%zu,%zu,%.4g,%.6g,%.6g\n", name, call.rows, threads,
                      ratio, median, p99);
    }
}

int main(int argc, char **argv) {
    const bench_arguments chosen = parse_arguments(
        argc, argv,
        "Times fp_predict against fp_forward and, for one row, each call with a workspace.");
    printf("%-8s %8s %7s %18s %10s %10s %13s\n", "network", "rows", "threads", "predict / forward",
           "median us", "p99 us", "p99 / median");
    if (chosen.csv != NULL) {
        (void)fputs("network,rows,threads,predict_ratio,median_microseconds,p99_microseconds\n",
                    chosen.csv);
    }
    for_each_cell(&chosen, measure);
    return EXIT_SUCCESS;
}
