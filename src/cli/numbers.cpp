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

template <typename Number>
const char *parse(const char *start, const char *end, char mark, double *value) {
    if (start == end) {
        return nullptr;
    }
    // Signs come at random, so the library's branches on them would be guessed wrong half the time.
    static const double signs[] = {1, -1};
    const bool is_negative = *start == '-';
    start += static_cast<int>(is_negative) + static_cast<int>(*start == '+');
    if (start == end || *start == '-' || *start == '+') {
        return nullptr;
    }
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    Number size = 0;
    const auto result = fast_float::from_chars_advanced(start, end, size, options);
    *value = static_cast<double>(size) * signs[is_negative];
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

} // namespace

FPI_FLATTEN const char *number_parse(const char *start, const char *end, char mark, double *value) {
    return parse<double>(start, end, mark, value);
}

FPI_FLATTEN const char *number_parse_rounded(const char *start, const char *end, char mark,
                                             double *value) {
    return parse<float>(start, end, mark, value);
}

char *number_format_float(char *out, float value) { return format(out, value); }
char *number_format_double(char *out, double value) { return format(out, value); }
