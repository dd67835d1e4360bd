/* The vector primitives under the Cython kernels. sets.h holds a table of them for
 * each instruction set, and one is chosen at run time.
 *
 * Rows of hidden units (length H) and of labels (length Kp) are padded to a multiple of 16. */
#ifndef HUCRF_VECTOR_H
#define HUCRF_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define HUCRF_NEVER (-1e30f) /* the score of what may not happen */

/* Four factors 1 + e^(a + V) must fit a float: 4 * (14 + 7.5) / ln 2 < 127. */
#define HUCRF_MAX_A 14.0f
#define HUCRF_MAX_V 7.5f

#if defined(HUCRF_PORTABLE_ONLY)
#elif defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define HUCRF_X86
#elif defined(__aarch64__) || defined(_M_ARM64)
#define HUCRF_ARM
#endif

#if defined(__GNUC__)
#define hucrf_prefetch(address) __builtin_prefetch(address)
#elif defined(HUCRF_X86)
#include <xmmintrin.h>
#define hucrf_prefetch(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define hucrf_prefetch(address) ((void)(address))
#endif

typedef struct {
    const char *name;
    /* out += sum of weights[i] * rows[i] */
    void (*add_rows)(float *out, const float **rows, const float *weights, int n, int H);
    void (*add_rows_int8)(float *out, const int8_t **rows, const float *weights, int n, int H);
    void (*add_rows_int16)(float *out, const int16_t **rows, const float *weights, int n, int H);
    /* out = x * scale, rounded, and held to the range */
    void (*to_int16)(int16_t *out, const float *x, float scale, int H);
    /* out += sum of x[i * stride] * matrix[i] */
    void (*add_product)(float *out, const float *x, int stride, const float *matrix, int n, int H);
    /* out += scale * x, of any length */
    void (*add_scaled)(float *out, const float *x, float scale, int n);
    float (*dot)(const float *x, const float *y, int H);
    /* out = exp(x), with x held to [low, high] */
    void (*exp)(float *out, const float *x, float low, float high, int H);
    /* out[t, y] = bias[y] + sum over h of softplus(a[t, h] + V[y, h]), given V as exp(V);
     * or, if maximise, of max(0, a[t, h] + V[y, h]), given V. scratch holds 16 * H floats. */
    void (*emit)(float *out, const float *a, int n, const float *V, const float *bias, int K,
                 int Kp, int H, int maximise, float *scratch);
    /* Adds weight * P(z = 1 | a, V) to d_a and d_V. a and V are exponentiated, unless maximise. */
    void (*add_hidden)(float *d_a, float *d_V, const float *a, const float *V, float weight, int H,
                       int maximise);
    /* best[j] = max over i in sources of previous[i] + transitions[i, j], for j < width.
     * Here and below, a width is rounded up to whole vectors. */
    void (*best_entry)(float *best, const float *previous, const float *transitions,
                       const int32_t *sources, int n, int width, int Kp);
    /* One step of Viterbi's forward pass in place, from the row before. Each 16 labels have a run
     * of `sources` of even length, which stops at their entry of `ends`. */
    void (*best_step)(float *row, const float *transitions, const int32_t *sources,
                      const int32_t *ends, int Kp);
    /* scores = scores + other - the maximum of that sum, which is returned */
    float (*add_and_level)(float *scores, const float *other, int Kp);
    /* the first i that maximises x[i] + y[i] */
    int (*argmax_sum)(const float *x, const float *y, int Kp);
    /* Lists each i whose x[i] + ceiling[i] reaches the maximum of x + floor, and counts them.
     * Given a limit, the bar is raised by bisection until about that many reach it. */
    int (*contenders)(int32_t *out, const float *x, const float *floor, const float *ceiling,
                      int limit, int Kp);
    /* out = exp((scores - their maximum) * scale), or 0 for NEVER. The maximum is returned. */
    float (*potentials)(double *out, const float *scores, float scale, int Kp);
    /* out[j] = sum over i in sources of x[i] * matrix[i, j], for j < width */
    void (*sum_entry)(double *out, const double *x, const double *matrix, const int32_t *sources,
                      int n, int width, int Kp);
    double (*dot_doubles)(const double *x, const double *y, int width);
    /* alpha = alpha * psi / the sum of that, which is returned. A vanishing share becomes 0. */
    double (*weigh)(double *alpha, const double *psi, int Kp);
    /* psi = psi * beta * scale where alpha > 0, else 0 */
    void (*weigh_back)(double *psi, const double *alpha, const double *beta, double scale, int Kp);
} hucrf_ops;

#endif
