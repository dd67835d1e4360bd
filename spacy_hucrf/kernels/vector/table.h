/* The primitives of the set that has just been defined, and their table. Then its names go. */
#include "units.h"
#include "chain.h"

static const hucrf_ops F(ops) = {
    NAME, F(add_rows), F(add_rows_int8), F(add_rows_int16), F(to_int16), F(add_product),
    F(add_scaled), F(dot), F(exp), F(emit), F(add_hidden), F(best_entry), F(best_step),
    F(add_and_level), F(argmax_sum), F(contenders), F(potentials), F(sum_entry), F(dot_doubles),
    F(weigh), F(weigh_back),
};

#undef NAME
#undef F
#undef TARGET
#undef W
#undef vf
#undef vi
#undef vd
#undef LOAD
#undef STORE
#undef ALL
#undef ADD
#undef SUB
#undef MUL
#undef DIV
#undef MAX
#undef MIN
#undef FMA
#undef IF_OVER
#undef TOP
#undef FIRST
#undef EQUAL
#undef ZIP_LOW
#undef ZIP_HIGH
#undef WIDEN8
#undef WIDEN16
#undef BITS
#undef FROM_BITS
#undef TO_FLOAT
#undef I_ALL
#undef I_ADD
#undef I_AND
#undef I_OR
#undef I_UP
#undef I_DOWN
#undef D_LOAD
#undef D_STORE
#undef D_ALL
#undef D_MUL
#undef D_FMA
#undef D_IF_OVER
