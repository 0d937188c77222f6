/* From 32-bit sums to output bytes, and from input bytes to words. */
#ifndef QP_TUNED_OUTPUT_H
#define QP_TUNED_OUTPUT_H

#include "plugin/kernels/tuned/share.h"

QP_INLINE vec qp_scale_field(const struct qp_tuned_output *out, const uint8_t *scales,
                             enum qp_scale_field field, int vector)
{
	return vec_load(scales + (vector * QP_FIELD_COUNT(out) + field) * VEC_BYTES);
}

/* Constant unless the layer mixes methods. */
QP_INLINE bool qp_needs_integers(const struct qp_tuned_output *out, const uint8_t *table,
                                 int32_t unit)
{
	if (!(out->methods & QP_BY_INTEGERS))
		return false;
	return out->methods == QP_BY_INTEGERS ||
	       table[out->methods_offset + unit] == QP_BY_INTEGERS;
}

QP_INLINE enum qp_method qp_float_method(const struct qp_tuned_output *out)
{
	return (enum qp_method)(out->methods & ~QP_BY_INTEGERS);
}

/* A negative shift goes left first, and saturates. */
QP_INLINE vec qp_rescale(vec x, vec multiplier, vec shift, bool shifts_left, bool negatives)
{
	if (shifts_left) {
		vec left = -shift & (shift < 0), limit = vec_splat(INT32_MAX) >> left;

		x = (vec)((vec_u32)vec_clamp(x, ~limit, limit) << (vec_u32)left);
		shift += left;
	}
	return vec_rescale(x, multiplier, shift, negatives);
}

/* The fields of one vector of channels, apart from the bias. */
struct qp_factors {
	vec multiplier, offset, exception;
	bool excepts;
};

QP_INLINE struct qp_factors qp_load_factors(const struct qp_tuned_output *out,
                                            const uint8_t *scales, int vector)
{
	const bool excepts = out->exceptions >> vector & 1;

	return (struct qp_factors){
		qp_scale_field(out, scales, QP_FIELD_MULTIPLIER, vector),
		qp_scale_field(out, scales, QP_FIELD_OFFSET, vector),
		qp_scale_field(out, scales, excepts ? QP_FIELD_EXCEPTION : QP_FIELD_BIAS, vector),
		excepts
	};
}

/* The sum includes its bias. */
QP_INLINE vec qp_scale(const struct qp_tuned_output *out, enum qp_method method,
                       const struct qp_factors *by, vec sum)
{
	if (method == QP_BY_FLOAT_BITS)
		return vec_fma(by->excepts ? sum - (sum == by->exception) : sum, by->multiplier,
		               by->offset);
	if (method == QP_BY_INTEGERS)
		return qp_rescale(sum, by->multiplier, by->offset, out->shifts_left,
		                  out->min < out->zero);
	vec real = (vec) __builtin_convertvector(sum, vec_f32);

	return __builtin_convertvector(
		(vec_f32)vec_fma(real, by->multiplier, by->offset | (sum & INT32_MIN)), vec);
}

/* Two scaled vectors to 16 bits, zero point included. */
QP_INLINE vec qp_narrow(const struct qp_tuned_output *out, enum qp_method method, vec a, vec b)
{
	if (method != QP_BY_FLOAT_BITS)
		return vec_narrow(a, b, out->zero);
	if (out->overflows)
		return vec_narrow(vec_add(a, vec_splat(-QP_ZERO_BITS)),
		                  vec_add(b, vec_splat(-QP_ZERO_BITS)), 0);
	return vec_low_halves(a, b);
}

/* Activations in the path's encoding to the bytes to store. */
QP_INLINE vec qp_activate(const struct qp_tuned_output *out, vec bytes)
{
	if (out->min > INT8_MIN + VEC_XOR)
		bytes = vec_max_bytes(bytes, vec_splat_byte(out->min));
	if (out->max < INT8_MAX + VEC_XOR)
		bytes = vec_min_bytes(bytes, vec_splat_byte(out->max));
	return bytes ^ vec_splat_byte(out->xor_mask);
}

/* Word e in lane l of vector v becomes byte 16l + 4v + e. Only `count` vectors are read. */
QP_INLINE vec qp_pack(const struct qp_tuned_output *out, enum qp_method method, const vec *scaled,
                      int count)
{
	vec low = qp_narrow(out, method, scaled[0], scaled[count > 1 ? 1 : 0]);
	vec high = count > 2 ? qp_narrow(out, method, scaled[2], scaled[count - 1]) : low;

	return qp_activate(out, vec_narrow_bytes(low, high));
}

/* A unit whose channels all share the first scales of the table. */
QP_INLINE vec qp_requantize_unit(const struct qp_tuned_output *out, const uint8_t *scales,
                                 const vec *sums)
{
	const struct qp_factors factors = qp_load_factors(out, scales, 0);
	vec scaled[QP_UNIT_VECTORS];

	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++)
		scaled[v] =
			qp_scale(out, out->methods, &factors,
		                 vec_add(sums[v], qp_scale_field(out, scales, QP_FIELD_BIAS, 0)));
	return qp_pack(out, out->methods, scaled, QP_UNIT_VECTORS);
}

/* The same weight everywhere. Only a path with narrow weights is asked for any but 0. */
QP_INLINE vec_weight qp_equal_weights(int32_t weight)
{
	const vec both[] = { vec_splat_byte(weight), vec_splat_byte(weight) };

	return vec_weights((const uint8_t *)both, false);
}

/* Wraps, as accumulators do. */
QP_INLINE vec qp_difference(vec_sum sum, vec_sum less)
{
	return (vec)((vec_u32)vec_sum_finish(sum) - (vec_u32)vec_sum_finish(less));
}

/* Vector `vector` of unsigned bytes as words, in the order that qp_pack() undoes. */
QP_INLINE vec qp_widen(vec bytes, int vector)
{
	const vec zero = { 0 };

	return vec_zip_halves(vec_zip_bytes(bytes, zero, vector / 2), zero, vector % 2);
}

#endif
