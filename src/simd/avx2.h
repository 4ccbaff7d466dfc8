/* AVX2 with FMA. simd.h states what each function does. */
#include <immintrin.h>

#define UNIT_NAME(name) name##_avx2
enum { LANES = 8, REGISTERS = 16 };

/* __m256 without may_alias, which would make every store suspect. */
typedef float vfloat FPI_VECTOR(LANES * sizeof(float));
typedef int32_t vint FPI_VECTOR(sizeof(vfloat));
typedef vfloat vmask;

INLINE vfloat v_splat(float x) { return _mm256_set1_ps(x); }
INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return _mm256_fmadd_ps(a, b, c); }
INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return v_fma(a, b, c); }
/* Left to choose the form of each FMA, GCC moves the sums about, and spills some. */
INLINE vfloat v_madd_in_place(vfloat a, vfloat b, vfloat c) {
    __asm__("vfmadd231ps %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
    return c;
}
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
INLINE unsigned v_mask_bits(vmask mask) { return (unsigned)_mm256_movemask_ps(mask); }

INLINE vfloat v_exchange(vfloat a, int distance) {
    return distance == 4   ? _mm256_permute2f128_ps(a, a, 1)
           : distance == 2 ? _mm256_permute_ps(a, 0x4e)
                           : _mm256_permute_ps(a, 0xb1);
}
INLINE vfloat v_zip_low(vfloat a, vfloat b) { return _mm256_unpacklo_ps(a, b); }
INLINE vfloat v_zip_high(vfloat a, vfloat b) { return _mm256_unpackhi_ps(a, b); }

INLINE vfloat v_load_quads(const float *const *p) { return _mm256_loadu2_m128(p[1], p[0]); }
INLINE void v_store_quads(float *p, ptrdiff_t stride, vfloat a) {
    _mm256_storeu2_m128(p + stride, p, a);
}

/* Not intrinsics, around which GCC copies every sum to another register and back. Without VNNI
 * there are no words of bytes, as vpmaddubsw saturates. */
INLINE vint v_dot(vint sums, vint values, vint weights) {
#if defined(FPI_WORDS_OF_BYTES)
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(values), "x"(weights));
#elif defined(__AVXVNNI__)
    __asm__("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sums) : "x"(values), "x"(weights));
#else
    const vint products = (vint)_mm256_madd_epi16((__m256i)values, (__m256i)weights);
    __asm__("vpaddd %1, %0, %0" : "+x"(sums) : "x"(products));
#endif
    return sums;
}

INLINE vint v_load_widened(const void *p) { return (vint)_mm256_cvtepi8_epi16(_mm_loadu_si128(p)); }

INLINE void v_store_narrow(void *p, vint a) {
    const __m256i picks = _mm256_set1_epi64x(WORD_VALUES == 4 ? 0x0c080400 : 0x0d0c090805040100);
    const __m256i halves = _mm256_shuffle_epi8((__m256i)a, picks);
    if (WORD_VALUES == 4) {
        _mm_storeu_si64(p, _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(
                               halves, _mm256_set1_epi64x((int64_t)4 << 32))));
    } else {
        _mm_storeu_si128(p, _mm256_castsi256_si128(_mm256_permute4x64_epi64(halves, 0x08)));
    }
}
