#include "support/networks.h"

#include <math.h>

const backend *all_backends(void) {
    static const char *const units[] = {"avx512", "avx2", "neon", "portable"};
    static backend backends[2 * COUNT_OF(units) + 1];
    if (backends[0].engine == NULL) {
        fp_options *options = NULL;
        ASSERT_OK(fp_options_create(&options));
        size_t count = 0;
        for (size_t i = 0; i < COUNT_OF(units); i++) {
            if (fp_options_set_isa(options, units[i]) == FWDPROP_OK) {
                backends[count++] = (backend){"fused", units[i], 1};
                if (HAS_BLAS) {
                    backends[count++] = (backend){"blas", units[i], 1};
                }
            }
        }
        fp_options_free(options);
    }
    return backends;
}

fp_options *options_for(const backend *on) {
    fp_options *options = NULL;
    ASSERT_OK(fp_options_create(&options));
    ASSERT_OK(fp_options_set_engine(options, on->engine));
    ASSERT_OK(fp_options_set_isa(options, on->isa));
    ASSERT_OK(fp_options_set_threads(options, on->threads));
    return options;
}

fp_network *build_on(const fp_builder *builder, const backend *on) {
    fp_options *options = options_for(on);
    fp_network *net = NULL;
    ASSERT_OK(fp_builder_build(builder, options, &net));
    fp_options_free(options);
    return net;
}

fp_builder *new_builder(size_t input_width) {
    fp_builder *builder = NULL;
    ASSERT_OK(fp_builder_create(input_width, &builder));
    return builder;
}

fp_network *activation_network(const char *activation, size_t width, const backend *on) {
    fp_builder *builder = new_builder(width);
    ASSERT_OK(fp_builder_add_activation(builder, activation));
    fp_network *net = build_on(builder, on);
    fp_builder_free(builder);
    return net;
}

fp_builder *random_chain(random_source *random, const size_t *widths, size_t count,
                         const char *activation) {
    fp_builder *builder = new_builder(widths[0]);
    for (size_t i = 1; i < count; i++) {
        float *weights =
            random_floats(random, widths[i - 1] * widths[i], 2 / sqrtf((float)widths[i - 1]));
        float *bias = random_floats(random, widths[i], 0.5F);
        ASSERT_OK(
            fp_builder_add_dense(builder, widths[i - 1], widths[i], weights, bias, activation, 0));
        free(weights);
        free(bias);
    }
    return builder;
}

float *filled_floats(size_t count, float value) {
    float *values = must_allocate(count, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        values[i] = value;
    }
    return values;
}

float *random_floats(random_source *random, size_t count, float magnitude) {
    float *values = must_allocate(count, sizeof(float));
    random_fill(random, values, count, magnitude);
    return values;
}

float *forward_to_new(const fp_network *net, const float *x, size_t rows) {
    float *y = filled_floats(rows * fp_network_output_width(net), NAN);
    ASSERT_OK(fp_forward(net, x, rows, y));
    return y;
}
