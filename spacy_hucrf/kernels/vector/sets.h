/* Compiles the primitives once for each instruction set, and says which this processor runs.
 *
 * A set defines NAME; F, which prefixes a function's name; TARGET, its attributes; and these:
 *
 *   vf, vi, vd               vectors of W floats, W 32-bit integers and W / 2 doubles
 *   LOAD, STORE, ALL         of floats, at any alignment. ALL repeats a number.
 *   ADD SUB MUL DIV MAX MIN  lane by lane; FMA(a, b, c) is a * b + c
 *   IF_OVER(x, bar, v)       v in the lanes where x > bar, and 0 in the others
 *   TOP(v), FIRST(v)         the greatest lane, and lane 0
 *   EQUAL(a, b)              a bit for each lane in which they are
 *   ZIP_LOW, ZIP_HIGH        the first or the second halves of two vectors, interleaved
 *   WIDEN8, WIDEN16          W integers of that size in memory, as floats
 *   BITS, FROM_BITS          the same bits as integers, and as floats; TO_FLOAT converts
 *   I_ALL I_ADD I_AND I_OR   of integers; I_UP and I_DOWN shift by a float's 23 bits of mantissa
 *   D_LOAD and so on         LOAD, STORE, ALL, MUL, FMA and IF_OVER, of doubles
 */
#include "ops.h"

#if defined(_MSC_VER)
#define INLINE TARGET static __forceinline
#define UNROLL
#elif defined(__GNUC__)
#define INLINE TARGET static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#else
#define INLINE static inline
#define UNROLL
#endif

/* The place of the lowest bit that is set, by a de Bruijn sequence. */
static inline int lowest_bit(uint32_t bits) {
    static const unsigned char places[32] = {0,  1,  28, 2,  29, 14, 24, 3,  30, 22, 20,
                                             15, 25, 17, 4,  8,  31, 27, 13, 23, 21, 19,
                                             16, 7,  26, 12, 18, 6,  11, 5,  10, 9};
    return places[(uint32_t)((bits & (0u - bits)) * 0x077CB531u) >> 27];
}

#include "portable.h"

/* hucrf_supported gives the sets that this processor runs, slowest first, and then NULL. */
#if defined(HUCRF_X86)
#include "x86.h"
#elif defined(HUCRF_ARM)
#include "neon.h"
#else
static const hucrf_ops *hucrf_supported(int index) { return index == 0 ? &portable_ops : NULL; }
#endif
