/* Classes. */
#include "api/buffers.h"
#include "api/calls.h"

size_t fp_network_prediction_width(const fp_network *net) {
    return fp_network_decision(net) != FWDPROP_DECISION_NONE
               ? fpi_model_width(&net->model, net->model.step_count)
               : 0;
}

fp_status fpi_check_class_task(const fp_network *net, fpi_task task) {
    if (net->model.classes.refusal != NULL) {
        return FPI_FAIL(
            FWDPROP_ERROR_UNSUPPORTED,
            "%s; to choose a rule on the outputs instead, load it with the option `decision`",
            net->model.classes.refusal);
    }
    if (net->model.classes.decision == FWDPROP_DECISION_NONE) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "the network has no classes: it is a regressor, or its single output does "
                        "not come from a sigmoid");
    }
    if (net->plan.programs[task].count == 0) {
        return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                        "the model computes its classes from other values than its outputs; call "
                        "fp_predict, or fp_classify for both");
    }
    return FWDPROP_OK;
}

static fp_status check_matrices(const fp_network *net, const fpi_call *call) {
    const size_t input_width = call->policy->program->input.width;
    const size_t output_width = call->policy->program->output.width;
    const size_t floats =
        fp_network_prediction_width(net) * call->classes.class_size / sizeof(float);
    const fpi_matrix classes = fpi_row_major(call->classes.data, floats);
    FPI_TRY(fpi_check_buffers(call->rows, &call->x, input_width, &classes, floats, "classes"));
    if ((uintptr_t)classes.data % call->classes.class_size != 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "classes is not aligned to 8 bytes");
    }
    if (call->y.data != NULL) {
        FPI_TRY(fpi_check_buffers(call->rows, &call->x, input_width, &call->y, output_width,
                                  "the output"));
        if (fpi_check_buffers(call->rows, &call->y, output_width, &classes, floats, "") !=
            FWDPROP_OK) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "classes overlaps the output");
        }
    }
    return FWDPROP_OK;
}

/* Out of line, so that its scratch memory is not on the stack of a large call too. */
FPI_NEVER_INLINE static void run_small(const fpi_call *call, fpi_small_calls small) {
    fpi_run_small(call, small);
}

static fp_status classify(const fp_network *net, fpi_task task, fp_workspace *workspace,
                          size_t rows, fpi_matrix x, float *y, fpi_class_matrix classes) {
    FPI_TRY(fpi_check_class_task(net, task));
    if (rows == 0) {
        return FWDPROP_OK;
    }
    const fpi_policy *policy = &net->policies[task];
    const fpi_call call = fpi_call_of(policy, workspace, rows, x,
                                      fpi_row_major(y, policy->program->output.width), classes);
    FPI_TRY(check_matrices(net, &call));
    if (rows > net->small_calls[task].most_rows) {
        return fpi_network_run(net, &call);
    }
    run_small(&call, net->small_calls[task]);
    return FWDPROP_OK;
}

fp_status fp_decide(const fp_network *net, const float *y, size_t rows, int32_t *classes) {
    FPI_REQUIRE_POINTER(net);
    return classify(net, FPI_TASK_DECIDE, NULL, rows,
                    fpi_row_major(y, fp_network_output_width(net)), NULL,
                    (fpi_class_matrix){classes, sizeof *classes});
}

fp_status fp_predict(const fp_network *net, const float *x, size_t rows, int32_t *classes) {
    FPI_REQUIRE_POINTER(net);
    return classify(net, FPI_TASK_CLASSIFY, NULL, rows, fpi_row_major(x, net->model.input_width),
                    NULL, (fpi_class_matrix){classes, sizeof *classes});
}

fp_status fp_classify(const fp_network *net, fp_workspace *workspace, const float *x,
                      ptrdiff_t x_row_stride, ptrdiff_t x_column_stride, size_t rows, float *y,
                      int64_t *classes) {
    FPI_REQUIRE_POINTER(net);
    FPI_TRY(fpi_workspace_check(workspace, net));
    return classify(net, FPI_TASK_CLASSIFY, workspace, rows,
                    fpi_strided(x, rows, net->model.input_width, x_row_stride, x_column_stride), y,
                    (fpi_class_matrix){classes, sizeof *classes});
}
