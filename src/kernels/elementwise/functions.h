/* Elementary functions on vectors, from + - * /, FMA and bit operations alone, so that they give
 * the same bits on every unit. NaN gives NaN.
 *
 * scripts/fit_polynomials.py derives the coefficients. tests/kernels/accuracy.c holds each
 * function's error limit, and docs/accuracy.md the worst error over all floats. */
#ifndef FPI_KERNELS_ELEMENTWISE_FUNCTIONS_H
#define FPI_KERNELS_ELEMENTWISE_FUNCTIONS_H

#include "base/sizes.h"
#include "platform/trigonometry.h"
#include "simd/simd.h"

#include <float.h>
#include <math.h>

#define LOG2_E 1.44269502F
#define LN2 0.693147182F
/* ln 2 in two parts; the first is short, so that its product with an exponent is exact. */
#define LN2_HIGH 0.693359375F
#define LN2_LOW (-2.12194440e-4F)
/* Adding this rounds to an integer, which is then in the low bits. */
#define ROUNDER 0x1.8p23F
enum { EXPONENT_BIAS = 127, FRACTION_BITS = 23 };
/* From here outward, the power of two in e^x is 0 or infinity. */
#define EXP_LOWEST (-88.0F)
#define EXP_HIGHEST 89.0F

/* c[0] + c[1] x + c[2] x^2 + ... */
INLINE vfloat horner(vfloat x, const float *c, size_t count) {
    vfloat sum = v_splat(c[count - 1]);
    UNROLLED for (size_t i = count - 1; i > 0; i--) { sum = v_madd(sum, x, v_splat(c[i - 1])); }
    return sum;
}
#define POLYNOMIAL(x, coefficients) horner(x, coefficients, FPI_COUNT_OF(coefficients))

typedef struct {
    vfloat n;     /* the integer nearest to x * factor */
    vfloat power; /* 2^(n + shift) */
} binary_exponent;

INLINE binary_exponent nearest_exponent(vfloat x, float factor, int shift) {
    const vfloat rounder = v_splat(ROUNDER + (float)(EXPONENT_BIAS + shift));
    const vfloat rounded = v_madd(x, v_splat(factor), rounder);
    return (binary_exponent){rounded - rounder, (vfloat)((vbits)rounded << FRACTION_BITS)};
}

/* e^(sign x) = power * (1 + r * slope) */
typedef struct {
    vfloat power;
    vfloat r;
    vfloat slope;
} exp_parts;

/* `sign` is 1 or -1, and saves a negation. One step of reduction errs by 3e-9 |x|, which only a
 * bound in ULP notices; `is_precise` takes two. */
INLINE exp_parts split_exp(vfloat x, float sign, int shift, bool is_precise) {
    const float slope[] = {sign * 0.999999702F, 0.499991506F, sign * 0.166676477F, 0.0418978743F,
                           sign * 0.00828973576F};
    const binary_exponent exponent = nearest_exponent(x, sign * LOG2_E, shift);
    const vfloat r = is_precise ? v_madd(exponent.n, v_splat(-sign * LN2_LOW),
                                         v_madd(exponent.n, v_splat(-sign * LN2_HIGH), x))
                                : v_fma(exponent.n, v_splat(-sign * LN2), x);
    return (exp_parts){exponent.power, r, POLYNOMIAL(r, slope)};
}

INLINE vfloat exp_fraction(exp_parts parts) { return v_madd(parts.r, parts.slope, v_splat(1)); }

/* For x up to 88. */
INLINE vfloat v_exp_bounded(vfloat x) {
    const exp_parts parts = split_exp(v_at_least(x, EXP_LOWEST), 1, 0, false);
    return parts.power * exp_fraction(parts);
}

/* Half the power, doubled afterwards, because 2^128 overflows before e^x does. */
INLINE vfloat v_exp(vfloat x) {
    const exp_parts parts = split_exp(v_within(x, -87.4F, EXP_HIGHEST), 1, -1, true);
    const vfloat fraction = exp_fraction(parts);
    return parts.power * (fraction + fraction);
}

/* e^x - 1 without cancellation, for x up to 88. */
INLINE vfloat v_expm1_bounded(vfloat x) {
    const exp_parts parts = split_exp(v_at_least(x, EXP_LOWEST), 1, 0, false);
    return v_madd(parts.power * parts.r, parts.slope, parts.power - 1.0F);
}

/* 1 + e^-x, the denominator of the logistic function. */
INLINE vfloat logistic_denominator(vfloat x) {
    const exp_parts parts = split_exp(v_within(x, -EXP_HIGHEST, -EXP_LOWEST), -1, 0, false);
    return v_madd(parts.power, exp_fraction(parts), v_splat(1));
}

/* With x = r - n ln 2 and k = r coth(r / 2), e^-x is 2^n (k - r) / (k + r). So the division that
 * the sigmoid needs anyway does half the work of a polynomial. */
INLINE vfloat v_sigmoid(vfloat x) {
    static const float even_terms[] = {2, 0.16666618F, -0.00276601105F};
    const float ln2_rest = -1.90465421e-9F;
    const vfloat bounded = v_within(x, -EXP_HIGHEST, -EXP_LOWEST);
    const binary_exponent exponent = nearest_exponent(bounded, -LOG2_E, 0);
    const vfloat rough_r = v_fma(exponent.n, v_splat(LN2), bounded);
    const vfloat r = v_madd(exponent.n, v_splat(ln2_rest), rough_r);
    const vfloat k = POLYNOMIAL(rough_r * rough_r, even_terms);
    return (k + r) / v_madd(exponent.power, k - r, k + r);
}

/* With x = n ln(2) / 2 + r, the addition formula joins tanh r to (2^n - 1) / (2^n + 1). */
INLINE vfloat v_tanh(vfloat x) {
    static const float odd_terms[] = {-0.33331269F, 0.13110438F};
    const vfloat bounded = v_within(x, -10, 10);
    const binary_exponent exponent = nearest_exponent(bounded, 2 * LOG2_E, 0);
    const vfloat r = v_fma(exponent.n, v_splat(-LN2 / 2), bounded);
    const vfloat square = r * r;
    const vfloat tanh_r = v_madd(r * square, POLYNOMIAL(square, odd_terms), r);
    const vfloat below = exponent.power - 1.0F;
    const vfloat above = exponent.power + 1.0F;
    return v_fma(above, tanh_r, below) / v_madd(below, tanh_r, above);
}

/* e^(factor x), to 1e-4 of its size, for factor x from EXP_LOWEST to EXP_HIGHEST. */
INLINE exp_parts split_exp_roughly(vfloat x, float factor) {
    static const float slope[] = {0.693282902F, 0.24221094F, 0.0550090186F};
    const binary_exponent exponent = nearest_exponent(x, factor * LOG2_E, 0);
    const vfloat r = v_madd(x, v_splat(factor * LOG2_E), -exponent.n);
    return (exp_parts){exponent.power, r, POLYNOMIAL(r, slope)};
}

INLINE vfloat rough_denominator(vfloat x) {
    const exp_parts parts = split_exp_roughly(v_within(x, -EXP_HIGHEST, -EXP_LOWEST), -1);
    return v_madd(parts.power, exp_fraction(parts), v_splat(1));
}

INLINE vfloat rough_sigmoid(vfloat x) { return 1.0F / rough_denominator(x); }

INLINE vfloat rough_expm1(vfloat x, float factor, float scale) {
    const exp_parts parts = split_exp_roughly(x, factor);
    const vfloat power = scale * parts.power;
    return v_madd(power * parts.r, parts.slope, power - scale);
}

INLINE vfloat rough_tanh(vfloat x) {
    const vfloat below = rough_expm1(v_within(x, -10, 10), 2, 1);
    return below / (below + 2.0F);
}

/* ln(1 + u) = 2 atanh(u / (2 + u)), for u from 0 to 1. */
INLINE vfloat v_log1p_bounded(vfloat u) {
    static const float terms[] = {2, 0.666664183F, 0.400214374F, 0.280030251F, 0.280067801F};
    const vfloat t = u / (u + 2.0F);
    return t * POLYNOMIAL(t * t, terms);
}

/* A number as an unevaluated sum. */
typedef struct {
    vfloat high;
    vfloat low;
} vpair;

/* Exact where |large| >= |small| or large is 0. */
INLINE vpair exact_sum(vfloat large, vfloat small) {
    const vfloat high = large + small;
    return (vpair){high, small - (high - large)};
}

/* ln x to about 30 bits, which pow needs. Where `high` is not finite, `low` means nothing. */
INLINE vpair log_pair(vfloat x) {
    static const float odd_terms[] = {0.666667759F, 0.399775833F, 0.29870829F};
    /* x = 2^n m, with m between sqrt(1/2) and sqrt(2) */
    const uint32_t root_half = 0x3f3504f3U;
    const vbits shifted = (vbits)x + (0x3f800000U - root_half);
    const vfloat m = (vfloat)((shifted & 0x007fffffU) + root_half);
    const vfloat n =
        (vfloat)((shifted >> FRACTION_BITS) | (vbits)v_splat(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);

    /* ln m = 2 atanh t, where t = f / (2 + f) */
    const vfloat f = m - 1.0F;
    const vfloat reciprocal = 1.0F / (f + 2.0F);
    const vfloat t = f * reciprocal;
    const vfloat t_error = v_fma(-t, f, f - (t + t)) * reciprocal;
    const vfloat square = t * t;
    const vfloat tail = v_madd(t * square, POLYNOMIAL(square, odd_terms),
                               v_madd(t_error + t_error, square + 1.0F, n * LN2_LOW));
    const vpair head = exact_sum(n * LN2_HIGH, t + t);
    vpair sum = exact_sum(head.high, head.low + tail);

    sum.high = v_select(v_less(x, v_splat(INFINITY)), sum.high, x);
    sum.high = v_select(v_less(x, v_splat(FLT_MIN)), v_splat(-INFINITY), sum.high);
    sum.high = v_select(v_less(x, v_splat(0)), v_splat(NAN), sum.high);
    return sum;
}

INLINE vfloat v_log(vfloat x) { return log_pair(x).high; }

/* For u that is not from -1 to 0. */
INLINE vfloat v_log1p(vfloat u) {
    return v_select(v_less(v_abs(u), v_splat(1)), v_log1p_bounded(u), v_log(u + 1.0F));
}

INLINE vfloat v_atan(vfloat x) {
    static const float odd_terms[] = {-0.333331525F,  0.199937671F,   -0.14211002F,
                                      0.106657684F,   -0.0755165592F, 0.0432046354F,
                                      -0.0163631029F, 0.00291939313F};
    const vmask is_steep = v_less(v_splat(1), v_abs(x));
    const vfloat t = v_select(is_steep, 1.0F / v_abs(x), v_abs(x));
    const vfloat angle = v_madd(t * t * t, POLYNOMIAL(t * t, odd_terms), t);
    return v_flip_sign(v_select(is_steep, 1.57079637F - angle, angle), (vbits)x);
}

/* Adding 2^23 leaves no bits for a fraction, and larger floats have none. */
INLINE vfloat v_round(vfloat x) {
    const vfloat size = v_abs(x);
    return v_select(v_less(size, v_splat(0x1p23F)),
                    v_flip_sign((size + 0x1p23F) - 0x1p23F, (vbits)x), x);
}

INLINE vfloat v_floor(vfloat x) {
    return v_select(v_less(x, v_round(x)), v_round(x) - 1.0F, v_round(x));
}

/* Exact, as C's fmod is. Quotients that a float can't count are rare, and go to libm. */
INLINE vfloat v_mod(vfloat a, vfloat b) {
    const vfloat quotient = v_floor(v_abs(a / b));
    const vfloat rest =
        v_select(v_equal(quotient, v_splat(0)), v_abs(a), v_fma(-quotient, v_abs(b), v_abs(a)));
    vfloat result =
        v_flip_sign(v_select(v_less(rest, v_splat(0)), rest + v_abs(b), rest), (vbits)a);
    if (FPI_UNLIKELY(v_any(v_less(v_splat(0x1p23F), quotient)))) {
        for (int lane = 0; lane < LANES; lane++) {
            if (quotient[lane] > 0x1p23F && isfinite(a[lane]) && b[lane] != 0) {
                result[lane] = fmodf(a[lane], b[lane]);
            }
        }
    }
    return result;
}

/* Floats from 2^23 up are whole already. */
INLINE vmask is_whole(vfloat x) {
    const vfloat size = v_at_most(v_abs(x), 0x1p23F);
    return v_equal((size + 0x1p23F) - 0x1p23F, size);
}

/* The special cases are those of C's pow. */
INLINE vfloat v_pow(vfloat base, vfloat exponent) {
    const vfloat one = v_splat(1);
    const vfloat size = v_abs(base);
    const vpair logarithm = log_pair(size);
    const vfloat high = exponent * logarithm.high;
    const vfloat low = v_madd(exponent, logarithm.low, v_fma(exponent, logarithm.high, -high));
    vfloat power = v_exp(high) * v_select(v_less(v_abs(high), v_splat(100)), one + low, one);
    power = v_select(v_equal(size, one), one, power);

    const vfloat whole =
        v_select(is_whole(exponent * 0.5F), power, v_flip_sign(power, (vbits)base));
    const vfloat finite_base = v_select(v_less(size, v_splat(INFINITY)), base, size);
    const vfloat fractional = v_select(v_less(finite_base, v_splat(0)), v_splat(NAN), power);
    return v_select(v_equal(exponent, v_splat(0)), one,
                    v_select(is_whole(exponent), whole, fractional));
}

/* ln erfc(a) for a from 0 to ERFC_HIGHEST, where erfc is 0. */
#define ERFC_HIGHEST 8.0F
INLINE vfloat log_erfc(vfloat a) {
    static const float terms[] = {-1.12838113F,    -0.636584282F,    -0.102986753F,
                                  0.0197375529F,   -0.000718704774F, -0.000917929574F,
                                  0.000272583013F, -2.69349166e-05F};
    return a * POLYNOMIAL(a, terms);
}

INLINE vfloat v_erf(vfloat x) {
    const vfloat a = v_at_most(v_abs(x), ERFC_HIGHEST);
    return v_flip_sign(v_abs(v_expm1_bounded(log_erfc(a))), (vbits)x);
}

/* sin x, or cos x. Angles too large for three-part reduction are rare, and go to libm. */
INLINE vfloat v_sinusoid(vfloat x, bool is_cosine) {
    static const float odd_terms[] = {-0.166666597F, 0.00833306648F, -0.000198094407F,
                                      2.60514048e-06F};
    static const float minus_pi[] = {-3.14159274F, 8.74227766e-08F, 3.43024902e-15F};
    const float largest_reduced = 0x1p17F;

    /* x = turns * pi + r, where turns is whole for the sine, and half less for the cosine */
    const vfloat rounded =
        v_madd(x, v_splat(0.318309873F), v_splat(is_cosine ? 0.5F : 0)) + ROUNDER;
    const vfloat turns = (rounded - ROUNDER) - (is_cosine ? 0.5F : 0);
    vfloat r = x;
    UNROLLED for (size_t i = 0; i < FPI_COUNT_OF(minus_pi); i++) {
        r = v_fma(turns, v_splat(minus_pi[i]), r);
    }
    const vfloat square = r * r;
    const vfloat sine = v_madd(r * square, POLYNOMIAL(square, odd_terms), r);
    vfloat result = v_flip_sign(sine, (vbits)rounded << 31);

    if (FPI_UNLIKELY(v_any(v_less(v_splat(largest_reduced), v_abs(x))))) {
        for (int lane = 0; lane < LANES; lane++) {
            if (fabsf(x[lane]) > largest_reduced && isfinite(x[lane])) {
                result[lane] = (float)(is_cosine ? fpi_cos(x[lane]) : fpi_sin(x[lane]));
            }
        }
    }
    return result;
}

#endif
