/* Layers as people describe them, appended to a model's output and lowered to plain steps.
 * fwdprop.h documents each under fp_builder_add_*. On failure the model stays as it was. */
#ifndef FPI_MODEL_CHAIN_H
#define FPI_MODEL_CHAIN_H

#include "model/model.h"

fp_status fpi_chain_add_dense(fpi_model *model, size_t inputs, size_t outputs,
                              fpi_float_array weights, const float *bias, const char *activation,
                              unsigned flags);
fp_status fpi_chain_add_activation(fpi_model *model, const char *activation);
fp_status fpi_chain_add_elementwise(fpi_model *model, const char *operation, const float *values,
                                    size_t count);
fp_status fpi_chain_add_min_max(fpi_model *model, size_t width, const float *min, const float *max);
fp_status fpi_chain_add_layer_norm(fpi_model *model, size_t width, const float *scale,
                                   const float *bias, float epsilon);
fp_status fpi_chain_add_complement(fpi_model *model);
fp_status fpi_chain_add_operation(fpi_model *model, const char *operation,
                                  const fpi_operand *operands, size_t count);
fp_status fpi_chain_add_encoding(fpi_model *model, fpi_categories categories);
/* `texts` stand for the keys. */
fp_status fpi_chain_add_text_encoding(fpi_model *model, size_t column, const char *const *texts,
                                      fpi_categories categories);
fp_status fpi_chain_add_interpolation(fpi_model *model, size_t curves, size_t knots,
                                      const double *x, const double *y);

#endif
