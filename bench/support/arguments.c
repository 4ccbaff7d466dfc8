#include "support/harness.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static size_t parse_counts(const char *text, size_t *counts) {
    size_t found = 0;
    for (char *rest = NULL; rest == NULL || *rest != '\0'; text = rest + 1) {
        const double count = strtod(text, &rest);
        if (!(count >= 1 && count <= 1e12) || (*rest != '\0' && *rest != ',') ||
            found == MOST_COUNTS) {
            die("expected up to %d counts such as 1,64,4e6 at \"%s\"", MOST_COUNTS, text);
        }
        counts[found++] = (size_t)count;
    }
    return found;
}

bench_arguments parse_arguments(int argc, char **argv, const char *summary) {
    static const struct option options[] = {
        {"rows", required_argument, NULL, 'r'},  {"threads", required_argument, NULL, 't'},
        {"zeros", required_argument, NULL, 'z'}, {"csv", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},        {0}};
    bench_arguments parsed = {.threads = {1, 2}, .thread_count = 2};
    for (int option = 0; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'r') {
            parsed.row_count = parse_counts(optarg, parsed.rows);
        } else if (option == 't') {
            parsed.thread_count = parse_counts(optarg, parsed.threads);
        } else if (option == 'z') {
            parsed.zeros = strtod(optarg, NULL);
        } else if (option == 'c') {
            parsed.csv = fopen(optarg, "w");
            if (parsed.csv == NULL) {
                die("can't write %s", optarg);
            }
        } else {
            printf("Usage: %s [--rows 1,64,4e6] [--threads 1,2] [--zeros 0.7] [--csv FILE] "
                   "[NETWORK...]\n\n%s\n\n"
                   "A NETWORK is a standard one by name, a model file, or a chain such as "
                   "relu:8-32-4.\n"
                   "The default is all standard networks at 1, 4, 64, 1,024 and very many rows.\n",
                   argv[0], summary);
            exit(option == 'h' ? EXIT_SUCCESS : 2);
        }
    }
    parsed.networks = optind < argc ? (const char *const *)argv + optind : standard_names();
    return parsed;
}

/* The values are uniform from -1 to 1, so the smallest are as good as any. */
static void add_zeros(float *x, size_t count, double share) {
    for (size_t i = 0; i < count; i++) {
        x[i] = fabsf(x[i]) < share ? 0 : x[i];
    }
}

void for_each_cell(const bench_arguments *chosen, cell_function *measure) {
    for (size_t t = 0; t < chosen->thread_count; t++) {
        for (const char *const *name = chosen->networks; *name != NULL; name++) {
            fp_network *net = open_network(*name, "auto", chosen->threads[t]);
            size_t grid[GRID_SIZE];
            grid_rows(net, grid);
            const size_t *rows = chosen->row_count > 0 ? chosen->rows : grid;
            for (size_t r = 0; r < (chosen->row_count > 0 ? chosen->row_count : GRID_SIZE); r++) {
                float *x = new_floats(rows[r] * fp_network_input_width(net), 1);
                add_zeros(x, rows[r] * fp_network_input_width(net), chosen->zeros);
                float *y = new_floats(rows[r] * fp_network_output_width(net), 0);
                measure(chosen, *name, chosen->threads[t], (forward_call){net, x, rows[r], y});
                (void)fflush(stdout);
                free(x);
                free(y);
            }
            fp_network_free(net);
        }
    }
    if (chosen->csv != NULL && fclose(chosen->csv) != 0) {
        die("can't write the CSV file");
    }
}
