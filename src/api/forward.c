/* Running a network. */
#include "api/buffers.h"
#include "api/objects.h"
#include "base/error.h"
#include "base/memory.h"
#include "engines/run.h"

#include <stdlib.h>
#include <string.h>

struct fp_workspace {
    float *scratch;
    size_t floats;
};

fp_status fp_workspace_create(const fp_network *net, fp_workspace **out) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    FPI_REQUIRE_POINTER(net);
    fp_workspace workspace = {.floats = net->policy.workspace_floats};
    workspace.scratch = fpi_allocate_floats(workspace.floats);
    *out = workspace.scratch != NULL ? fpi_duplicate(&workspace, 1, sizeof workspace) : NULL;
    if (*out == NULL) {
        free(workspace.scratch);
        return FWDPROP_ERROR_MEMORY;
    }
    /* Touched now, so that no call takes a page fault on it. */
    memset(workspace.scratch, 0, workspace.floats * sizeof(float));
    return FWDPROP_OK;
}

void fp_workspace_free(fp_workspace *workspace) {
    if (workspace != NULL) {
        free(workspace->scratch);
        free(workspace);
    }
}

static fp_status forward_checked(const fp_network *net, fp_workspace *workspace, size_t rows,
                                 fpi_matrix x, fpi_matrix y) {
    if (workspace != NULL && workspace->floats < net->policy.workspace_floats) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the workspace was made for a smaller network");
    }
    if (rows == 0) {
        return FWDPROP_OK;
    }
    const fpi_call call = {.plan = &net->plan,
                           .policy = &net->policy,
                           .rows = rows,
                           .x = x,
                           .y = y,
                           .workspace = workspace != NULL ? workspace->scratch : NULL};
    FPI_TRY(fpi_check_buffers(rows, &call.x, net->model.input_width, &call.y,
                              net->plan.output_width, "the output"));
    return fpi_engine_run(&call);
}

/* A small, valid call. The full checks would cost it as much as a tiny network does. */
static inline bool is_plain(const fp_network *net, const fp_workspace *workspace, uintptr_t x,
                            size_t rows, uintptr_t y) {
    return rows - 1 < net->policy.plain_rows && x != 0 && y != 0 && (x | y) % sizeof(float) == 0 &&
           y - x >= rows * net->model.input_width * sizeof(float) &&
           x - y >= rows * net->plan.output_width * sizeof(float) &&
           (workspace == NULL || workspace->floats >= net->policy.workspace_floats);
}

static fp_status forward_contiguous(const fp_network *net, const float *x, size_t rows, float *y,
                                    fp_workspace *workspace) {
    if (!is_plain(net, workspace, (uintptr_t)x, rows, (uintptr_t)y)) {
        return forward_checked(net, workspace, rows, fpi_row_major(x, net->model.input_width),
                               fpi_row_major(y, net->plan.output_width));
    }
    fpi_engine_run_plain(&net->plan, &net->policy, x, rows, y,
                         workspace != NULL ? workspace->scratch : NULL);
    return FWDPROP_OK;
}

fp_status fp_forward(const fp_network *net, const float *x, size_t rows, float *y) {
    FPI_REQUIRE_POINTER(net);
    return forward_contiguous(net, x, rows, y, NULL);
}

fp_status fp_forward_with_workspace(const fp_network *net, fp_workspace *workspace, const float *x,
                                    size_t rows, float *y) {
    FPI_REQUIRE_POINTER(net);
    FPI_REQUIRE_POINTER(workspace);
    return forward_contiguous(net, x, rows, y, workspace);
}

/* The stride of an axis of length 1 means nothing. */
static fpi_matrix strided(const float *data, size_t rows, size_t width, ptrdiff_t row_stride,
                          ptrdiff_t column_stride) {
    return (fpi_matrix){(float *)data, rows == 1 ? (ptrdiff_t)width : row_stride,
                        width == 1 ? 1 : column_stride};
}

fp_status fp_forward_strided(const fp_network *net, fp_workspace *workspace, const float *x,
                             ptrdiff_t x_row_stride, ptrdiff_t x_column_stride, size_t rows,
                             float *y, ptrdiff_t y_row_stride, ptrdiff_t y_column_stride) {
    FPI_REQUIRE_POINTER(net);
    const fpi_matrix input =
        strided(x, rows, net->model.input_width, x_row_stride, x_column_stride);
    const fpi_matrix output =
        strided(y, rows, net->plan.output_width, y_row_stride, y_column_stride);
    return fpi_is_row_major(&input, net->model.input_width) &&
                   fpi_is_row_major(&output, net->plan.output_width)
               ? forward_contiguous(net, x, rows, y, workspace)
               : forward_checked(net, workspace, rows, input, output);
}

static fp_status check_stages(const fp_network *net, const fpi_call *call, float *const *stages) {
    for (size_t i = 0; stages != NULL && i < net->model.step_count; i++) {
        const size_t width = net->model.steps[i].width;
        const fpi_matrix stage = fpi_row_major(stages[i], width);
        if (stages[i] != NULL) {
            FPI_TRY(fpi_check_buffers(call->rows, &call->x, net->model.input_width, &stage, width,
                                      "a stage of the trace"));
        }
    }
    return FWDPROP_OK;
}

fp_status fp_forward_trace(const fp_network *net, const float *x, size_t rows, float *const *z,
                           float *const *a) {
    FPI_REQUIRE_POINTER(net);
    if (rows == 0) {
        return FWDPROP_OK;
    }
    FPI_REQUIRE_POINTER(x);
    const fpi_call call = {.plan = &net->plan,
                           .policy = &net->policy,
                           .rows = rows,
                           .x = fpi_row_major(x, net->model.input_width),
                           .z = z,
                           .a = a};
    FPI_TRY(check_stages(net, &call, z));
    FPI_TRY(check_stages(net, &call, a));
    return fpi_engine_run(&call);
}
