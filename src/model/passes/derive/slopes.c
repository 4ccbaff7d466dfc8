/* Slopes of functions of one number. At a kink each is PyTorch's. A rule uses y where it can, so
 * that the activation stays fused with its step. */
#include "model/passes/derive/formulas.h"

#include <float.h>
#include <stdlib.h>

static fpi_term square(fpi_terms *terms, fpi_term x) { return MUL(x, x); }
static fpi_term complement(fpi_terms *terms, fpi_term x) { return SUB(NUMBER(1), x); }
static fpi_term inverse(fpi_terms *terms, fpi_term x) { return DIV(NUMBER(1), x); }

/* Beyond this the gated activations are saturated, and x times a vanishing factor could be NaN. */
static fpi_term bounded(fpi_terms *terms, fpi_term x) {
    return fpi_term_activate(terms, (fpi_activation){FPI_CLIP, -100, 100}, x);
}

static fpi_term bell(fpi_terms *terms, fpi_term x, float factor) {
    return OF(EXP, MUL(square(terms, x), NUMBER(factor)));
}

/* Of x sigmoid(u), given x du/dx. */
static fpi_term slope_of_gated(fpi_terms *terms, fpi_term u, fpi_term x_du) {
    const fpi_term gate = OF(SIGMOID, u);
    return MUL(gate, ADD(MUL(x_du, complement(terms, gate)), NUMBER(1)));
}

static fpi_term slope_of_gelu(fpi_terms *terms, fpi_term x) {
    const fpi_term below = MUL(ADD(OF(ERF, MUL(x, NUMBER(0.707106781F))), NUMBER(1)), NUMBER(0.5F));
    return ADD(MUL(MUL(bell(terms, x, -0.5F), x), NUMBER(0.398942280F)), below);
}

static fpi_term slope_of_gelu_tanh(fpi_terms *terms, fpi_term x) {
    const float twice_root = 1.59576912F;
    const fpi_term line = MUL(x, NUMBER(twice_root));
    const fpi_term cube = MUL(square(terms, x), MUL(x, NUMBER(twice_root * 0.044715F)));
    return slope_of_gated(terms, ADD(line, cube), ADD(line, MUL(cube, NUMBER(3))));
}

static fpi_term slope_of_mish(fpi_terms *terms, fpi_term x) {
    const fpi_term gate = OF(TANH, OF(SOFTPLUS, x));
    return ADD(MUL(MUL(complement(terms, square(terms, gate)), OF(SIGMOID, x)), x), gate);
}

fpi_term fpi_slope_of(fpi_terms *terms, fpi_activation activation, fpi_term x, fpi_term y) {
    const float alpha = activation.alpha;
    const float scale = activation.kind == FPI_SELU ? activation.beta : 1;
    const fpi_term same_sign = alpha > 0 && scale > 0 ? y : x;
    switch (activation.kind) {
    case FPI_IDENTITY:
        return NUMBER(1);
    case FPI_SIGMOID:
        return MUL(complement(terms, y), y);
    case FPI_TANH:
        return complement(terms, square(terms, y));
    case FPI_RELU:
        return OF(SIGN, y);
    case FPI_LEAKY_RELU:
        return WHERE(LESS(NUMBER(0), same_sign), NUMBER(1), NUMBER(alpha));
    case FPI_ELU:
    case FPI_SELU:
        return WHERE(LESS(NUMBER(0), same_sign), NUMBER(scale), ADD(y, NUMBER(alpha * scale)));
    case FPI_GELU:
        return slope_of_gelu(terms, bounded(terms, x));
    case FPI_GELU_TANH:
        return slope_of_gelu_tanh(terms, bounded(terms, x));
    case FPI_SILU:
        x = bounded(terms, x);
        return slope_of_gated(terms, x, x);
    case FPI_MISH:
        return slope_of_mish(terms, bounded(terms, x));
    case FPI_SOFTPLUS:
        return OF(SIGMOID, x);
    case FPI_SOFTSIGN:
        return square(terms, complement(terms, OF(ABS, y)));
    case FPI_HARD_SIGMOID:
        return MUL(OF(SIGN, MUL(complement(terms, y), y)), NUMBER(alpha));
    case FPI_HARD_SWISH:
        return WHERE(LESS(OF(ABS, x), NUMBER(3)), ADD(DIV(x, NUMBER(3)), NUMBER(0.5F)),
                     LESS(NUMBER(0), x));
    case FPI_CLIP:
        return alpha <= activation.beta ? EQUAL(x, y) : (fpi_term){0};
    case FPI_EXP:
        return y;
    case FPI_LOG:
        return inverse(terms, x);
    case FPI_SQRT:
        return DIV(NUMBER(0.5F), y);
    case FPI_ERF:
        return MUL(bell(terms, bounded(terms, x), -1), NUMBER(1.12837917F));
    case FPI_NEG:
        return NUMBER(-1);
    case FPI_ABS:
        return OF(SIGN, x);
    case FPI_SIN:
        return OF(COS, x);
    case FPI_COS:
        return OF(NEG, OF(SIN, x));
    case FPI_TAN:
        return ADD(square(terms, y), NUMBER(1));
    case FPI_ASIN:
    case FPI_ACOS:
        return DIV(NUMBER(activation.kind == FPI_ASIN ? 1 : -1),
                   OF(SQRT, complement(terms, square(terms, x))));
    case FPI_ATAN:
        return inverse(terms, ADD(square(terms, x), NUMBER(1)));
    case FPI_SINH:
        return OF(COSH, x);
    case FPI_COSH:
        return OF(SINH, x);
    case FPI_ASINH:
        return inverse(terms, OF(COSH, y));
    case FPI_ACOSH:
        return inverse(terms, OF(SINH, y));
    case FPI_ATANH:
        return inverse(terms, complement(terms, square(terms, x)));
    case FPI_SIGN:
    case FPI_FLOOR:
    case FPI_ROUND:
        FPI_ROW_ACTIVATIONS(FPI_AS_CASE)
        break;
    }
    return (fpi_term){0};
}

/* A staircase, with each knot twice. A rise too steep for float32 counts as a jump. */
fpi_term fpi_slope_of_curves(fpi_terms *terms, const fpi_mapping *curves, fpi_term x) {
    const size_t count = curves->curves * curves->count;
    double *knots = fpi_terms_allocate(terms, 4 * count, sizeof *knots);
    if (knots == NULL) {
        return x;
    }
    double *slopes = knots + 2 * count;
    const double *heights = fpi_mapping_results(curves);
    for (size_t i = 0; i < count; i++) {
        knots[2 * i] = knots[2 * i + 1] = curves->keys[i];
        if (i % curves->count > 0) {
            const double slope =
                (heights[i] - heights[i - 1]) / (curves->keys[i] - curves->keys[i - 1]);
            slopes[2 * i - 1] = slopes[2 * i] = fabs(slope) <= FLT_MAX ? slope : 0;
        }
    }
    fpi_mapping *stairs = NULL;
    fp_status status =
        fpi_mapping_of_curves(curves->curves, 2 * curves->count, knots, slopes, &stairs);
    status = status == FWDPROP_OK
                 ? fpi_model_add_mapping(terms->model, FPI_STEP_INTERPOLATE, x.value, stairs)
                 : status;
    free(stairs);
    return fpi_term_of_step(terms, status);
}
