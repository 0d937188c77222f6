/* Any AArch64, such as the Cortex-A72 of a Raspberry Pi 4. */
#ifndef QP_VECTOR_NEON_H
#define QP_VECTOR_NEON_H

#define VEC_ATTRIBUTES VEC_TUNING

#include "plugin/kernels/vector/arm64.h"

/* Two words for each result, added up only at the end. */
typedef struct {
	int32x4_t low, high;
} vec_sum;

#define vec_sum_start vec_sum_start
QP_INLINE vec_sum vec_sum_start(vec x)
{
	return (vec_sum){ vzip1q_s32((int32x4_t)x, vdupq_n_s32(0)),
		          vzip2q_s32((int32x4_t)x, vdupq_n_s32(0)) };
}

QP_INLINE vec vec_sum_finish(vec_sum sum)
{
	return (vec)vpaddq_s32(sum.low, sum.high);
}

#define vec_dot vec_dot
QP_INLINE vec_sum vec_dot(vec_sum sum, vec_input x, vec_weight w)
{
	return (vec_sum){ vpadalq_s16(sum.low, vmull_s8(vget_low_s8(x), vget_low_s8(w))),
		          vpadalq_s16(sum.high, vmull_high_s8(x, w)) };
}

#define vec_dot_halves vec_dot_halves
QP_INLINE vec_sum vec_dot_halves(vec_sum sum, vec x, vec w)
{
	return (vec_sum){ vmlal_s16(sum.low, vget_low_s16((int16x8_t)x),
		                    vget_low_s16((int16x8_t)w)),
		          vmlal_high_s16(sum.high, (int16x8_t)x, (int16x8_t)w) };
}

#include "plugin/kernels/vector/defaults.h"

#endif
