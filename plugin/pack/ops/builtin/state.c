/* Resource variables. The tensor of a variable's handle becomes the state itself. */
#include "plugin/pack/ops/op.h"

/* The reader has found what it runs. */
static bool lower_call_once(struct qp_op *op)
{
	const struct qp_graph *graph = op->lowering->graph;

	if (op->once)
		return qp_refuse(op, "what one CALL_ONCE runs cannot have another");
	for (int i = 0; i < graph->layer_count; i++)
		if (qp_layer_writes_state(graph, &graph->layers[i]) ||
		    graph->tensors[graph->layers[i].inputs[0]].is_state)
			return qp_refuse(op, "it must come before all that use a variable");
	return true;
}

/* The reader has merged the handles of one variable. */
static bool lower_handle(struct qp_op *op)
{
	const int type = qp_op_details(op, op->out[0])->stored_type;

	return type == QP_STORED_RESOURCE ||
	       qp_refuse(op, "its output is %s, expected a resource", qp_stored_type_name(type));
}

/* The first use of a variable says what it holds. NULL after a refusal. */
static struct qp_tensor *variable_of(struct qp_op *op, const struct qp_tensor *value)
{
	struct qp_tensor *variable = &op->lowering->graph->tensors[op->in[0]->storage];

	if (qp_op_details(op, op->in[0])->stored_type != QP_STORED_RESOURCE ||
	    !qp_op_details(op, value)->known_type) {
		qp_record_refusal(op, "it needs a variable's handle, and a tensor");
		return NULL;
	}
	if (!qp_op_rank(op, value, -1))
		return NULL;
	if (!variable->is_state) {
		const int storage = variable->storage;

		*variable = *value;
		variable->storage = storage;
		if (!qp_op_make_state(op, variable))
			return NULL;
	}
	if (variable->type == value->type && variable->bytes == value->bytes)
		return variable;
	qp_record_refusal(op, "its variable holds %s %s, not %s %s; convert with fixed shapes",
	                  qplug_type_name(variable->type), qp_shape_text(op->memory, variable),
	                  qplug_type_name(value->type), qp_shape_text(op->memory, value));
	return NULL;
}

static bool lower_read(struct qp_op *op)
{
	if (op->in[0]->is_state && !qp_op_result(op, op->out[0], qp_shape_of(op->in[0])))
		return false;

	const struct qp_tensor *variable = variable_of(op, op->out[0]);

	if (variable && op->once)
		op->out[0]->data = variable->initial;
	return variable && (op->once || qp_op_copy_whole(op, variable, op->out[0]));
}

static bool lower_assign(struct qp_op *op)
{
	struct qp_tensor *variable = variable_of(op, op->in[1]);

	if (!variable || !op->once)
		return variable && qp_op_copy_whole(op, op->in[1], variable);
	variable->initial = op->in[1]->data;
	return variable->initial || qp_refuse(op, "a variable's first value must be constant");
}

const struct qp_operator_kind qp_state_operators[] = {
	{ "ASSIGN_VARIABLE",
	  { 2, 2 },
	  .lower = lower_assign,
	  .no_output = true,
	  .state_inputs = 1 },
	{ "CALL_ONCE", { 0, 0 }, .lower = lower_call_once, .options_type = 103, .no_output = true },
	{ "READ_VARIABLE", { 1, 1 }, .lower = lower_read, .state_inputs = 1 },
	{ "VAR_HANDLE", { 0, 0 }, .lower = lower_handle, .options_type = 111, .state_inputs = 1 },
	{ 0 },
};
