#include "support/harness.h"

#include "support/random.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void must_succeed(fp_status status) {
    if (status != FWDPROP_OK) {
        die("%s", fp_last_error());
    }
}

void *new_zeroed(size_t size) {
    void *memory = calloc(1, size);
    if (memory == NULL) {
        die("out of memory");
    }
    return memory;
}

static float *new_seeded(random_source *random, size_t count, float magnitude) {
    void *values = NULL;
    if (posix_memalign(&values, 64, (count + 16) * sizeof(float)) != 0) {
        die("out of memory");
    }
    random_fill(random, values, count, magnitude);
    return values;
}

float *new_floats(size_t count, float magnitude) {
    return new_seeded(&(random_source){count}, count, magnitude);
}

void must_agree(const char *name, const float *actual, const float *expected, size_t count) {
    float scale = 1;
    for (size_t i = 0; i < count; i++) {
        scale = fmaxf(scale, fabsf(expected[i]));
    }
    for (size_t i = 0; i < count; i++) {
        if (!(fabsf(actual[i] - expected[i]) <= 1e-4F * scale)) {
            die("%s: result %zu is %g, not %g", name, i, (double)actual[i], (double)expected[i]);
        }
    }
}

typedef struct {
    char name[32];
    char hidden[32];
    char last[32];
    char widths[256];
} recipe;

enum { MOST_RECIPES = 16 };
static recipe recipes[MOST_RECIPES];

const char *const *standard_names(void) {
    static const char *names[MOST_RECIPES + 1];
    FILE *file = fopen(STANDARD_NETWORKS, "r");
    if (file == NULL) {
        die("can't read %s", STANDARD_NETWORKS);
    }
    for (size_t i = 0; i < MOST_RECIPES; i++) {
        recipe *next = &recipes[i];
        if (fscanf(file, "%31s %31s %31s %255s", next->name, next->hidden, next->last,
                   next->widths) == 4) {
            names[i] = next->name;
        }
    }
    (void)fclose(file);
    return names;
}

static recipe find_recipe(const char *name) {
    const char *const *names = standard_names();
    for (size_t i = 0; names[i] != NULL; i++) {
        if (strcmp(name, names[i]) == 0) {
            return recipes[i];
        }
    }
    recipe custom = {.last = "identity"};
    if (sscanf(name, "%31[a-z_]:%255s", custom.hidden, custom.widths) != 2) {
        die("%s is not a file, a standard network, or a chain such as relu:8-32-4", name);
    }
    return custom;
}

static fp_network *cook(const recipe *chosen, const fp_options *options) {
    random_source random = {1};
    char *rest = NULL;
    size_t inputs = strtoul(chosen->widths, &rest, 10);
    fp_builder *builder = NULL;
    must_succeed(fp_builder_create(inputs, &builder));
    while (*rest == '-') {
        const size_t outputs = strtoul(rest + 1, &rest, 10);
        float *weights = new_seeded(&random, inputs * outputs, sqrtf(6 / (float)inputs));
        float *bias = new_seeded(&random, outputs, 0.1F);
        must_succeed(fp_builder_add_dense(builder, inputs, outputs, weights, bias,
                                          *rest == '-' ? chosen->hidden : chosen->last, 0));
        free(weights);
        free(bias);
        inputs = outputs;
    }
    fp_network *net = NULL;
    must_succeed(fp_builder_build(builder, options, &net));
    fp_builder_free(builder);
    return net;
}

fp_network *open_network(const char *name, const char *engine, size_t threads) {
    return open_network_at("float32", name, engine, threads);
}

fp_network *open_network_at(const char *precision, const char *name, const char *engine,
                            size_t threads) {
    fp_options *options = NULL;
    must_succeed(fp_options_create(&options));
    must_succeed(fp_options_set_engine(options, engine));
    must_succeed(fp_options_set_precision(options, precision));
    must_succeed(fp_options_set_threads(options, threads));
    fp_network *net = NULL;
    if (strpbrk(name, "./") != NULL) {
        must_succeed(fp_network_load(name, options, &net));
    } else {
        const recipe chosen = find_recipe(name);
        net = cook(&chosen, options);
    }
    fp_options_free(options);
    return net;
}

bool is_plain_chain(const fp_network *net) {
    for (size_t i = 0; i < fp_network_step_count(net); i++) {
        char word[80];
        (void)snprintf(word, sizeof word, " %s ", fp_network_step_activation(net, i));
        if (fp_network_step_weights(net, i) == NULL || fp_network_step_source(net, i, 0) != i ||
            strstr(" identity sigmoid tanh relu elu ", word) == NULL) {
            return false;
        }
    }
    return true;
}

size_t widest_step(const fp_network *net) {
    size_t widest = 1;
    for (size_t i = 0; i < fp_network_step_count(net); i++) {
        const size_t width = fp_network_step_width(net, i);
        widest = width > widest ? width : widest;
    }
    return widest;
}

double flops_per_row(const fp_network *net) {
    double flops = 0;
    for (size_t i = 0; i < fp_network_step_count(net); i++) {
        const size_t source = fp_network_step_source(net, i, 0);
        const size_t depth =
            source == 0 ? fp_network_input_width(net) : fp_network_step_width(net, source - 1);
        if (fp_network_step_weights(net, i) != NULL) {
            flops += 2 * (double)(depth * fp_network_step_width(net, i));
        }
    }
    return flops;
}

void grid_rows(const fp_network *net, size_t rows[GRID_SIZE]) {
    const size_t grid[GRID_SIZE] = {1, 4, 64, 1024,
                                    (size_t)fmax(1025, fmin(4e6, 6e9 / flops_per_row(net)))};
    memcpy(rows, grid, sizeof grid);
}

void run_forward(void *call) {
    const forward_call *forward = call;
    if (fp_forward(forward->net, forward->x, forward->rows, forward->y) != FWDPROP_OK) {
        die("%s", fp_last_error());
    }
}
