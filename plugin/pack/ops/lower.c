#include "plugin/pack/ops/lower.h"

#include <qplug/abi.h>
#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/ops/legacy.h"
#include "plugin/pack/ops/model/chains.h"
#include "plugin/pack/ops/model/cut.h"
#include "plugin/pack/ops/model/walk.h"
#include "plugin/pack/support/model_limits.h"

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

static void copy_tensors(struct qp_walk *walk)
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
	walk->lowering.widened = qp_allocate(&graph->memory, room, sizeof(const float *));
	walk->states = qp_allocate(&graph->memory, count, sizeof(*walk->states));

	/* Data stored for a tensor that gets written is only a placeholder. */
	for (int i = 0; i < model->input_count; i++)
		graph->tensors[model->inputs[i].tensor].data = NULL;
	for (int i = 0; i < model->operator_count + model->setup_count; i++)
		for (int j = 0; j < model->operators[i].output_count; j++)
			graph->tensors[model->operators[i].outputs[j]].data = NULL;
	for (size_t i = 0; i < count; i++)
		walk->states[i] = graph->tensors[i].data || model->details[i].variable
		                          ? QP_WRITTEN
		                          : QP_UNWRITTEN;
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

static bool record_packing(struct qp_walk *walk)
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
	struct qp_walk walk = {
		.model = model,
		.lowering = { .graph = graph },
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
	qp_start_inputs(&walk);
	qp_lower_operators(&walk);
	/* Options are read only now. */
	if (model->file.damaged)
		return qp_problem(problems, QP_DAMAGED_MODEL);
	const bool only_operators = problems->count == earlier_problems;

	qp_blockers_report(&walk.blockers, problems);
	if (walk.blockers.count && only_operators)
		qp_suggest_cut(model, graph, walk.needed, walk.refused, problems);
	/* A port's fault is nearly always that of an operator next to it: one line is enough. */
	if (problems->count == earlier_problems)
		qp_check_ports(&walk);
	if (problems->count > earlier_problems)
		return false;
	qp_tabulate_chains(graph);
	qp_legacy_restore_ports(&(struct qp_op){ .lowering = &walk.lowering,
	                                         .memory = &graph->memory,
	                                         .index = model->operator_count,
	                                         .name = "QUANTIZE" });
	qp_separate_outputs(&walk);
	qp_graph_drop_dead_layers(graph);
	check_totals(graph, problems);
	graph->warm_up_samples = qp_graph_warm_up(graph);
	return problems->count == earlier_problems;
}
