#include "formats/onnx/tensors/fold.h"

#include "kernels/evaluate.h"
#include "model/activation.h"

#include <math.h>

/* These two pass NaN on, as the model's steps do. */
static double smaller(double a, double b) { return a < b || isnan(a) ? a : b; }
static double larger(double a, double b) { return a > b || isnan(a) ? a : b; }

/* Whether a function of a float64 constant has left the range of float32, and only that. */
static bool is_lost(fpi_activation_kind kind, double x, float result) {
    const bool is_never_zero = kind == FPI_EXP || kind == FPI_SQRT;
    return isfinite(x) && x != 0 &&
           (isinf(result) || (result == 0 && is_never_zero) || (isnan(result) && isinf((float)x)));
}

const fpi_tensor *fpi_fold_activation(fpi_reader *reader, const fpi_tensor *x,
                                      fpi_activation activation) {
    const fpi_activation_entry *entry = &fpi_activation_table[activation.kind];
    const bool is_exact = entry->range == FPI_RANGE_KEPT || entry->range == FPI_RANGE_WHOLE;
    const int type = x->integers != NULL ? FPI_TYPE_DOUBLE : x->type;
    fpi_tensor *result = fpi_constant_new(reader, &x->shape, type, x->counts_rows != NULL);
    float *floats = fpi_reader_allocate(reader, is_exact ? 0 : x->count, sizeof *floats);
    if (result == NULL || floats == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < x->count && !is_exact; i++) {
        floats[i] = (float)fpi_constant_get(x, i).real;
    }
    fpi_evaluate(activation, floats, is_exact ? 0 : x->count);
    for (size_t i = 0; i < x->count; i++) {
        fpi_number number = fpi_constant_get(x, i);
        if (!is_exact && type == FPI_TYPE_DOUBLE &&
            is_lost(activation.kind, number.real, floats[i])) {
            return FPI_REFUSE(
                reader,
                "the %s of the constant \"%s\" is out of float32's range; rescale the model",
                entry->name, FPI_SHOW(x->name));
        }
        number.real = is_exact ? fpi_activation_exactly(activation, number.real) : floats[i];
        fpi_constant_set(result, i, number);
    }
    return fpi_tensor_with_type(reader, result, x->type);
}

static double combine_reals(fpi_step_kind kind, double a, double b) {
    switch (kind) {
    case FPI_STEP_ADD:
        return a + b;
    case FPI_STEP_SUB:
        return a - b;
    case FPI_STEP_MUL:
        return a * b;
    case FPI_STEP_DIV:
        return a / b;
    case FPI_STEP_POW:
        return pow(a, b);
    case FPI_STEP_MOD:
        return fmod(a, b);
    case FPI_STEP_MIN:
        return smaller(a, b);
    case FPI_STEP_MAX:
        return larger(a, b);
    case FPI_STEP_PRELU:
        return a < 0 ? a * b : a;
    case FPI_STEP_LESS:
        return a < b;
    case FPI_STEP_LESS_EQUAL:
        return a <= b;
    case FPI_STEP_EQUAL:
        return a == b;
    case FPI_STEP_WHERE: /* it only selects, and the rest are not element-wise */
        FPI_REDUCING_STEPS(FPI_AS_CASE)
        FPI_OTHER_STEPS(FPI_AS_CASE)
        break;
    }
    return NAN;
}

/* False where the result is not a 64-bit integer. */
static bool combine_integers(fpi_step_kind kind, int64_t a, int64_t b, int64_t *out) {
    if (kind == FPI_STEP_DIV || kind == FPI_STEP_MOD) {
        const bool is_defined = b != 0 && (a != INT64_MIN || b != -1);
        *out = !is_defined ? 0 : kind == FPI_STEP_DIV ? a / b : a % b;
        return is_defined;
    }
    if (fpi_step_has(kind, FPI_ARITHMETIC)) {
        return !(kind == FPI_STEP_ADD   ? FPI_ADD_OVERFLOWS(a, b, out)
                 : kind == FPI_STEP_SUB ? FPI_SUB_OVERFLOWS(a, b, out)
                                        : FPI_MUL_OVERFLOWS(a, b, out));
    }
    if (kind == FPI_STEP_MIN || kind == FPI_STEP_MAX) {
        *out = (a < b) == (kind == FPI_STEP_MIN) ? a : b;
        return true;
    }
    const double real = combine_reals(kind, (double)a, (double)b);
    *out = fabs(real) < 0x1p63 ? (int64_t)real : 0;
    return fabs(real) < 0x1p63;
}

static fpi_number combine(fpi_reader *reader, fpi_step_kind kind, fpi_number a, fpi_number b,
                          bool are_integers) {
    fpi_number result = {0};
    if (!are_integers) {
        result.real = combine_reals(kind, a.real, b.real);
        result.integer = result.real != 0; /* for a comparison */
    } else if (combine_integers(kind, a.integer, b.integer, &result.integer)) {
        result.real = (double)result.integer;
    } else {
        (void)FPI_MALFORMED(reader, "integer arithmetic overflows or divides by zero");
    }
    result.counts_rows = a.counts_rows || b.counts_rows;
    return result;
}

static fpi_number element(const fpi_tensor *operand, size_t index) {
    return fpi_constant_get(operand, operand->count == 1 ? 0 : index);
}

const fpi_tensor *fpi_fold_elementwise(fpi_reader *reader, fpi_step_kind kind,
                                       const fpi_tensor *const *operands, size_t count,
                                       const fpi_shape *shape, int type) {
    bool may_count_rows = false;
    bool are_integers = true;
    for (size_t i = 0; i < count; i++) {
        may_count_rows = may_count_rows || operands[i]->counts_rows != NULL;
        are_integers = are_integers && operands[i]->integers != NULL;
    }
    fpi_tensor *result = fpi_constant_new(reader, shape, type, may_count_rows);
    for (size_t i = 0; result != NULL && i < result->count; i++) {
        const fpi_number first = element(operands[0], i);
        fpi_number number =
            kind == FPI_STEP_WHERE
                ? element(operands[first.real != 0 ? 1 : count - 1], i)
                : combine(reader, kind, first, element(operands[1], i), are_integers);
        number.counts_rows = number.counts_rows || first.counts_rows;
        fpi_constant_set(result, i, number);
    }
    return reader->status == FWDPROP_OK ? result : NULL;
}

const fpi_tensor *fpi_fold_runs(fpi_reader *reader, fpi_step_kind kind, const fpi_tensor *x,
                                const fpi_shape *shape) {
    fpi_tensor *result = fpi_constant_new(reader, shape, x->type, x->counts_rows != NULL);
    if (result == NULL || !fpi_reader_charge(reader, x->count, sizeof(float))) {
        return NULL;
    }
    for (size_t i = 0; i < result->count; i++) {
        const size_t length = x->count / result->count;
        fpi_number total =
            length > 0 ? fpi_constant_get(x, i * length) : fpi_integer_number(kind == FPI_STEP_MUL);
        for (size_t k = 1; k < length; k++) {
            total = combine(reader, kind, total, fpi_constant_get(x, i * length + k),
                            x->integers != NULL);
        }
        fpi_constant_set(result, i, total);
    }
    return reader->status == FWDPROP_OK ? result : NULL;
}

const fpi_tensor *fpi_fold_product(fpi_reader *reader, const fpi_tensor *x, const float *weights,
                                   size_t outputs) {
    const fpi_shape shape = fpi_vector_shape(outputs);
    const float *values = fpi_constant_floats(reader, x);
    fpi_tensor *result = fpi_constant_new(reader, &shape, FPI_TYPE_FLOAT, false);
    if (result == NULL || values == NULL || !fpi_reader_charge(reader, x->count, outputs)) {
        return NULL;
    }
    for (size_t column = 0; column < outputs; column++) {
        double sum = 0;
        for (size_t k = 0; k < x->count; k++) {
            sum += (double)values[k] * weights[k * outputs + column];
        }
        fpi_constant_set(result, column, (fpi_number){.real = sum});
    }
    return result;
}
