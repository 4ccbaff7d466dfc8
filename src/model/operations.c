#include "model/operations.h"

#include <math.h>

_Static_assert(FPI_IDENTITY == 0, "a zeroed activation is the identity");

#define ONNX(...) __VA_ARGS__
#define SPELLED_OUT NULL

#define ACTIVATION(kind, name, range, parameters, alpha, beta, onnx)                               \
    [kind] = {#name, FPI_RANGE_##range, parameters, {kind, alpha, beta}, {{onnx}}},
const fpi_activation_entry fpi_activation_table[] = {FPI_ACTIVATIONS(ACTIVATION)};

#define ELEMENT(kind, name, arity, flags, onnx)                                                    \
    [kind] = {#name, arity, (flags) | FPI_ELEMENTWISE | FPI_IN_PLACE, {{onnx}}},
#define REDUCING(kind, name, arity, flags, onnx)                                                   \
    [kind] = {#name, arity, (flags) | FPI_REDUCES, {{onnx}}},
#define OTHER(kind, name, arity, flags, onnx) [kind] = {#name, arity, flags, {{onnx}}},
const fpi_step_entry fpi_step_table[] = {FPI_ELEMENT_STEPS(ELEMENT) FPI_REDUCING_STEPS(REDUCING)
                                             FPI_OTHER_STEPS(OTHER)};
