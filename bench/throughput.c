/* Latency and throughput of each engine, from one row to millions. */
#include "support/baseline.h"
#include "support/harness.h"

#include <cblas.h>
#include <stdlib.h>
#include <string.h>

enum { AUTO, FUSED, BLAS, BASELINE, ENGINES };
static const char *const NAMES[ENGINES] = {"auto", "fused", "blas", "baseline"};

static void report(const bench_arguments *chosen, const char *name, size_t threads,
                   forward_call call, const contender *timed, size_t count, double fma_peak) {
    const char *choice = fp_network_engine(call.net, call.rows);
    for (size_t i = 0; i < count; i++) {
        const double rate = (double)call.rows / timed[i].seconds;
        const double flops = rate * flops_per_row(call.net);
        const double share = flops / (fma_peak * (double)threads);
        printf("%-8s %8zu %7zu  %-8s %-5s %12.3f %10.3g %8.1f %5.0f%% %7.2f\n", name, call.rows,
               threads, NAMES[i], i == AUTO ? choice : "", timed[i].seconds * 1e6, rate,
               flops / 1e9, 100 * share, timed[i].seconds / timed[AUTO].seconds);
        if (chosen->csv != NULL) {
            (void)fprintf(chosen->csv, "\"%s\",%zu,%zu,%s,%s,%.6g,%.6g,%.6g,%.4f\n", name,
                          call.rows, threads, NAMES[i], i == AUTO ? choice : NAMES[i],
                          timed[i].seconds * 1e6, rate, flops / 1e9, share);
        }
    }
}

static void measure(const bench_arguments *chosen, const char *name, size_t threads,
                    forward_call call) {
    fp_network *fused = open_network(name, "fused", threads);
    fp_network *blas = open_network(name, "blas", threads);
    forward_call calls[] = {call, call, call};
    calls[FUSED].net = fused;
    calls[BLAS].net = blas;
    baseline plain = baseline_create(call, threads);
    contender timed[ENGINES + 1] = {{run_forward, &calls[AUTO], 0},
                                    {run_forward, &calls[FUSED], 0},
                                    {run_forward, &calls[BLAS], 0},
                                    {baseline_run, &plain, 0}};
    const size_t count = is_plain_chain(call.net) ? ENGINES : BASELINE;

    const size_t results = call.rows * fp_network_output_width(call.net);
    float *expected = new_floats(results, 0);
    run_forward(&(forward_call){blas, call.x, call.rows, expected});
    for (size_t i = 0; i < count; i++) {
        memset(call.y, 0xff, results * sizeof(float));
        timed[i].run(timed[i].context);
        must_agree(NAMES[i], call.y, expected, results);
    }
    free(expected);

    /* The peak takes its turn with the others, since the clock rate drifts. */
    double burnt = 0;
    timed[count] = fma_burner(fp_network_isa(call.net), &burnt);
    time_in_turns(timed, count + 1);
    report(chosen, name, threads, call, timed, count, burnt / timed[count].seconds);
    baseline_free(&plain);
    fp_network_free(fused);
    fp_network_free(blas);
}

int main(int argc, char **argv) {
    const bench_arguments chosen =
        parse_arguments(argc, argv,
                        "Times each engine, and a baseline of plain sgemm and expf. OpenBLAS is "
                        "left to one thread,\n"
                        "which suits the blas engine best, unless OPENBLAS_NUM_THREADS is set.");
    if (getenv("OPENBLAS_NUM_THREADS") == NULL) {
        openblas_set_num_threads(1);
    }
    fp_network *first = open_network(chosen.networks[0], "auto", 1);
    double burnt = 0;
    contender burner = fma_burner(fp_network_isa(first), &burnt);
    time_in_turns(&burner, 1);
    printf("fwdprop %s on %s, FMA peak %.1f GFLOP/s a core; %s\n\n", fp_version(),
           fp_network_isa(first), burnt / burner.seconds / 1e9, openblas_get_config());
    fp_network_free(first);

    printf("%-8s %8s %7s  %-14s %12s %10s %8s %6s %7s\n", "network", "rows", "threads", "engine",
           "us/call", "rows/s", "GFLOP/s", "peak", "/ auto");
    if (chosen.csv != NULL) {
        (void)fputs(
            "network,rows,threads,engine,ran_on,microseconds,rows_per_second,gflops,peak_share\n",
            chosen.csv);
    }
    for_each_cell(&chosen, measure);
    return EXIT_SUCCESS;
}
