/* The primitives on rows of labels, as ops.h declares them, in the lanes of sets.h. */

INLINE vf F(via)(const float *previous, const float *transitions, int i, int j, int Kp) {
    return ADD(ALL(previous[i]), LOAD(transitions + (size_t)i * Kp + j));
}

/* `count` vectors at a time, so that each source's row is read in whole cache lines. */
INLINE void F(best_of)(float *best, const float *previous, const float *transitions,
                       const int32_t *sources, int n, int Kp, const int count) {
    vf top[4];
    for (int v = 0; v < count; v++) top[v] = ALL(HUCRF_NEVER);
    for (int k = 0; k < n; k++)
        for (int v = 0; v < count; v++)
            top[v] = MAX(top[v], F(via)(previous, transitions, sources[k], v * W, Kp));
    for (int v = 0; v < count; v++) STORE(best + v * W, top[v]);
}

TARGET static void F(best_entry)(float *best, const float *previous, const float *transitions,
                                 const int32_t *sources, int n, int width, int Kp) {
    int j = 0;
    for (; j + 4 * W <= width; j += 4 * W)
        F(best_of)(best + j, previous, transitions + j, sources, n, Kp, 4);
    for (; j < width; j += W) F(best_of)(best + j, previous, transitions + j, sources, n, Kp, 1);
}

INLINE float F(top_sum)(const float *x, const float *y, int Kp) {
    vf top = ADD(LOAD(x), LOAD(y));
    for (int j = W; j < Kp; j += W) top = MAX(top, ADD(LOAD(x + j), LOAD(y + j)));
    return TOP(top);
}

TARGET static float F(add_and_level)(float *scores, const float *other, int Kp) {
    float top = F(top_sum)(scores, other, Kp);
    for (int j = 0; j < Kp; j += W) {
        vf levelled = SUB(ADD(LOAD(scores + j), LOAD(other + j)), ALL(top));
        STORE(scores + j, MAX(levelled, ALL(HUCRF_NEVER)));
    }
    return top;
}

TARGET static int F(argmax_sum)(const float *x, const float *y, int Kp) {
    vf top = ALL(F(top_sum)(x, y, Kp));
    for (int first = 0; first < Kp; first += 32) {
        uint32_t found = 0;
        for (int j = first; j < Kp && j < first + 32; j += W)
            found |= (uint32_t)EQUAL(ADD(LOAD(x + j), LOAD(y + j)), top) << (j - first);
        if (found) return first + lowest_bit(found);
    }
    return 0; /* only if the scores are not numbers */
}

INLINE int F(count_over)(const float *x, const float *y, float bar, int Kp) {
    vf count = ALL(0);
    for (int j = 0; j < Kp; j += W)
        count = ADD(count, IF_OVER(ADD(LOAD(x + j), LOAD(y + j)), ALL(bar), ALL(1)));
    return (int)F(total)(count);
}

TARGET static int F(contenders)(int32_t *out, const float *x, const float *floor,
                                const float *ceiling, int limit, int Kp) {
    float low = F(top_sum)(x, floor, Kp);
    if (limit && F(count_over)(x, ceiling, low, Kp) > limit) {
        float high = F(top_sum)(x, ceiling, Kp);
        for (int round = 0; round < 12; round++) {
            float middle = (low + high) / 2;
            int count = F(count_over)(x, ceiling, middle, Kp);
            *(count > limit ? &low : &high) = middle;
            if (count <= limit && 8 * count >= 7 * limit) break;
        }
        low = high;
    }
    vf bar = ALL(low);
    int n = 0;
    for (int j = 0; j < Kp; j += W) {
        vf reach = ADD(LOAD(x + j), LOAD(ceiling + j));
        for (uint32_t found = EQUAL(MAX(reach, bar), reach); found; found &= found - 1)
            out[n++] = j + lowest_bit(found);
    }
    return n;
}

TARGET static void F(best_step)(float *row, const float *transitions, const int32_t *sources,
                                const int32_t *ends, int Kp) {
    const float *previous = row - Kp;
    /* The level is found beside the recurrence, a token late, so that it delays nothing. */
    const vf level = ALL(F(top_sum)(previous, previous, Kp) / 2);
    for (int first = 0, k = 0; first < Kp; first += 16) {
        vf even[16 / W], odd[16 / W];
        for (int j = 0; j < 16 / W; j++) even[j] = odd[j] = ALL(HUCRF_NEVER);
        for (; k < ends[first / 16]; k += 2)
            for (int j = 0; j < 16 / W; j++) {
                const int at = first + j * W;
                even[j] = MAX(even[j], F(via)(previous, transitions, sources[k], at, Kp));
                odd[j] = MAX(odd[j], F(via)(previous, transitions, sources[k + 1], at, Kp));
            }
        for (int j = 0; j < 16 / W; j++) {
            vf best = ADD(MAX(even[j], odd[j]), SUB(LOAD(row + first + j * W), level));
            STORE(row + first + j * W, MAX(best, ALL(HUCRF_NEVER)));
        }
    }
}

TARGET static float F(potentials)(double *out, const float *scores, float scale, int Kp) {
    float lanes[W], top = F(top_sum)(scores, scores, Kp) / 2;
    for (int j = 0; j < Kp; j += W) {
        vf own = LOAD(scores + j);
        vf raised = F(exp_within)(MUL(SUB(own, ALL(top)), ALL(scale)), -80, 0);
        STORE(lanes, IF_OVER(own, ALL(HUCRF_NEVER / 2), raised));
        for (int k = 0; k < W; k++) out[j + k] = lanes[k];
    }
    return top;
}

INLINE void F(sum_of)(double *out, const double *x, const double *matrix, const int32_t *sources,
                      int n, int Kp, const int count) {
    vd sum[4];
    for (int v = 0; v < count; v++) sum[v] = D_ALL(0);
    for (int k = 0; k < n; k++) {
        const double *row = matrix + (size_t)sources[k] * Kp;
        for (int v = 0; v < count; v++)
            sum[v] = D_FMA(D_ALL(x[sources[k]]), D_LOAD(row + v * W / 2), sum[v]);
    }
    for (int v = 0; v < count; v++) D_STORE(out + v * W / 2, sum[v]);
}

TARGET static void F(sum_entry)(double *out, const double *x, const double *matrix,
                                const int32_t *sources, int n, int width, int Kp) {
    int j = 0;
    for (; j + W < width; j += 2 * W) F(sum_of)(out + j, x, matrix + j, sources, n, Kp, 4);
    for (; j < width; j += W) F(sum_of)(out + j, x, matrix + j, sources, n, Kp, 2);
}

INLINE double F(sum_products)(const double *x, const double *y, int width) {
    double lanes[W];
    vd low = D_ALL(0), high = low;
    for (int j = 0; j < width; j += W) {
        low = D_FMA(D_LOAD(x + j), D_LOAD(y + j), low);
        high = D_FMA(D_LOAD(x + j + W / 2), D_LOAD(y + j + W / 2), high);
    }
    D_STORE(lanes, D_FMA(low, D_ALL(1), high));
    UNROLL for (int half = W / 4; half; half /= 2)
        UNROLL for (int k = 0; k < half; k++) lanes[k] += lanes[k + half];
    return lanes[0];
}

TARGET static double F(dot_doubles)(const double *x, const double *y, int width) {
    return F(sum_products)(x, y, width);
}

TARGET static double F(weigh)(double *alpha, const double *psi, int Kp) {
    const double total = F(sum_products)(alpha, psi, Kp);
    for (int j = 0; j < Kp; j += W / 2) {
        vd share = D_MUL(D_MUL(D_LOAD(alpha + j), D_LOAD(psi + j)), D_ALL(1 / total));
        D_STORE(alpha + j, D_IF_OVER(share, D_ALL(1e-200), share));
    }
    return total;
}

TARGET static void F(weigh_back)(double *psi, const double *alpha, const double *beta, double scale,
                                 int Kp) {
    for (int j = 0; j < Kp; j += W / 2) {
        vd weighed = D_MUL(D_MUL(D_LOAD(psi + j), D_ALL(scale)), D_LOAD(beta + j));
        D_STORE(psi + j, D_IF_OVER(D_LOAD(alpha + j), D_ALL(0), weighed));
    }
}
