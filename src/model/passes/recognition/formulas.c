#include "model/passes/recognition/formulas.h"

#include "model/passes/rewriter.h"

#include <math.h>

static fpi_poly negative(fpi_algebra *algebra, fpi_poly x) {
    return fpi_poly_affine(algebra, x, -1, 0);
}

static fpi_poly positive_part(fpi_algebra *algebra, fpi_poly x) {
    return fpi_poly_clamp(algebra, x, 0, INFINITY);
}

static fpi_poly negative_part(fpi_algebra *algebra, fpi_poly x) {
    return fpi_poly_clamp(algebra, x, -INFINITY, 0);
}

static fpi_poly magnitude(fpi_algebra *algebra, fpi_poly x) {
    return fpi_poly_add(algebra, negative(algebra, x), 2, positive_part(algebra, x));
}

static fpi_poly exp_plus(fpi_algebra *algebra, fpi_poly x, double offset) {
    return fpi_poly_affine(algebra, fpi_poly_apply(algebra, FPI_ATOM_EXP, x), 1, offset);
}

static fpi_poly sigmoid(fpi_algebra *algebra, fpi_spelling spelling, fpi_poly x) {
    return spelling == FPI_SPELLING_USUAL
               ? fpi_poly_divide(algebra, fpi_poly_number(1),
                                 exp_plus(algebra, negative(algebra, x), 1))
               : fpi_poly_divide(algebra, exp_plus(algebra, x, 0), exp_plus(algebra, x, 1));
}

static fpi_poly softplus(fpi_algebra *algebra, fpi_spelling spelling, fpi_poly x) {
    if (spelling == FPI_SPELLING_TAIL) {
        return x;
    }
    const bool is_usual = spelling == FPI_SPELLING_USUAL;
    const fpi_poly sum = exp_plus(algebra, is_usual ? x : negative(algebra, x), 1);
    return fpi_poly_add(algebra, fpi_poly_apply(algebra, FPI_ATOM_LOG, sum), is_usual ? 0 : 1, x);
}

static fpi_poly elu(fpi_algebra *algebra, double alpha, fpi_poly x) {
    return fpi_poly_add(algebra, positive_part(algebra, x), alpha,
                        exp_plus(algebra, negative_part(algebra, x), -1));
}

static fpi_poly hard_sigmoid(fpi_algebra *algebra, double slope, double offset, fpi_poly x) {
    return fpi_poly_clamp(algebra, fpi_poly_affine(algebra, x, slope, offset), 0, 1);
}

/* (1 + function(scale (x + cubic x^3))) / 2 */
static fpi_poly gelu_gate(fpi_algebra *algebra, fpi_atom_kind function, double scale, double cubic,
                          fpi_poly x) {
    const fpi_poly square = fpi_poly_multiply(algebra, x, x);
    const fpi_poly inner =
        fpi_poly_multiply(algebra, x, fpi_poly_affine(algebra, square, scale * cubic, scale));
    return fpi_poly_affine(algebra, fpi_poly_apply(algebra, function, inner), 0.5, 0.5);
}

static fpi_poly softmax(fpi_algebra *algebra, bool is_log, fpi_spelling spelling, fpi_poly x) {
    if (spelling == FPI_SPELLING_USUAL) {
        x = fpi_poly_add(algebra, x, -1, fpi_poly_apply(algebra, FPI_ATOM_ROW_MAX, x));
    }
    const fpi_poly power = exp_plus(algebra, x, 0);
    const fpi_poly sum = fpi_poly_row_sum(algebra, power);
    return is_log ? fpi_poly_add(algebra, x, -1, fpi_poly_apply(algebra, FPI_ATOM_LOG, sum))
                  : fpi_poly_divide(algebra, power, sum);
}

static fpi_poly norm(fpi_algebra *algebra, fpi_activation activation, fpi_spelling spelling,
                     fpi_poly x) {
    const double least = activation.alpha;
    if (activation.kind == FPI_MAX_NORMALIZE) {
        x = fpi_poly_apply(algebra, FPI_ATOM_ROW_MAX, magnitude(algebra, x));
    } else {
        x = fpi_poly_row_sum(algebra, fpi_poly_multiply(algebra, x, x));
        if (spelling != FPI_SPELLING_USUAL) {
            return fpi_poly_apply(algebra, FPI_ATOM_SQRT,
                                  fpi_poly_clamp(algebra, x, least * least, INFINITY));
        }
        x = fpi_poly_apply(algebra, FPI_ATOM_SQRT, x);
    }
    return fpi_poly_clamp(algebra, x, least, INFINITY);
}

fpi_poly fpi_formula_of_activation(fpi_algebra *algebra, fpi_activation activation,
                                   fpi_spelling spelling, fpi_poly x) {
    const double alpha = activation.alpha;
    const double beta = activation.beta;
    switch (activation.kind) {
    case FPI_IDENTITY:
        return x;
    case FPI_SIGMOID:
        return sigmoid(algebra, spelling, x);
    case FPI_TANH:
        return fpi_poly_apply(algebra, FPI_ATOM_TANH, x);
    case FPI_RELU:
        return positive_part(algebra, x);
    case FPI_LEAKY_RELU:
        return fpi_poly_add(algebra, positive_part(algebra, x), alpha, negative_part(algebra, x));
    case FPI_ELU:
        return elu(algebra, alpha, x);
    case FPI_SELU:
        return fpi_poly_affine(algebra, elu(algebra, alpha, x), beta, 0);
    case FPI_GELU:
        return fpi_poly_multiply(algebra, x, gelu_gate(algebra, FPI_ATOM_ERF, sqrt(0.5), 0, x));
    case FPI_GELU_TANH:
        return fpi_poly_multiply(algebra, x,
                                 gelu_gate(algebra, FPI_ATOM_TANH, sqrt(1 / acos(0)), 0.044715, x));
    case FPI_SILU:
        return fpi_poly_multiply(algebra, x, sigmoid(algebra, spelling, x));
    case FPI_MISH:
        return fpi_poly_multiply(
            algebra, x, fpi_poly_apply(algebra, FPI_ATOM_TANH, softplus(algebra, spelling, x)));
    case FPI_SOFTPLUS:
        return softplus(algebra, spelling, x);
    case FPI_SOFTSIGN:
        return fpi_poly_divide(algebra, x, fpi_poly_affine(algebra, magnitude(algebra, x), 1, 1));
    case FPI_HARD_SIGMOID:
        return hard_sigmoid(algebra, alpha, beta, x);
    case FPI_HARD_SWISH:
        return fpi_poly_multiply(algebra, x, hard_sigmoid(algebra, 1.0 / 6, 0.5, x));
    case FPI_CLIP:
        return fpi_poly_clamp(algebra, x, alpha, beta);
    case FPI_EXP:
        return exp_plus(algebra, x, 0);
    case FPI_LOG:
        return fpi_poly_apply(algebra, FPI_ATOM_LOG, x);
    case FPI_SQRT:
        return fpi_poly_apply(algebra, FPI_ATOM_SQRT, x);
    case FPI_ERF:
        return fpi_poly_apply(algebra, FPI_ATOM_ERF, x);
    case FPI_NEG:
        return negative(algebra, x);
    case FPI_ABS:
        return magnitude(algebra, x);
    case FPI_SOFTMAX:
    case FPI_LOG_SOFTMAX:
        return softmax(algebra, activation.kind == FPI_LOG_SOFTMAX, spelling, x);
    case FPI_L2_NORMALIZE:
    case FPI_MAX_NORMALIZE:
        return fpi_poly_divide(algebra, x, norm(algebra, activation, spelling, x));
    case FPI_SIN:
    case FPI_COS:
    case FPI_TAN:
    case FPI_ASIN:
    case FPI_ACOS:
    case FPI_ATAN:
    case FPI_SINH:
    case FPI_COSH:
    case FPI_ASINH:
    case FPI_ACOSH:
    case FPI_ATANH:
    case FPI_SIGN:
    case FPI_FLOOR:
    case FPI_ROUND:
    case FPI_L1_NORMALIZE:
        break;
    }
    algebra->failed = true;
    return x;
}

static fpi_poly extreme(fpi_algebra *algebra, bool is_max, fpi_poly a, fpi_poly b) {
    if (fpi_poly_is_number(&a) || fpi_poly_is_number(&b)) {
        const bool is_a_bound = fpi_poly_is_number(&a);
        const double bound = fpi_poly_factor(is_a_bound ? &a : &b, FPI_MONOMIAL_ONE);
        return fpi_poly_clamp(algebra, is_a_bound ? b : a, is_max ? bound : -INFINITY,
                              is_max ? INFINITY : bound);
    }
    const fpi_poly lead = fpi_poly_add(algebra, a, -1, b);
    return fpi_poly_add(algebra, b, 1,
                        is_max ? positive_part(algebra, lead) : negative_part(algebra, lead));
}

static fpi_poly sum(fpi_algebra *algebra, fpi_poly a, double sign, fpi_poly b) {
    algebra->failed |= fabs(fpi_poly_factor(&a, FPI_MONOMIAL_ONE)) > FPI_LARGEST_MOVED_OFFSET ||
                       fabs(fpi_poly_factor(&b, FPI_MONOMIAL_ONE)) > FPI_LARGEST_MOVED_OFFSET;
    return fpi_poly_add(algebra, a, sign, b);
}

fpi_poly fpi_formula_of_step(fpi_algebra *algebra, fpi_step_kind kind, fpi_poly a, fpi_poly b) {
    switch (kind) {
    case FPI_STEP_ROW_SUM:
        return fpi_poly_row_sum(algebra, a);
    case FPI_STEP_ROW_MEAN:
        return fpi_poly_affine(algebra, fpi_poly_row_sum(algebra, a), 1 / (double)algebra->width,
                               0);
    case FPI_STEP_ROW_MAX:
        return fpi_poly_apply(algebra, FPI_ATOM_ROW_MAX, a);
    case FPI_STEP_ADD:
    case FPI_STEP_SUB:
        return sum(algebra, a, kind == FPI_STEP_ADD ? 1 : -1, b);
    case FPI_STEP_MUL:
        return fpi_poly_multiply(algebra, a, b);
    case FPI_STEP_DIV:
        return fpi_poly_divide(algebra, a, b);
    case FPI_STEP_POW: /* other useful powers have become products and roots */
        algebra->failed |= !fpi_poly_is_number(&b) || fpi_poly_factor(&b, FPI_MONOMIAL_ONE) != -0.5;
        return fpi_poly_divide(algebra, fpi_poly_number(1),
                               fpi_poly_apply(algebra, FPI_ATOM_SQRT, a));
    case FPI_STEP_MIN:
    case FPI_STEP_MAX:
        return extreme(algebra, kind == FPI_STEP_MAX, a, b);
    case FPI_STEP_PRELU:
        return fpi_poly_add(algebra, positive_part(algebra, a), 1,
                            fpi_poly_multiply(algebra, negative_part(algebra, a), b));
    case FPI_STEP_MOD:
    case FPI_STEP_ROW_ARGMAX:
    case FPI_STEP_LESS:
    case FPI_STEP_LESS_EQUAL:
    case FPI_STEP_EQUAL:
    case FPI_STEP_WHERE:
        FPI_OTHER_STEPS(FPI_AS_CASE)
        break;
    }
    algebra->failed = true;
    return a;
}

fpi_poly fpi_formula_of_layer_norm(fpi_algebra *algebra, double epsilon, fpi_spelling spelling,
                                   fpi_poly x) {
    const double share = 1 / (double)algebra->width;
    const fpi_poly centred = fpi_poly_add(algebra, x, -share, fpi_poly_row_sum(algebra, x));
    const fpi_poly squares =
        fpi_poly_row_sum(algebra, fpi_poly_multiply(algebra, centred, centred));
    /* Some exporters keep rounding from making the variance negative. */
    const fpi_poly spread =
        spelling == FPI_SPELLING_USUAL ? squares : positive_part(algebra, squares);
    const fpi_poly variance = fpi_poly_affine(algebra, spread, share, epsilon);
    return fpi_poly_divide(algebra, centred, fpi_poly_apply(algebra, FPI_ATOM_SQRT, variance));
}
