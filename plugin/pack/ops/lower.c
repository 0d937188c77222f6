#include "plugin/pack/ops/lower.h"

#include <math.h>
#include <qplug/abi.h>
#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/ops/blockers.h"
#include "plugin/pack/ops/chains.h"
#include "plugin/pack/ops/cut.h"
#include "plugin/pack/ops/legacy.h"
#include "plugin/pack/ops/table.h"
#include "plugin/pack/support/model_limits.h"

enum state {
	UNWRITTEN,
	WRITTEN,
	/* The result of an operator that was refused: what depends on its value cannot be judged.
	 */
	UNKNOWN,
};

struct model_walk {
	const struct qp_tflite *model;
	struct qp_lowering lowering;
	struct qp_blockers blockers;
	struct qp_problems *problems;
	/* One for each of the model's tensors. */
	enum state *states;
	/* One for each of its operators. */
	const bool *needed;
	bool *refused;
};

/* Lowerings hold pointers to tensors, so there is room for all that they can add from the start. */
static size_t count_room(const struct qp_tflite *model)
{
	size_t room = (size_t)model->tensor_count + (size_t)model->input_count +
	              2 * (size_t)model->output_count;
	bool unrolls = false;

	for (int i = 0; i < model->operator_count + model->setup_count; i++) {
		room += 2 * QP_MAX_RANK + 2 * (size_t)model->operators[i].input_count;
		unrolls |= qp_operator_is(&model->operators[i], "UNIDIRECTIONAL_SEQUENCE_LSTM");
	}
	/* A time step adds its gates, its hidden state and its cell. */
	return room + (unrolls ? 3 * QP_MAX_TIME_STEPS : 0);
}

static void copy_tensors(struct model_walk *walk)
{
	const struct qp_tflite *model = walk->model;
	struct qp_graph *graph = walk->lowering.graph;
	size_t count = (size_t)model->tensor_count, room = count_room(model);

	walk->lowering.room = (int)room;
	graph->tensor_count = model->tensor_count;
	graph->model_tensor_count = model->tensor_count - model->setup_tensor_count;
	graph->tensors = memcpy(qp_allocate(&graph->memory, room, sizeof(*model->tensors)),
	                        model->tensors, count * sizeof(*model->tensors));
	walk->lowering.details = memcpy(qp_allocate(&graph->memory, room, sizeof(*model->details)),
	                                model->details, count * sizeof(*model->details));
	walk->states = qp_allocate(&graph->memory, count, sizeof(*walk->states));

	/* Data stored for a tensor that gets written is only a placeholder. */
	for (int i = 0; i < model->input_count; i++)
		graph->tensors[model->inputs[i].tensor].data = NULL;
	for (int i = 0; i < model->operator_count + model->setup_count; i++)
		for (int j = 0; j < model->operators[i].output_count; j++)
			graph->tensors[model->operators[i].outputs[j]].data = NULL;
	for (size_t i = 0; i < count; i++)
		walk->states[i] =
			graph->tensors[i].data || model->details[i].variable ? WRITTEN : UNWRITTEN;
}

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

static bool check_tensor(struct qp_op *op, const struct qp_tensor *tensor, bool may_be_state)
{
	const struct qp_tensor_details *details = qp_op_details(op, tensor);

	if (details->stored_type == QP_STORED_RESOURCE && may_be_state)
		return true;
	if (details->variable && !may_be_state)
		return qp_refuse(op, "tensor '%s' is a variable, which only LSTM and SVDF can use",
		                 tensor->name);
	if (!details->known_type)
		return qp_refuse_type(op, tensor);
	return !details->flaw || qp_refuse(op, "tensor '%s' %s", tensor->name, details->flaw);
}

static bool bind_inputs(struct model_walk *walk, struct qp_op *op,
                        const struct qp_operator_kind *kind)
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
		if (!check_tensor(op, tensor, i < QP_FIXED_INPUTS && kind->state_inputs >> i & 1))
			return false;
		if (qp_op_details(op, tensor)->stored_type == QP_STORED_RESOURCE) {
			op->folds = false;
			continue;
		}
		/* An empty tensor needs no data, but once read it must stay empty. */
		if (walk->states[indices[i]] == UNWRITTEN && !tensor->bytes)
			walk->states[indices[i]] = WRITTEN;
		if (walk->states[indices[i]] == UNWRITTEN)
			return qp_refuse(op,
			                 "it reads tensor '%s', which has no data and which no "
			                 "earlier operator writes",
			                 tensor->name);
		op->folds &= tensor->data || !tensor->bytes;
	}
	return true;
}

static bool bind_outputs(struct model_walk *walk, struct qp_op *op,
                         const struct qp_operator_kind *kind)
{
	const int *indices = walk->model->operators[op->index].outputs;

	op->out = qp_allocate(op->memory, (size_t)op->out_count, sizeof(struct qp_tensor *));
	for (int i = 0; i < op->out_count; i++) {
		op->out[i] = &walk->lowering.graph->tensors[indices[i]];
		if (!check_tensor(op, op->out[i], kind->state_inputs && !op->in_count))
			return false;
		if (walk->states[indices[i]] != UNWRITTEN)
			return qp_refuse(op, "it writes tensor '%s', which already has a value",
			                 op->out[i]->name);
		walk->states[indices[i]] = WRITTEN;
	}
	return true;
}

/* Whether an input's shape, or its value as an integer operand, is lost to an earlier refusal. */
static bool follows_refusal(const struct model_walk *walk, const struct qp_op *op)
{
	const int *indices = walk->model->operators[op->index].inputs;

	for (int i = 0; i < op->in_count; i++) {
		if (!op->in[i] || walk->states[indices[i]] != UNKNOWN)
			continue;
		const struct qp_tensor_details *details = qp_op_details(op, op->in[i]);
		if (op->in[i]->type == QPLUG_INT32 || op->in[i]->type == QPLUG_INT64 ||
		    details->open_rank || details->open_axes > 1)
			return true;
	}
	return false;
}

static bool reads_legacy(const struct qp_op *op)
{
	for (int i = 0; i < op->in_count; i++)
		if (op->in[i] && qp_op_is_legacy(op, op->in[i]))
			return true;
	return false;
}

static bool call_lowering(struct qp_op *op, const struct qp_operator_kind *kind)
{
	if (kind->on_numbers && !qp_is_quantized(op->in[0]))
		return kind->on_numbers(op);
	return kind->lower ? kind->lower(op) : qp_refuse_type(op, op->in[0]);
}

/* An operator whose shapes are lost to an earlier refusal fails, but is refused only for a type. */
static bool lower_operator(struct model_walk *walk, struct qp_op *op)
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
	op->authority = kind->litert_only || reads_legacy(op) ? QP_BY_LITERT : QP_BY_TFLITE_MICRO;

	const bool judged = !follows_refusal(walk, op), lowered = call_lowering(op, kind);

	if (!judged && !op->refused_type)
		op->refusal = NULL;
	if (lowered && !op->folds)
		walk->lowering.graph->authorities |= 1U << op->authority;
	return lowered && judged;
}

static void lower_operators(struct model_walk *walk)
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
			walk->states[stored->outputs[j]] = UNKNOWN;
	}
}

/* A port's size must be known, and its quantization is handed on to the plugin's users. */
static bool check_port(struct qp_op *op, const struct qp_tensor *tensor)
{
	if (!check_tensor(op, tensor, false) || !qp_op_rank(op, tensor, -1))
		return false;
	if (tensor->type == QPLUG_FLOAT32 || tensor->type == QPLUG_BOOL ||
	    !qp_op_details(op, tensor)->scales.count)
		return true;
	if (qp_is_quantized(tensor))
		return qp_op_quantized(op, tensor, tensor->type);
	return (tensor->scale >= 0 && isfinite(tensor->scale)) ||
	       qp_refuse(op, "it has the scale %g", (double)tensor->scale);
}

static void check_ports(struct model_walk *walk, const struct qp_port *ports, int count,
                        const char *side)
{
	struct qp_graph *graph = walk->lowering.graph;
	struct qp_op op = { .lowering = &walk->lowering, .memory = &graph->memory };

	for (int i = 0; i < count; i++) {
		if (walk->states[ports[i].tensor] == UNWRITTEN)
			qp_problem(walk->problems, "%s '%s': no operator writes it", side,
			           ports[i].name);
		else if (!check_port(&op, &graph->tensors[ports[i].tensor]))
			qp_problem(walk->problems, "%s '%s': %s", side, ports[i].name, op.refusal);
	}
}

static void start_inputs(struct model_walk *walk)
{
	for (int i = 0; i < walk->model->input_count; i++) {
		const struct qp_port *port = &walk->model->inputs[i];
		const struct qp_tensor *tensor = &walk->model->tensors[port->tensor];

		if (walk->states[port->tensor] != UNWRITTEN)
			qp_problem(walk->problems, "input '%s' is listed twice", port->name);
		walk->states[port->tensor] = WRITTEN;
		for (int axis = 1; axis < tensor->rank; axis++) {
			if (walk->model->details[port->tensor].open_axes >> axis & 1 &&
			    tensor->shape[axis] == 1) {
				qp_problem(walk->problems,
				           "input '%s' leaves the size of axis %d open; give its "
				           "whole shape with --shape, as in --shape %s1x96x96x3",
				           port->name, axis,
				           walk->model->input_count > 1 ? "NAME=" : "");
				walk->states[port->tensor] = UNKNOWN;
				break;
			}
		}
	}
}

/* An output that is a constant, or shares its bytes with another port, gets a copy of its own. */
static void separate_outputs(struct model_walk *walk)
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

/* Layers may share one buffer of the file, so its size bounds neither of these. */
static void check_totals(const struct qp_graph *graph, struct qp_problems *problems)
{
	double weights = 0, work = qp_graph_work(graph);

	for (int i = 0; i < graph->layer_count; i++)
		weights += (double)qp_layer_weight_count(&graph->layers[i]);
	if (weights > QP_MAX_MODEL_BYTES)
		qp_problem(problems, "the layers have %.0f weights, and the limit is %d", weights,
		           QP_MAX_MODEL_BYTES);
	if (work > QP_MAX_WORK)
		qp_problem(problems, "one inference takes %.3g operations, and the limit is %.3g",
		           work, QP_MAX_WORK);
}

static bool record_packing(struct model_walk *walk)
{
	const struct qp_tflite *model = walk->model;
	struct qp_graph *graph = walk->lowering.graph;
	const char *arithmetic =
		model->packing.arithmetic ? model->packing.arithmetic : QP_OLDER_ARITHMETIC;

	graph->packing = model->packing;
	graph->packing.arithmetic = arithmetic;
	if (model->signature_count > 1)
		graph->signature_note = qp_format(
			&graph->memory,
			"of its signatures (%s), %s is packed; --signature chooses another",
			qp_tflite_signature_names(model, &graph->memory),
			model->packing.signature ? model->packing.signature : "none");
	walk->lowering.newer_arithmetic = strcmp(arithmetic, QP_NEWER_ARITHMETIC) == 0;
	return walk->lowering.newer_arithmetic || strcmp(arithmetic, QP_OLDER_ARITHMETIC) == 0 ||
	       qp_problem(walk->problems,
	                  "the arithmetic '%s' is unknown; there are " QP_OLDER_ARITHMETIC
	                  " and " QP_NEWER_ARITHMETIC,
	                  arithmetic);
}

bool qp_lower(const struct qp_tflite *model, struct qp_graph *graph, struct qp_problems *problems)
{
	struct model_walk walk = {
		.model = model,
		.lowering = { .graph = graph, .scheme = qp_tflite_scheme(model) },
		.blockers = { .memory = &graph->memory },
		.problems = problems,
	};
	int earlier_problems = problems->count;

	graph->file = model->file.bytes;
	graph->file_bytes = model->file.size;
	graph->metadata = model->metadata;
	graph->metadata_count = model->metadata_count;
	graph->subgraph_index = model->subgraph_index;
	graph->inputs = qp_duplicate(&graph->memory, model->inputs,
	                             (size_t)model->input_count * sizeof(*model->inputs));
	graph->input_count = model->input_count;
	graph->outputs = qp_duplicate(&graph->memory, model->outputs,
	                              (size_t)model->output_count * sizeof(*model->outputs));
	graph->output_count = model->output_count;
	copy_tensors(&walk);
	if (!record_packing(&walk))
		return false;
	if (!model->input_count || !model->output_count)
		return qp_problem(problems, "the model needs at least one input and one output");
	/* One binding is the scratch. */
	if (model->input_count + model->output_count >= QPLUG_ABI_MAX_BINDINGS)
		return qp_problem(problems, "the model has %d inputs and outputs; the limit is %d",
		                  model->input_count + model->output_count,
		                  QPLUG_ABI_MAX_BINDINGS - 1);

	qp_legacy_convert_tensors(model, &walk.lowering);
	start_inputs(&walk);
	lower_operators(&walk);
	/* Options are read only now. */
	if (model->file.damaged)
		return qp_problem(problems, QP_DAMAGED_MODEL);
	const bool only_operators = problems->count == earlier_problems;

	qp_blockers_report(&walk.blockers, problems);
	if (walk.blockers.count && only_operators)
		qp_suggest_cut(model, graph, walk.needed, walk.refused, problems);
	/* A port's fault is nearly always that of an operator next to it, and one line is enough.
	 */
	if (problems->count == earlier_problems) {
		check_ports(&walk, graph->inputs, graph->input_count, "input");
		check_ports(&walk, graph->outputs, graph->output_count, "output");
	}
	if (problems->count > earlier_problems)
		return false;
	qp_tabulate_chains(graph);
	qp_legacy_restore_ports(&(struct qp_op){ .lowering = &walk.lowering,
	                                         .memory = &graph->memory,
	                                         .index = model->operator_count,
	                                         .name = "QUANTIZE" });
	separate_outputs(&walk);
	qp_graph_drop_dead_layers(graph);
	check_totals(graph, problems);
	graph->warm_up_samples = qp_graph_warm_up(graph);
	return problems->count == earlier_problems;
}

/* Takes over the memory that holds the model, which may be NULL. */
static struct qp_graph *adopt(const struct qp_tflite *model, struct qp_arena memory,
                              struct qp_problems *problems)
{
	struct qp_graph *graph = qp_allocate(&memory, 1, sizeof(*graph));

	graph->memory = memory;
	if (model && qp_lower(model, graph, problems))
		return graph;
	qp_graph_close(graph);
	return NULL;
}

struct qp_graph *qp_graph_open(const char *path, struct qplug_packing packing,
                               struct qp_problems *problems)
{
	struct qp_arena memory = { 0 };
	const struct qp_tflite *model = qp_tflite_open(path, packing, &memory, problems);

	return adopt(model, memory, problems);
}

struct qp_graph *qp_graph_read(const void *bytes, size_t size, struct qp_problems *problems)
{
	struct qp_arena memory = { 0 };
	const struct qp_tflite *model =
		qp_tflite_read(bytes, size, (struct qplug_packing){ 0 }, &memory, problems);

	return adopt(model, memory, problems);
}
