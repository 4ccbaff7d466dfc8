/* Small polynomials, in which two spellings of one function come out the same.
 *
 * Their atoms are a value x, constants that differ by column, and functions of earlier
 * polynomials. Whatever does not fit sets `failed`, after which results mean nothing. */
#ifndef FPI_MODEL_PASSES_RECOGNITION_ALGEBRA_H
#define FPI_MODEL_PASSES_RECOGNITION_ALGEBRA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FPI_MAX_TERMS = 6, FPI_MAX_ATOMS = 16 };

/* Each atom's power takes four bits, so multiplying is adding. */
typedef uint64_t fpi_monomial;
#define FPI_MONOMIAL_ONE ((fpi_monomial)0)
#define FPI_MONOMIAL_X ((fpi_monomial)1)

typedef struct {
    fpi_monomial monomial;
    double factor;
} fpi_term;

/* Terms are in order of their monomials, and none is zero. */
typedef struct {
    fpi_term terms[FPI_MAX_TERMS];
    size_t count;
} fpi_poly;

typedef enum {
    FPI_ATOM_X,
    FPI_ATOM_CONSTANT,
    FPI_ATOM_CLAMP,
    FPI_ATOM_ROW_SUM,
    FPI_ATOM_ROW_MAX,
    FPI_ATOM_RECIPROCAL,
    FPI_ATOM_SQRT,
    FPI_ATOM_EXP,
    FPI_ATOM_LOG,
    FPI_ATOM_TANH,
    FPI_ATOM_ERF
} fpi_atom_kind;

typedef struct {
    fpi_atom_kind kind;
    fpi_poly argument;
    double low; /* the bounds of a clamp */
    double high;
    const float *constant;
    bool is_per_row; /* the same in every column */
} fpi_atom;

typedef struct {
    fpi_atom atoms[FPI_MAX_ATOMS];
    size_t atom_count;
    size_t width;
    double x_low; /* x is taken to lie between these, which straightens out kinks */
    double x_high;
    bool is_closed; /* needing a new atom is then a failure */
    bool failed;
} fpi_algebra;

void fpi_algebra_init(fpi_algebra *algebra, size_t width, double x_low, double x_high);

/* The atom that `monomial` is, or NULL if it is a product, a power or 1. */
const fpi_atom *fpi_algebra_atom(const fpi_algebra *algebra, fpi_monomial monomial);

fpi_poly fpi_poly_term(fpi_monomial monomial, double factor);
static inline fpi_poly fpi_poly_number(double number) {
    return fpi_poly_term(FPI_MONOMIAL_ONE, number);
}
fpi_poly fpi_poly_constant(fpi_algebra *algebra, const float *per_column);

double fpi_poly_factor(const fpi_poly *poly, fpi_monomial monomial);
bool fpi_poly_is_number(const fpi_poly *poly);

/* Equal but for the rounding of constants to float32. */
bool fpi_poly_matches(const fpi_poly *a, const fpi_poly *b);

/* a + factor * b */
fpi_poly fpi_poly_add(fpi_algebra *algebra, fpi_poly a, double factor, fpi_poly b);
/* factor * poly + offset */
fpi_poly fpi_poly_affine(fpi_algebra *algebra, fpi_poly poly, double factor, double offset);
fpi_poly fpi_poly_multiply(fpi_algebra *algebra, fpi_poly a, fpi_poly b);
fpi_poly fpi_poly_divide(fpi_algebra *algebra, fpi_poly a, fpi_poly b);
fpi_poly fpi_poly_clamp(fpi_algebra *algebra, fpi_poly poly, double low, double high);
fpi_poly fpi_poly_row_sum(fpi_algebra *algebra, fpi_poly poly);
/* For FPI_ATOM_ROW_MAX, and the kinds from FPI_ATOM_SQRT on. */
fpi_poly fpi_poly_apply(fpi_algebra *algebra, fpi_atom_kind function, fpi_poly poly);

#endif
