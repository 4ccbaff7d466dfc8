#include "formats/onnx/tensors/fold.h"

#include <math.h>

/* These two pass NaN on, as the model's steps do. */
static double smaller(double a, double b) { return a < b || isnan(a) ? a : b; }
static double larger(double a, double b) { return a > b || isnan(a) ? a : b; }

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double softplus(double x) { return larger(x, 0) + log1p(exp(-fabs(x))); }
static double clip(double x, double low, double high) { return smaller(larger(x, low), high); }

static double activate(double x, fpi_activation activation) {
    const double alpha = activation.alpha;
    const double beta = activation.beta;
    switch (activation.kind) {
    case FPI_SIGMOID:
        return sigmoid(x);
    case FPI_TANH:
        return tanh(x);
    case FPI_RELU:
        return larger(x, 0);
    case FPI_LEAKY_RELU:
        return x < 0 ? alpha * x : x;
    case FPI_ELU:
        return x < 0 ? alpha * expm1(x) : x;
    case FPI_SELU:
        return beta * (x < 0 ? alpha * expm1(x) : x);
    case FPI_GELU:
        return x * erfc(-x * M_SQRT1_2) / 2;
    case FPI_GELU_TANH:
        return x * sigmoid(2 * sqrt(M_2_PI) * (x + 0.044715 * x * x * x));
    case FPI_SILU:
        return x * sigmoid(x);
    case FPI_MISH:
        return x * tanh(softplus(x));
    case FPI_SOFTPLUS:
        return softplus(x);
    case FPI_SOFTSIGN:
        return x / (1 + fabs(x));
    case FPI_HARD_SIGMOID:
        return clip(alpha * x + beta, 0, 1);
    case FPI_HARD_SWISH:
        return x * clip(x / 6 + 0.5, 0, 1);
    case FPI_CLIP:
        return clip(x, alpha, beta);
    case FPI_EXP:
        return exp(x);
    case FPI_LOG:
        return log(x);
    case FPI_SQRT:
        return sqrt(x);
    case FPI_ERF:
        return erf(x);
    case FPI_NEG:
        return -x;
    case FPI_ABS:
        return fabs(x);
    case FPI_SIN:
        return sin(x);
    case FPI_COS:
        return cos(x);
    default:
        return x;
    }
}

/* Applies `function` if there is one, and else `activation`. */
static const fpi_tensor *fold_unary(fpi_reader *reader, const fpi_tensor *x,
                                    double (*function)(double), fpi_activation activation) {
    const int type = x->integers != NULL ? FPI_TYPE_DOUBLE : x->type;
    fpi_tensor *result = fpi_constant_new(reader, &x->shape, type, x->counts_rows != NULL);
    for (size_t i = 0; result != NULL && i < result->count; i++) {
        fpi_number number = fpi_constant_get(x, i);
        number.real = function != NULL ? function(number.real) : activate(number.real, activation);
        fpi_constant_set(result, i, number);
    }
    return fpi_tensor_with_type(reader, result, x->type);
}

const fpi_tensor *fpi_fold_activation(fpi_reader *reader, const fpi_tensor *x,
                                      fpi_activation activation) {
    return fold_unary(reader, x, NULL, activation);
}

const fpi_tensor *fpi_fold_function(fpi_reader *reader, const fpi_tensor *x,
                                    double (*function)(double)) {
    return fold_unary(reader, x, function, (fpi_activation){0});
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
    case FPI_STEP_MIN:
        return smaller(a, b);
    case FPI_STEP_MAX:
        return larger(a, b);
    case FPI_STEP_PRELU:
        return a < 0 ? a * b : a;
    case FPI_STEP_LESS:
        return a < b;
    default:
        return a <= b;
    }
}

/* False where the result is not a 64-bit integer. */
static bool combine_integers(fpi_step_kind kind, int64_t a, int64_t b, int64_t *out) {
    switch (kind) {
    case FPI_STEP_ADD:
        return !FPI_ADD_OVERFLOWS(a, b, out);
    case FPI_STEP_SUB:
        return !FPI_SUB_OVERFLOWS(a, b, out);
    case FPI_STEP_MUL:
        return !FPI_MUL_OVERFLOWS(a, b, out);
    case FPI_STEP_DIV:
        if (b == 0 || (a == INT64_MIN && b == -1)) {
            return false;
        }
        *out = a / b;
        return true;
    case FPI_STEP_MIN:
    case FPI_STEP_MAX:
        *out = (a < b) == (kind == FPI_STEP_MIN) ? a : b;
        return true;
    default: {
        const double real = combine_reals(kind, (double)a, (double)b);
        *out = fabs(real) < 0x1p63 ? (int64_t)real : 0;
        return fabs(real) < 0x1p63;
    }
    }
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
