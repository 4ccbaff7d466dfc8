/* fwdprop against ONNX Runtime and XNNPACK, from C. bench/race/from-c builds and runs this. */
#include "race/peers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const peer *const PEERS[] = {&ONNX_RUNTIME, &XNNPACK};
enum { PEER_COUNT = COUNT_OF(PEERS) };

typedef struct {
    double log_sum;
    double worst;
    size_t cells;
} standing;

static standing standings[MOST_COUNTS];

/* With several threads allowed, a peer runs on those or on one, whichever is faster. */
static void time_peers(forward_call call, size_t threads, double seconds[1 + PEER_COUNT]) {
    const size_t results = call.rows * fp_network_output_width(call.net);
    float *expected = new_floats(results, 0);
    run_forward(&(forward_call){call.net, call.x, call.rows, expected});

    contender timed[1 + 2 * PEER_COUNT] = {{run_forward, &call, 0}};
    size_t owners[COUNT_OF(timed)] = {0};
    size_t count = 1;
    for (size_t i = 0; i < (threads > 1 ? 2 : 1) * PEER_COUNT; i++) {
        const peer *rival = PEERS[i % PEER_COUNT];
        void *self = rival->create(call, i < PEER_COUNT ? threads : 1);
        if (self != NULL) {
            memset(call.y, 0xff, results * sizeof(float));
            rival->run(self);
            must_agree(rival->name, call.y, expected, results);
            owners[count] = i % PEER_COUNT;
            timed[count++] = (contender){rival->run, self, 0};
        }
    }
    free(expected);

    time_in_turns(timed, count);
    seconds[0] = timed[0].seconds;
    for (size_t i = 0; i < PEER_COUNT; i++) {
        seconds[1 + i] = NAN;
    }
    for (size_t i = 1; i < count; i++) {
        seconds[1 + owners[i]] = fmin(seconds[1 + owners[i]], timed[i].seconds);
        PEERS[owners[i]]->destroy(timed[i].context);
    }
}

static void measure(const bench_arguments *chosen, const char *name, size_t threads,
                    forward_call call) {
    double seconds[1 + PEER_COUNT];
    time_peers(call, threads, seconds);
    double fastest = INFINITY;
    printf("%-8s %8zu %7zu", name, call.rows, threads);
    for (size_t i = 0; i <= PEER_COUNT; i++) {
        fastest = i > 0 ? fmin(fastest, seconds[i]) : fastest;
        printf(" %12.3f", seconds[i] * 1e6);
        if (chosen->csv != NULL) {
            (void)fprintf(chosen->csv, "\"%s\",%zu,%zu,%s,%.6g\n", name, call.rows, threads,
                          i > 0 ? PEERS[i - 1]->name : "fwdprop", seconds[i] * 1e6);
        }
    }
    const double ratio = fastest / seconds[0];
    printf(" %8.2f\n", ratio);

    standing *total = standings;
    while (chosen->threads[total - standings] != threads) {
        total++;
    }
    total->worst = total->cells++ == 0 ? ratio : fmin(total->worst, ratio);
    total->log_sum += log(ratio);
}

int main(int argc, char **argv) {
    const bench_arguments chosen = parse_arguments(
        argc, argv, "Races fwdprop against each peer. Times are microseconds a call.");
    printf("fwdprop %s", fp_version());
    for (size_t i = 0; i < PEER_COUNT; i++) {
        printf(", %s %s", PEERS[i]->name, PEERS[i]->version());
    }
    printf("\n\n%-8s %8s %7s %12s", "network", "rows", "threads", "fwdprop");
    for (size_t i = 0; i < PEER_COUNT; i++) {
        printf(" %12s", PEERS[i]->name);
    }
    printf(" %8s\n", "lead");
    if (chosen.csv != NULL) {
        (void)fputs("network,rows,threads,library,microseconds\n", chosen.csv);
    }
    for_each_cell(&chosen, measure);
    for (size_t t = 0; t < chosen.thread_count; t++) {
        printf("%zu thread(s): geometric mean %.2f, worst %.2f\n", chosen.threads[t],
               exp(standings[t].log_sum / (double)standings[t].cells), standings[t].worst);
    }
    return EXIT_SUCCESS;
}
