#include "support/reference.h"

#include "platform/trigonometry.h"

#include "support/testing.h"

#include <math.h>

static double clip(double x, double low, double high) {
    const double raised = x < low ? low : x;
    return raised > high ? high : raised;
}

static double softplus(double x) { return x > 40 ? x : log1p(exp(x)); }

/* x times a gate that closes towards -infinity, where the limit is 0. */
static double gated(double x, double gate) { return gate == 0 ? 0 : x * gate; }

double reference_function(fpi_activation activation, double x) {
    const double alpha = activation.alpha;
    const double beta = activation.beta;
    switch (activation.kind) {
    case FPI_SIGMOID:
        return 1 / (1 + exp(-x));
    case FPI_TANH:
        return tanh(x);
    case FPI_RELU:
        return x < 0 ? 0 : x;
    case FPI_LEAKY_RELU:
        return x < 0 ? alpha * x : x;
    case FPI_ELU:
        return x < 0 ? alpha * expm1(x) : x;
    case FPI_SELU:
        return beta * (x < 0 ? alpha * expm1(x) : x);
    case FPI_GELU:
        return gated(x, erfc(-x / sqrt(2)) / 2);
    case FPI_GELU_TANH:
        return gated(x, (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2);
    case FPI_SILU:
        return gated(x, 1 / (1 + exp(-x)));
    case FPI_MISH:
        return gated(x, tanh(softplus(x)));
    case FPI_SOFTPLUS:
        return softplus(x);
    case FPI_SOFTSIGN:
        return isinf(x) ? copysign(1, x) : x / (1 + fabs(x));
    case FPI_HARD_SIGMOID:
        return clip(alpha * x + beta, 0, 1);
    case FPI_HARD_SWISH:
        return gated(x, clip(x / 6 + 0.5, 0, 1));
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
        return fpi_sin(x);
    case FPI_COS:
        return fpi_cos(x);
    case FPI_TAN:
        return tan(x);
    case FPI_ASIN:
        return asin(x);
    case FPI_ACOS:
        return acos(x);
    case FPI_ATAN:
        return atan(x);
    case FPI_SINH:
        return sinh(x);
    case FPI_COSH:
        return cosh(x);
    case FPI_ASINH:
        return asinh(x);
    case FPI_ACOSH:
        return acosh(x);
    case FPI_ATANH:
        return atanh(x);
    case FPI_SIGN:
        return x > 0 ? 1 : x < 0 ? -1 : x;
    case FPI_FLOOR:
        return floor(x);
    case FPI_ROUND:
        return x - remainder(isinf(x) ? 0 : x, 1);
    case FPI_IDENTITY:
        FPI_ROW_ACTIVATIONS(FPI_AS_CASE)
        break;
    }
    return x;
}

static double larger(double a, double b) { return isnan(a) || a > b ? a : b; }

static double largest(const double *row, size_t width) {
    double result = -INFINITY;
    for (size_t i = 0; i < width; i++) {
        result = larger(result, row[i]);
    }
    return result;
}

static double sum(const double *row, size_t width) {
    double result = 0;
    for (size_t i = 0; i < width; i++) {
        result += row[i];
    }
    return result;
}

static void softmax(double *row, size_t width, bool as_logarithm) {
    const double shift = largest(row, width);
    double total = 0;
    for (size_t i = 0; i < width; i++) {
        total += exp(row[i] - shift);
    }
    for (size_t i = 0; i < width; i++) {
        row[i] = as_logarithm ? row[i] - shift - log(total) : exp(row[i] - shift) / total;
    }
}

static void normalize(fpi_activation_kind kind, double *row, size_t width) {
    double norm = 0;
    for (size_t i = 0; i < width; i++) {
        norm = kind == FPI_L1_NORMALIZE   ? norm + fabs(row[i])
               : kind == FPI_L2_NORMALIZE ? hypot(norm, row[i])
                                          : larger(norm, fabs(row[i]));
    }
    for (size_t i = 0; i < width && norm != 0; i++) {
        row[i] /= norm;
    }
}

void reference_activate(fpi_activation activation, double *row, size_t width) {
    if (activation.kind == FPI_SOFTMAX || activation.kind == FPI_LOG_SOFTMAX) {
        softmax(row, width, activation.kind == FPI_LOG_SOFTMAX);
    } else if (fpi_activation_is_rowwise(activation.kind)) {
        normalize(activation.kind, row, width);
    } else {
        for (size_t i = 0; i < width; i++) {
            row[i] = reference_function(activation, row[i]);
        }
    }
}

static double operand_at(const fpi_step *step, size_t index, double *const *values, size_t column) {
    const fpi_operand *operand = &step->operands[index < step->operand_count ? index : 0];
    const size_t at = operand->width == 1 ? 0 : column;
    return operand->doubles != NULL    ? operand->doubles[at]
           : operand->constant != NULL ? (double)operand->constant[at]
                                       : values[operand->value][at];
}

static double combine(fpi_step_kind kind, double a, double b, double c) {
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
        return -larger(-a, -b);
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
    case FPI_STEP_WHERE:
        return a != 0 ? b : c;
    case FPI_STEP_WHOLE:
    case FPI_STEP_ACTIVATION:
        return a;
    default:
        FAIL("the reference lacks the step %s", fpi_step_table[kind].name);
    }
}

static void layer_norm(const fpi_step *step, double *const *values, double *z) {
    const double *a = values[step->operands[0].value];
    const double mean = sum(a, step->width) / (double)step->width;
    double variance = 0;
    for (size_t j = 0; j < step->width; j++) {
        variance += (a[j] - mean) * (a[j] - mean) / (double)step->width;
    }
    for (size_t j = 0; j < step->width; j++) {
        z[j] = (a[j] - mean) / sqrt(variance + step->epsilon) * operand_at(step, 1, values, j) +
               operand_at(step, 2, values, j);
    }
}

static double encoded(const fpi_mapping *categories, double x) {
    for (size_t i = 0; i < categories->count; i++) {
        if (categories->keys[i] == x) {
            return categories->keys[categories->count + i];
        }
    }
    return isnan(x) ? categories->missing : categories->unknown;
}

static double interpolated(const fpi_mapping *curves, size_t curve, double x) {
    const double *knots = curves->keys + curve * curves->count;
    const double *heights = knots + curves->curves * curves->count;
    for (size_t i = 0; i < curves->count; i++) {
        if (x < knots[i]) {
            const double share = i > 0 ? (knots[i] - x) / (knots[i] - knots[i - 1]) : 0;
            return share * heights[i - (i > 0)] + (1 - share) * heights[i];
        }
    }
    return isnan(x) ? x : heights[curves->count - 1];
}

static double result_at(const fpi_step *step, double *const *values, size_t column) {
    const double *a = values[step->operands[0].value];
    const size_t width = step->operands[0].width / step->width; /* of a reduction's group */
    a += fpi_step_has(step->kind, FPI_REDUCES) ? column * width : 0;
    switch (step->kind) {
    case FPI_STEP_PRODUCT: {
        const fpi_product_shape shape = step->product;
        const size_t line = column / shape.columns;
        double z = 0;
        for (size_t k = 0; k < shape.depth; k++) {
            z += operand_at(step, 0, values, line * shape.depth + k) *
                 operand_at(step, 1, values,
                            (line / shape.rows * shape.depth + k) * shape.columns +
                                column % shape.columns);
        }
        return z;
    }
    case FPI_STEP_DENSE: {
        const fpi_weights *w = step->weights;
        const size_t group = column / w->outputs;
        const size_t matrix = column / (step->width / w->matrices);
        double z = step->bias[matrix * w->outputs + column % w->outputs];
        for (size_t i = 0; i < w->inputs; i++) {
            z += a[group * w->inputs + i] *
                 w->numbers[(matrix * w->inputs + i) * w->outputs + column % w->outputs];
        }
        return z;
    }
    case FPI_STEP_LOOKUP: {
        const fpi_weights *table = step->weights;
        const double index = a[column / table->outputs];
        const double entry = index < 0 ? index + (double)table->inputs : index;
        return entry >= 0 && entry < (double)table->inputs
                   ? table->numbers[(size_t)entry * table->outputs + column % table->outputs]
                   : NAN;
    }
    case FPI_STEP_ENCODE:
        return encoded(step->mapping, a[column]);
    case FPI_STEP_INTERPOLATE:
        return interpolated(step->mapping, column % step->mapping->curves, a[column]);
    case FPI_STEP_ROW_ARGMAX:
        for (size_t i = 0; i < width; i++) {
            if (a[i] == largest(a, width)) {
                return (double)i;
            }
        }
        return NAN;
    case FPI_STEP_COLUMNS:
        return a[step->columns[column]];
    case FPI_STEP_CONCAT: {
        size_t index = 0;
        for (; column >= step->operands[index].width; index++) {
            column -= step->operands[index].width;
        }
        return operand_at(step, index, values, column);
    }
    case FPI_STEP_ROW_SUM:
        return sum(a, width);
    case FPI_STEP_ROW_MEAN:
        return sum(a, width) / (double)width;
    case FPI_STEP_ROW_MAX:
        return largest(a, width);
    default:
        return combine(step->kind, operand_at(step, 0, values, column),
                       operand_at(step, 1, values, column), operand_at(step, 2, values, column));
    }
}

void reference_row(const fpi_model *model, const double *x, double *y) {
    double **values = must_allocate(model->step_count + 1, sizeof *values);
    double *numbers = must_allocate(model->input_width + model->total_width, sizeof *numbers);
    values[FPI_INPUT_VALUE] = memcpy(numbers, x, model->input_width * sizeof *x);
    for (size_t i = 0; i < model->step_count; i++) {
        const fpi_step *step = &model->steps[i];
        values[i + 1] = values[i] + fpi_model_width(model, i);
        if (step->kind == FPI_STEP_LAYER_NORM) {
            layer_norm(step, values, values[i + 1]);
        } else {
            for (size_t j = 0; j < step->width; j++) {
                values[i + 1][j] = result_at(step, values, j);
            }
        }
        reference_activate(step->activation, values[i + 1], step->width);
    }
    memcpy(y, values[model->output], fpi_model_output_width(model) * sizeof *y);
    free(numbers);
    free(values);
}

void reference_forward(const fpi_model *model, const float *x, size_t rows, float *y) {
    double *input =
        must_allocate(model->input_width + fpi_model_output_width(model), sizeof *input);
    double *output = input + model->input_width;
    for (size_t row = 0; row < rows; row++) {
        for (size_t j = 0; j < model->input_width; j++) {
            input[j] = *x++;
        }
        reference_row(model, input, output);
        for (size_t j = 0; j < fpi_model_output_width(model); j++) {
            *y++ = (float)output[j];
        }
    }
    free(input);
}
