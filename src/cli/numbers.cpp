// In C++ because these two libraries are about four times as fast as strtof and printf.
#include "numbers.h"

#include "platform/compiler.h"

#include <charconv>
#include <cmath>
#include <fast_float/fast_float.h>

namespace {

template <typename Number> char *format(char *out, Number value) {
    const Number without_nan_sign = std::isnan(value) ? std::fabs(value) : value;
    return std::to_chars(out, out + NUMBER_TEXT_SIZE, without_nan_sign).ptr;
}

} // namespace

FPI_FLATTEN const char *number_parse(const char *start, const char *end, char mark, double *value) {
    if (end - start > 1 && start[0] == '+' && start[1] != '-' && start[1] != '+') {
        start++;
    }
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    const auto result = fast_float::from_chars_advanced(start, end, *value, options);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

char *number_format_float(char *out, float value) { return format(out, value); }
char *number_format_double(char *out, double value) { return format(out, value); }
