/* Running a network. */
#include "api/buffers.h"
#include "api/calls.h"
#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

fp_status fp_workspace_create(const fp_network *net, fp_workspace **out) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    FPI_REQUIRE_POINTER(net);
    fp_workspace workspace = {.floats = net->workspace_floats};
    workspace.scratch = fpi_allocate_floats(workspace.floats);
    *out = workspace.scratch != NULL ? fpi_duplicate(&workspace, 1, sizeof workspace) : NULL;
    if (*out == NULL) {
        fpi_aligned_free(workspace.scratch);
        return FWDPROP_ERROR_MEMORY;
    }
    /* Touched now, so that no call takes a page fault on it. */
    memset(workspace.scratch, 0, workspace.floats * sizeof(float));
    return FWDPROP_OK;
}

void fp_workspace_free(fp_workspace *workspace) {
    if (workspace != NULL) {
        fpi_aligned_free(workspace->scratch);
        free(workspace);
    }
}

static size_t output_width(const fp_network *net) {
    return net->plan.programs[FPI_TASK_FORWARD].output.width;
}

FPI_ALWAYS_INLINE fpi_call call_of(const fp_network *net, fp_workspace *workspace, size_t rows,
                                   fpi_matrix x, fpi_matrix y) {
    return fpi_call_of(&net->policies[FPI_TASK_FORWARD], workspace, rows, x, y,
                       (fpi_class_matrix){NULL, 0});
}

static fp_status forward_checked(const fp_network *net, fp_workspace *workspace, size_t rows,
                                 fpi_matrix x, fpi_matrix y) {
    FPI_TRY(fpi_workspace_check(workspace, net));
    if (rows == 0) {
        return FWDPROP_OK;
    }
    const fpi_call call = call_of(net, workspace, rows, x, y);
    FPI_TRY(fpi_check_buffers(rows, &call.x, net->model.input_width, &call.y, output_width(net),
                              "the output"));
    return fpi_network_run(net, &call);
}

/* The full checks would cost a small call as much as a tiny network does. */
static inline bool is_small_and_valid(const fp_network *net, const fp_workspace *workspace,
                                      uintptr_t x, size_t rows, uintptr_t y) {
    return rows - 1 < net->small_calls[FPI_TASK_FORWARD].most_rows && x != 0 && y != 0 &&
           (x | y) % sizeof(float) == 0 && y - x >= rows * net->model.input_width * sizeof(float) &&
           x - y >= rows * output_width(net) * sizeof(float) &&
           (workspace == NULL || workspace->floats >= net->workspace_floats);
}

static fp_status forward_contiguous(const fp_network *net, const float *x, size_t rows, float *y,
                                    fp_workspace *workspace) {
    const fpi_matrix input = fpi_row_major(x, net->model.input_width);
    const fpi_matrix output = fpi_row_major(y, output_width(net));
    if (!is_small_and_valid(net, workspace, (uintptr_t)x, rows, (uintptr_t)y)) {
        return forward_checked(net, workspace, rows, input, output);
    }
    const fpi_call call = call_of(net, workspace, rows, input, output);
    fpi_run_small(&call, net->small_calls[FPI_TASK_FORWARD]);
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

fp_status fp_forward_strided(const fp_network *net, fp_workspace *workspace, const float *x,
                             ptrdiff_t x_row_stride, ptrdiff_t x_column_stride, size_t rows,
                             float *y, ptrdiff_t y_row_stride, ptrdiff_t y_column_stride) {
    FPI_REQUIRE_POINTER(net);
    const fpi_matrix input =
        fpi_strided(x, rows, net->model.input_width, x_row_stride, x_column_stride);
    const fpi_matrix output =
        fpi_strided(y, rows, output_width(net), y_row_stride, y_column_stride);
    return fpi_is_row_major(&input, net->model.input_width) &&
                   fpi_is_row_major(&output, output_width(net))
               ? forward_contiguous(net, x, rows, y, workspace)
               : forward_checked(net, workspace, rows, input, output);
}

static fp_status check_stages(const fp_network *net, const fpi_call *call, float *const *stages) {
    for (size_t i = 0; stages != NULL && i < net->model.output; i++) {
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
    const fpi_call call = {.policy = &net->policies[FPI_TASK_FORWARD],
                           .rows = rows,
                           .x = fpi_row_major(x, net->model.input_width),
                           .z = z,
                           .a = a};
    FPI_TRY(check_stages(net, &call, z));
    FPI_TRY(check_stages(net, &call, a));
    return fpi_network_run(net, &call);
}
