/* One time step of an LSTM of float32, after its products. */
#include "plugin/kernels/tuned/real/lstm.h"
#include "plugin/pack/fused/strategies/real/chain.h"

#define SEQUENCE (QP_RESULT + 2)

static int match(const struct qp_graph *graph, const struct qp_layer *layers, int count,
                 const struct qp_traits *traits)
{
	(void)graph;
	(void)count;
	(void)traits;
	return layers->kernel == QP_REAL_LSTM_CELL;
}

static void plan(struct qp_step *step, const struct qp_traits *traits, struct qp_call *call)
{
	const struct qp_real_lstm_cell *cell = &step->layer->real_lstm_cell;
	const int32_t bytes = cell->units * (int32_t)sizeof(float);

	*(struct qp_tuned_real_lstm *)call->parameters =
		(struct qp_tuned_real_lstm){ cell->batch, bytes, cell->row_step, cell->clip };
	/* With the row in the addresses, all time steps share one body. */
	call->offsets[QP_FIRST] = cell->first_row * QP_GATE_COUNT * bytes;
	call->offsets[SEQUENCE] = cell->first_row * bytes;
	call->shares = cell->batch * qp_divide_up(bytes, traits->vector_bytes);
}

QP_DEFINE_PARAMETER_TYPE(parameters, qp_tuned_real_lstm, QP_TUNED_REAL_LSTM_FIELDS);

const struct qp_strategy qp_real_lstm_strategy = {
	.name = "real_lstm",
	.header = "real/lstm.h",
	.parameters = &parameters,
	.match = match,
	.cycles = qp_vector_cycles,
	.plan = plan,
	.extensions = qp_no_extensions,
};
