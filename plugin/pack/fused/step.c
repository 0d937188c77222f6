#include "plugin/pack/fused/step.h"

#include "plugin/pack/graph/edit.h"

static bool is_written_by(const struct qp_layer *layers, int count, int tensor)
{
	for (int i = 0; i < count; i++)
		for (int j = 0; j < layers[i].output_count; j++)
			if (layers[i].outputs[j] == tensor)
				return true;
	return false;
}

bool qp_step_make(struct qp_step *step, const struct qp_graph *graph, struct qp_layer *layers,
                  int count)
{
	const struct qp_layer *last = &layers[count - 1];
	int inputs = 0;

	*step = (struct qp_step){ .graph = graph, .layer = layers, .layer_count = count };
	for (enum qp_role role = 0; role < QP_ROLE_COUNT; role++)
		step->tensors[role] = QP_NO_TENSOR;
	for (int i = 0; i < count; i++) {
		for (int j = 0; j < layers[i].input_count; j++) {
			if (is_written_by(layers, i, layers[i].inputs[j]))
				continue;
			if (inputs == QP_RESULT)
				return false;
			step->tensors[inputs++] = layers[i].inputs[j];
		}
	}
	for (int i = 0; i < last->output_count; i++)
		step->tensors[QP_RESULT + i] = last->outputs[i];
	return true;
}

void qp_step_add_work(struct qp_step *step, struct qp_graph *graph,
                      const struct qp_strategy *const *strategies,
                      const struct qp_traits *const *paths)
{
	int32_t bytes = 0;

	for (; *strategies; strategies++)
		for (int i = 0; (*strategies)->work_bytes && paths[i]; i++)
			if ((*strategies)->match(graph, step->layer, step->layer_count, paths[i]) ==
			    step->layer_count)
				bytes = qp_max(bytes, (*strategies)->work_bytes(step, paths[i]));
	if (bytes)
		step->tensors[QP_WORK] = qp_graph_add_tensor(graph, QPLUG_UINT8, 1,
		                                             (struct qp_extent){ 1, 1, bytes });
}

void qp_step_release(struct qp_step *step)
{
	qp_arena_free(&step->memory);
	step->channels = NULL;
	step->linear_sum = NULL;
}

const struct qp_tensor *qp_step_tensor(const struct qp_step *step, enum qp_role role)
{
	return &step->graph->tensors[step->tensors[role]];
}

enum qp_role qp_step_role(const struct qp_step *step, enum qp_role role)
{
	return role == QP_SECOND && !step->placements[role] ? QP_FIRST : role;
}

bool qp_step_allows_gaps(const struct qp_step *step, const struct qp_strategy *strategy,
                         enum qp_role role, int32_t row_bytes)
{
	return strategy->allows_gaps && (qp_step_tensor(step, role)->bytes == (size_t)row_bytes ||
	                                 strategy->allows_gaps(step, role, row_bytes));
}

int32_t qp_encoding(const struct qp_step *step, const struct qp_traits *traits, enum qp_role role)
{
	return step->placements[role]->encoded ? traits->xor_mask : 0;
}

double qp_vector_cycles(const struct qp_step *step, const struct qp_traits *traits)
{
	double work = 0;

	for (int i = 0; i < step->layer_count; i++)
		work += qp_layer_work(step->graph, &step->layer[i]);
	return work * (double)qplug_type_bytes(qp_step_tensor(step, QP_RESULT)->type) /
	       traits->vector_bytes;
}
