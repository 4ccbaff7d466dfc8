/* AArch64 Advanced SIMD. simd.h states what each function does. */
#include <arm_neon.h>

#define UNIT_NAME(name) name##_neon
enum { LANES = 4, REGISTERS = 32 };

typedef float32x4_t vfloat;
typedef int32x4_t vint;
typedef uint32x4_t vmask;

INLINE vfloat v_splat(float x) { return vdupq_n_f32(x); }
INLINE vfloat v_fma(vfloat a, vfloat b, vfloat c) { return vfmaq_f32(c, a, b); }
INLINE vfloat v_madd(vfloat a, vfloat b, vfloat c) { return v_fma(a, b, c); }
INLINE vfloat v_sqrt(vfloat a) { return vsqrtq_f32(a); }

INLINE vmask v_less(vfloat a, vfloat b) { return vcltq_f32(a, b); }
INLINE vmask v_less_equal(vfloat a, vfloat b) { return vcleq_f32(a, b); }
INLINE vmask v_equal(vfloat a, vfloat b) { return vceqq_f32(a, b); }
INLINE vfloat v_select(vmask mask, vfloat yes, vfloat no) { return vbslq_f32(mask, yes, no); }
INLINE bool v_any(vmask mask) { return vmaxvq_u32(mask) != 0; }
INLINE unsigned v_mask_bits(vmask mask) { return vaddvq_u32(mask & (vmask){1, 2, 4, 8}); }

INLINE vfloat v_at_least(vfloat a, float bound) { return vmaxq_f32(a, v_splat(bound)); }
INLINE vfloat v_at_most(vfloat a, float bound) { return vminq_f32(a, v_splat(bound)); }

INLINE vmask concealed(vmask mask) {
    __asm__("" : "+w"(mask));
    return mask;
}

/* Not FMAX and FMIN, which treat NaN and signed zeros otherwise than x86 does. Clang would turn
 * these into them, if it saw the comparison. */
INLINE vfloat v_max(vfloat a, vfloat b) { return v_select(concealed(v_less(b, a)), a, b); }
INLINE vfloat v_min(vfloat a, vfloat b) { return v_select(concealed(v_less(a, b)), a, b); }

INLINE vfloat v_exchange(vfloat a, int distance) {
    return distance == 2 ? vextq_f32(a, a, 2) : vrev64q_f32(a);
}
INLINE vfloat v_zip_low(vfloat a, vfloat b) { return vzip1q_f32(a, b); }
INLINE vfloat v_zip_high(vfloat a, vfloat b) { return vzip2q_f32(a, b); }

INLINE vfloat v_load_quads(const float *const *p) { return vld1q_f32(*p); }
INLINE void v_store_quads(float *p, ptrdiff_t stride, vfloat a) {
    (void)stride;
    vst1q_f32(p, a);
}

#if defined(FPI_WORDS_OF_BYTES)
/* SDOT has no unsigned side. */
enum { BYTE_OFFSET = 128 };
INLINE size_t weight_position(size_t lane, size_t i) { return lane * WORD_VALUES + i; }
INLINE vint v_dot(vint sums, vint values, vint weights) {
    return vdotq_s32(sums, (int8x16_t)values, (int8x16_t)weights);
}
#else
/* Every word of `values` is the same, so each half of the weights can take one value. */
enum { BYTE_OFFSET = 0 };
INLINE size_t weight_position(size_t lane, size_t i) { return i * LANES + lane; }
INLINE vint v_dot(vint sums, vint values, vint weights) {
    sums = vmlal_laneq_s16(sums, vget_low_s16((int16x8_t)weights), (int16x8_t)values, 0);
    return vmlal_high_laneq_s16(sums, (int16x8_t)weights, (int16x8_t)values, 1);
}
#endif

INLINE void v_store_narrow(void *p, vint a) {
    const int16x4_t shorts = vmovn_s32(a);
    const int8x8_t bytes = vmovn_s16(vcombine_s16(shorts, shorts));
    memcpy(p, WORD_VALUES == 4 ? (const void *)&bytes : &shorts, sizeof a / WORD_VALUES);
}
