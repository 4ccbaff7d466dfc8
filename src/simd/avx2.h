/* AVX2 with FMA. simd.h states what each function does. */
#include <immintrin.h>

#define UNIT_NAME(name) name##_avx2
enum { LANES = 8, REGISTERS = 16 };

/* __m256 without may_alias, which would make every store suspect. */
typedef float vfloat FPI_VECTOR(LANES * sizeof(float));
typedef vfloat vmask;

INLINE vfloat v_splat(float x) { return _mm256_set1_ps(x); }
INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return v_fma(a, b, c); }
INLINE vfloat v_max(vfloat a, vfloat b) { return _mm256_max_ps(a, b); }
INLINE vfloat v_min(vfloat a, vfloat b) { return _mm256_min_ps(a, b); }
INLINE vfloat v_sqrt(vfloat a) { return _mm256_sqrt_ps(a); }

INLINE vmask v_less(vfloat a, vfloat b) { return _mm256_cmp_ps(a, b, _CMP_LT_OQ); }
INLINE vmask v_less_equal(vfloat a, vfloat b) { return _mm256_cmp_ps(a, b, _CMP_LE_OQ); }
INLINE vmask v_equal(vfloat a, vfloat b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
INLINE vfloat v_select(vmask mask, vfloat yes, vfloat no) {
    return _mm256_blendv_ps(no, yes, mask);
}
INLINE bool v_any(vmask mask) { return _mm256_movemask_ps(mask) != 0; }

INLINE vfloat v_exchange(vfloat a, int distance) {
    return distance == 4   ? _mm256_permute2f128_ps(a, a, 1)
           : distance == 2 ? _mm256_permute_ps(a, 0x4e)
                           : _mm256_permute_ps(a, 0xb1);
}
INLINE vfloat v_zip_low(vfloat a, vfloat b) { return _mm256_unpacklo_ps(a, b); }
INLINE vfloat v_zip_high(vfloat a, vfloat b) { return _mm256_unpackhi_ps(a, b); }

INLINE vfloat v_load_quads(const float *p, ptrdiff_t stride) {
    return _mm256_loadu2_m128(p + stride, p);
}
INLINE void v_store_quads(float *p, ptrdiff_t stride, vfloat a) {
    _mm256_storeu2_m128(p + stride, p, a);
}
