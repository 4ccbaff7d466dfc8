/* The change in each step's result, from the changes in its operands. The switches have no default,
 * so an operation without a rule does not compile. Ties share, as in PyTorch. */
#include "model/passes/derive/formulas.h"
#include "model/passes/derive/tape.h"

static fpi_part mapped(fpi_tape *tape, fpi_part source, fpi_linear node) {
    node.parts = &source;
    node.part_count = 1;
    return (fpi_part){fpi_tape_add(tape, node), node.width};
}

/* One column stands in all. */
static fpi_part widened(fpi_tape *tape, fpi_part x, size_t width) {
    const uint32_t *zeros = x.width < width ? fpi_terms_allocate_row(&tape->terms, width) : NULL;
    return (fpi_part){zeros != NULL ? fpi_tape_columns(tape, x.change, zeros, width) : x.change,
                      width};
}

/* The node that makes `x` by scaling, or NULL. */
static const fpi_linear *as_scaling(const fpi_tape *tape, fpi_part x) {
    const fpi_linear *node = x.change > FPI_SEED ? &tape->nodes[x.change] : NULL;
    return node != NULL && node->kind == FPI_LINEAR_SCALE ? node : NULL;
}

/* Scalings are joined, here and in `plus`: a factor is computed once, but a map runs once for each
 * direction. */
static fpi_part scaled(fpi_tape *tape, fpi_part x, fpi_term factor) {
    fpi_terms *terms = &tape->terms;
    if (factor.width == 0) {
        return (fpi_part){FPI_NO_CHANGE, x.width};
    }
    const fpi_linear *inner = as_scaling(tape, x);
    return mapped(tape, inner != NULL ? inner->parts[0] : x,
                  (fpi_linear){FPI_LINEAR_SCALE, x.width,
                               .factor = inner != NULL ? MUL(inner->factor, factor) : factor});
}

static fpi_part masked(fpi_tape *tape, fpi_part x, fpi_term mask) {
    return mapped(tape, x, (fpi_linear){FPI_LINEAR_MASK, x.width, .factor = mask});
}

static fpi_part plus(fpi_tape *tape, fpi_part a, fpi_part b) {
    if (a.change == FPI_NO_CHANGE || b.change == FPI_NO_CHANGE) {
        return a.change == FPI_NO_CHANGE ? b : a;
    }
    fpi_terms *terms = &tape->terms;
    const fpi_linear *left = as_scaling(tape, a);
    const fpi_linear *right = as_scaling(tape, b);
    if (left != NULL && right != NULL && left->parts->change == right->parts->change) {
        return scaled(tape, left->parts[0], ADD(left->factor, right->factor));
    }
    return (fpi_part){fpi_tape_add(tape, (fpi_linear){FPI_LINEAR_ADD, a.width, (fpi_part[]){a, b},
                                                      .part_count = 2}),
                      a.width};
}

static fpi_part summed(fpi_tape *tape, fpi_part x, size_t groups) {
    return mapped(tape, x, (fpi_linear){FPI_LINEAR_SUM, .width = groups});
}

/* x - along * sum(x * across) */
static fpi_part projected(fpi_tape *tape, fpi_part x, fpi_term across, fpi_term along) {
    fpi_terms *terms = &tape->terms;
    const fpi_part total = widened(tape, summed(tape, scaled(tape, x, across), 1), x.width);
    return plus(tape, x, scaled(tape, total, MUL(along, NUMBER(-1))));
}

/* The factor is written only if its operand changes. */
#define TIMES(change_in, factor)                                                                   \
    ((change_in).change != FPI_NO_CHANGE ? scaled(tape, change_in, factor) : (change_in))

/* Equal shares for the largest of each group. */
static fpi_term shares_of_largest(fpi_terms *terms, fpi_term x, size_t groups) {
    const size_t length = x.width / groups;
    const fpi_term is_largest =
        EQUAL(x, fpi_term_repeat(terms, fpi_term_reduce(terms, FPI_STEP_ROW_MAX, x, groups), groups,
                                 length));
    return DIV(is_largest,
               fpi_term_repeat(terms, fpi_term_reduce(terms, FPI_STEP_ROW_SUM, is_largest, groups),
                               groups, length));
}

/* `gradient` is that of the norm, whose product with x is the norm itself. */
static fpi_part of_normalising(fpi_tape *tape, fpi_part dx, fpi_term x, fpi_term y,
                               fpi_term gradient) {
    fpi_terms *terms = &tape->terms;
    const fpi_term norm = fpi_term_reduce(terms, FPI_STEP_ROW_SUM, MUL(x, gradient), 1);
    return scaled(tape, projected(tape, dx, gradient, y),
                  DIV(NUMBER(1), WHERE(norm, norm, NUMBER(1))));
}

static fpi_part of_activation(fpi_tape *tape, fpi_activation activation, fpi_part dx, fpi_term x,
                              fpi_term y) {
    fpi_terms *terms = &tape->terms;
    switch (activation.kind) {
    case FPI_SOFTMAX:
        return scaled(tape, projected(tape, dx, y, NUMBER(1)), y);
    case FPI_LOG_SOFTMAX:
        return projected(tape, dx, OF(EXP, y), NUMBER(1));
    case FPI_L1_NORMALIZE:
        return of_normalising(tape, dx, x, y, OF(SIGN, x));
    case FPI_L2_NORMALIZE:
        return of_normalising(tape, dx, x, y, y);
    case FPI_MAX_NORMALIZE:
        return of_normalising(tape, dx, x, y,
                              MUL(shares_of_largest(terms, OF(ABS, x), 1), OF(SIGN, x)));
        FPI_ELEMENT_ACTIVATIONS(FPI_AS_CASE)
        break;
    }
    return scaled(tape, dx, fpi_slope_of(terms, activation, x, y));
}

static fpi_part of_layer_norm(fpi_tape *tape, fpi_part dx, fpi_term x, fpi_term scale,
                              float epsilon) {
    fpi_terms *terms = &tape->terms;
    const fpi_term share = NUMBER(1 / (float)x.width);
    const fpi_term centred = SUB(x, fpi_term_reduce(terms, FPI_STEP_ROW_MEAN, x, 1));
    const fpi_term variance = fpi_term_reduce(terms, FPI_STEP_ROW_MEAN, MUL(centred, centred), 1);
    const fpi_term factor = DIV(NUMBER(1), OF(SQRT, ADD(variance, NUMBER(epsilon))));
    const fpi_term standard = MUL(centred, factor);
    dx = projected(tape, projected(tape, dx, NUMBER(1), share), standard, MUL(standard, share));
    return scaled(tape, dx, MUL(factor, scale));
}

static fpi_part of_extreme(fpi_tape *tape, fpi_part da, fpi_part db, fpi_term low, fpi_term high) {
    fpi_terms *terms = &tape->terms;
    const fpi_term share = MUL(ADD(LESS(low, high), AT_MOST(low, high)), NUMBER(0.5F));
    const fpi_term rest = SUB(NUMBER(1), share);
    return plus(tape, scaled(tape, masked(tape, da, share), share),
                scaled(tape, masked(tape, db, rest), rest));
}

static fpi_part of_power(fpi_tape *tape, fpi_part da, fpi_part db, fpi_term a, fpi_term b,
                         fpi_term y) {
    fpi_terms *terms = &tape->terms;
    const fpi_part by_base = TIMES(
        da,
        MUL(fpi_term_binary(terms, FPI_STEP_POW, a, WHERE(b, SUB(b, NUMBER(1)), NUMBER(1))), b));
    return plus(tape, by_base, TIMES(db, MUL(y, OF(LOG, WHERE(a, a, NUMBER(1))))));
}

static fpi_part of_elementwise(fpi_tape *tape, const fpi_linearised_step *at,
                               const fpi_term *operands, fpi_step_kind kind) {
    fpi_terms *terms = &tape->terms;
    const fpi_term y = at->result;
    const fpi_term a = operands[0];
    const fpi_term b = operands[1];
    const fpi_part da = widened(tape, at->changes[0], y.width);
    const fpi_part db = widened(tape, at->changes[1], y.width);
    switch (kind) {
    case FPI_STEP_ADD:
        return plus(tape, da, db);
    case FPI_STEP_SUB:
        return plus(tape, da, TIMES(db, NUMBER(-1)));
    case FPI_STEP_MUL:
        return plus(tape, TIMES(da, b), TIMES(db, a));
    case FPI_STEP_DIV:
        return scaled(tape, plus(tape, da, TIMES(db, OF(NEG, y))), DIV(NUMBER(1), b));
    case FPI_STEP_POW:
        return of_power(tape, da, db, a, b, y);
    case FPI_STEP_MOD:
        return plus(tape, da, TIMES(db, OF(ROUND, DIV(SUB(y, a), b))));
    case FPI_STEP_MIN:
        return of_extreme(tape, da, db, a, b);
    case FPI_STEP_MAX:
        return of_extreme(tape, da, db, b, a);
    case FPI_STEP_PRELU:
        return plus(tape, TIMES(da, WHERE(LESS(NUMBER(0), a), NUMBER(1), b)),
                    TIMES(db, WHERE(LESS(NUMBER(0), a), NUMBER(0), a)));
    case FPI_STEP_WHERE:
        return plus(tape, masked(tape, db, a),
                    masked(tape, widened(tape, at->changes[2], y.width), EQUAL(a, NUMBER(0))));
    case FPI_STEP_LESS:
    case FPI_STEP_LESS_EQUAL:
    case FPI_STEP_EQUAL:
        FPI_REDUCING_STEPS(FPI_AS_CASE)
        FPI_OTHER_STEPS(FPI_AS_CASE)
        break;
    }
    return (fpi_part){0};
}

fpi_change fpi_tape_record(fpi_tape *tape, const fpi_linearised_step *at) {
    fpi_terms *terms = &tape->terms;
    const fpi_step *step = at->step;
    const fpi_term x = step->operands[0];
    const fpi_part dx = at->changes[0];
    const size_t width = step->width;
    switch (step->kind) {
    case FPI_STEP_DENSE:
        return mapped(tape, dx, (fpi_linear){FPI_LINEAR_DENSE, width, .weights = at->weights})
            .change;
    case FPI_STEP_ACTIVATION:
        return of_activation(tape, step->activation, dx, x, at->result).change;
    case FPI_STEP_LAYER_NORM:
        return of_layer_norm(tape, dx, x, step->operands[1], step->epsilon).change;
    case FPI_STEP_COLUMNS:
        return fpi_tape_columns(tape, dx.change, step->columns, width);
    case FPI_STEP_CONCAT:
        return fpi_tape_add(tape, (fpi_linear){FPI_LINEAR_CONCAT, width, at->changes,
                                               .part_count = step->operand_count});
    case FPI_STEP_INTERPOLATE:
        return scaled(tape, dx, fpi_slope_of_curves(terms, step->mapping, x)).change;
    case FPI_STEP_PRODUCT: {
        const fpi_part left =
            mapped(tape, dx,
                   (fpi_linear){FPI_LINEAR_AS_LEFT, width, .factor = step->operands[1],
                                .product = step->product});
        return plus(tape, left,
                    mapped(tape, at->changes[1],
                           (fpi_linear){FPI_LINEAR_AS_RIGHT, width, .factor = x,
                                        .product = step->product}))
            .change;
    }
    case FPI_STEP_ROW_SUM:
        return summed(tape, dx, width).change;
    case FPI_STEP_ROW_MEAN:
        return scaled(tape, summed(tape, dx, width), NUMBER((float)width / (float)x.width)).change;
    case FPI_STEP_ROW_MAX:
        return summed(tape, scaled(tape, dx, shares_of_largest(terms, x, width)), width).change;
        FPI_ELEMENT_STEPS(FPI_AS_CASE)
        return of_elementwise(tape, at, step->operands, step->kind).change;
    case FPI_STEP_ROW_ARGMAX:
    case FPI_STEP_ENCODE:
    case FPI_STEP_LOOKUP:
    case FPI_STEP_WHOLE:
        break;
    }
    return FPI_NO_CHANGE;
}
