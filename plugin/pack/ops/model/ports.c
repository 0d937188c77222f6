/* The model's inputs and outputs. */
#include <math.h>

#include "plugin/pack/ops/model/walk.h"

/* A port's size must be known, and its quantization is handed on to the plugin's users. */
static bool check_port(struct qp_op *op, const struct qp_tensor *tensor)
{
	if (!qp_op_operand(op, tensor, false) || !qp_op_rank(op, tensor, -1))
		return false;
	if (qp_op_details(op, tensor)->narrow)
		return qp_refuse_type(op, tensor);
	if (tensor->type == QPLUG_FLOAT32 || tensor->type == QPLUG_BOOL ||
	    !qp_op_details(op, tensor)->scales.count)
		return true;
	if (qp_is_quantized(tensor))
		return qp_op_quantized(op, tensor, tensor->type);
	return (tensor->scale >= 0 && isfinite(tensor->scale)) ||
	       qp_refuse(op, "it has the scale %g", (double)tensor->scale);
}

static void check_side(struct qp_walk *walk, const struct qp_port *ports, int count,
                       const char *side)
{
	struct qp_graph *graph = walk->lowering.graph;
	struct qp_op op = { .lowering = &walk->lowering, .memory = &graph->memory };

	for (int i = 0; i < count; i++) {
		if (walk->states[ports[i].tensor] == QP_UNWRITTEN)
			qp_problem(walk->problems, "%s '%s': no operator writes it", side,
			           ports[i].name);
		else if (!check_port(&op, &graph->tensors[ports[i].tensor]))
			qp_problem(walk->problems, "%s '%s': %s", side, ports[i].name, op.refusal);
	}
}

void qp_check_ports(struct qp_walk *walk)
{
	const struct qp_graph *graph = walk->lowering.graph;

	check_side(walk, graph->inputs, graph->input_count, "input");
	check_side(walk, graph->outputs, graph->output_count, "output");
}

void qp_start_inputs(struct qp_walk *walk)
{
	for (int i = 0; i < walk->model->input_count; i++) {
		const struct qp_port *port = &walk->model->inputs[i];
		const struct qp_tensor *tensor = &walk->model->tensors[port->tensor];

		if (walk->states[port->tensor] != QP_UNWRITTEN)
			qp_problem(walk->problems, "input '%s' is listed twice", port->name);
		walk->states[port->tensor] = QP_WRITTEN;
		for (int axis = 1; axis < tensor->rank; axis++) {
			if (walk->model->details[port->tensor].open_axes >> axis & 1 &&
			    tensor->shape[axis] == 1) {
				qp_problem(walk->problems,
				           "input '%s' leaves the size of axis %d open; give its "
				           "whole shape with --shape, as in --shape %s1x96x96x3",
				           port->name, axis,
				           walk->model->input_count > 1 ? "NAME=" : "");
				walk->states[port->tensor] = QP_UNKNOWN;
				break;
			}
		}
	}
}

void qp_separate_outputs(struct qp_walk *walk)
{
	struct qp_graph *graph = walk->lowering.graph;
	bool *taken = qp_allocate(&graph->memory, (size_t)graph->tensor_count, sizeof(*taken));
	struct qp_op op = { .lowering = &walk->lowering,
		            .memory = &graph->memory,
		            .index = walk->model->operator_count,
		            .name = "COPY" };

	for (int i = 0; i < graph->input_count; i++)
		taken[graph->inputs[i].tensor] = true;
	for (int i = 0; i < graph->output_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[graph->outputs[i].tensor];

		if (tensor->data || taken[tensor->storage]) {
			struct qp_tensor *copy = qp_op_temporary(&op, tensor, qp_shape_of(tensor));

			qp_op_copy_whole(&op, tensor, copy);
			graph->outputs[i].tensor = copy->storage;
		}
		taken[tensor->storage] = true;
	}
}
