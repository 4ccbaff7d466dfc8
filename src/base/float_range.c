#include "base/float_range.h"

#include "base/error.h"

#include <float.h>
#include <math.h>
#include <string.h>

static double number_at(fpi_float_array source, size_t index) {
    double wide = 0;
    float narrow = 0;
    if (source.type == FPI_FLOAT64) {
        memcpy(&wide, (const char *)source.data + index * sizeof wide, sizeof wide);
        return wide;
    }
    fpi_floats_read(source, index, 1, &narrow);
    return narrow;
}

fpi_float_losses fpi_floats_survey(fpi_float_array source, size_t count) {
    fpi_float_losses losses = {0};
    for (size_t i = 0; i < count; i++) {
        const double number = number_at(source, i);
        const float size = fabsf((float)number);
        if (size > FLT_MAX && isfinite(number)) {
            losses.huge = number;
        } else if (!(size < FLT_MIN)) {
            losses.has_ordinary = true;
        } else if (number != 0) {
            losses.tiny = number;
        }
    }
    return losses;
}

void fpi_floats_flush(float *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        numbers[i] = fabsf(numbers[i]) < FLT_MIN ? copysignf(0, numbers[i]) : numbers[i];
    }
}

fp_status fpi_float_refuse(const char *what, double number) {
    /* In two parts, as printf would follow the locale. */
    const double exponent = floor(log10(fabs(number)) + 1e-4);
    char digits[FPI_FLOAT_TEXT_SIZE];
    fpi_float_format(
        (float)(round(number * pow(10, -exponent / 2) * pow(10, 3 - exponent / 2)) / 1e3), digits);
    return FPI_FAIL(FWDPROP_ERROR_UNSUPPORTED,
                    "%s holds %se%+d, which is too %s for float32; rescale the model", what, digits,
                    (int)exponent, exponent > 0 ? "large" : "small");
}
