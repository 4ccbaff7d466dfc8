/* The pieces are reduced to a polynomial, from which parameters are read off. A candidate is taken
 * only if its own formula reduces to the same polynomial. Element-wise pieces are reduced once for
 * negative and once for positive x, so that it does not matter how a kink at zero is spelled.
 *
 * For example, x / (1 + Exp(Neg(x))) has the atoms x, e = exp(-x) and r = 1 / (1 + e), and reduces
 * to x·r on both sides. Sigmoid's formula reduces to r, and is passed over. SiLU's reduces to x·r,
 * so the four steps become one. Mul(x, Sigmoid(x)) comes to the same x·r, with no rule of its own.
 */
#include "model/passes/recognition/identify.h"

#include "base/sizes.h"
#include "model/activation.h"
#include "model/passes/recognition/formulas.h"

#include <float.h>
#include <math.h>

/* What the pieces compute on one range of x. */
typedef struct {
    fpi_algebra algebra;
    fpi_poly result;
} branch;

typedef struct {
    const fpi_rewriter *rewriter;
    fpi_pieces pieces;
    const fpi_step *comparison; /* of the root with `threshold`; there is at most one */
    double threshold;
    bool is_rowwise;
} subject;

static const fpi_step *step_of(const subject *self, size_t index) {
    return fpi_rewriter_step(self->rewriter, self->pieces.values[index]);
}

/* The root comes after the last piece. */
static size_t index_of(const subject *self, fpi_operand operand) {
    size_t index = 0;
    while (index < self->pieces.count && self->pieces.values[index] != operand.value) {
        index++;
    }
    return index;
}

static bool is_comparison(const subject *self, fpi_operand operand) {
    return operand.constant == NULL && operand.value != self->pieces.root &&
           fpi_rewriter_step(self->rewriter, operand.value) == self->comparison;
}

/* A single comparison of x with a number leaves the threshold itself to one branch or the other,
 * so the branches say all there is to say. Comparing its result again, to negate it, adds nothing.
 */
static bool note_comparison(subject *self, const fpi_step *step) {
    const size_t side = step->operands[0].constant != NULL ? 0 : 1;
    const fpi_operand bound = step->operands[side];
    const fpi_operand compared = step->operands[1 - side];
    if (bound.constant == NULL || bound.width != 1) {
        return false;
    }
    if (self->comparison != NULL || compared.value != self->pieces.root) {
        return is_comparison(self, compared);
    }
    self->comparison = step;
    self->threshold = bound.constant[0];
    return self->threshold == 0 || self->threshold >= FPI_SOFTPLUS_TAIL;
}

/* Whether the pieces are worth reducing, and give NaN for NaN as every candidate does. */
static bool survey(subject *self) {
    bool passes_nan[FPI_MAX_PIECES + 1] = {false};
    bool is_linear = true;
    passes_nan[self->pieces.count] = true;
    for (size_t i = self->pieces.count; i-- > 0;) {
        const fpi_step *step = step_of(self, i);
        const bool selects = step->kind == FPI_STEP_WHERE;
        is_linear = is_linear && fpi_step_has(step->kind, FPI_ARITHMETIC);
        self->is_rowwise = self->is_rowwise || fpi_step_has(step->kind, FPI_REDUCES);
        if (fpi_step_has(step->kind, FPI_COMPARES)) {
            if (!note_comparison(self, step)) {
                return false;
            }
            continue;
        }
        if (selects && !is_comparison(self, step->operands[0])) {
            return false;
        }
        /* NaN makes a condition false, and a PReLU's slope may go unused. */
        const size_t end = step->kind == FPI_STEP_PRELU ? 1 : step->operand_count;
        for (size_t j = selects ? 2 : 0; j < end; j++) {
            const fpi_operand operand = step->operands[j];
            passes_nan[i] |= operand.constant == NULL && passes_nan[index_of(self, operand)];
        }
    }
    return passes_nan[0] && !is_linear && !(self->is_rowwise && self->comparison != NULL);
}

static fpi_poly x_alone(void) { return fpi_poly_term(FPI_MONOMIAL_X, 1); }

static bool reduce(const subject *self, double x_low, double x_high, branch *out) {
    fpi_algebra *algebra = &out->algebra;
    fpi_algebra_init(algebra, step_of(self, 0)->width, x_low, x_high);
    fpi_poly results[FPI_MAX_PIECES + 1] = {0};
    results[self->pieces.count] = x_alone();
    for (size_t i = self->pieces.count; i-- > 0;) {
        const fpi_step *step = step_of(self, i);
        fpi_poly in[3] = {0};
        for (size_t j = 0; j < step->operand_count; j++) {
            const fpi_operand operand = step->operands[j];
            in[j] = operand.constant == NULL ? results[index_of(self, operand)]
                    : operand.width == 1     ? fpi_poly_number(operand.constant[0])
                                             : fpi_poly_constant(algebra, operand.constant);
        }
        if (step == self->comparison) {
            const bool asks_if_above = step->operands[0].constant != NULL;
            results[i] = fpi_poly_number(asks_if_above == (x_low >= self->threshold));
        } else if (fpi_step_has(step->kind, FPI_COMPARES)) {
            const double a = fpi_poly_factor(&in[0], FPI_MONOMIAL_ONE);
            const double b = fpi_poly_factor(&in[1], FPI_MONOMIAL_ONE);
            results[i] = fpi_poly_number(step->kind == FPI_STEP_LESS ? a < b : a <= b);
        } else if (step->kind == FPI_STEP_WHERE) {
            results[i] = in[in[0].count > 0 ? 1 : 2];
        } else if (step->kind == FPI_STEP_ACTIVATION) {
            results[i] =
                fpi_formula_of_activation(algebra, step->activation, FPI_SPELLING_USUAL, in[0]);
        } else {
            results[i] = fpi_formula_of_step(algebra, step->kind, in[0], in[1]);
        }
        if (algebra->failed) {
            return false;
        }
    }
    out->result = results[0];
    algebra->is_closed = true;
    return true;
}

static bool computes(branch *self, fpi_activation activation) {
    const bool is_tail = self->algebra.x_low >= FPI_SOFTPLUS_TAIL;
    const fpi_spelling last = is_tail ? FPI_SPELLING_TAIL : FPI_SPELLING_OTHER;
    for (fpi_spelling spelling = FPI_SPELLING_USUAL; spelling <= last; spelling++) {
        self->algebra.failed = false;
        const fpi_poly formula =
            fpi_formula_of_activation(&self->algebra, activation, spelling, x_alone());
        if (!self->algebra.failed && fpi_poly_matches(&formula, &self->result)) {
            return true;
        }
    }
    return false;
}

/* Reads `poly` as a number or a multiple of one constant, times `monomial`. */
static bool as_multiple(const fpi_algebra *algebra, const fpi_poly *poly, fpi_monomial monomial,
                        fpi_scaled_constant *out) {
    *out = (fpi_scaled_constant){0};
    if (poly->count != 1) {
        return poly->count == 0;
    }
    const fpi_monomial rest = poly->terms[0].monomial - monomial;
    const fpi_atom *atom = fpi_algebra_atom(algebra, rest);
    *out = (fpi_scaled_constant){poly->terms[0].factor, atom != NULL ? atom->constant : NULL};
    return rest == FPI_MONOMIAL_ONE || out->per_column != NULL;
}

static fpi_term last_term(const fpi_poly *poly) {
    return poly->count > 0 ? poly->terms[poly->count - 1] : (fpi_term){0};
}

static fpi_activation guess_clip(const branch *below, const branch *above) {
    double bounds[2] = {-INFINITY, INFINITY};
    for (size_t side = 0; side < 2; side++) {
        const branch *half = side == 0 ? below : above;
        const fpi_term term = last_term(&half->result);
        const fpi_atom *atom = fpi_algebra_atom(&half->algebra, term.monomial);
        if (term.monomial == FPI_MONOMIAL_ONE) {
            bounds[side] = term.factor;
        } else if (atom != NULL && atom->kind == FPI_ATOM_CLAMP) {
            bounds[0] = fmax(bounds[0], atom->low);
            bounds[1] = fmin(bounds[1], atom->high);
        }
    }
    return (fpi_activation){FPI_CLIP, (float)bounds[0], (float)bounds[1]};
}

/* The parameters that `kind` would need. */
static fpi_activation guess(fpi_activation_kind kind, const branch *below, const branch *above) {
    const double offset = fpi_poly_factor(&below->result, FPI_MONOMIAL_ONE);
    const double slope = last_term(&below->result).factor;
    const double gain = fpi_poly_factor(&above->result, FPI_MONOMIAL_X);
    if (kind == FPI_LEAKY_RELU || kind == FPI_ELU) {
        return (fpi_activation){kind, (float)slope, 0};
    }
    if (kind == FPI_SELU) {
        return (fpi_activation){kind, gain != 0 ? (float)(slope / gain) : 0, (float)gain};
    }
    /* A larger offset is a mean that was subtracted first, and has to be. */
    if (kind == FPI_HARD_SIGMOID && fabs(offset) <= 1) {
        return (fpi_activation){kind, (float)slope, (float)offset};
    }
    return kind == FPI_CLIP ? guess_clip(below, above) : fpi_activation_of(kind);
}

static bool identify_elementwise(const subject *self, fpi_whole *out) {
    /* Special cases come before the kinds that include them. */
    static const fpi_activation_kind CANDIDATES[] = {
        FPI_IDENTITY, FPI_RELU,      FPI_NEG,      FPI_ABS,          FPI_CLIP,      FPI_LEAKY_RELU,
        FPI_ELU,      FPI_SELU,      FPI_SIGMOID,  FPI_SILU,         FPI_SOFTPLUS,  FPI_MISH,
        FPI_GELU,     FPI_GELU_TANH, FPI_SOFTSIGN, FPI_HARD_SIGMOID, FPI_HARD_SWISH};
    const bool has_tail = self->threshold > 0;
    branch below;
    branch above;
    branch tail;
    if (!reduce(self, -INFINITY, 0, &below) || !reduce(self, 0, INFINITY, &above) ||
        (has_tail && !reduce(self, self->threshold, INFINITY, &tail))) {
        return false;
    }
    if (fpi_poly_is_number(&below.result) && fpi_poly_is_number(&above.result)) {
        return false; /* x - x is no clip: it turns infinity into NaN */
    }
    for (size_t i = 0; i < FPI_COUNT_OF(CANDIDATES); i++) {
        const fpi_activation activation = guess(CANDIDATES[i], &below, &above);
        if (computes(&above, activation) && computes(&below, activation) &&
            (!has_tail || computes(&tail, activation))) {
            *out = (fpi_whole){.kind = FPI_STEP_ACTIVATION, .activation = activation};
            return true;
        }
    }
    *out = (fpi_whole){.kind = FPI_STEP_PRELU, .constant_count = 1};
    return !has_tail && computes(&above, (fpi_activation){0}) &&
           as_multiple(&below.algebra, &below.result, FPI_MONOMIAL_X, &out->constants[0]);
}

/* The latest atom of this kind that is one number for each row, or NULL. */
static const fpi_atom *find_per_row(const fpi_algebra *algebra, fpi_atom_kind kind) {
    for (size_t i = algebra->atom_count; i-- > 0;) {
        if (algebra->atoms[i].kind == kind && algebra->atoms[i].is_per_row) {
            return &algebra->atoms[i];
        }
    }
    return NULL;
}

static bool identify_layer_norm(branch *row, fpi_spelling spelling, fpi_whole *out) {
    fpi_algebra *algebra = &row->algebra;
    const fpi_atom *root = find_per_row(algebra, FPI_ATOM_SQRT);
    const double epsilon = root != NULL ? fpi_poly_factor(&root->argument, FPI_MONOMIAL_ONE) : -1;
    algebra->failed = false;
    const fpi_poly unscaled = fpi_formula_of_layer_norm(algebra, epsilon, spelling, x_alone());
    if (algebra->failed || unscaled.count != 2 || !(epsilon >= 0 && epsilon <= FLT_MAX)) {
        return false;
    }
    *out = (fpi_whole){.kind = FPI_STEP_LAYER_NORM, .constant_count = 2, .epsilon = (float)epsilon};
    fpi_poly scaled = {0};
    fpi_poly bias = {0};
    for (size_t i = 0; i < row->result.count; i++) {
        const fpi_term term = row->result.terms[i];
        const fpi_poly alone = fpi_poly_term(term.monomial, term.factor);
        const bool is_bias = as_multiple(algebra, &alone, FPI_MONOMIAL_ONE, &out->constants[1]);
        fpi_poly *part = is_bias ? &bias : &scaled;
        part->terms[part->count++] = term;
    }
    if (scaled.count != 2 || !as_multiple(algebra, &bias, FPI_MONOMIAL_ONE, &out->constants[1])) {
        return false;
    }
    const fpi_poly scale = fpi_poly_term(scaled.terms[0].monomial - unscaled.terms[0].monomial,
                                         scaled.terms[0].factor / unscaled.terms[0].factor);
    const fpi_poly formula = fpi_poly_multiply(algebra, unscaled, scale);
    return as_multiple(algebra, &scale, FPI_MONOMIAL_ONE, &out->constants[0]) && !algebra->failed &&
           fpi_poly_matches(&formula, &scaled);
}

static bool identify_rowwise(const subject *self, fpi_whole *out) {
    branch row;
    if (!reduce(self, -INFINITY, INFINITY, &row)) {
        return false;
    }
    /* A bound on the norm is on the norm itself, or on its square. */
    const fpi_atom *clamp = find_per_row(&row.algebra, FPI_ATOM_CLAMP);
    const float least = clamp != NULL && clamp->low > 0 ? (float)clamp->low : 0;
    const fpi_activation candidates[] = {{.kind = FPI_SOFTMAX},
                                         {.kind = FPI_LOG_SOFTMAX},
                                         {FPI_L2_NORMALIZE, least, 0},
                                         {FPI_L2_NORMALIZE, sqrtf(least), 0},
                                         {FPI_MAX_NORMALIZE, least, 0}};
    for (size_t i = 0; i < FPI_COUNT_OF(candidates); i++) {
        /* The normalising activations have no such bound, so it must be too small to matter. */
        if (candidates[i].alpha <= FLT_MIN && (clamp == NULL || least > 0) &&
            computes(&row, candidates[i])) {
            *out = (fpi_whole){.kind = FPI_STEP_ACTIVATION, .activation.kind = candidates[i].kind};
            return true;
        }
    }
    return identify_layer_norm(&row, FPI_SPELLING_USUAL, out) ||
           identify_layer_norm(&row, FPI_SPELLING_OTHER, out);
}

bool fpi_pieces_identify(const fpi_rewriter *rewriter, fpi_pieces pieces, fpi_whole *out) {
    subject self = {.rewriter = rewriter, .pieces = pieces};
    return survey(&self) &&
           (self.is_rowwise ? identify_rowwise(&self, out) : identify_elementwise(&self, out));
}
