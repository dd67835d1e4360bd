/* NEON, which every 64-bit ARM processor has. */
#include <arm_neon.h>

#define NAME "neon"
#define F(name) neon_##name
#define TARGET
#define W 4

INLINE int F(equal)(float32x4_t a, float32x4_t b) {
    static const uint32_t places[4] = {1, 2, 4, 8};
    return (int)vaddvq_u32(vandq_u32(vceqq_f32(a, b), vld1q_u32(places)));
}

INLINE int16x4_t F(four_bytes)(const int8_t *p) {
    int32_t bytes;
    memcpy(&bytes, p, sizeof bytes);
    return vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(bytes))));
}

#define vf float32x4_t
#define vi int32x4_t
#define vd float64x2_t
#define LOAD vld1q_f32
#define STORE vst1q_f32
#define ALL vdupq_n_f32
#define ADD vaddq_f32
#define SUB vsubq_f32
#define MUL vmulq_f32
#define DIV vdivq_f32
#define MAX vmaxnmq_f32
#define MIN vminnmq_f32
#define FMA(a, b, c) vfmaq_f32(c, a, b)
#define IF_OVER(x, bar, v) vbslq_f32(vcgtq_f32(x, bar), v, ALL(0))
#define TOP vmaxnmvq_f32
#define FIRST(v) vgetq_lane_f32(v, 0)
#define EQUAL F(equal)
#define ZIP_LOW vzip1q_f32
#define ZIP_HIGH vzip2q_f32
#define WIDEN8(p) TO_FLOAT(vmovl_s16(F(four_bytes)(p)))
#define WIDEN16(p) TO_FLOAT(vmovl_s16(vld1_s16(p)))
#define BITS vreinterpretq_s32_f32
#define FROM_BITS vreinterpretq_f32_s32
#define TO_FLOAT vcvtq_f32_s32
#define I_ALL vdupq_n_s32
#define I_ADD vaddq_s32
#define I_AND vandq_s32
#define I_OR vorrq_s32
#define I_UP(v) vshlq_n_s32(v, 23)
#define I_DOWN(v) vshrq_n_s32(v, 23)
#define D_LOAD vld1q_f64
#define D_STORE vst1q_f64
#define D_ALL vdupq_n_f64
#define D_FMA(a, b, c) vfmaq_f64(c, a, b)
#define D_MUL vmulq_f64
#define D_IF_OVER(x, bar, v) vbslq_f64(vcgtq_f64(x, bar), v, D_ALL(0))
#include "table.h"

static const hucrf_ops *hucrf_supported(int index) {
    return index == 0 ? &portable_ops : index == 1 ? &neon_ops : NULL;
}
