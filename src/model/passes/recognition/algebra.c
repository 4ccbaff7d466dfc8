#include "model/passes/recognition/algebra.h"

#include <math.h>
#include <string.h>

enum { POWER_BITS = 4, POWER_MASK = (1 << POWER_BITS) - 1 };

/* A power that reaches its top bit could carry into the next atom's. */
#define OVERFLOW_BITS ((fpi_monomial)0x8888888888888888U)

void fpi_algebra_init(fpi_algebra *algebra, size_t width, double x_low, double x_high) {
    algebra->atoms[0] = (fpi_atom){.kind = FPI_ATOM_X};
    algebra->atom_count = 1;
    algebra->width = width;
    algebra->x_low = x_low;
    algebra->x_high = x_high;
    algebra->is_closed = false;
    algebra->failed = false;
}

static fpi_monomial monomial_of(size_t atom) { return FPI_MONOMIAL_X << (atom * POWER_BITS); }

const fpi_atom *fpi_algebra_atom(const fpi_algebra *algebra, fpi_monomial monomial) {
    for (size_t i = 0; i < algebra->atom_count; i++) {
        if (monomial == monomial_of(i)) {
            return &algebra->atoms[i];
        }
    }
    return NULL;
}

fpi_poly fpi_poly_term(fpi_monomial monomial, double factor) {
    return (fpi_poly){.terms = {{monomial, factor}}, .count = factor != 0};
}

double fpi_poly_factor(const fpi_poly *poly, fpi_monomial monomial) {
    for (size_t i = 0; i < poly->count; i++) {
        if (poly->terms[i].monomial == monomial) {
            return poly->terms[i].factor;
        }
    }
    return 0;
}

bool fpi_poly_is_number(const fpi_poly *poly) {
    return poly->count == 0 || poly->terms[poly->count - 1].monomial == FPI_MONOMIAL_ONE;
}

static bool is_close(double a, double b) {
    return a == b || fabs(a - b) <= 1e-6 * fmin(fabs(a), fabs(b));
}

bool fpi_poly_matches(const fpi_poly *a, const fpi_poly *b) {
    bool matches = a->count == b->count;
    for (size_t i = 0; i < a->count && matches; i++) {
        matches = a->terms[i].monomial == b->terms[i].monomial &&
                  is_close(a->terms[i].factor, b->terms[i].factor);
    }
    return matches;
}

static fpi_poly give_up(fpi_algebra *algebra) {
    algebra->failed = true;
    return fpi_poly_number(0);
}

static void accumulate(fpi_algebra *algebra, fpi_poly *sum, fpi_monomial monomial, double factor) {
    size_t at = 0;
    while (at < sum->count && sum->terms[at].monomial < monomial) {
        at++;
    }
    fpi_term *term = sum->terms + at;
    const bool is_present = at < sum->count && term->monomial == monomial;
    if (!isfinite(factor) || (monomial & OVERFLOW_BITS) != 0 ||
        (!is_present && sum->count == FPI_MAX_TERMS)) {
        algebra->failed = true;
    } else if (is_present) {
        term->factor += factor;
        if (fabs(term->factor) <= 1e-14 * fabs(factor)) {
            memmove(term, term + 1, (--sum->count - at) * sizeof *term);
        }
    } else if (factor != 0) {
        memmove(term + 1, term, (sum->count++ - at) * sizeof *term);
        *term = (fpi_term){monomial, factor};
    }
}

fpi_poly fpi_poly_add(fpi_algebra *algebra, fpi_poly a, double factor, fpi_poly b) {
    for (size_t i = 0; i < b.count; i++) {
        accumulate(algebra, &a, b.terms[i].monomial, factor * b.terms[i].factor);
    }
    return a;
}

fpi_poly fpi_poly_affine(fpi_algebra *algebra, fpi_poly poly, double factor, double offset) {
    algebra->failed |= !isfinite(offset);
    return fpi_poly_add(algebra, fpi_poly_number(offset), factor, poly);
}

fpi_poly fpi_poly_multiply(fpi_algebra *algebra, fpi_poly a, fpi_poly b) {
    fpi_poly product = {0};
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++) {
            accumulate(algebra, &product, a.terms[i].monomial + b.terms[j].monomial,
                       a.terms[i].factor * b.terms[j].factor);
        }
    }
    return product;
}

/* The factors of `monomial` that are the same in every column. */
static fpi_monomial per_row_part(const fpi_algebra *algebra, fpi_monomial monomial) {
    fpi_monomial mask = 0;
    for (size_t i = 0; i < algebra->atom_count; i++) {
        mask |= algebra->atoms[i].is_per_row ? monomial_of(i) * POWER_MASK : 0;
    }
    return monomial & mask;
}

static fpi_poly intern(fpi_algebra *algebra, fpi_atom atom) {
    for (size_t i = 0; i < algebra->atom_count; i++) {
        const fpi_atom *known = &algebra->atoms[i];
        if (known->kind == atom.kind && known->constant == atom.constant &&
            is_close(known->low, atom.low) && is_close(known->high, atom.high) &&
            fpi_poly_matches(&known->argument, &atom.argument)) {
            return fpi_poly_term(monomial_of(i), 1);
        }
    }
    if (algebra->is_closed || algebra->atom_count == FPI_MAX_ATOMS) {
        return give_up(algebra);
    }
    atom.is_per_row = atom.kind != FPI_ATOM_CONSTANT;
    if (atom.kind != FPI_ATOM_ROW_SUM && atom.kind != FPI_ATOM_ROW_MAX) {
        for (size_t i = 0; i < atom.argument.count; i++) {
            const fpi_monomial monomial = atom.argument.terms[i].monomial;
            atom.is_per_row &= per_row_part(algebra, monomial) == monomial;
        }
    }
    algebra->atoms[algebra->atom_count] = atom;
    return fpi_poly_term(monomial_of(algebra->atom_count++), 1);
}

fpi_poly fpi_poly_constant(fpi_algebra *algebra, const float *per_column) {
    return intern(algebra, (fpi_atom){.kind = FPI_ATOM_CONSTANT, .constant = per_column});
}

fpi_poly fpi_poly_divide(fpi_algebra *algebra, fpi_poly a, fpi_poly b) {
    if (b.count == 0) {
        return give_up(algebra);
    }
    const double scale = 1 / b.terms[0].factor;
    if (!fpi_poly_is_number(&b)) {
        const fpi_atom reciprocal = {.kind = FPI_ATOM_RECIPROCAL,
                                     .argument = fpi_poly_affine(algebra, b, scale, 0)};
        a = fpi_poly_multiply(algebra, a, intern(algebra, reciprocal));
    }
    return fpi_poly_affine(algebra, a, scale, 0);
}

static double clamp(double number, double low, double high) {
    return fmin(fmax(number, low), high);
}

static bool is_atom(const fpi_poly *poly, fpi_monomial monomial) {
    return poly->count == 1 && poly->terms[0].monomial == monomial && poly->terms[0].factor == 1;
}

/* `unit` has no constant term, and its first factor is 1. */
static fpi_poly clamp_unit(fpi_algebra *algebra, fpi_poly unit, double low, double high) {
    const fpi_atom *atom =
        unit.count == 1 ? fpi_algebra_atom(algebra, unit.terms[0].monomial) : NULL;
    if (atom != NULL && atom->kind == FPI_ATOM_CLAMP) {
        const double outer_low = low;
        low = clamp(atom->low, outer_low, high);
        high = clamp(atom->high, outer_low, high);
        unit = atom->argument;
        atom = unit.count == 1 ? fpi_algebra_atom(algebra, unit.terms[0].monomial) : NULL;
    }
    double least = -INFINITY;
    double most = INFINITY;
    if (atom != NULL && atom->kind == FPI_ATOM_X) {
        least = algebra->x_low;
        most = algebra->x_high;
    } else if (atom != NULL && atom->kind == FPI_ATOM_EXP &&
               is_atom(&atom->argument, FPI_MONOMIAL_X)) {
        least = exp(algebra->x_low);
        most = exp(algebra->x_high);
    }
    if (low >= most || high <= least || low == high) {
        return fpi_poly_number(low >= most ? low : high);
    }
    if (low <= least && high >= most) {
        return unit;
    }
    return intern(algebra, (fpi_atom){.kind = FPI_ATOM_CLAMP,
                                      .argument = unit,
                                      .low = low > least ? low : -INFINITY,
                                      .high = high < most ? high : INFINITY});
}

fpi_poly fpi_poly_clamp(fpi_algebra *algebra, fpi_poly poly, double low, double high) {
    const double offset = fpi_poly_factor(&poly, FPI_MONOMIAL_ONE);
    if (!(low <= high)) {
        return give_up(algebra);
    }
    if (fpi_poly_is_number(&poly)) {
        return fpi_poly_number(clamp(offset, low, high));
    }
    fpi_poly unit = fpi_poly_affine(algebra, poly, 1, -offset);
    const double scale = unit.terms[0].factor;
    for (size_t i = 0; i < unit.count; i++) {
        unit.terms[i].factor /= scale;
    }
    const double from = (low - offset) / scale;
    const double to = (high - offset) / scale;
    return fpi_poly_affine(algebra, clamp_unit(algebra, unit, fmin(from, to), fmax(from, to)),
                           scale, offset);
}

fpi_poly fpi_poly_row_sum(fpi_algebra *algebra, fpi_poly poly) {
    fpi_poly sum = {0};
    for (size_t i = 0; i < poly.count; i++) {
        const fpi_monomial outside = per_row_part(algebra, poly.terms[i].monomial);
        const fpi_monomial inside = poly.terms[i].monomial - outside;
        const fpi_poly total =
            inside == FPI_MONOMIAL_ONE
                ? fpi_poly_number((double)algebra->width)
                : intern(algebra, (fpi_atom){.kind = FPI_ATOM_ROW_SUM,
                                             .argument = fpi_poly_term(inside, 1)});
        sum = fpi_poly_add(algebra, sum, poly.terms[i].factor,
                           fpi_poly_multiply(algebra, fpi_poly_term(outside, 1), total));
    }
    return sum;
}

fpi_poly fpi_poly_apply(fpi_algebra *algebra, fpi_atom_kind function, fpi_poly poly) {
    if (poly.count == 0 && function == FPI_ATOM_EXP) {
        return fpi_poly_number(1);
    }
    const bool is_odd = function == FPI_ATOM_TANH || function == FPI_ATOM_ERF;
    const double sign = is_odd && poly.count > 0 && poly.terms[0].factor < 0 ? -1 : 1;
    const fpi_atom atom = {.kind = function, .argument = fpi_poly_affine(algebra, poly, sign, 0)};
    return fpi_poly_affine(algebra, intern(algebra, atom), sign, 0);
}
