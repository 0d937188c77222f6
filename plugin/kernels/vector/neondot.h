/* AArch64 with dot products: Cortex-A55, Cortex-A76 and later. */
#ifndef QP_VECTOR_NEONDOT_H
#define QP_VECTOR_NEONDOT_H

#ifdef __clang__
#define VEC_ATTRIBUTES __attribute__((target("dotprod")))
#else
#define VEC_ATTRIBUTES __attribute__((target("arch=armv8.2-a+dotprod"))) VEC_TUNING
#endif

#include "plugin/kernels/vector/arm64.h"

typedef vec vec_sum;

/* Before version 16, clang offers the intrinsic only if the whole file may use it. */
#define vec_dot vec_dot
QP_INLINE vec_sum vec_dot(vec_sum sum, vec_input x, vec_weight w)
{
	__asm__("sdot %0.4s, %1.16b, %2.16b" : "+w"(sum) : "w"(x), "w"(w));
	return sum;
}

#define vec_dot_halves vec_dot_halves
QP_INLINE vec_sum vec_dot_halves(vec_sum sum, vec x, vec w)
{
	return vec_add(sum, (vec)vpaddq_s32(vmull_s16(vget_low_s16((int16x8_t)x),
	                                              vget_low_s16((int16x8_t)w)),
	                                    vmull_high_s16((int16x8_t)x, (int16x8_t)w)));
}

#include "plugin/kernels/vector/defaults.h"

#endif
