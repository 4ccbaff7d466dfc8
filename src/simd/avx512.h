/* AVX-512F. simd.h states what each function does. */
#if defined(FPI_EMULATE_AVX512) && !defined(__AVX512F__)
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#endif

#define UNIT_NAME(name) name##_avx512
enum { LANES = 16, REGISTERS = 32 };

/* __m512 without may_alias, which would make every store suspect. */
typedef float vfloat FPI_VECTOR(LANES * sizeof(float));
typedef int32_t vint FPI_VECTOR(sizeof(vfloat));
typedef __mmask16 vmask;

INLINE vfloat v_splat(float x) { return _mm512_set1_ps(x); }
INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return _mm512_fmadd_ps(a, b, c); }
INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return v_fma(a, b, c); }
INLINE vfloat v_max(vfloat a, vfloat b) { return _mm512_max_ps(a, b); }
INLINE vfloat v_min(vfloat a, vfloat b) { return _mm512_min_ps(a, b); }
INLINE vfloat v_sqrt(vfloat a) { return _mm512_sqrt_ps(a); }

INLINE vmask v_less(vfloat a, vfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
INLINE vmask v_less_equal(vfloat a, vfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }
INLINE vmask v_equal(vfloat a, vfloat b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
INLINE vfloat v_select(vmask mask, vfloat yes, vfloat no) {
    return _mm512_mask_blend_ps(mask, no, yes);
}
INLINE bool v_any(vmask mask) { return mask != 0; }
INLINE unsigned v_mask_bits(vmask mask) { return mask; }

INLINE vfloat v_exchange(vfloat a, int distance) {
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return _mm512_permutexvar_ps(_mm512_xor_si512(lanes, _mm512_set1_epi32(distance)), a);
}
INLINE vfloat v_zip_low(vfloat a, vfloat b) { return _mm512_unpacklo_ps(a, b); }
INLINE vfloat v_zip_high(vfloat a, vfloat b) { return _mm512_unpackhi_ps(a, b); }

INLINE vfloat v_load_quads(const float *const *p) {
    vfloat a = _mm512_castps128_ps512(_mm_loadu_ps(p[0]));
    a = _mm512_insertf32x4(a, _mm_loadu_ps(p[1]), 1);
    a = _mm512_insertf32x4(a, _mm_loadu_ps(p[2]), 2);
    return _mm512_insertf32x4(a, _mm_loadu_ps(p[3]), 3);
}
INLINE void v_store_quads(float *p, ptrdiff_t stride, vfloat a) {
    _mm_storeu_ps(p, _mm512_castps512_ps128(a));
    _mm_storeu_ps(p + stride, _mm512_extractf32x4_ps(a, 1));
    _mm_storeu_ps(p + 2 * stride, _mm512_extractf32x4_ps(a, 2));
    _mm_storeu_ps(p + 3 * stride, _mm512_extractf32x4_ps(a, 3));
}

/* Not intrinsics, around which GCC copies every sum to another register and back. */
#if defined(__AVX512VNNI__)
INLINE vint v_dot(vint sums, vint values, vint weights) {
#if defined(FPI_WORDS_OF_BYTES)
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(values), "v"(weights));
#else
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(values), "v"(weights));
#endif
    return sums;
}
#elif defined(__AVX512BW__)
INLINE vint v_dot(vint sums, vint values, vint weights) {
    const vint products = (vint)_mm512_madd_epi16((__m512i)values, (__m512i)weights);
    __asm__("vpaddd %1, %0, %0" : "+v"(sums) : "v"(products));
    return sums;
}
#endif

#if defined(__AVX512BW__)
INLINE void v_store_narrow(void *p, vint a) {
    if (WORD_VALUES == 4) {
        _mm_storeu_si128(p, _mm512_cvtepi32_epi8((__m512i)a));
    } else {
        _mm256_storeu_si256(p, _mm512_cvtepi32_epi16((__m512i)a));
    }
}
#endif
