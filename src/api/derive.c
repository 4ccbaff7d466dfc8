/* Networks that give another's derivatives. */
#include "model/passes/derive/derive.h"
#include "api/objects.h"

static fp_status make_derivative(const void *asked, const fpi_load_options *options,
                                 fpi_model *model) {
    (void)options;
    return fpi_model_derive(asked, model);
}

fp_status fp_network_derive(const fp_network *net, fp_derivative kind, const size_t *inputs,
                            size_t count, unsigned flags, fp_network **out) {
    FPI_REQUIRE_POINTER(out);
    *out = NULL;
    FPI_REQUIRE_POINTER(net);
    if ((unsigned)kind > FWDPROP_HESSIAN ||
        (flags & ~(unsigned)(FWDPROP_DERIVE_COLUMN_MAJOR | FWDPROP_DERIVE_WITHOUT_VALUE)) != 0) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "the derivative %d or the flags %#x are unknown",
                        (int)kind, flags);
    }
    if ((inputs == NULL) != (count == 0)) {
        return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                        "list at least one input, or pass NULL and 0 for all");
    }
    const fpi_derivation asked = {&net->model, kind, inputs,
                                  inputs != NULL ? count : net->model.input_width, flags};
    const fpi_policy *policy = &net->policies[FPI_TASK_FORWARD];
    const fp_options options = {.has_engine = true,
                                .engine = policy->choice,
                                .threads = policy->threads,
                                .unit = net->plan.unit};
    const fp_status status = fpi_network_create(make_derivative, &asked, &options, out);
    if (status == FWDPROP_ERROR_LIMIT) {
        fpi_error_prefix(
            "the derivative is too large; choose fewer inputs, or a product with a vector");
    }
    return status;
}
