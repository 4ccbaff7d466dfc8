#include "engines/precision.h"

#include "engines/tuning.h"

const char *fpi_precision_name(fpi_precision precision) {
    static const char *const NAMES[FPI_PRECISIONS] = {[FPI_FLOAT32_PRECISION] = "float32",
                                                      [FPI_INT16_PRECISION] = "int16",
                                                      [FPI_INT8_PRECISION] = "int8"};
    return NAMES[precision];
}

fpi_precision fpi_step_precision(const fpi_step *dense, fpi_precision asked) {
    const fpi_weights *weights = dense->weights;
    if (weights->inputs < FPI_INTEGER_CHUNK) {
        return FPI_FLOAT32_PRECISION;
    }
    switch (dense->whole_numbers) {
    case FPI_WHOLE_BYTES:
        return FPI_INT8_PRECISION;
    case FPI_WHOLE_SHORTS:
        return FPI_INT16_PRECISION;
    case FPI_NOT_WHOLE:
        break;
    }
    const bool gains = weights->inputs >= FPI_INTEGER_LEAST_DEPTH &&
                       weights->outputs >= FPI_INTEGER_LEAST_NEURONS &&
                       weights->inputs * weights->outputs >= FPI_INTEGER_LEAST_WEIGHTS;
    return gains ? asked : FPI_FLOAT32_PRECISION;
}
