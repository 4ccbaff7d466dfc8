/* Networks for tests, through the public API, on every engine and vector unit. */
#ifndef TESTS_SUPPORT_NETWORKS_H
#define TESTS_SUPPORT_NETWORKS_H

#include "support/random.h"
#include "support/testing.h"

typedef struct {
    const char *engine;
    const char *isa;
    size_t threads;
} backend;

/* Each engine on each vector unit that this machine has, with one thread; then a zeroed entry. */
const backend *all_backends(void);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a variable
#define EACH_BACKEND(on) for (const backend *on = all_backends(); (on)->engine != NULL; (on)++)

static inline bool is_fused(const backend *on) { return strcmp(on->engine, "fused") == 0; }

/* Whether it promises the same bits as the other vector units. */
static inline bool is_reproducible(const backend *on) {
    return is_fused(on) && strcmp(on->isa, "portable") != 0;
}

fp_options *options_for(const backend *on);

/* The builder stays the caller's. */
fp_network *build_on(const fp_builder *builder, const backend *on);

fp_builder *new_builder(size_t input_width);

/* A network of one activation. */
fp_network *activation_network(const char *activation, size_t width, const backend *on);

/* Random dense layers between `count` widths. */
fp_builder *random_chain(random_source *random, const size_t *widths, size_t count,
                         const char *activation);

/* New arrays, which the caller frees. */
float *filled_floats(size_t count, float value);
float *random_floats(random_source *random, size_t count, float magnitude);
float *forward_to_new(const fp_network *net, const float *x, size_t rows);

#endif
