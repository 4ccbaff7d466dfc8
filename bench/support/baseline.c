#include "support/baseline.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFINE_PASS(name, result)                                                                  \
    static void pass_##name(float *values, const float *bias, size_t rows, size_t width) {         \
        for (size_t row = 0; row < rows; row++, values += width) {                                 \
            for (size_t i = 0; i < width; i++) {                                                   \
                const float z = values[i] + bias[i];                                               \
                values[i] = result;                                                                \
            }                                                                                      \
        }                                                                                          \
    }
DEFINE_PASS(identity, z)
DEFINE_PASS(sigmoid, 1 / (1 + expf(-z)))
DEFINE_PASS(tanh, tanhf(z))
DEFINE_PASS(relu, z < 0 ? 0 : z)
DEFINE_PASS(elu, z < 0 ? expf(z) - 1 : z)

typedef void activation_pass(float *values, const float *bias, size_t rows, size_t width);

static activation_pass *pass_of(const fp_network *net, size_t step) {
    static const struct {
        const char *name;
        activation_pass *pass;
    } PASSES[] = {{"identity", pass_identity},
                  {"sigmoid", pass_sigmoid},
                  {"tanh", pass_tanh},
                  {"relu", pass_relu},
                  {"elu", pass_elu}};
    for (size_t i = 0; i < COUNT_OF(PASSES); i++) {
        if (strcmp(fp_network_step_activation(net, step), PASSES[i].name) == 0) {
            return PASSES[i].pass;
        }
    }
    die("the baseline has no %s", fp_network_step_activation(net, step));
}

baseline baseline_create(forward_call call, size_t threads) {
    const size_t floats = call.rows * widest_step(call.net);
    return (baseline){call, {new_floats(floats, 0), new_floats(floats, 0)}, (int)threads};
}

void baseline_run(void *plain) {
    const baseline *self = plain;
    const fp_network *net = self->call.net;
    const size_t steps = fp_network_step_count(net);
    const float *source = self->call.x;
    blasint depth = (blasint)fp_network_input_width(net);
    const int host_threads = openblas_get_num_threads();
    if (host_threads != self->threads) {
        openblas_set_num_threads(self->threads);
    }
    for (size_t i = 0; i < steps; i++) {
        const blasint width = (blasint)fp_network_step_width(net, i);
        float *target = i + 1 == steps ? self->call.y : self->layers[i % 2];
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (blasint)self->call.rows, width,
                    depth, 1, source, depth, fp_network_step_weights(net, i), width, 0, target,
                    width);
        pass_of(net, i)(target, fp_network_step_bias(net, i), self->call.rows, (size_t)width);
        source = target;
        depth = width;
    }
    if (host_threads != self->threads) {
        openblas_set_num_threads(host_threads);
    }
}

void baseline_free(baseline *plain) {
    free(plain->layers[0]);
    free(plain->layers[1]);
}
