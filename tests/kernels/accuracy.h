/* The error of the element-wise activations against the double-precision reference. */
#ifndef TESTS_KERNELS_ACCURACY_H
#define TESTS_KERNELS_ACCURACY_H

#include "model/operations.h"
#include "support/networks.h"

typedef struct {
    double error;
    float input;
} worst_case;

/* Sigmoid and tanh are measured in ULP, the others against max(1, |y|). */
bool is_measured_in_ulp(fpi_activation_kind kind);
double error_limit(fpi_activation_kind kind);

/* Tries the floats whose bits are multiples of `step`, and fills worst[i] for on[i]. Fails if two
 * reproducible backends differ in any bit. */
void sweep_activation(fpi_activation activation, uint32_t step, const backend *on, size_t count,
                      worst_case *worst);

#endif
