#include "model/bounds.h"

#include "model/activation.h"

#define NOTHING ((fpi_bounds){INFINITY, -INFINITY, true})

static fpi_bounds either(fpi_bounds a, fpi_bounds b) {
    return (fpi_bounds){fmin(a.low, b.low), fmax(a.high, b.high), a.is_whole && b.is_whole};
}

static fpi_bounds of_numbers(const float *numbers, size_t count) {
    fpi_bounds bounds = NOTHING;
    for (size_t i = 0; i < count; i++) {
        bounds =
            either(bounds, (fpi_bounds){numbers[i], numbers[i], floorf(numbers[i]) == numbers[i]});
    }
    return bounds;
}

static fpi_bounds with_result(fpi_bounds bounds, double result) {
    return isnan(result) ? bounds
                         : either(bounds, (fpi_bounds){result, result, floor(result) == result});
}

fpi_bounds fpi_encoding_bounds(const fpi_mapping *categories) {
    fpi_bounds bounds = with_result(with_result(NOTHING, categories->missing), categories->unknown);
    for (size_t i = 0; i < categories->count; i++) {
        bounds = with_result(bounds, fpi_mapping_results(categories)[i]);
    }
    return bounds.low <= bounds.high ? bounds : FPI_UNBOUNDED;
}

static fpi_bounds of_operand(const fpi_step *step, size_t index, const fpi_bounds *earlier) {
    const fpi_operand *operand = &step->operands[index < step->operand_count ? index : 0];
    return operand->constant != NULL ? of_numbers(operand->constant, operand->width)
                                     : earlier[operand->value];
}

/* Rounded as the kernels round, which keeps the order. */
static fpi_bounds spanning(double a, double b, double c, double d, bool is_whole) {
    return isnan(a) || isnan(b) || isnan(c) || isnan(d)
               ? FPI_UNBOUNDED
               : (fpi_bounds){(float)fmin(fmin(a, b), fmin(c, d)),
                              (float)fmax(fmax(a, b), fmax(c, d)), is_whole};
}

#define CORNERS(a, operator, b, is_whole)                                                          \
    spanning((a).low operator(b).low, (a).low operator(b).high, (a).high operator(b).low,          \
             (a).high operator(b).high, is_whole)

static fpi_bounds before_activation(const fpi_step *step, const fpi_bounds *earlier) {
    const fpi_bounds a = of_operand(step, 0, earlier);
    const fpi_bounds b = of_operand(step, 1, earlier);
    const bool are_whole = a.is_whole && b.is_whole;
    const double width = (double)step->operands->width / (double)step->width;
    switch (step->kind) {
    case FPI_STEP_ADD:
        return CORNERS(a, +, b, are_whole);
    case FPI_STEP_SUB:
        return CORNERS(a, -, b, are_whole);
    case FPI_STEP_MUL:
        return CORNERS(a, *, b, are_whole);
    case FPI_STEP_DIV:
        return b.low > 0 || b.high < 0 ? CORNERS(a, /, b, false) : FPI_UNBOUNDED;
    case FPI_STEP_MOD: {
        const double most = fmax(-b.low, b.high) - are_whole;
        return (fpi_bounds){fmax(fmin(a.low, 0), -most), fmin(fmax(a.high, 0), most), are_whole};
    }
    case FPI_STEP_WHOLE:
        return (fpi_bounds){fmax(a.low, -step->limit), fmin(a.high, step->limit), true};
    case FPI_STEP_MIN:
        return (fpi_bounds){fmin(a.low, b.low), fmin(a.high, b.high), are_whole};
    case FPI_STEP_MAX:
        return (fpi_bounds){fmax(a.low, b.low), fmax(a.high, b.high), are_whole};
    case FPI_STEP_LESS:
    case FPI_STEP_LESS_EQUAL:
    case FPI_STEP_EQUAL:
        return (fpi_bounds){0, 1, true};
    case FPI_STEP_WHERE:
        return either(b, of_operand(step, 2, earlier));
    case FPI_STEP_ROW_SUM:
        return a.is_whole ? (fpi_bounds){a.low * width, a.high * width, true} : FPI_UNBOUNDED;
    case FPI_STEP_ROW_ARGMAX:
        return (fpi_bounds){0, width - 1, true};
    case FPI_STEP_ROW_MAX:
    case FPI_STEP_ACTIVATION:
    case FPI_STEP_COLUMNS:
    case FPI_STEP_CONCAT: {
        fpi_bounds all = NOTHING;
        for (size_t i = 0; i < step->operand_count; i++) {
            all = either(all, of_operand(step, i, earlier));
        }
        return all;
    }
    case FPI_STEP_LOOKUP:
        return of_numbers(step->weights->numbers, fpi_weights_count(step->weights));
    case FPI_STEP_ENCODE:
        return fpi_encoding_bounds(step->mapping);
    case FPI_STEP_INTERPOLATE:
    case FPI_STEP_DENSE:
    case FPI_STEP_PRODUCT:
    case FPI_STEP_LAYER_NORM:
    case FPI_STEP_ROW_MEAN:
    case FPI_STEP_POW:
    case FPI_STEP_PRELU:
        break;
    }
    return FPI_UNBOUNDED;
}

fpi_bounds fpi_step_bounds(const fpi_step *step, const fpi_bounds *earlier) {
    const fpi_activation activation = step->activation;
    const fpi_activation_range range = fpi_activation_table[activation.kind].range;
    switch (range) {
    case FPI_RANGE_UNIT:
        return (fpi_bounds){0, 1, false};
    case FPI_RANGE_SIGNED:
        return (fpi_bounds){-1, 1, false};
    case FPI_RANGE_KEPT:
    case FPI_RANGE_WHOLE: {
        const fpi_bounds z = before_activation(step, earlier);
        const double low = fpi_activation_exactly(activation, z.low);
        const double high = fpi_activation_exactly(activation, z.high);
        const double middle = fpi_activation_exactly(activation, fmin(fmax(0, z.low), z.high));
        return spanning(low, high, middle, middle,
                        range == FPI_RANGE_WHOLE ||
                            (z.is_whole && floor(low) == low && floor(high) == high));
    }
    case FPI_RANGE_ANY:
        break;
    }
    return FPI_UNBOUNDED;
}
