/* AVX2 and AVX-512. Microsoft's compiler takes their intrinsics anywhere; others must be told. */
#include <immintrin.h>

#if defined(__GNUC__) || defined(__clang__)
#define USES(features) __attribute__((target(features)))
#else
#define USES(features)
#endif

#define NAME "avx2"
#define F(name) avx2_##name
#define TARGET USES("avx2,fma")
#define W 8

INLINE float F(top)(__m256 v) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_max_ps(half, _mm_shuffle_ps(half, half, 1)));
}

#define vf __m256
#define vi __m256i
#define vd __m256d
#define LOAD _mm256_loadu_ps
#define STORE _mm256_storeu_ps
#define ALL _mm256_set1_ps
#define ADD _mm256_add_ps
#define SUB _mm256_sub_ps
#define MUL _mm256_mul_ps
#define DIV _mm256_div_ps
#define MAX _mm256_max_ps
#define MIN _mm256_min_ps
#define FMA _mm256_fmadd_ps
#define BITS _mm256_castps_si256
#define FROM_BITS _mm256_castsi256_ps
#define TO_FLOAT _mm256_cvtepi32_ps
#define I_ALL _mm256_set1_epi32
#define I_ADD _mm256_add_epi32
#define I_AND _mm256_and_si256
#define I_OR _mm256_or_si256
#define I_UP(v) _mm256_slli_epi32(v, 23)
#define I_DOWN(v) _mm256_srli_epi32(v, 23)
#define D_LOAD _mm256_loadu_pd
#define D_STORE _mm256_storeu_pd
#define D_ALL _mm256_set1_pd
#define D_FMA _mm256_fmadd_pd
#define D_MUL _mm256_mul_pd
#define D_IF_OVER(x, bar, v) _mm256_and_pd(_mm256_cmp_pd(x, bar, _CMP_GT_OQ), v)
#define IF_OVER(x, bar, v) _mm256_and_ps(_mm256_cmp_ps(x, bar, _CMP_GT_OQ), v)
#define TOP F(top)
#define FIRST(v) _mm_cvtss_f32(_mm256_castps256_ps128(v))
#define EQUAL(a, b) _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_EQ_OQ))
#define ZIP_LOW(a, b) \
    _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x20)
#define ZIP_HIGH(a, b) \
    _mm256_permute2f128_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b), 0x31)
#define WIDEN8(p) TO_FLOAT(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(p))))
#define WIDEN16(p) TO_FLOAT(_mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)(p))))
#include "table.h"

#define NAME "avx512"
#define F(name) avx512_##name
#define TARGET USES("avx512f,avx512dq,avx2,fma")
#define W 16

static const int32_t zip_lanes[32] = {0, 16, 1, 17, 2,  18, 3,  19, 4,  20, 5,  21, 6,  22, 7,  23,
                                      8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31};

#define vf __m512
#define vi __m512i
#define vd __m512d
#define LOAD _mm512_loadu_ps
#define STORE _mm512_storeu_ps
#define ALL _mm512_set1_ps
#define ADD _mm512_add_ps
#define SUB _mm512_sub_ps
#define MUL _mm512_mul_ps
#define DIV _mm512_div_ps
#define MAX _mm512_max_ps
#define MIN _mm512_min_ps
#define FMA _mm512_fmadd_ps
#define BITS _mm512_castps_si512
#define FROM_BITS _mm512_castsi512_ps
#define TO_FLOAT _mm512_cvtepi32_ps
#define I_ALL _mm512_set1_epi32
#define I_ADD _mm512_add_epi32
#define I_AND _mm512_and_si512
#define I_OR _mm512_or_si512
#define I_UP(v) _mm512_slli_epi32(v, 23)
#define I_DOWN(v) _mm512_srli_epi32(v, 23)
#define D_LOAD _mm512_loadu_pd
#define D_STORE _mm512_storeu_pd
#define D_ALL _mm512_set1_pd
#define D_FMA _mm512_fmadd_pd
#define D_MUL _mm512_mul_pd
#define D_IF_OVER(x, bar, v) _mm512_maskz_mov_pd(_mm512_cmp_pd_mask(x, bar, _CMP_GT_OQ), v)
#define IF_OVER(x, bar, v) _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(x, bar, _CMP_GT_OQ), v)
#define TOP _mm512_reduce_max_ps
#define FIRST(v) _mm_cvtss_f32(_mm512_castps512_ps128(v))
#define EQUAL(a, b) _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ)
#define ZIP_LOW(a, b) _mm512_permutex2var_ps(a, _mm512_loadu_si512(zip_lanes), b)
#define ZIP_HIGH(a, b) _mm512_permutex2var_ps(a, _mm512_loadu_si512(zip_lanes + 16), b)
#define WIDEN8(p) TO_FLOAT(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(p))))
#define WIDEN16(p) TO_FLOAT(_mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i *)(p))))
#include "table.h"

#ifdef _WIN32
#include <intrin.h>

/* 0 for neither set, 1 for AVX2 and 2 for both. The system must save their registers too. */
USES("xsave") static int vector_level(void) {
    const unsigned fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28;
    const unsigned avx2 = 1u << 5, avx512_f_dq = 1u << 16 | 1u << 17;
    int found[4];
    __cpuid(found, 0);
    if (found[0] < 7) return 0;
    __cpuid(found, 1);
    if ((found[2] & fma_osxsave_avx) != fma_osxsave_avx) return 0;
    const uint64_t saved = _xgetbv(0);
    __cpuidex(found, 7, 0);
    if ((saved & 0x06) != 0x06 || !(found[1] & avx2)) return 0;
    return 1 + ((saved & 0xe0) == 0xe0 && (found[1] & avx512_f_dq) == avx512_f_dq);
}
#else
static int vector_level(void) {
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"));
}
#endif

static const hucrf_ops *hucrf_supported(int index) {
    const hucrf_ops *sets[] = {&portable_ops, &avx2_ops, &avx512_ops};
    return index <= vector_level() ? sets[index] : NULL;
}
