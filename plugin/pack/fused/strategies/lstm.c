/* One time step of an LSTM, after its products. */
#include "plugin/kernels/tuned/lstm.h"
#include "plugin/pack/fused/scales.h"

#define SEQUENCE (QP_RESULT + 2)

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	const struct qp_sigmoid_input in = layers->lstm_cell.cell_input;

	(void)graph;
	(void)count;
	(void)traits;
	return layers->kernel == QP_LSTM_CELL &&
	       (int64_t)in.multiplier * -INT16_MIN + (INT64_C(1) << in.shift) < INT32_MAX;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_lstm_cell *cell = &step->layer->lstm_cell;
	uint32_t *table = qp_allocate(&step->memory, QP_SIGMOID_POINTS, sizeof(*table));
	struct qp_tuned_lstm *p = call->parameters;

	*p = (struct qp_tuned_lstm){
		.batch = cell->batch,
		.units = cell->units,
		.row_step = cell->row_step,
		.forget = qp_tuned_rescale(cell->forget),
		.update = qp_tuned_rescale(cell->update),
		.output = qp_tuned_rescale(cell->output),
		.cell_multiplier = cell->cell_input.multiplier,
		.cell_shift = cell->cell_input.shift,
		.cell = cell->cell,
		.hidden_bytes = cell->type == QP_INT16 ? 2 : 1,
		.hidden = cell->hidden,
		.to_hidden = qp_plan_output(step, traits, cell->hidden),
	};
	p->to_sequence = p->to_hidden;
	p->to_sequence.xor_mask = traits->xor_mask ^ qp_encoding(step, traits, SEQUENCE);
	for (int i = 0; i < QP_SIGMOID_POINTS - 1; i++)
		table[i] = cell->points[i] | (uint32_t)(cell->points[i + 1] - cell->points[i])
		                                     << 16;
	call->weights = (struct qp_blob){ (uint8_t *)table, QP_SIGMOID_POINTS * sizeof(*table) };
	/* With the row in the addresses, all time steps share one body. */
	call->offsets[QP_FIRST] =
		cell->first_row * QP_GATE_COUNT * cell->units * (int32_t)sizeof(int16_t);
	call->offsets[SEQUENCE] = cell->first_row * cell->units * p->hidden_bytes;
	call->shares = cell->batch * qp_divide_up(cell->units, traits->vector_bytes / 4);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_lstm, QP_TUNED_LSTM_FIELDS);

const struct qp_strategy qp_lstm_strategy = {
	.name = "lstm",
	.header = "lstm.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
};
