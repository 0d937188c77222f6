/* Softmax of float32. The result holds the differences, and then their powers, on its way. */
#ifndef QP_TUNED_REAL_SOFTMAX_H
#define QP_TUNED_REAL_SOFTMAX_H

#include "plugin/kernels/tuned/real/chain.h"
#include "plugin/kernels/tuned/real/curves.h"

struct qp_tuned_real_softmax {
	int32_t rows, depth;
	float beta;
	/* The powers of so many rows are taken as one run, which fills vectors whatever the depth.
	 */
	int32_t block_rows;
};

#define QP_TUNED_REAL_SOFTMAX_FIELDS(FIELD, TABLE)                                                 \
	FIELD(rows) FIELD(depth) FIELD(beta) FIELD(block_rows)

#ifdef VEC_BYTES

/* Which of two zeros is the largest makes no difference to a power. */
QP_INLINE void qp_real_softmax_lower(const struct qp_tuned_real_softmax *p, const uint8_t *in,
                                     uint8_t *out)
{
	const int32_t bytes = 4 * p->depth, vectors = qp_divide_up(bytes, VEC_BYTES);
	const int part = qp_min(bytes, VEC_BYTES);
	vec_f32 largest = vec_real(-__builtin_inff());

	for (int32_t v = 0; v < vectors; v++)
		largest = vec_larger(qp_load_reals(in + qp_piece_start(v, VEC_BYTES, bytes), part),
		                     largest);
	largest = vec_choose(VEC_WORD_NUMBERS < p->depth, largest, vec_real(-__builtin_inff()));
	QP_UNROLL
	for (int bit = 0; bit < __builtin_ctz(VEC_WORDS); bit++)
		largest = vec_larger((vec_f32)vec_swap_words((vec)largest, 1 << bit), largest);
	for (int32_t v = 0; v < vectors; v++) {
		const int32_t offset = qp_piece_start(v, VEC_BYTES, bytes);

		qp_store_reals(out + offset, (qp_load_reals(in + offset, part) - largest) * p->beta,
		               part, false);
	}
}

/* The last vector is read first, since it may overlap the one before. */
QP_INLINE void qp_real_softmax_update(const struct qp_tuned_real_softmax *p, uint8_t *run,
                                      int32_t bytes, bool divides, float sum)
{
	const int part = qp_min(bytes, VEC_BYTES);
	const int count = divides || p->depth * p->block_rows <= VEC_WORDS ? 1 : QP_CURVE_VECTORS;
	const int32_t end = bytes - part;
	const vec_f32 last = qp_load_reals(run + end, part);

	QP_ROLLED
	for (int32_t first = 0; first < bytes; first += count * VEC_BYTES) {
		vec_f32 x[QP_CURVE_VECTORS];

		QP_UNROLL
		for (int i = 0; i < count; i++)
			x[i] = first + i * VEC_BYTES < end
			               ? qp_load_reals(run + first + i * VEC_BYTES, part)
			               : last;
		if (!divides)
			qp_exp_reals(x, count);
		QP_UNROLL
		for (int i = 0; i < count; i++)
			qp_store_reals(run + qp_min(first + i * VEC_BYTES, end),
			               divides ? x[i] / sum : x[i], part, divides);
	}
}

QP_INLINE void qp_real_softmax_block(const struct qp_tuned_real_softmax *p, const uint8_t *in,
                                     uint8_t *out, int32_t rows)
{
	const int32_t bytes = 4 * p->depth;

	QP_ROLLED
	for (int32_t row = 0; row < rows; row++)
		qp_real_softmax_lower(p, in + row * bytes, out + row * bytes);
	qp_real_softmax_update(p, out, rows * bytes, false, 0);
	QP_ROLLED
	for (int32_t row = 0; row < rows; row++, out += bytes) {
		float sum = 0;

		for (int32_t i = 0; i < p->depth; i++)
			sum += vec_load_real(out + sizeof(float) * i)[0];
		qp_real_softmax_update(p, out, bytes, true, sum);
	}
}

QP_INLINE void qp_tuned_real_softmax(const struct qp_tuned_real_softmax *p,
                                     const struct qp_operands *at)
{
	const struct qp_share blocks = qp_share(at, qp_divide_up(p->rows, p->block_rows));
	const size_t bytes = sizeof(float) * p->depth * p->block_rows;

	QP_ROLLED
	for (int32_t i = blocks.first; i < blocks.end; i++)
		qp_real_softmax_block(p, at->in[0] + i * bytes, at->out[0] + i * bytes,
		                      p->rows % p->block_rows
		                              ? qp_min(p->block_rows, p->rows - i * p->block_rows)
		                              : p->block_rows);
}

#endif
#endif
