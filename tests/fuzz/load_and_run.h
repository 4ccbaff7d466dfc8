/* What every model fuzz target does with its bytes. */
#ifndef TESTS_FUZZ_LOAD_AND_RUN_H
#define TESTS_FUZZ_LOAD_AND_RUN_H

#include <fwdprop.h>

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A refusal must have a message, and whatever loads must run. `options` may be NULL. */
static inline void load_and_run(const uint8_t *data, size_t size, const fp_options *options) {
    enum { ROWS = 3 };
    fp_network *net = NULL;
    if (fp_network_load_memory(data, size, options, &net) != FWDPROP_OK) {
        if (net != NULL || fp_last_error()[0] == '\0') {
            abort();
        }
        return;
    }
    const size_t inputs = ROWS * fp_network_input_width(net);
    const size_t predictions = ROWS * fp_network_prediction_width(net);
    float *x = calloc(inputs, sizeof *x);
    float *y = calloc(ROWS * fp_network_output_width(net), sizeof *y);
    int32_t *classes = calloc(predictions + 1, sizeof *classes);
    if (x == NULL || y == NULL || classes == NULL) {
        abort();
    }
    for (size_t i = 0; i < inputs; i++) {
        x[i] = (float)(i % 7) - 2.5F;
    }
    if (fp_forward(net, x, ROWS, y) != FWDPROP_OK ||
        (predictions > 0 && fp_predict(net, x, ROWS, classes) != FWDPROP_OK)) {
        abort();
    }
    free(classes);
    free(y);
    free(x);
    fp_network_free(net);
}

#endif
