/* Reductions along the depth of a tensor [outer][depth][inner], where `inner` may be tiny. */
#ifndef QP_TUNED_REDUCE_H
#define QP_TUNED_REDUCE_H

#include "plugin/kernels/tuned/params.h"

enum qp_reduce_operation {
	/* The sum, through the table of scales. */
	QP_REDUCE_MEAN,
	QP_REDUCE_ARG_MAX,
	/* Two pixels must fit a vector, unless `inner` is 1. */
	QP_REDUCE_MAXIMUM,
};

struct qp_tuned_reduce {
	enum qp_reduce_operation operation;
	int32_t outer, depth, inner;
	/* For a mean, makes the input unsigned. Otherwise makes the best the largest activation. */
	int32_t in_xor;
	int32_t index_bytes;
	struct qp_tuned_output out;
};

/* clang-format off */
#define QP_TUNED_REDUCE_FIELDS(FIELD, TABLE) \
	FIELD(operation) FIELD(outer) FIELD(depth) FIELD(inner) FIELD(in_xor) FIELD(index_bytes) \
	FIELD(out)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/across.h"
#include "plugin/kernels/tuned/pool.h"

/* The run is cut into pieces of whole pixels, which are summed like the cells of a pool. */
QP_INLINE void qp_reduce_sum(const struct qp_tuned_reduce *p, const uint8_t *in, int32_t *totals)
{
	const int32_t bytes = p->depth * p->inner, piece = VEC_BYTES / p->inner * p->inner;
	/* Whole vectors can be loaded from so many. */
	const int32_t pieces = (bytes - VEC_BYTES) / piece + 1, rest = bytes - pieces * piece;
	const struct qp_tuned_pool pool = { .columns.in_stride = piece,
		                            .in.channels = VEC_BYTES,
		                            .in_xor = p->in_xor };
	const vec end = (vec_load(in + bytes - VEC_BYTES) ^ vec_splat_byte(p->in_xor));
	const vec_u8 numbers = VEC_BYTE_NUMBERS, inner = (vec_u8)vec_splat_byte(p->inner);
	vec sums[QP_UNIT_VECTORS] = { 0 };

	qp_pool_add(&pool, (struct qp_patch){ in, 1, pieces }, sums);
	QP_UNROLL
	for (int32_t c = 0; c < p->inner; c++) {
		const vec own =
			(vec)(numbers % inner == (uint8_t)c) & (vec)(numbers < (uint8_t)piece);
		const vec left = end &
		                 (vec)(numbers % inner == (uint8_t)((c + VEC_BYTES) % p->inner)) &
		                 (vec)(numbers >= (uint8_t)(VEC_BYTES - rest));
		vec total = { 0 };

		QP_UNROLL
		for (int v = 0; v < QP_UNIT_VECTORS; v++)
			total = vec_add(total,
			                (sums[v] & (qp_widen(own, v) != 0)) + qp_widen(left, v));
		totals[c] = qp_sum_across(total)[0];
	}
}

QP_INLINE void qp_reduce_means(const struct qp_tuned_reduce *p, const struct qp_operands *at)
{
	const int32_t runs = qp_min(VEC_BYTES / p->inner, p->outer);
	const struct qp_share share = qp_share(at, qp_divide_up(p->outer, runs));

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++) {
		const int32_t first = qp_piece_start(i, runs, p->outer);
		int32_t totals[VEC_BYTES] = { 0 };
		vec sums[QP_UNIT_VECTORS];

		QP_ROLLED
		for (int32_t run = 0; run < runs; run++)
			qp_reduce_sum(p, at->in[0] + (first + run) * p->depth * p->inner,
			              totals + run * p->inner);
		__builtin_memcpy(sums, totals, sizeof(sums));
		vec_store_part(
			at->out[0] + first * p->inner,
			vec_order_words(qp_requantize_unit(&p->out, at->scales, sums), false),
			runs * p->inner);
	}
}

/* For each byte of a vector, the best so far and its index. */
struct qp_records {
	vec best;
	/* Indices within the current chunk, and the best when that began. */
	vec places, earlier;
	vec indices[QP_UNIT_VECTORS];
};

QP_INLINE void qp_records_enter(const struct qp_tuned_reduce *p, struct qp_records *records, vec x,
                                int32_t place)
{
	const vec best = vec_max_bytes(records->best, x ^ vec_splat_byte(p->in_xor));

	records->places = vec_select((vec)((vec_u8)best == (vec_u8)records->best), records->places,
	                             vec_splat_byte(place));
	records->best = best;
}

QP_INLINE void qp_records_end_chunk(struct qp_records *records, int32_t first)
{
	const vec places = vec_order_words(records->places, true);
	const vec same =
		vec_order_words((vec)((vec_u8)records->best == (vec_u8)records->earlier), true);

	QP_UNROLL
	for (int v = 0; v < QP_UNIT_VECTORS; v++)
		records->indices[v] = vec_select(qp_widen(same, v) != 0, records->indices[v],
		                                 qp_widen(places, v) + first);
	records->earlier = records->best;
}

/* `count` entries along the depth, for each of `lanes` bytes. */
QP_INLINE void qp_records_chunk(const struct qp_tuned_reduce *p, struct qp_records *records,
                                const uint8_t *in, int32_t lanes, int32_t count)
{
	const struct qp_strip strip = { lanes, qp_min(count, VEC_LANE_BYTES), p->depth };

	if (p->inner > 1) {
		QP_ROLLED
		for (int32_t i = 0; i < count; i++)
			qp_records_enter(p, records, vec_load_part(in + i * p->inner, lanes), i);
		return;
	}
	QP_ROLLED
	for (int32_t i = 0; i < qp_divide_up(count, VEC_LANE_BYTES); i++) {
		const int32_t first = qp_piece_start(i, VEC_LANE_BYTES, count);
		vec columns[VEC_LANE_BYTES];

		qp_load_columns(strip, in + first, columns);
		QP_UNROLL
		for (int c = 0; c < strip.bytes; c++)
			qp_records_enter(p, records, columns[c], first + c);
	}
}

QP_INLINE void qp_reduce_indices(const struct qp_tuned_reduce *p, const uint8_t *in, uint8_t *out,
                                 int32_t lanes)
{
	typedef int64_t longs __attribute__((vector_size(2 * VEC_BYTES)));
	const vec least = vec_splat_byte(INT8_MIN + VEC_XOR);
	struct qp_records records = { .best = least, .earlier = least };

	QP_ROLLED
	for (int32_t chunk = 0; chunk < qp_divide_up(p->depth, QP_BYTE_VALUES); chunk++) {
		const int32_t first = qp_piece_start(chunk, QP_BYTE_VALUES, p->depth);

		qp_records_chunk(p, &records, in + first * p->inner, lanes,
		                 qp_min(p->depth, QP_BYTE_VALUES));
		qp_records_end_chunk(&records, first);
	}
	QP_UNROLL
	for (int v = 0; v < qp_divide_up(lanes, VEC_WORDS); v++) {
		const longs wide = __builtin_convertvector(records.indices[v], longs);

		__builtin_memcpy(out + v * VEC_WORDS * p->index_bytes,
		                 p->index_bytes == 4 ? (const void *)&records.indices[v] : &wide,
		                 qp_min(lanes - v * VEC_WORDS, VEC_WORDS) * p->index_bytes);
	}
}

/* A vector's bytes lie along the inner axis or, if there is none, the outer one. */
QP_INLINE void qp_reduce_arg_max(const struct qp_tuned_reduce *p, const struct qp_operands *at)
{
	const int32_t across = p->inner > 1 ? p->inner : p->outer,
		      units = qp_divide_up(across, VEC_BYTES);
	const struct qp_share share = qp_share(at, p->outer * p->inner / across * units);

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++) {
		const int32_t first =
			i / units * across + qp_piece_start(i % units, VEC_BYTES, across);

		qp_reduce_indices(
			p, at->in[0] + first / p->inner * p->depth * p->inner + first % p->inner,
			at->out[0] + (size_t)first * p->index_bytes, qp_min(across, VEC_BYTES));
	}
}

/* Of each of `rows` rows. A long row is first folded to one lane, and then to one column. */
QP_INLINE vec qp_reduce_largest(const struct qp_tuned_reduce *p, const uint8_t *in, int32_t rows)
{
	const bool folds = p->depth >= 2 * VEC_LANE_BYTES && p->depth >= VEC_BYTES;
	const int32_t depth = folds ? VEC_LANE_BYTES : p->depth;
	const struct qp_strip strip = { rows, qp_min(depth, VEC_LANE_BYTES), depth };
	const vec toggle = vec_splat_byte(p->in_xor), least = vec_splat_byte(INT8_MIN + VEC_XOR);
	vec_lane folded[VEC_BYTES];
	vec largest = least;

	QP_ROLLED
	for (int32_t row = 0; folds && row < rows; row++, in += p->depth) {
		vec x = vec_load(in + p->depth - VEC_BYTES) ^ toggle;

		for (int32_t i = 0; i < p->depth - VEC_BYTES; i += VEC_BYTES)
			x = vec_max_bytes(x, vec_load(in + i) ^ toggle);
		QP_UNROLL
		for (int bit = 0; bit < __builtin_ctz(QP_LANES); bit++)
			x = vec_max_bytes(x, vec_swap_words(x, QP_LANE_WORDS << bit));
		folded[row] = vec_take_lane(x ^ toggle, 0);
	}
	QP_ROLLED
	for (int32_t i = 0; i < qp_divide_up(depth, VEC_LANE_BYTES); i++) {
		vec columns[VEC_LANE_BYTES];

		qp_load_columns(strip,
		                (folds ? (const uint8_t *)folded : in) +
		                        qp_piece_start(i, VEC_LANE_BYTES, depth),
		                columns);
		QP_UNROLL
		for (int c = 0; c < strip.bytes; c++)
			largest = vec_max_bytes(largest, columns[c] ^ toggle);
	}
	return largest;
}

QP_INLINE void qp_reduce_maxima(const struct qp_tuned_reduce *p, const struct qp_operands *at)
{
	const int32_t rows = qp_min(p->outer, VEC_BYTES);
	const struct qp_share share = qp_share(at, qp_divide_up(p->outer, VEC_BYTES));

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++) {
		const int32_t first = qp_piece_start(i, VEC_BYTES, p->outer);

		vec_store_part(at->out[0] + first,
		               qp_activate(&p->out, qp_reduce_largest(
							    p, at->in[0] + first * p->depth, rows)),
		               rows);
	}
}

/* Pieces of whole pixels are folded into one, and then that one's pixels. */
QP_INLINE void qp_reduce_narrow_maxima(const struct qp_tuned_reduce *p,
                                       const struct qp_operands *at)
{
	const int32_t bytes = p->depth * p->inner, piece = VEC_BYTES / p->inner * p->inner;
	const struct qp_share share = qp_share(at, p->outer);
	const vec toggle = vec_splat_byte(p->in_xor);

	QP_ROLLED
	for (int32_t row = share.first; row < share.end; row++) {
		const uint8_t *in = at->in[0] + row * bytes;
		vec x = vec_load_part(in + bytes - piece, piece) ^ toggle;
		uint8_t folded[2 * VEC_BYTES] = { 0 };

		for (int32_t i = 0; i < bytes - piece; i += piece)
			x = vec_max_bytes(x,
			                  (i + VEC_BYTES <= bytes ? vec_load(in + i)
			                                          : vec_load_part(in + i, piece)) ^
			                          toggle);
		vec_store(folded, x);
		QP_ROLLED
		for (int32_t i = p->inner; i < piece; i += p->inner)
			x = vec_max_bytes(x, vec_load(folded + i));
		vec_store_part(at->out[0] + row * p->inner, qp_activate(&p->out, x), p->inner);
	}
}

QP_INLINE void qp_tuned_reduce(const struct qp_tuned_reduce *p, const struct qp_operands *at)
{
	if (p->operation == QP_REDUCE_MEAN)
		qp_reduce_means(p, at);
	else if (p->operation == QP_REDUCE_MAXIMUM && p->inner > 1)
		qp_reduce_narrow_maxima(p, at);
	else if (p->operation == QP_REDUCE_MAXIMUM)
		qp_reduce_maxima(p, at);
	else
		qp_reduce_arg_max(p, at);
}

#endif
#endif
