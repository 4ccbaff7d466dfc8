/* The fused engine's bits on seeded networks, which are the same on every vector unit with FMA. A
 * change to a digest changes users' results, and belongs in the changelog. */
#include "engines/random_graph.h"
#include "model/activation.h"

#include <inttypes.h>
#include <math.h>

/* FNV-1a over whole floats. NaNs differ between architectures, so they all count as one. */
static void digest_results(fp_network *net, const float *x, size_t rows, uint64_t *digest) {
    float *y = forward_to_new(net, x, rows);
    for (size_t i = 0; i < rows * fp_network_output_width(net); i++) {
        uint32_t bits = 1;
        if (!isnan(y[i])) {
            memcpy(&bits, &y[i], sizeof bits);
        }
        *digest = (*digest ^ bits) * 0x100000001b3U;
    }
    free(y);
    fp_network_free(net);
}

static uint64_t digest_graphs(const backend *on) {
    random_source random = {7};
    uint64_t digest = 0;
    for (int trial = 0; trial < 300; trial++) {
        fpi_model model = {0};
        pinned_random_graph(&random, &model);
        const size_t rows = 1 + random_below(&random, trial % 2 == 0 ? 6 : 70);
        float *x = random_floats(&random, rows * model.input_width, trial % 3 == 0 ? 100 : 2);
        digest_results(network_of(&model, on), x, rows, &digest);
        free(x);
        fpi_model_clear(&model);
    }
    return digest;
}

/* Any bit patterns at all, subnormals included. */
static uint64_t digest_activations(const backend *on) {
    random_source random = {8};
    static float x[4096];
    for (size_t i = 0; i < COUNT_OF(x); i++) {
        memcpy(&x[i], &(uint32_t){random_next(&random)}, sizeof(float));
    }
    uint64_t digest = 0;
    for (size_t i = 0; i < COUNT_OF(RANDOM_ACTIVATIONS); i++) {
        char name[FPI_ACTIVATION_TEXT_SIZE];
        fpi_activation_format(fpi_activation_of(RANDOM_ACTIVATIONS[i]), name);
        digest_results(activation_network(name, 4, on), x, COUNT_OF(x) / 4, &digest);
    }
    return digest;
}

/* Layers that are cut in depth, summed in segments, and given many zeros. */
static uint64_t digest_large_layers(const backend *on) {
    random_source random = {9};
    const size_t widths[] = {1100, 300, 140, 20};
    fp_builder *builder = random_chain(&random, widths, COUNT_OF(widths), "relu");
    float *x = random_floats(&random, 30 * widths[0], 1);
    uint64_t digest = 0;
    digest_results(build_on(builder, on), x, 1, &digest);
    digest_results(build_on(builder, on), x, 30, &digest);
    free(x);
    fp_builder_free(builder);
    return digest;
}

static void check_digest(uint64_t (*digest_on)(const backend *), uint64_t expected) {
    EACH_BACKEND(on) {
        const uint64_t digest = is_reproducible(on) ? digest_on(on) : expected;
        if (digest != expected) {
            FAIL("%s gives the digest 0x%016" PRIx64, on->isa, digest);
        }
    }
}

TEST(random_graphs) { check_digest(digest_graphs, 0x20403525baec267eU); }
TEST(activations) { check_digest(digest_activations, 0x8f6d778eb9338f9aU); }
TEST(large_layers) { check_digest(digest_large_layers, 0x6c0f70663b13d468U); }

RUN_TESTS(cmocka_unit_test(random_graphs), cmocka_unit_test(activations),
          cmocka_unit_test(large_layers))
