/* What the C benchmarks share: the standard networks, the grid, and fair timing. */
#ifndef BENCH_SUPPORT_HARNESS_H
#define BENCH_SUPPORT_HARNESS_H

#include <fwdprop.h>

#include <stdbool.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);
void must_succeed(fp_status status);

void *new_zeroed(size_t size);

/* Seeded values from -magnitude to magnitude, which the caller frees. XNNPACK may read past the
 * end, so there is room for that. */
float *new_floats(size_t count, float magnitude);

/* Dies unless the results agree to within float32 rounding. */
void must_agree(const char *name, const float *actual, const float *expected, size_t count);

/* A model file, a line of standard_networks.txt by its name, or "ACTIVATION:8-32-4". */
fp_network *open_network(const char *name, const char *engine, size_t threads);
fp_network *open_network_at(const char *precision, const char *name, const char *engine,
                            size_t threads);

/* The standard networks' names, then NULL. */
const char *const *standard_names(void);

/* Whether it is a chain of dense layers with the standard networks' activations. */
bool is_plain_chain(const fp_network *net);
size_t widest_step(const fp_network *net);
double flops_per_row(const fp_network *net);

/* 1, 4, 64 and 1,024 rows, then 4 million or as many as make 6 GFLOP. */
enum { GRID_SIZE = 5 };
void grid_rows(const fp_network *net, size_t rows[GRID_SIZE]);

double seconds_now(void);

typedef struct {
    void (*run)(void *context);
    void *context;
    double seconds; /* the result: one call, in the best round */
} contender;

/* Times the contenders in turns, each once the threads of the one before have gone quiet. */
void time_in_turns(contender *contenders, size_t count);

/* A contender's context for fp_forward. */
typedef struct {
    const fp_network *net;
    const float *x;
    size_t rows;
    float *y;
} forward_call;
void run_forward(void *call);

enum { MOST_COUNTS = 64 };

typedef struct {
    const char *const *networks; /* ends in NULL */
    size_t rows[MOST_COUNTS];
    size_t row_count; /* 0 for the grid */
    size_t threads[MOST_COUNTS];
    size_t thread_count;
    double zeros; /* the share of the input */
    FILE *csv;
} bench_arguments;

bench_arguments parse_arguments(int argc, char **argv, const char *summary);

/* Calls `measure` for each thread count, network and row count, with the default engine. */
typedef void cell_function(const bench_arguments *chosen, const char *name, size_t threads,
                           forward_call call);
void for_each_cell(const bench_arguments *chosen, cell_function *measure);

/* A contender that does nothing but FMAs on the named vector unit, and writes its FLOP to `flops`.
 */
contender fma_burner(const char *isa, double *flops);

#endif
