/* AArch64 Advanced SIMD. simd.h states what each function does. */
#include <arm_neon.h>

#define UNIT_NAME(name) name##_neon
enum { LANES = 4, REGISTERS = 32 };

typedef float32x4_t vfloat;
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

INLINE vfloat v_at_least(vfloat a, float bound) { return vmaxq_f32(a, v_splat(bound)); }
INLINE vfloat v_at_most(vfloat a, float bound) { return vminq_f32(a, v_splat(bound)); }

/* Not FMAX and FMIN, which treat NaN and signed zeros otherwise than x86 does. */
INLINE vfloat v_max(vfloat a, vfloat b) { return v_select(v_less(b, a), a, b); }
INLINE vfloat v_min(vfloat a, vfloat b) { return v_select(v_less(a, b), a, b); }

INLINE vfloat v_exchange(vfloat a, int distance) {
    return distance == 2 ? vextq_f32(a, a, 2) : vrev64q_f32(a);
}
INLINE vfloat v_zip_low(vfloat a, vfloat b) { return vzip1q_f32(a, b); }
INLINE vfloat v_zip_high(vfloat a, vfloat b) { return vzip2q_f32(a, b); }

INLINE vfloat v_load_quads(const float *p, ptrdiff_t stride) {
    (void)stride;
    return vld1q_f32(p);
}
INLINE void v_store_quads(float *p, ptrdiff_t stride, vfloat a) {
    (void)stride;
    vst1q_f32(p, a);
}
