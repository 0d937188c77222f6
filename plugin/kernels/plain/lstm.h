/* What an LSTM does in one time step, once its two matrix products are known. */
#ifndef QP_PLAIN_LSTM_H
#define QP_PLAIN_LSTM_H

#include "plugin/kernels/plain/curve.h"
#include "plugin/kernels/plain/real.h"

/* In the order of a row of products. */
enum qp_gate {
	QP_INPUT_GATE,
	QP_FORGET_GATE,
	QP_CELL_GATE,
	QP_OUTPUT_GATE,
	QP_GATE_COUNT
};

/*
 * Inputs: the products of the whole input sequence, those of the hidden state, and the cell. All
 * are int16, and a row of products is [gate][unit], with 12 fraction bits. Outputs: the hidden
 * state, the cell, and the output sequence, of which it writes only this step's rows.
 */
struct QP_UNPADDED qp_lstm_cell {
	int32_t batch, units;
	/* Stream b of the batch has row first_row + b * row_step of both sequences. */
	int32_t first_row, row_step;
	/* Of the hidden state and the output: int8 or int16. */
	enum qp_type type;
	struct qp_rescale forget, update, output;
	struct qp_sigmoid_input cell_input;
	struct qp_range cell, hidden;
	const uint16_t *points;
};

/* clang-format off */
#define QP_LSTM_CELL_FIELDS(FIELD, TABLE) \
	FIELD(batch) FIELD(units) FIELD(first_row) FIELD(row_step) FIELD(type) FIELD(forget) \
	FIELD(update) FIELD(output) FIELD(cell_input) FIELD(cell) FIELD(hidden) \
	TABLE(points, QP_SIGMOID_POINTS)
/* clang-format on */

/* The same in float32. The cell stays between -clip and clip, unless that is 0. */
struct qp_real_lstm_cell {
	int32_t batch, units;
	int32_t first_row, row_step;
	float clip;
};

#define QP_REAL_LSTM_CELL_FIELDS(FIELD, TABLE)                                                     \
	FIELD(batch) FIELD(units) FIELD(first_row) FIELD(row_step) FIELD(clip)

/* Its first input is the whole sequence, of which it reads one step. */
static inline struct qp_cost qp_lstm_cell_cost(const void *p)
{
	(void)p;
	return (struct qp_cost){ .operations_per_output = 1 };
}

static inline void qp_plain_lstm_cell(const struct qp_lstm_cell *p, const void *sequence,
                                      const void *recurrent, const void *old_cell, void *hidden,
                                      void *cell, void *output)
{
	const struct qp_range whole = qp_range_of(QP_INT16, 0);
	const struct qp_sigmoid_input product = { 3, 0 };

	for (int32_t i = 0; i < p->batch * p->units; i++) {
		const int32_t stream = i / p->units, unit = i % p->units;
		const int32_t row = p->first_row + stream * p->row_step;
		int32_t gates[QP_GATE_COUNT];

		for (int32_t gate = 0; gate < QP_GATE_COUNT; gate++) {
			const int32_t sum = qp_clamp(
				qp_load(QP_INT16, sequence,
			                (row * QP_GATE_COUNT + gate) * p->units + unit) +
					qp_load(QP_INT16, recurrent,
			                        (stream * QP_GATE_COUNT + gate) * p->units + unit),
				INT16_MIN, INT16_MAX);

			gates[gate] = gate == QP_CELL_GATE
			                      ? qp_tanh_16(p->points, product, sum)
			                      : qp_logistic_16(p->points, product, sum);
		}

		const int32_t kept =
			gates[QP_FORGET_GATE] * (int32_t)qp_load(QP_INT16, old_cell, i);
		const int32_t added = gates[QP_INPUT_GATE] * gates[QP_CELL_GATE];
		const int32_t c = qp_clamp(qp_requantize(kept, p->forget, whole) +
		                                   qp_requantize(added, p->update, whole),
		                           p->cell.min, p->cell.max);
		const int32_t h = qp_requantize(qp_tanh_16(p->points, p->cell_input, c) *
		                                        gates[QP_OUTPUT_GATE],
		                                p->output, p->hidden);

		qp_store(QP_INT16, cell, i, c);
		qp_store(p->type, hidden, i, h);
		qp_store(p->type, output, row * p->units + unit, h);
	}
}

static inline void qp_plain_real_lstm_cell(const struct qp_real_lstm_cell *p, const void *sequence,
                                           const void *recurrent, const void *old_cell,
                                           void *hidden, void *cell, void *output)
{
	for (int32_t i = 0; i < p->batch * p->units; i++) {
		const int32_t stream = i / p->units, unit = i % p->units;
		const int32_t row = p->first_row + stream * p->row_step;
		float gates[QP_GATE_COUNT];

		for (int32_t gate = 0; gate < QP_GATE_COUNT; gate++) {
			const float sum =
				qp_load_f32(sequence,
			                    (row * QP_GATE_COUNT + gate) * p->units + unit) +
				qp_load_f32(recurrent,
			                    (stream * QP_GATE_COUNT + gate) * p->units + unit);

			gates[gate] = gate == QP_CELL_GATE ? qp_tanh(sum) : qp_logistic(sum);
		}

		float c = gates[QP_FORGET_GATE] * qp_load_f32(old_cell, i) +
		          gates[QP_INPUT_GATE] * gates[QP_CELL_GATE];
		/* The reference clips NaN to the upper bound. */
		if (p->clip > 0)
			c = c == c ? qp_clamp_real(c, -p->clip, p->clip) : p->clip;

		const float h = qp_tanh(c) * gates[QP_OUTPUT_GATE];

		qp_store_real(cell, i, c);
		qp_store_real(hidden, i, h);
		qp_store_real(output, row * p->units + unit, h);
	}
}

#endif
