/* From outputs to classes. */
#include "api/buffers.h"
#include "api/objects.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/sizes.h"
#include "platform/float_modes.h"

#include <math.h>
#include <stdlib.h>

enum { NO_CLASS = -1, STACK_FLOATS = 1024, CHUNK_FLOATS = 256 * 1024 };

size_t fp_network_prediction_width(const fp_network *net) {
    const fp_decision decision = fp_network_decision(net);
    return decision == FWDPROP_DECISION_NONE     ? 0
           : decision == FWDPROP_DECISION_ARGMAX ? 1
                                                 : net->plan.output_width;
}

/* Selects instead of branching, since the winner is unpredictable. */
static int32_t first_largest(const float *row, size_t width) {
    float largest = row[0];
    int32_t winner = 0;
    bool has_nan = isnan(largest);
    for (size_t i = 1; i < width; i++) {
        const int32_t is_larger = -(int32_t)(row[i] > largest);
        winner = (winner & ~is_larger) | ((int32_t)i & is_larger);
        largest = row[i] > largest ? row[i] : largest;
        has_nan |= isnan(row[i]);
    }
    return has_nan ? NO_CLASS : winner;
}

static void decide(const fp_network *net, const float *y, size_t rows, int32_t *classes) {
    const size_t width = net->plan.output_width;
    fpi_float_modes modes;
    fpi_float_modes_enter(&modes);
    if (net->model.decision == FWDPROP_DECISION_ARGMAX) {
        for (size_t row = 0; row < rows; row++) {
            classes[row] = first_largest(y + row * width, width);
        }
    } else {
        const float threshold = net->model.decision == FWDPROP_DECISION_SIGN ? 0 : 0.5F;
        for (size_t i = 0; i < rows * width; i++) {
            classes[i] = (int32_t)(y[i] > threshold) - (int32_t)(isnan(y[i]) != 0);
        }
    }
    fpi_float_modes_leave(&modes);
}

static fp_status check_call(const fp_network *net, const float *values, size_t width, size_t rows,
                            const int32_t *classes) {
    FPI_REQUIRE_POINTER(net);
    const size_t class_width = fp_network_prediction_width(net);
    if (class_width == 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the network has no classes: it is a regressor, or its single output does "
                        "not come from a sigmoid");
    }
    const fpi_matrix input = fpi_row_major(values, width);
    const fpi_matrix output = fpi_row_major(classes, class_width);
    return rows > 0 ? fpi_check_buffers(rows, &input, width, &output, class_width, "classes")
                    : FWDPROP_OK;
}

fp_status fp_decide(const fp_network *net, const float *y, size_t rows, int32_t *classes) {
    FPI_TRY(check_call(net, y, fp_network_output_width(net), rows, classes));
    decide(net, y, rows, classes);
    return FWDPROP_OK;
}

fp_status fp_predict(const fp_network *net, const float *x, size_t rows, int32_t *classes) {
    FPI_TRY(check_call(net, x, fp_network_input_width(net), rows, classes));
    const size_t width = net->plan.output_width;
    const size_t chunk = fpi_min(rows, fpi_divide_up(CHUNK_FLOATS, width));
    float stack[STACK_FLOATS];
    float *y = chunk * width <= STACK_FLOATS ? stack : fpi_allocate_floats(chunk * width);
    fp_status status = y != NULL ? FWDPROP_OK : FWDPROP_ERROR_MEMORY;
    for (size_t row = 0; row < rows && status == FWDPROP_OK; row += chunk) {
        const size_t count = fpi_min(chunk, rows - row);
        status = fp_forward(net, x + row * net->model.input_width, count, y);
        if (status == FWDPROP_OK) {
            decide(net, y, count, classes + row * fp_network_prediction_width(net));
        }
    }
    if (y != stack) {
        free(y);
    }
    return status;
}
