#include "formats/dense_range.h"

fp_status fpi_dense_check_range(const fpi_model *model, const fpi_dense_part *weights,
                                const fpi_dense_part *bias) {
    const bool has_ordinary = weights->losses.has_ordinary || bias->losses.has_ordinary;
    /* log(x + 1e-300) makes much of its offset. */
    const bool bias_may_be_tiny =
        has_ordinary && model->steps[model->step_count - 1].activation.kind != FPI_LOG;
    const double lost_weight = fpi_weights_loss(
        (fpi_float_losses){weights->losses.huge, weights->losses.tiny, has_ordinary});
    const double lost_bias = fpi_weights_loss(
        (fpi_float_losses){bias->losses.huge, bias->losses.tiny, bias_may_be_tiny});
    return lost_weight != 0 ? fpi_float_refuse(weights->name, lost_weight)
           : lost_bias != 0 ? fpi_float_refuse(bias->name, lost_bias)
                            : FWDPROP_OK;
}
