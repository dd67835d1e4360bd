/* Lanes in standard C, which any compiler builds and most vectorise. */

typedef struct { float lane[4]; } portable_vf;
typedef struct { uint32_t lane[4]; } portable_vi;
typedef struct { double lane[2]; } portable_vd;

#define NAME "portable"
#define F(name) portable_##name
#define TARGET
#define W 4
#define vf portable_vf
#define vi portable_vi
#define vd portable_vd

/* A function whose result has `value` in each lane k. */
#define LANEWISE(type, name, parameters, value)                                                   \
    INLINE type F(name) parameters {                                                              \
        type v;                                                                                   \
        for (int k = 0; k < (int)(sizeof v / sizeof v.lane[0]); k++) v.lane[k] = (value);         \
        return v;                                                                                 \
    }
#define A a.lane[k]
#define B b.lane[k]
LANEWISE(vf, load, (const float *p), p[k])
LANEWISE(vf, all, (float x), x)
LANEWISE(vf, add, (vf a, vf b), A + B)
LANEWISE(vf, sub, (vf a, vf b), A - B)
LANEWISE(vf, mul, (vf a, vf b), A * B)
LANEWISE(vf, div, (vf a, vf b), A / B)
LANEWISE(vf, max, (vf a, vf b), A > B ? A : B)
LANEWISE(vf, min, (vf a, vf b), A < B ? A : B)
LANEWISE(vf, if_over, (vf a, vf b, vf c), A > B ? c.lane[k] : 0)
LANEWISE(vf, zip, (vf a, vf b, int from), (k & 1 ? b : a).lane[from + k / 2])
LANEWISE(vf, widen8, (const int8_t *p), p[k])
LANEWISE(vf, widen16, (const int16_t *p), p[k])
LANEWISE(vf, to_float, (vi a), (float)(int32_t)A)
LANEWISE(vi, i_all, (int32_t x), (uint32_t)x)
LANEWISE(vi, i_add, (vi a, vi b), A + B)
LANEWISE(vi, i_and, (vi a, vi b), A & B)
LANEWISE(vi, i_or, (vi a, vi b), A | B)
LANEWISE(vi, i_up, (vi a), A << 23)
LANEWISE(vi, i_down, (vi a), A >> 23)
LANEWISE(vd, d_load, (const double *p), p[k])
LANEWISE(vd, d_all, (double x), x)
LANEWISE(vd, d_fma, (vd a, vd b, vd c), A * B + c.lane[k])
LANEWISE(vd, d_mul, (vd a, vd b), A * B)
LANEWISE(vd, d_if_over, (vd a, vd b, vd c), A > B ? c.lane[k] : 0)
#undef A
#undef B
#undef LANEWISE

INLINE void F(store)(float *p, vf a) { memcpy(p, &a, sizeof a); }
INLINE void F(d_store)(double *p, vd a) { memcpy(p, &a, sizeof a); }

INLINE vi F(bits)(vf a) {
    vi v;
    memcpy(&v, &a, sizeof v);
    return v;
}

INLINE vf F(from_bits)(vi a) {
    vf v;
    memcpy(&v, &a, sizeof v);
    return v;
}

INLINE float F(top)(vf a) {
    float top = a.lane[0];
    for (int k = 1; k < W; k++) top = a.lane[k] > top ? a.lane[k] : top;
    return top;
}

INLINE int F(equal)(vf a, vf b) {
    int found = 0;
    for (int k = 0; k < W; k++) found |= (a.lane[k] == b.lane[k]) << k;
    return found;
}

#define LOAD F(load)
#define STORE F(store)
#define ALL F(all)
#define ADD F(add)
#define SUB F(sub)
#define MUL F(mul)
#define DIV F(div)
#define MAX F(max)
#define MIN F(min)
#define FMA(a, b, c) ADD(MUL(a, b), c)
#define IF_OVER F(if_over)
#define TOP F(top)
#define FIRST(v) (v).lane[0]
#define EQUAL F(equal)
#define ZIP_LOW(a, b) F(zip)(a, b, 0)
#define ZIP_HIGH(a, b) F(zip)(a, b, 2)
#define WIDEN8 F(widen8)
#define WIDEN16 F(widen16)
#define BITS F(bits)
#define FROM_BITS F(from_bits)
#define TO_FLOAT F(to_float)
#define I_ALL F(i_all)
#define I_ADD F(i_add)
#define I_AND F(i_and)
#define I_OR F(i_or)
#define I_UP F(i_up)
#define I_DOWN F(i_down)
#define D_LOAD F(d_load)
#define D_STORE F(d_store)
#define D_ALL F(d_all)
#define D_MUL F(d_mul)
#define D_FMA F(d_fma)
#define D_IF_OVER F(d_if_over)
#include "table.h"
