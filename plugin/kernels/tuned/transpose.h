/* A copy whose input and output run along different axes. */
#ifndef QP_TUNED_TRANSPOSE_H
#define QP_TUNED_TRANSPOSE_H

#include "plugin/kernels/tuned/params.h"

#define QP_MAX_OUTER_LOOPS (QP_MAX_LOOPS - 2)

/* The input's bytes follow on along `columns`, and the output's along `rows`. */
struct qp_tuned_transpose {
	struct qp_loop outer[QP_MAX_OUTER_LOOPS], rows, columns;
	int32_t xor_mask;
};

/* clang-format off */
#define QP_TUNED_TRANSPOSE_FIELDS(FIELD, TABLE) \
	FIELD(outer[0]) FIELD(outer[1]) FIELD(outer[2]) FIELD(outer[3]) FIELD(rows) FIELD(columns) \
	FIELD(xor_mask)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/across.h"

QP_INLINE void qp_transpose_band(const struct qp_tuned_transpose *p, const uint8_t *in,
                                 uint8_t *out)
{
	const struct qp_strip strip = { qp_min(p->rows.count, VEC_BYTES),
		                        qp_min(p->columns.count, VEC_LANE_BYTES),
		                        p->rows.in_stride };

	QP_ROLLED
	for (int32_t i = 0; i < qp_divide_up(p->columns.count, VEC_LANE_BYTES); i++) {
		const int32_t first = qp_piece_start(i, VEC_LANE_BYTES, p->columns.count);
		vec columns[VEC_LANE_BYTES];

		qp_load_columns(strip, in + first, columns);
		QP_UNROLL
		for (int c = 0; c < strip.bytes; c++)
			vec_store_part(out + (first + c) * p->columns.out_stride,
			               columns[c] ^ vec_splat_byte(p->xor_mask), strip.rows);
	}
}

QP_INLINE void qp_tuned_transpose(const struct qp_tuned_transpose *p, const struct qp_operands *at)
{
	const int32_t bands = qp_divide_up(p->rows.count, VEC_BYTES);
	int32_t count = bands;

	QP_UNROLL
	for (int loop = 0; loop < QP_MAX_OUTER_LOOPS; loop++)
		count *= p->outer[loop].count;
	const struct qp_share share = qp_share(at, count);

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++) {
		const int32_t row = qp_piece_start(i % bands, VEC_BYTES, p->rows.count);
		int32_t from = row * p->rows.in_stride, to = row, rest = i / bands;

		QP_UNROLL
		for (int loop = 0; loop < QP_MAX_OUTER_LOOPS; loop++) {
			from += rest % p->outer[loop].count * p->outer[loop].in_stride;
			to += rest % p->outer[loop].count * p->outer[loop].out_stride;
			rest /= p->outer[loop].count;
		}
		qp_transpose_band(p, at->in[0] + from, at->out[0] + to);
	}
}

#endif
#endif
