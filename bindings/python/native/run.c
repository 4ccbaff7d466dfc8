#include "run.h"

#include "job.h"

#include <stdatomic.h>

typedef struct {
    const network_object *network;
    const matrix *x;
    const matrix *y;
    int64_t *classes;
    atomic_bool has_nan;
    float **stages;
} call;

static npy_intp floats_to_convert(const matrix *x) { return x->type == NPY_FLOAT32 ? 0 : x->width; }

static matrix floats_of(const call *self, const chunk *part) {
    const matrix x = matrix_rows(*self->x, part->first, part->count);
    return x.type == NPY_FLOAT32 ? x : matrix_convert(&x, part->buffer);
}

static fp_status forward_chunk(void *context, const chunk *part) {
    const call *self = context;
    const matrix x = floats_of(self, part);
    const matrix y = matrix_rows(*self->y, part->first, part->count);
    const npy_intp size = sizeof(float);
    return fp_forward_strided(self->network->net, part->workspace, (const float *)x.data,
                              x.row_stride / size, x.column_stride / size, (size_t)x.rows,
                              (float *)y.data, y.row_stride / size, y.column_stride / size);
}

bool run_forward(const network_object *self, const matrix *x, const matrix *y) {
    call context = {self, x, .y = y};
    return job_run(&(job){self, x->rows, floats_to_convert(x), forward_chunk, &context});
}

/* With one chain of ORs, this would cost a third as much as a tiny network does. */
static bool has_negative(const int64_t *values, npy_intp count) {
    enum { CHAINS = 16 };
    int64_t chains[CHAINS] = {0};
    const npy_intp whole = count - count % CHAINS;
    for (npy_intp i = 0; i < whole; i += CHAINS) {
        for (int j = 0; j < CHAINS; j++) {
            chains[j] |= values[i + j];
        }
    }
    int64_t signs = 0;
    for (int j = 0; j < CHAINS; j++) {
        signs |= chains[j] | (whole + j < count ? values[whole + j] : 0);
    }
    return signs < 0;
}

static fp_status classify_chunk(void *context, const chunk *part) {
    call *self = context;
    const network_object *network = self->network;
    const matrix x = floats_of(self, part);
    int64_t *classes = self->classes + part->first * network->prediction_width;
    const npy_intp size = sizeof(float);
    const fp_status status =
        fp_classify(network->net, part->workspace, (const float *)x.data, x.row_stride / size,
                    x.column_stride / size, (size_t)x.rows, NULL, classes);
    if (status == FWDPROP_OK && has_negative(classes, part->count * network->prediction_width)) {
        self->has_nan = true;
    }
    return status;
}

bool run_classify(const network_object *self, const matrix *x, int64_t *classes,
                  npy_intp first_row) {
    call context = {self, x, .classes = classes};
    if (!job_run(&(job){self, x->rows, floats_to_convert(x), classify_chunk, &context})) {
        return false;
    }
    if (context.has_nan) {
        npy_intp index = 0;
        while (classes[index] >= 0) {
            index++;
        }
        raise_formatted(FWDPROP_ERROR_ARGUMENT,
                        "row %zd has no class, as its output is NaN; look for a missing or "
                        "infinite value in its input",
                        first_row + index / self->prediction_width);
    }
    return !context.has_nan;
}

static fp_status trace_chunk(void *context, const chunk *part) {
    const call *self = context;
    const fp_network *net = self->network->net;
    const size_t steps = fp_network_step_count(net);
    const matrix x = matrix_rows(*self->x, part->first, part->count);
    const fp_status status = fp_forward_trace(net, (const float *)x.data, (size_t)x.rows,
                                              self->stages, self->stages + steps);
    for (size_t i = 0; i < 2 * steps; i++) {
        self->stages[i] += (size_t)x.rows * fp_network_step_width(net, i % steps);
    }
    return status;
}

bool run_trace(const network_object *self, const float *x, npy_intp rows, float **stages) {
    const matrix input = matrix_of_floats((float *)x, rows, self->input_width);
    call context = {self, &input, .stages = stages};
    return job_run(&(job){self, rows, 0, trace_chunk, &context});
}
