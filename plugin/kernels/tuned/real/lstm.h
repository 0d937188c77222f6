/* An LSTM's cell in float32. */
#ifndef QP_TUNED_REAL_LSTM_H
#define QP_TUNED_REAL_LSTM_H

#include "plugin/kernels/tuned/real/chain.h"
#include "plugin/kernels/tuned/real/curves.h"

/* Its operands are those of the plain kernel, with both sequences from this step's first row on. */
struct qp_tuned_real_lstm {
	int32_t batch, unit_bytes, row_step;
	float clip;
};

#define QP_TUNED_REAL_LSTM_FIELDS(FIELD, TABLE)                                                    \
	FIELD(batch) FIELD(unit_bytes) FIELD(row_step) FIELD(clip)

#ifdef VEC_BYTES

QP_INLINE vec_f32 qp_real_lstm_gate(const struct qp_tuned_real_lstm *p, const uint8_t *sequence,
                                    const uint8_t *recurrent, int gate, enum qp_real_curve curve)
{
	const int bytes = qp_min(p->unit_bytes, VEC_BYTES);
	vec_f32 sum = qp_load_reals(sequence + gate * p->unit_bytes, bytes) +
	              qp_load_reals(recurrent + gate * p->unit_bytes, bytes);

	qp_curve_reals(curve, &sum, 1);
	return sum;
}

QP_INLINE void qp_real_lstm_units(const struct qp_tuned_real_lstm *p, const struct qp_operands *at,
                                  int32_t stream, int32_t offset)
{
	const int gates = 4, bytes = qp_min(p->unit_bytes, VEC_BYTES);
	const int32_t own = stream * p->unit_bytes, row = own * p->row_step;
	const uint8_t *sequence = at->in[0] + row * gates + offset;
	const uint8_t *recurrent = at->in[1] + own * gates + offset;
	const vec_f32 input = qp_real_lstm_gate(p, sequence, recurrent, 0, QP_CURVE_LOGISTIC);
	const vec_f32 forget = qp_real_lstm_gate(p, sequence, recurrent, 1, QP_CURVE_LOGISTIC);
	const vec_f32 update = qp_real_lstm_gate(p, sequence, recurrent, 2, QP_CURVE_TANH);
	const vec_f32 output = qp_real_lstm_gate(p, sequence, recurrent, 3, QP_CURVE_LOGISTIC);
	vec_f32 cell = forget * qp_load_reals(at->in[2] + own + offset, bytes) + input * update;

	/* In this order, NaN becomes the upper bound. */
	if (p->clip > 0)
		cell = vec_larger(vec_smaller(cell, vec_real(p->clip)), vec_real(-p->clip));
	qp_store_reals(at->out[1] + own + offset, cell, bytes, true);
	qp_curve_reals(QP_CURVE_TANH, &cell, 1);
	qp_store_reals(at->out[0] + own + offset, cell * output, bytes, true);
	qp_store_reals(at->out[2] + row + offset, cell * output, bytes, true);
}

QP_INLINE void qp_tuned_real_lstm(const struct qp_tuned_real_lstm *p, const struct qp_operands *at)
{
	const int32_t vectors = qp_divide_up(p->unit_bytes, VEC_BYTES);
	const struct qp_share share = qp_share(at, p->batch * vectors);

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++)
		qp_real_lstm_units(p, at, i / vectors,
		                   qp_piece_start(i % vectors, VEC_BYTES, p->unit_bytes));
}

#endif
#endif
