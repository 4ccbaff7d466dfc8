/* The vector layer. A file that includes it is compiled once for each vector unit.
 *
 * Vectors are the compiler's own, so + - * / and the bit operators work on them. Each unit's
 * header supplies the rest, with the same results in every lane:
 *
 *   LANES, REGISTERS, UNIT_NAME(name)   the unit's shape, and a suffix for its symbols
 *   vfloat, vbits, vmask                floats, their bits, and the result of a comparison
 *   v_splat(x)
 *   v_fma(a, b, c)                      a * b + c, rounded once
 *   v_madd(a, b, c)                     the same, but "portable" rounds twice, which is faster
 *   v_madd_in_place(a, b, c)            the same in c's register, with a and b in registers
 *   v_max(a, b), v_min(a, b)            a > b ? a : b and a < b ? a : b, so NaN in b survives
 *   v_sqrt(a)
 *   v_less, v_less_equal, v_equal       false for NaN
 *   v_select(mask, yes, no), v_any(mask)
 *   v_mask_bits(mask)                   bit i is lane i
 *   v_exchange(a, distance)             lane i gets lane i ^ distance, a constant power of two
 *   v_zip_low(a, b), v_zip_high(a, b)   in each quad of lanes: a0 b0 a1 b1, and a2 b2 a3 b3
 *   v_load_quads(p)                     quad q is the four floats at p[q]
 *   v_store_quads(p, stride, a)         stores quad q at p + q * stride
 *
 * For integer kernels, a lane of a vint is also a *word* of WORD_VALUES narrow integers: two signed
 * ones of 16 bits or, with FPI_WORDS_OF_BYTES, four of 8 bits.
 *
 *   v_dot(sums, values, weights)        adds each word's products; `values` is one word, repeated
 *   v_load_widened(p)                   words of 16-bit values from bytes; only AVX2 has it
 *   v_store_narrow(p, a)                each lane's low bits, as values of words
 *   weight_position(lane, i)            where in its vector the weight for a word's value i lies
 *   BYTE_OFFSET                         a value of 8 bits is unsigned, and stored less this
 */
#ifndef FPI_SIMD_SIMD_H
#define FPI_SIMD_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define INLINE FPI_ALWAYS_INLINE
#define UNROLLED FPI_UNROLLED

#if defined(FPI_WORDS_OF_BYTES)
enum { WORD_VALUES = 4 };
#else
enum { WORD_VALUES = 2 };
#endif

#if defined(FPI_UNIT_avx512)
#include "simd/avx512.h"
#elif defined(FPI_UNIT_avx2)
#include "simd/avx2.h"
#elif defined(FPI_UNIT_neon)
#include "simd/neon.h"
#else
#include "platform/compiler.h"
#include "simd/portable.h"
#endif

typedef uint32_t vbits FPI_VECTOR(sizeof(vfloat));
typedef float unaligned_vfloat FPI_UNALIGNED_VECTOR(sizeof(vfloat));

INLINE vfloat v_load(const float *source) { return *(const unaligned_vfloat *)source; }
INLINE void v_store(float *target, vfloat value) { *(unaligned_vfloat *)target = value; }

#if !defined(FPI_UNIT_neon)
enum { BYTE_OFFSET = 0 };
INLINE size_t weight_position(size_t lane, size_t i) { return lane * WORD_VALUES + i; }
#endif

#if !defined(FPI_UNIT_avx2)
#define v_madd_in_place v_madd
#endif

/* For a bound that is neither zero nor NaN, which NEON can do faster. NaN stays NaN. */
#if !defined(FPI_UNIT_neon)
INLINE vfloat v_at_least(vfloat a, float bound) { return v_max(v_splat(bound), a); }
INLINE vfloat v_at_most(vfloat a, float bound) { return v_min(v_splat(bound), a); }
#endif
INLINE vfloat v_within(vfloat a, float low, float high) {
    return v_at_most(v_at_least(a, low), high);
}

#define SIGN_BIT 0x80000000U

INLINE vfloat v_abs(vfloat a) { return (vfloat)((vbits)a & ~SIGN_BIT); }

/* Flips the sign of `a` where the top bit of `bits` is set. */
INLINE vfloat v_flip_sign(vfloat a, vbits bits) { return (vfloat)((vbits)a ^ (bits & SIGN_BIT)); }

/* For any bounds. NaN stays NaN. */
INLINE vfloat v_clamp(vfloat a, float low, float high) {
    return v_min(v_splat(high), v_max(v_splat(low), a));
}

/* NaN if either is. */
INLINE vfloat v_max_or_nan(vfloat a, vfloat b) { return v_select(v_equal(a, a), v_max(a, b), a); }
INLINE vfloat v_min_or_nan(vfloat a, vfloat b) { return v_select(v_equal(a, a), v_min(a, b), a); }

INLINE vfloat v_lane_numbers(void) {
    static const float numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return v_load(numbers);
}

INLINE vmask v_first_lanes(size_t count) {
    return v_less(v_lane_numbers(), v_splat((float)(int)count));
}

#endif
