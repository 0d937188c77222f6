/* An LSTM's cell. The weights hold a word for each point of the sigmoid: it, and its rise. */
#ifndef QP_TUNED_LSTM_H
#define QP_TUNED_LSTM_H

#include "plugin/kernels/tuned/params.h"

/* Its operands are those of the plain kernel, with both sequences from this step's first row on. */
struct qp_tuned_lstm {
	int32_t batch, units, row_step;
	struct qp_rescale forget, update, output;
	/* Brings the cell to the steps of the sigmoid's input. */
	int32_t cell_multiplier, cell_shift;
	struct qp_range cell;
	/* Of the hidden state and the output sequence: their size, and int16's range or int8's. */
	int32_t hidden_bytes;
	struct qp_range hidden;
	struct qp_tuned_output to_hidden, to_sequence;
};

/* clang-format off */
#define QP_TUNED_LSTM_FIELDS(FIELD, TABLE) \
	FIELD(batch) FIELD(units) FIELD(row_step) FIELD(forget) FIELD(update) FIELD(output) \
	FIELD(cell_multiplier) FIELD(cell_shift) FIELD(cell) FIELD(hidden_bytes) FIELD(hidden) \
	FIELD(to_hidden) FIELD(to_sequence)
/* clang-format on */

#ifdef VEC_BYTES

#include "plugin/kernels/tuned/words.h"

/* The logistic function or tanh, to 15 fraction bits, of steps of 1 / (3 * 4096). */
QP_INLINE vec qp_lstm_sigmoid(const uint8_t *table, vec steps, bool is_tanh)
{
	const int bits = is_tanh ? 8 : 9;
	const vec sign = steps >> 31, size = (steps ^ sign) - sign, past = size >= 0xff << bits;
	const vec point = vec_lookup_words(table, size >> bits & 0xff);
	const vec y =
		vec_select(past, vec_splat(is_tanh ? 0xffff << 8 : INT16_MAX << 10),
	                   ((point & 0xffff) << bits) + (size & ((1 << bits) - 1)) * (point >> 16));

	if (is_tanh)
		return (((y - (1 << 23)) ^ sign) + (1 << 7)) >> 8;
	return ((y ^ sign) + (sign & 1 << 25) + (1 << 9)) >> 10;
}

QP_INLINE void qp_lstm_units(const struct qp_tuned_lstm *p, const struct qp_operands *at,
                             int32_t stream, int32_t unit)
{
	enum {
		INPUT,
		FORGET,
		CELL,
		OUTPUT,
		GATES
	};
	const struct qp_range whole = { 0, INT16_MIN, INT16_MAX };
	const int count = qp_min(p->units, VEC_WORDS);
	const int32_t own = stream * p->units, row = own * p->row_step;
	vec gates[GATES];

	QP_UNROLL
	for (int gate = 0; gate < GATES; gate++) {
		const int32_t within = gate * p->units + unit;
		const vec sum = qp_load_halves(at->in[0] + 2 * (row * GATES + within), count) +
		                qp_load_halves(at->in[1] + 2 * (own * GATES + within), count);

		gates[gate] = qp_lstm_sigmoid(at->weights, qp_bound(sum, whole) * 3, gate == CELL);
	}
	const vec kept = gates[FORGET] * qp_load_halves(at->in[2] + 2 * (own + unit), count);
	const vec cell = qp_bound(
		qp_bound(qp_rescale_all(kept, p->forget), whole) +
			qp_bound(qp_rescale_all(gates[INPUT] * gates[CELL], p->update), whole),
		p->cell);
	const vec steps = (cell * p->cell_multiplier + (1 << p->cell_shift >> 1)) >> p->cell_shift;
	const vec hidden = qp_rescale_all(qp_lstm_sigmoid(at->weights, steps, true) * gates[OUTPUT],
	                                  p->output);

	qp_store_halves(at->out[1] + 2 * (own + unit), cell, count);
	if (p->hidden_bytes == 1) {
		qp_store_bytes(&p->to_hidden, at->out[0] + own + unit, hidden, count);
		qp_store_bytes(&p->to_sequence, at->out[2] + row + unit, hidden, count);
	} else {
		qp_store_halves(at->out[0] + 2 * (own + unit), qp_bound(hidden, p->hidden), count);
		qp_store_halves(at->out[2] + 2 * (row + unit), qp_bound(hidden, p->hidden), count);
	}
}

QP_INLINE void qp_tuned_lstm(const struct qp_tuned_lstm *p, const struct qp_operands *at)
{
	const int32_t vectors = qp_divide_up(p->units, VEC_WORDS);
	const struct qp_share share = qp_share(at, p->batch * vectors);

	QP_ROLLED
	for (int32_t i = share.first; i < share.end; i++)
		qp_lstm_units(p, at, i / vectors, qp_piece_start(i % vectors, VEC_WORDS, p->units));
}

#endif
#endif
