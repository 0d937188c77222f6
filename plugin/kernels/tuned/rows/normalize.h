/*
 * LOG_SOFTMAX and L2_NORMALIZATION of int8. Rows are summed one by one; the long arithmetic on
 * their sums then takes a row in each word. A log softmax's weights are its exponentials, and then
 * each difference from the maximum with 26 fraction bits.
 */
#ifndef QP_TUNED_ROWS_NORMALIZE_H
#define QP_TUNED_ROWS_NORMALIZE_H

#include "plugin/kernels/tuned/rows/softmax.h"

#define QP_ROOT_HALF 1518500250

QP_INLINE vec qp_times(vec x, int32_t positive)
{
	return qp_high_product(x, vec_splat(positive));
}

/* For x >= 0, with saturation. */
QP_INLINE vec qp_doubled(vec x, vec times)
{
	return vec_select(x > vec_splat(INT32_MAX) >> times, vec_splat(INT32_MAX),
	                  (vec)((vec_u32)x << (vec_u32)times));
}

/* Ties go away from zero. */
QP_INLINE vec qp_halved(vec x, int times)
{
	return (x + (1 << (times - 1)) + (x >> 31)) >> times;
}

/* The most shifts left by `step` bits that keep x > 0 below 2^bits. */
QP_INLINE vec qp_headroom(vec x, int step, int bits)
{
	vec found = { 0 };

	QP_UNROLL
	for (int i = 4; i >= 0; i--) {
		const int shift = step << i;

		if (shift < bits)
			found += (x << found * step < 1 << (bits - shift)) & (1 << i);
	}
	return found;
}

/* As qp_inverse_root(), but the shift goes right. */
QP_INLINE struct qp_divisor qp_inverse_roots(vec sum)
{
	const vec large = sum >= 1 << 29, small = sum <= 1;
	const vec x = vec_select(large, sum >> 2, vec_select(small, vec_splat(2), sum));
	const vec raised = qp_headroom(x, 2, 29), exponent = raised + large - 11;
	const vec half = qp_halved(x << 2 * raised >> 1, 1), left = exponent & (exponent > 0);
	vec y = vec_splat(1 << 28);

	QP_ROLLED
	for (int step = 0; step < 5; step++) {
		const vec cube =
			qp_doubled(qp_high_product(qp_high_product(y, y), y), vec_splat(6));

		y = qp_doubled(qp_times(y, 3 << 27) - qp_high_product(half, cube), vec_splat(3));
	}
	y = qp_doubled(qp_times(y, QP_ROOT_HALF), left);
	return (struct qp_divisor){ vec_select(small, vec_splat(INT32_MAX), y),
		                    (left - exponent) & ~small };
}

/* As qp_logarithm(). */
QP_INLINE vec qp_logarithms(vec x)
{
	const int32_t log_two = 1488522236, centre = 1805811301, one = 1 << 25;
	const vec room = qp_headroom(x, 1, 31),
		  other_room = qp_headroom(qp_times(x, QP_ROOT_HALF), 1, 31);
	const vec first = qp_doubled(qp_times(x << room, QP_ROOT_HALF), vec_splat(1));
	const vec second = qp_doubled(x, other_room), r = vec_select(first < second, first, second);
	const vec power = vec_clamp((11 - room) * one + one / 4, (12 - other_room) * one - one / 4,
	                            vec_splat(INT32_MAX));
	const vec mean = (vec)(((vec_u32)r + centre + 1) >> 1), q = 2 * (r - centre);
	const vec size = vec_select(q < 0, -q, q), square = qp_high_product(size, size);
	const vec above = qp_high_product(q, r) + qp_times(qp_high_product(q, square), 117049297);
	const vec below = qp_high_product(1057819769 + q + qp_times(square, 127690142), mean) +
	                  qp_times(q, 638450708);

	return 2 * (qp_times(power, log_two) +
	            qp_high_product(qp_halved(above, 6),
	                            qp_reciprocal_of_double((below >> 1) + (1 << 30))));
}

/* Vector `vector` of a piece: distances below the row's maximum, or above the zero point. */
QP_INLINE vec qp_normalize_words(const struct qp_tuned_softmax *p, vec piece, vec largest,
                                 int vector)
{
	if (p->operation == QP_ROWS_LOG_SOFTMAX)
		return qp_widen((vec)((vec_u8)largest - (vec_u8)piece), vector);
	return qp_widen(piece ^ vec_splat_byte(VEC_XOR ^ QP_TO_UNSIGNED), vector) -
	       (p->in_zero + QP_TO_UNSIGNED);
}

/* How many of a unit's vectors a row reaches. */
QP_INLINE int qp_normalize_vectors(const struct qp_tuned_softmax *p)
{
	return qp_min(qp_divide_up(p->depth, QP_LANE_WORDS), QP_UNIT_VECTORS);
}

QP_INLINE int32_t qp_normalize_sum(const struct qp_tuned_softmax *p, const uint8_t *table,
                                   const uint8_t *in, vec largest)
{
	const int32_t last = qp_divide_up(p->depth, VEC_BYTES) - 1;
	const vec fresh = qp_last_piece_mask(VEC_BYTES, p->depth);
	vec sum = { 0 };

	QP_ROLLED
	for (int32_t i = 0; i <= last; i++) {
		QP_UNROLL
		for (int v = 0; v < qp_normalize_vectors(p); v++) {
			const vec x = qp_normalize_words(p, qp_softmax_piece(p, in, i), largest, v);

			sum += (p->operation == QP_ROWS_LOG_SOFTMAX
			                ? qp_softmax_term(vec_lookup_words(table, x))
			                : x * x) &
			       (i < last ? vec_splat(-1) : qp_widen(fresh, v) != 0);
		}
	}
	return qp_sum_across(sum)[0];
}

/* For a log softmax, `by.multiplier` is the row's logarithm. */
QP_INLINE vec qp_normalize_unit(const struct qp_tuned_softmax *p, const uint8_t *table, vec piece,
                                vec largest, struct qp_divisor by)
{
	const vec left = -by.shift & (by.shift < 0);
	vec words[QP_UNIT_VECTORS];

	QP_UNROLL
	for (int v = 0; v < qp_normalize_vectors(p); v++) {
		const vec x = qp_normalize_words(p, piece, largest, v);

		if (p->operation == QP_ROWS_LOG_SOFTMAX)
			words[v] = qp_halved(
				vec_lookup_words(table + QP_BYTE_VALUES * sizeof(int32_t), x) -
					by.multiplier,
				22);
		else
			words[v] = vec_rescale((vec)((vec_u32)x << (vec_u32)(left + p->early_bits)),
			                       by.multiplier, by.shift + left, true);
	}
	return qp_pack(&p->out, QP_BY_INTEGERS, words, qp_normalize_vectors(p));
}

/* Up to a row for each word. */
QP_INLINE void qp_normalize_rows(const struct qp_tuned_softmax *p, const uint8_t *table,
                                 const uint8_t *in, uint8_t *out)
{
	const int32_t rows = qp_min(p->rows, VEC_WORDS);
	vec largest[VEC_WORDS];
	int32_t sums[VEC_WORDS];
	struct qp_divisor by = { 0 };

	vec_store((uint8_t *)sums, vec_splat(1 << 19));
	QP_ROLLED
	for (int32_t row = 0; row < rows; row++) {
		largest[row] = p->operation == QP_ROWS_LOG_SOFTMAX
		                       ? qp_softmax_largest(p, in + row * p->depth)
		                       : (vec){ 0 };
		sums[row] = qp_normalize_sum(p, table, in + row * p->depth, largest[row]);
	}
	if (p->operation == QP_ROWS_LOG_SOFTMAX) {
		by.multiplier = qp_logarithms(vec_load((const uint8_t *)sums));
	} else {
		by = qp_inverse_roots(vec_load((const uint8_t *)sums));
		by.shift -= 7 - p->early_bits;
	}
	QP_ROLLED
	for (int32_t row = 0; row < rows; row++, in += p->depth, out += p->depth) {
		const struct qp_divisor own = { vec_splat(by.multiplier[row]),
			                        vec_splat(by.shift[row]) };

		QP_ROLLED
		for (int32_t i = 0; i < qp_divide_up(p->depth, VEC_BYTES); i++)
			vec_store_part(out + qp_piece_start(i, VEC_BYTES, p->depth),
			               qp_normalize_unit(p, table, qp_softmax_piece(p, in, i),
			                                 largest[row], own),
			               qp_min(p->depth, VEC_BYTES));
	}
}

#endif
