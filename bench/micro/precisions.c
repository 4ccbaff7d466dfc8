/* Each integer precision against float32: its gain, its error and its share of the integer peak. */
#include "support/harness.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name;
    double peak; /* with dot products, in units of the FMA peak */
} PRECISIONS[] = {{"float32", 1}, {"int16", 2}, {"int8", 4}};
enum { COUNT = COUNT_OF(PRECISIONS) };

static double relative_rms(const float *actual, const float *expected, size_t count) {
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow(actual[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    return sqrt(error / size);
}

static void measure(const bench_arguments *chosen, const char *name, size_t threads,
                    forward_call call) {
    const size_t results = call.rows * fp_network_output_width(call.net);
    fp_network *nets[COUNT];
    forward_call calls[COUNT];
    contender timed[COUNT + 1];
    for (size_t i = 0; i < COUNT; i++) {
        nets[i] = open_network_at(PRECISIONS[i].name, name, "auto", threads);
        calls[i] = (forward_call){nets[i], call.x, call.rows, new_floats(results, 0)};
        timed[i] = (contender){run_forward, &calls[i], 0};
    }
    double burnt = 0;
    timed[COUNT] = fma_burner(fp_network_isa(call.net), &burnt);
    time_in_turns(timed, COUNT + 1);
    const double at_peak = flops_per_row(call.net) * (double)call.rows / (double)threads /
                           (burnt / timed[COUNT].seconds);
    printf("%-8s %8zu %7zu %12.3f", name, call.rows, threads, timed[0].seconds * 1e6);
    for (size_t i = 1; i < COUNT; i++) {
        const double error = relative_rms(calls[i].y, calls[0].y, results);
        printf(" %10.2f %4.0f%% %8.1e", timed[0].seconds / timed[i].seconds,
               100 * at_peak / PRECISIONS[i].peak / timed[i].seconds, error);
        if (chosen->csv != NULL) {
            (void)fprintf(chosen->csv, "\"%s\",%zu,%zu,%s,%.6g,%.6g,%.3g\n", name, call.rows,
                          threads, PRECISIONS[i].name, timed[0].seconds, timed[i].seconds, error);
        }
    }
    printf("\n");
    for (size_t i = 0; i < COUNT; i++) {
        fp_network_free(nets[i]);
        free(calls[i].y);
    }
}

int main(int argc, char **argv) {
    const bench_arguments chosen = parse_arguments(
        argc, argv, "Times int16 and int8 against float32, and gives their relative RMS error.");
    printf("%-8s %8s %7s %12s %10s %5s %8s %10s %5s %8s\n", "network", "rows", "threads",
           "float32 us", "int16 gain", "peak", "error", "int8 gain", "peak", "error");
    for_each_cell(&chosen, measure);
    return EXIT_SUCCESS;
}
