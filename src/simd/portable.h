/* The compiler maps this onto whatever the baseline CPU has. simd.h states what each function does.
 */
#include <math.h>

#define UNIT_NAME(name) name##_portable
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LANES = 4, REGISTERS = 16 };

typedef float vfloat FPI_VECTOR(16);
typedef int32_t vint FPI_VECTOR(16);
typedef vint vmask;
typedef double vdouble FPI_VECTOR(32);

INLINE vfloat v_splat(float x) { return (vfloat){x, x, x, x}; }

/* The product of two floats is exact in a double; fmaf without hardware is far slower. */
INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) {
    const vdouble product = FPI_CONVERT_VECTOR(a, vdouble) * FPI_CONVERT_VECTOR(b, vdouble);
    return FPI_CONVERT_VECTOR(product + FPI_CONVERT_VECTOR(c, vdouble), vfloat);
}
INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return a * b + c; }
INLINE vfloat v_sqrt(vfloat a) {
    return (vfloat){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

INLINE vmask v_less(vfloat a, vfloat b) { return a < b; }
INLINE vmask v_less_equal(vfloat a, vfloat b) { return a <= b; }
INLINE vmask v_equal(vfloat a, vfloat b) { return a == b; }
INLINE vfloat v_select(vmask mask, vfloat yes, vfloat no) {
    return (vfloat)(((vmask)yes & mask) | ((vmask)no & ~mask));
}
INLINE bool v_any(vmask mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }
INLINE unsigned v_mask_bits(vmask mask) {
    return (unsigned)((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8));
}
INLINE vfloat v_max(vfloat a, vfloat b) { return v_select(a > b, a, b); }
INLINE vfloat v_min(vfloat a, vfloat b) { return v_select(a < b, a, b); }

INLINE vfloat v_exchange(vfloat a, int distance) {
    return (vfloat){a[distance], a[1 ^ distance], a[2 ^ distance], a[3 ^ distance]};
}
INLINE vfloat v_zip_low(vfloat a, vfloat b) { return (vfloat){a[0], b[0], a[1], b[1]}; }
INLINE vfloat v_zip_high(vfloat a, vfloat b) { return (vfloat){a[2], b[2], a[3], b[3]}; }

INLINE vfloat v_load_quads(const float *const *p) {
    return (vfloat){p[0][0], p[0][1], p[0][2], p[0][3]};
}
INLINE void v_store_quads(float *p, ptrdiff_t stride, vfloat a) {
    (void)stride;
    memcpy(p, &a, sizeof a);
}

INLINE vint v_dot(vint sums, vint values, vint weights) {
#ifdef __SSE2__
    /* Without a 32-bit multiply, the plain form takes some twenty instructions. */
    return sums + (vint)_mm_madd_epi16((__m128i)values, (__m128i)weights);
#else
    typedef uint32_t vunsigned FPI_VECTOR(16);
    const vint low =
        ((vint)((vunsigned)values << 16) >> 16) * ((vint)((vunsigned)weights << 16) >> 16);
    return sums + low + (values >> 16) * (weights >> 16);
#endif
}

INLINE void v_store_narrow(void *p, vint a) {
    memcpy(p, (int16_t[]){(int16_t)a[0], (int16_t)a[1], (int16_t)a[2], (int16_t)a[3]},
           sizeof a / 2);
}
