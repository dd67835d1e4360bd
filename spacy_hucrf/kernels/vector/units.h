/* The primitives on rows of hidden units, as ops.h declares them, in the lanes of sets.h. */

/* Interleaving the two halves log2(W) times transposes W vectors. */
INLINE void F(transpose)(vf *v) {
    UNROLL for (int lanes = W; lanes > 1; lanes /= 2) {
        vf zipped[W];
        UNROLL for (int i = 0; i < W / 2; i++) {
            zipped[2 * i] = ZIP_LOW(v[i], v[i + W / 2]);
            zipped[2 * i + 1] = ZIP_HIGH(v[i], v[i + W / 2]);
        }
        UNROLL for (int i = 0; i < W; i++) v[i] = zipped[i];
    }
}

INLINE float F(total)(vf v) {
    for (int lanes = W; lanes > 1; lanes /= 2) v = ADD(ZIP_LOW(v, v), ZIP_HIGH(v, v));
    return FIRST(v);
}

/* e^x = 2^k * e^r with |r| <= ln(2) / 2, and e^r by its Taylor series. */
INLINE vf F(exp_within)(vf x, float low, float high) {
    const vf round = ALL(12582912.0f); /* 1.5 * 2^23 rounds k into the low bits */
    x = MIN(MAX(x, ALL(low)), ALL(high));
    vf shifted = FMA(x, ALL(1.44269504f), round), k = SUB(shifted, round);
    vf r = FMA(k, ALL(-1.42860677e-6f), FMA(k, ALL(-0.693145752f), x));
    vf p = FMA(FMA(r, ALL(1.0f / 720), ALL(1.0f / 120)), r, ALL(1.0f / 24));
    p = FMA(FMA(p, r, ALL(1.0f / 6)), r, ALL(0.5f));
    p = FMA(FMA(p, r, ALL(1)), r, ALL(1));
    return MUL(p, FROM_BITS(I_UP(I_AND(I_ADD(BITS(shifted), I_ALL(127)), I_ALL(0xff)))));
}

/* ln(m) for m in [1, 2), as ln(sqrt 2) + 2 atanh((m - sqrt 2) / (m + sqrt 2)). */
INLINE vf F(log_mantissa)(vf m) {
    vf s = DIV(SUB(m, ALL(1.41421356f)), ADD(m, ALL(1.41421356f))), s2 = MUL(s, s);
    vf p = FMA(FMA(s2, ALL(2.0f / 7), ALL(2.0f / 5)), s2, ALL(2.0f / 3));
    return FMA(s, FMA(p, s2, ALL(2)), ALL(0.346573590f));
}

/* The sums stay in registers, four vectors at a time. */
#define SUM_ROWS(WEIGHT, ROW)                                                                     \
    int h = 0;                                                                                    \
    for (; h + 4 * W <= H; h += 4 * W) {                                                          \
        vf sum[4];                                                                                \
        for (int k = 0; k < 4; k++) sum[k] = LOAD(out + h + k * W);                               \
        for (int i = 0; i < n; i++)                                                               \
            for (int k = 0; k < 4; k++) sum[k] = FMA(ALL(WEIGHT), ROW(h + k * W), sum[k]);        \
        for (int k = 0; k < 4; k++) STORE(out + h + k * W, sum[k]);                               \
    }                                                                                             \
    for (; h < H; h += W) {                                                                       \
        vf sum = LOAD(out + h);                                                                   \
        for (int i = 0; i < n; i++) sum = FMA(ALL(WEIGHT), ROW(h), sum);                          \
        STORE(out + h, sum);                                                                      \
    }
#define LISTED_ROW(h) LOAD(rows[i] + (h))
#define NARROW_ROW(h) WIDEN8(rows[i] + (h))
#define SHORT_ROW(h) WIDEN16(rows[i] + (h))
#define MATRIX_ROW(h) LOAD(matrix + (size_t)i * H + (h))

TARGET static void F(add_rows)(float *out, const float **rows, const float *weights, int n, int H) {
    SUM_ROWS(weights[i], LISTED_ROW)
}

TARGET static void F(add_rows_int8)(float *out, const int8_t **rows, const float *weights, int n,
                                    int H) {
    SUM_ROWS(weights[i], NARROW_ROW)
}

TARGET static void F(add_rows_int16)(float *out, const int16_t **rows, const float *weights, int n,
                                     int H) {
    SUM_ROWS(weights[i], SHORT_ROW)
}

TARGET static void F(to_int16)(int16_t *out, const float *x, float scale, int H) {
    float lanes[16];
    for (int h = 0; h < H; h += 16) {
        for (int k = 0; k < 16; k += W) {
            vf raised = FMA(LOAD(x + h + k), ALL(scale), ALL(32768.5f)); /* so that it rounds down */
            STORE(lanes + k, MIN(MAX(raised, ALL(1)), ALL(65535)));
        }
        for (int k = 0; k < 16; k++) out[h + k] = (int16_t)((int32_t)lanes[k] - 32768);
    }
}

TARGET static void F(add_product)(float *out, const float *x, int stride, const float *matrix,
                                  int n, int H) {
    SUM_ROWS(x[(size_t)i * stride], MATRIX_ROW)
}

TARGET static void F(add_scaled)(float *out, const float *x, float scale, int n) {
    int i = 0;
    for (; i + W <= n; i += W) STORE(out + i, FMA(ALL(scale), LOAD(x + i), LOAD(out + i)));
    for (; i < n; i++) out[i] += scale * x[i];
}

TARGET static float F(dot)(const float *x, const float *y, int H) {
    vf sum = ALL(0);
    for (int h = 0; h < H; h += W) sum = FMA(LOAD(x + h), LOAD(y + h), sum);
    return F(total)(sum);
}

TARGET static void F(exp)(float *out, const float *x, float low, float high, int H) {
    for (int h = 0; h < H; h += W) STORE(out + h, F(exp_within)(LOAD(x + h), low, high));
}

/* (1 + e^a e^V) for two neighbouring units, multiplied */
INLINE vf F(two_factors)(const float *exp_a, const float *exp_V) {
    vf first = FMA(LOAD(exp_a), ALL(exp_V[0]), ALL(1));
    return MUL(first, FMA(LOAD(exp_a + W), ALL(exp_V[1]), ALL(1)));
}

/* sum softplus(a + V) = ln of the product of 1 + e^a * e^V, for `count` labels side by side.
 * Every four factors, the product's exponent moves to an integer, so that it cannot overflow. */
INLINE void F(sum_out)(vf *out, const float *exp_a, const float *exp_V, int H, const int count) {
    vf product[4];
    vi exponent[4];
    for (int y = 0; y < count; y++) product[y] = ALL(1), exponent[y] = I_ALL(-127 * (H / 4));
    for (int h = 0; h < H; h += 4) {
        UNROLL for (int y = 0; y < count; y++) {
            const float *a = exp_a + h * W, *v = exp_V + y * H + h;
            vf four = MUL(F(two_factors)(a, v), F(two_factors)(a + 2 * W, v + 2));
            vi bits = BITS(MUL(product[y], four));
            exponent[y] = I_ADD(exponent[y], I_DOWN(bits));
            product[y] = FROM_BITS(I_OR(I_AND(bits, I_ALL(0x007fffff)), I_ALL(0x3f800000)));
        }
    }
    for (int y = 0; y < count; y++)
        out[y] = FMA(TO_FLOAT(exponent[y]), ALL(0.693147181f), F(log_mantissa)(product[y]));
}

INLINE vf F(max_out)(const float *a, const float *V, int H) {
    vf sum[4];
    for (int k = 0; k < 4; k++) sum[k] = ALL(0);
    for (int h = 0; h < H; h += 4)
        for (int k = 0; k < 4; k++)
            sum[k] = ADD(sum[k], MAX(ADD(LOAD(a + (h + k) * W), ALL(V[h + k])), ALL(0)));
    return ADD(ADD(sum[0], sum[1]), ADD(sum[2], sum[3]));
}

/* Each lane is a token: no sum crosses lanes, and no token's result depends on its batch. */
TARGET static void F(emit)(float *out, const float *a, int n, const float *V, const float *bias,
                           int K, int Kp, int H, int maximise, float *units) {
    for (int t = 0; t < n; t += W) {
        int tokens = n - t < W ? n - t : W;
        vf block[W];
        for (int h = 0; h < H; h += W) {
            for (int i = 0; i < W; i++)
                block[i] = LOAD(a + (size_t)(t + (i < tokens ? i : 0)) * H + h);
            F(transpose)(block);
            for (int i = 0; i < W; i++) {
                if (!maximise) block[i] = F(exp_within)(block[i], -30, HUCRF_MAX_A);
                STORE(units + (h + i) * W, block[i]);
            }
        }
        for (int first = 0; first < Kp; first += W) {
            int labels = K - first < W ? K - first : W, y = 0;
            const float *rows = V + (size_t)first * H;
            if (maximise)
                for (; y < labels; y++) block[y] = F(max_out)(units, rows + y * H, H);
            for (; y + 4 <= labels; y += 4) F(sum_out)(block + y, units, rows + y * H, H, 4);
            for (; y < labels; y++) F(sum_out)(block + y, units, rows + y * H, H, 1);
            for (y = 0; y < W; y++) {
                if (y < labels) block[y] = ADD(block[y], ALL(bias[first + y]));
                else block[y] = ALL(HUCRF_NEVER);
            }
            F(transpose)(block);
            for (int i = 0; i < tokens; i++) STORE(out + (size_t)(t + i) * Kp + first, block[i]);
        }
    }
}

TARGET static void F(add_hidden)(float *d_a, float *d_V, const float *a, const float *V,
                                 float weight, int H, int maximise) {
    for (int h = 0; h < H; h += W) {
        vf on, own = LOAD(a + h), label = LOAD(V + h);
        if (maximise) on = IF_OVER(ADD(own, label), ALL(0), ALL(weight));
        else on = DIV(MUL(ALL(weight), MUL(own, label)), ADD(MUL(own, label), ALL(1)));
        STORE(d_a + h, ADD(LOAD(d_a + h), on));
        STORE(d_V + h, ADD(LOAD(d_V + h), on));
    }
}
