/* Gives each operator its operands, and calls its lowering. */
#include "plugin/pack/ops/model/authority.h"
#include "plugin/pack/ops/model/walk.h"
#include "plugin/pack/ops/table.h"
#include "plugin/pack/tflite/scheme.h"

/* Marks what an operator reads, if anything depends on it. Returns whether that is news. */
static bool find_need(const struct qp_operator *stored, bool *needed, bool *read)
{
	if (*needed)
		return false;
	*needed = !stored->output_count;
	if (qp_assigned_handle(stored) != QP_NO_TENSOR)
		*needed = read[qp_assigned_handle(stored)];
	for (int i = 0; i < stored->output_count; i++)
		*needed |= read[stored->outputs[i]];
	for (int i = 0; *needed && i < stored->input_count; i++)
		if (stored->inputs[i] != QP_NO_TENSOR)
			read[stored->inputs[i]] = true;
	return *needed;
}

/* The operators that an output depends on, in this sample or through a variable in a later one. */
static const bool *find_needed_operators(const struct qp_tflite *model, struct qp_arena *memory)
{
	const int count = model->operator_count + model->setup_count;
	bool *needed = qp_allocate(memory, (size_t)count, sizeof(*needed));
	bool *read = qp_allocate(memory, (size_t)model->tensor_count, sizeof(*read));

	for (int i = 0; i < model->output_count; i++)
		read[model->outputs[i].tensor] = true;
	for (bool news = true; news;) {
		news = false;
		for (int i = count - 1; i >= 0; i--)
			news |= find_need(&model->operators[i], &needed[i], read);
	}
	return needed;
}

static bool bind_inputs(struct qp_walk *walk, struct qp_op *op, const struct qp_operator_kind *kind)
{
	const int *indices = walk->model->operators[op->index].inputs;

	op->in = qp_allocate(op->memory, (size_t)op->in_count + QP_FIXED_INPUTS,
	                     sizeof(const struct qp_tensor *));
	op->folds = true;
	for (int i = 0; i < op->in_count; i++) {
		if (indices[i] == QP_NO_TENSOR) {
			if (i < kind->inputs.min || kind->inputs.max == QP_ANY_NUMBER)
				return qp_refuse(op, "input %d is missing", i);
			continue;
		}
		const struct qp_tensor *tensor = op->in[i] =
			&walk->lowering.graph->tensors[indices[i]];
		if (!qp_op_operand(op, tensor, i < QP_FIXED_INPUTS && kind->state_inputs >> i & 1))
			return false;
		if (qp_op_details(op, tensor)->stored_type == QP_STORED_RESOURCE) {
			op->folds = false;
			continue;
		}
		if (qp_op_details(op, tensor)->narrow && !tensor->data)
			return qp_refuse_type(op, tensor);
		if (qp_op_details(op, tensor)->narrow && tensor->type == QPLUG_FLOAT32)
			walk->lowering.graph->authorities |= 1U << QP_BY_WIDENING;
		/* An empty tensor needs no data, but once read it must stay empty. */
		if (walk->states[indices[i]] == QP_UNWRITTEN && !tensor->bytes)
			walk->states[indices[i]] = QP_WRITTEN;
		if (walk->states[indices[i]] == QP_UNWRITTEN)
			return qp_refuse(op,
			                 "it reads tensor '%s', which has no data and which no "
			                 "earlier operator writes",
			                 tensor->name);
		op->folds &= tensor->data || !tensor->bytes;
	}
	return true;
}

static bool bind_outputs(struct qp_walk *walk, struct qp_op *op,
                         const struct qp_operator_kind *kind)
{
	const int *indices = walk->model->operators[op->index].outputs;

	op->out = qp_allocate(op->memory, (size_t)op->out_count, sizeof(struct qp_tensor *));
	for (int i = 0; i < op->out_count; i++) {
		op->out[i] = &walk->lowering.graph->tensors[indices[i]];
		if (!qp_op_operand(op, op->out[i], kind->state_inputs && !op->in_count))
			return false;
		if (walk->states[indices[i]] != QP_UNWRITTEN)
			return qp_refuse(op, "it writes tensor '%s', which already has a value",
			                 op->out[i]->name);
		walk->states[indices[i]] = QP_WRITTEN;
	}
	return true;
}

/* Whether an input's shape, or its value as an integer operand, is lost to an earlier refusal. */
static bool follows_refusal(const struct qp_walk *walk, const struct qp_op *op)
{
	const int *indices = walk->model->operators[op->index].inputs;

	for (int i = 0; i < op->in_count; i++) {
		if (!op->in[i] || walk->states[indices[i]] != QP_UNKNOWN)
			continue;
		const struct qp_tensor_details *details = qp_op_details(op, op->in[i]);
		if (op->in[i]->type == QPLUG_INT32 || op->in[i]->type == QPLUG_INT64 ||
		    details->open_rank || details->open_axes > 1)
			return true;
	}
	return false;
}

/* A narrow type has no arithmetic: it is a constant of the file, which may get another shape. */
static bool check_narrow_results(struct qp_op *op)
{
	for (int i = 0; i < op->out_count; i++) {
		struct qp_tensor *out = op->out[i];

		if (!qp_op_details(op, out)->narrow)
			continue;
		if (!op->in[0] || out->data != op->in[0]->data ||
		    !qp_op_details(op, op->in[0])->narrow)
			out->data = NULL;
		if (!out->data)
			return qp_refuse_type(op, out);
	}
	return true;
}

static bool call_lowering(struct qp_op *op, const struct qp_operator_kind *kind)
{
	if (kind->on_numbers && !qp_is_quantized(op->in[0]))
		return kind->on_numbers(op);
	return kind->lower ? kind->lower(op) : qp_refuse_type(op, op->in[0]);
}

/* An operator whose shapes are lost to an earlier refusal fails, but is refused only for a type. */
static bool lower_operator(struct qp_walk *walk, struct qp_op *op)
{
	const struct qp_operator *stored = &walk->model->operators[op->index];
	const struct qp_operator_kind *kind = qp_find_operator(stored->name, stored->custom);

	if (!kind)
		return qp_refuse(op, "%s", qp_operator_advice(stored));
	if (op->in_count < kind->inputs.min || op->in_count > kind->inputs.max ||
	    !op->out_count != kind->no_output || (op->out_count > 1 && !kind->many_outputs))
		return qp_refuse(op, "it cannot have %d inputs and %d outputs", op->in_count,
		                 op->out_count);
	if (kind->options_type && stored->options_type) {
		if (stored->options_type != kind->options_type)
			return qp_refuse(op, "it has the options of another operator");
		op->options = stored->options;
	}
	op->variant = kind->variant;
	op->custom_options = stored->custom_options;
	if (!bind_inputs(walk, op, kind) || !bind_outputs(walk, op, kind))
		return false;
	op->authority = qp_authority_of(op);

	struct qp_graph *graph = walk->lowering.graph;
	const int earlier_layers = graph->layer_count;
	const bool judged = !follows_refusal(walk, op);
	const bool lowered = call_lowering(op, kind) && check_narrow_results(op);

	if (!judged && !op->refused_type)
		op->refusal = NULL;
	if (graph->layer_count > earlier_layers)
		graph->authorities |= 1U << op->authority;
	return lowered && judged;
}

void qp_lower_operators(struct qp_walk *walk)
{
	const struct qp_tflite *model = walk->model;
	struct qp_arena *memory = &walk->lowering.graph->memory;
	const int count = model->operator_count + model->setup_count;

	walk->needed = find_needed_operators(model, memory);
	walk->refused = qp_allocate(memory, (size_t)count, sizeof(*walk->refused));
	for (int turn = 0; turn < count; turn++) {
		const int i = (model->operator_count + turn) % count;
		const struct qp_operator *stored = &model->operators[i];
		struct qp_op op = {
			.lowering = &walk->lowering,
			.memory = memory,
			.index = i,
			.once = i >= model->operator_count,
			.name = stored->name,
			.in_count = stored->input_count,
			.out_count = stored->output_count,
		};

		if (!walk->needed[i] || lower_operator(walk, &op))
			continue;
		walk->refused[i] = true;
		if (op.refusal)
			qp_blockers_add(&walk->blockers, i, stored->name, op.refusal);
		for (int j = 0; j < stored->output_count; j++)
			walk->states[stored->outputs[j]] = QP_UNKNOWN;
	}
}
