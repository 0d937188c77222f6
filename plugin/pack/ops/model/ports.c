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

/* An open batch size is taken as 1. Any other open axis needs a stored size above 1. */
static bool lacks_size(const struct qp_tflite *model, int tensor, int axis)
{
	return axis > 0 && model->details[tensor].open_axes >> axis & 1 &&
	       model->tensors[tensor].shape[axis] == 1;
}

/* Such as "1xNxNx3". */
static const char *shape_pattern(const struct qp_tflite *model, int tensor, struct qp_arena *memory)
{
	const char *text = "";

	for (int axis = 0; axis < model->tensors[tensor].rank; axis++)
		text = lacks_size(model, tensor, axis)
		               ? qp_format(memory, "%sxN", text)
		               : qp_format(memory, "%sx%d", text,
		                           model->tensors[tensor].shape[axis]);
	return text + 1;
}

void qp_start_inputs(struct qp_walk *walk)
{
	const struct qp_tflite *model = walk->model;

	for (int i = 0; i < model->input_count; i++) {
		const struct qp_port *port = &model->inputs[i];

		if (walk->states[port->tensor] != QP_UNWRITTEN)
			qp_problem(walk->problems, "input '%s' is listed twice", port->name);
		walk->states[port->tensor] = QP_WRITTEN;
		for (int axis = 0; axis < model->tensors[port->tensor].rank; axis++) {
			if (!lacks_size(model, port->tensor, axis))
				continue;
			qp_problem(
				walk->problems,
				"input '%s' leaves the size of axis %d open; give its whole shape "
				"with --shape %s%s, with a size in place of N",
				port->name, axis, model->input_count > 1 ? "NAME=" : "",
				shape_pattern(model, port->tensor, &walk->lowering.graph->memory));
			walk->states[port->tensor] = QP_UNKNOWN;
			break;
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
