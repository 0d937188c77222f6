/* Elements of int16 or int8, one to a word and in plain order. */
#ifndef QP_TUNED_WORDS_H
#define QP_TUNED_WORDS_H

#include "plugin/kernels/tuned/output.h"

QP_INLINE vec qp_load_halves(const uint8_t *from, int count)
{
	vec_halves x = { 0 };

	__builtin_memcpy(&x, from, count * sizeof(int16_t));
	return vec_widen_halves(x);
}

/* Adds the zero point, within the bounds. */
QP_INLINE vec qp_bound(vec x, struct qp_range range)
{
	return vec_clamp(x, vec_splat(range.min - range.zero), vec_splat(range.max - range.zero)) +
	       range.zero;
}

/* vec_rescale() takes no multiplier below zero, as ABS has, so the sign moves to x. */
QP_INLINE vec qp_rescale_all(vec x, struct qp_rescale rescale)
{
	const bool turns = rescale.multiplier < 0;

	return qp_rescale(turns ? -x : x,
	                  vec_splat(turns ? -rescale.multiplier : rescale.multiplier),
	                  vec_splat(-rescale.exponent), rescale.exponent > 0, true);
}

QP_INLINE void qp_store_halves(uint8_t *to, vec x, int count)
{
	vec_store_part(to, vec_compact(vec_low_halves(x, x), VEC_LANE_BYTES / 2, VEC_BYTES),
	               2 * count);
}

/* The words lack their zero point. */
QP_INLINE void qp_store_bytes(const struct qp_tuned_output *out, uint8_t *to, vec x, int count)
{
	vec_store_part(to, vec_order_words(qp_pack(out, QP_BY_INTEGERS, &x, 1), false), count);
}

#endif
