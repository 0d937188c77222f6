/*
 * Softmax of int8. A long row is taken a vector at a time. Short ones are turned into columns, so
 * that each byte of a vector has a row of its own. The weights are the table of exponentials.
 */
#ifndef QP_TUNED_ROWS_SOFTMAX_H
#define QP_TUNED_ROWS_SOFTMAX_H

#include "plugin/kernels/tuned/across.h"
#include "plugin/kernels/tuned/rows/params.h"

/* From this sum up, every share rounds to zero. */
#define QP_SOFTMAX_FULL (1 << 28)

struct qp_divisor {
	vec multiplier, shift;
};

QP_INLINE vec qp_high_product(vec x, vec positive)
{
	return vec_rescale(x, positive, (vec){ 0 }, true);
}

/* 1 / (2 * half), for 1/2 <= half < 1, by the reference's three Newton steps. */
QP_INLINE vec qp_reciprocal_of_double(vec half)
{
	vec y = 1515870810 + qp_high_product(vec_splat(-1010580540), half);

	QP_UNROLL
	for (int step = 0; step < 3; step++)
		y = vec_add(y,
		            (vec)((vec_u32)qp_high_product((1 << 29) - qp_high_product(y, half), y)
		                  << 2));
	return vec_select(y >= 1 << 30, vec_splat(INT32_MAX), vec_add(y, y));
}

/* For sums of at least 2^19. */
QP_INLINE struct qp_divisor qp_softmax_divisor(vec sum)
{
	vec half = sum, shift = vec_splat(31);

	QP_UNROLL
	for (int bit = 3; bit >= 0; bit--) {
		const vec step = (half < QP_SOFTMAX_FULL >> (1 << bit)) & (1 << bit);

		half = (vec)((vec_u32)half << (vec_u32)step);
		shift -= step;
	}
	half = ((half & (QP_SOFTMAX_FULL - 1)) | QP_SOFTMAX_FULL / 2) << 3;
	return (struct qp_divisor){ qp_reciprocal_of_double(half) & (sum < QP_SOFTMAX_FULL),
		                    shift };
}

QP_INLINE void qp_softmax_exponentials(const uint8_t *table, vec largest, vec x, vec *exponentials)
{
	const vec below = (vec)((vec_u8)largest - (vec_u8)x);

	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++)
		exponentials[v] = vec_lookup_words(table, qp_widen(below, v));
}

QP_INLINE vec qp_softmax_term(vec exponential)
{
	return (vec)(((vec_u32)exponential + (1 << 11)) >> 12);
}

QP_INLINE vec qp_softmax_unit(const struct qp_tuned_softmax *p, const vec *exponentials,
                              const struct qp_divisor *by)
{
	vec shares[QP_UNIT_VECTORS];

	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++)
		shares[v] = vec_rescale(exponentials[v], by[v].multiplier, by[v].shift, false);
	return qp_pack(&p->out, QP_BY_INTEGERS, shares, QP_UNIT_VECTORS);
}

QP_INLINE vec qp_softmax_piece(const struct qp_tuned_softmax *p, const uint8_t *in, int32_t piece)
{
	return vec_load_part(in + qp_piece_start(piece, VEC_BYTES, p->depth),
	                     qp_min(p->depth, VEC_BYTES)) ^
	       vec_splat_byte(p->in_xor);
}

/* In every byte. */
QP_INLINE vec qp_softmax_largest(const struct qp_tuned_softmax *p, const uint8_t *in)
{
	const int32_t last = qp_divide_up(p->depth, VEC_BYTES) - 1;
	vec largest = vec_select(qp_last_piece_mask(VEC_BYTES, p->depth),
	                         qp_softmax_piece(p, in, last), vec_splat_byte(INT8_MIN + VEC_XOR));

	QP_ROLLED
	for (int32_t i = 0; i < last; i++)
		largest = vec_max_bytes(largest, qp_softmax_piece(p, in, i));
	return qp_largest_across(largest);
}

QP_INLINE void qp_softmax_row(const struct qp_tuned_softmax *p, const uint8_t *table,
                              const uint8_t *in, uint8_t *out)
{
	const int32_t last = qp_divide_up(p->depth, VEC_BYTES) - 1;
	const vec fresh = qp_last_piece_mask(VEC_BYTES, p->depth),
		  largest = qp_softmax_largest(p, in);
	vec sum = { 0 }, exponentials[QP_UNIT_VECTORS];

	QP_ROLLED
	for (int32_t i = 0; i <= last; i++) {
		qp_softmax_exponentials(table, largest, qp_softmax_piece(p, in, i), exponentials);
		QP_UNROLL
		for (int v = 0; v < QP_UNIT_VECTORS; v++)
			sum += qp_softmax_term(exponentials[v]) &
			       (i < last ? vec_splat(-1) : qp_widen(fresh, v) != 0);
		sum = vec_select(sum > QP_SOFTMAX_FULL, vec_splat(QP_SOFTMAX_FULL), sum);
	}
	/* Sixteen full words would wrap, so they are noted apart. */
	const vec full = qp_sum_across(sum >> 4) >= QP_SOFTMAX_FULL >> 4;
	const struct qp_divisor by = qp_softmax_divisor(
		vec_select(full, vec_splat(QP_SOFTMAX_FULL), qp_sum_across(sum)));

	QP_ROLLED
	for (int32_t i = 0; i <= last; i++) {
		qp_softmax_exponentials(table, largest, qp_softmax_piece(p, in, i), exponentials);
		vec_store_part(out + qp_piece_start(i, VEC_BYTES, p->depth),
		               qp_softmax_unit(p, exponentials,
		                               (const struct qp_divisor[]){ by, by, by, by }),
		               qp_min(p->depth, VEC_BYTES));
	}
}

QP_INLINE void qp_softmax_in_columns(const struct qp_tuned_softmax *p, const uint8_t *table,
                                     vec *columns)
{
	vec exponentials[QP_MAX_SOFTMAX_COLUMNS][QP_UNIT_VECTORS], sums[QP_UNIT_VECTORS] = { 0 };
	vec largest = vec_splat_byte(INT8_MIN + VEC_XOR);
	struct qp_divisor by[QP_UNIT_VECTORS];

	QP_ROLLED
	for (int32_t c = 0; c < p->depth; c++) {
		columns[c] ^= vec_splat_byte(p->in_xor);
		largest = vec_max_bytes(largest, columns[c]);
	}
	QP_ROLLED
	for (int32_t c = 0; c < p->depth; c++) {
		qp_softmax_exponentials(table, largest, columns[c], exponentials[c]);
		QP_UNROLL
		for (int v = 0; v < QP_UNIT_VECTORS; v++)
			sums[v] += qp_softmax_term(exponentials[c][v]);
	}
	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++)
		by[v] = qp_softmax_divisor(sums[v]);
	QP_ROLLED
	for (int32_t c = 0; c < p->depth; c++)
		columns[c] = qp_softmax_unit(p, exponentials[c], by);
}

QP_INLINE void qp_softmax_band(const struct qp_tuned_softmax *p, const uint8_t *table,
                               const uint8_t *in, uint8_t *out)
{
	const struct qp_strip strip = { qp_min(p->rows, VEC_BYTES),
		                        qp_min(p->depth, VEC_LANE_BYTES), p->depth };
	const int32_t strips = qp_divide_up(p->depth, VEC_LANE_BYTES);
	vec columns[QP_MAX_SOFTMAX_COLUMNS], turned[VEC_LANE_BYTES];

	QP_ROLLED
	for (int32_t i = 0; i < strips; i++) {
		const int32_t first = qp_piece_start(i, VEC_LANE_BYTES, p->depth);

		qp_load_columns(strip, in + first, columns + first);
	}
	qp_softmax_in_columns(p, table, columns);
	QP_ROLLED
	for (int32_t i = 0; i < strips; i++) {
		const int32_t first = qp_piece_start(i, VEC_LANE_BYTES, p->depth);

		QP_UNROLL
		for (int c = 0; c < VEC_LANE_BYTES; c++)
			turned[c] = columns[first + c];
		qp_store_columns(strip, out + first, turned);
	}
}

#endif
