/* What every model fuzz target does with its bytes. */
#ifndef TESTS_FUZZ_LOAD_AND_RUN_H
#define TESTS_FUZZ_LOAD_AND_RUN_H

#include <fwdprop.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* It takes the bytes of `x` as small integers. */
static inline bool runs_on_a_table(const fp_network *net, fp_workspace *workspace, const float *x,
                                   size_t rows, float *y) {
    fp_table *table = NULL;
    bool runs = fp_table_create(rows, &table) == FWDPROP_OK;
    for (size_t i = 0; i < fp_network_input_width(net) && runs; i++) {
        const char *known = fp_network_category_text(net, i, 0);
        const char *text = known != NULL ? known : "other";
        runs = (fp_network_column_kind(net, i) == FWDPROP_COLUMN_TEXT
                    ? fp_table_add_padded_text(table, 1, strlen(text), text, 1, 0, 0)
                    : fp_table_add_columns(table, FWDPROP_INT8, x + i, 1, 1, 0)) == FWDPROP_OK;
    }
    runs = runs &&
           fp_table_forward(net, workspace, table, 0, rows, FWDPROP_FLOAT32, y, NULL) == FWDPROP_OK;
    /* Without the workspace, it may have a refused category to put into words. */
    runs = runs && fp_table_forward(net, NULL, table, 0, rows, FWDPROP_FLOAT32, NULL, NULL) <=
                       FWDPROP_ERROR_ARGUMENT;
    fp_table_free(table);
    return runs;
}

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
    /* With a workspace, an unknown category is no failure. Text and large ids still are. */
    fp_workspace *workspace = NULL;
    if (fp_workspace_create(net, &workspace) != FWDPROP_OK) {
        abort();
    }
    const fp_status status = fp_forward_with_workspace(net, workspace, x, ROWS, y);
    if ((status != FWDPROP_OK && strstr(fp_last_error(), "; pass ") == NULL) ||
        !runs_on_a_table(net, workspace, x, ROWS, y)) {
        abort();
    }
    if (predictions > 0 && fp_predict(net, x, ROWS, classes) > FWDPROP_ERROR_ARGUMENT) {
        abort();
    }
    fp_workspace_free(workspace);
    free(classes);
    free(y);
    free(x);
    fp_network_free(net);
}

#endif
