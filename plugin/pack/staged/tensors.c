#include "plugin/pack/staged/tensors.h"

#include <math.h>

#include "plugin/pack/program/describe.h"
#include "plugin/pack/tflite/tflite.h"

#define SCALE_TOLERANCE 0.02

struct tensor_list {
	const struct qp_graph *graph;
	/* Layers do not say which operators were reshapes, or became one table. The file does. */
	const struct qp_tflite *model;
	/* For each tensor: whether the plugin's results depend on it, and whether it is listed. */
	bool *live, *listed;
	const int *indices;
	struct qplug_model_tensor *items;
	size_t count;
	struct qp_arena *memory;
};

const int *qp_staged_indices(const struct qp_graph *graph, struct qp_arena *memory)
{
	int *indices = qp_allocate(memory, (size_t)graph->tensor_count, sizeof(*indices));

	for (int i = 0; i < graph->tensor_count; i++)
		indices[i] = i < graph->model_tensor_count ? i : QP_NO_TENSOR;
	for (int i = 0; i < graph->model_tensor_count; i++) {
		const struct qp_tensor *tensor = &graph->tensors[i],
				       *owner = &graph->tensors[tensor->storage];

		if (indices[tensor->storage] == QP_NO_TENSOR && !owner->is_state && !owner->data &&
		    owner->type == tensor->type && owner->bytes == tensor->bytes)
			indices[tensor->storage] = i;
	}
	return indices;
}

static void find_live(struct tensor_list *list)
{
	const struct qp_graph *graph = list->graph;

	for (int i = 0; i < graph->layer_count; i++)
		for (int j = 0; j < graph->layers[i].output_count; j++)
			list->live[graph->layers[i].outputs[j]] = true;
	for (int i = 0; i < graph->input_count; i++)
		list->live[graph->inputs[i].tensor] = true;
	for (int i = 0; i < graph->model_tensor_count; i++)
		list->live[i] |= list->live[graph->tensors[i].storage];
	for (int i = list->model->operator_count; i-- > 0;) {
		const struct qp_operator *stored = &list->model->operators[i];
		bool needed = false;

		for (int j = 0; j < stored->output_count; j++)
			needed |= list->live[stored->outputs[j]];
		for (int j = 0; needed && j < stored->input_count; j++)
			if (stored->inputs[j] != QP_NO_TENSOR)
				list->live[stored->inputs[j]] = true;
	}
}

static bool is_computed(const struct tensor_list *list, int index)
{
	const struct qp_tensor *tensor = &list->graph->tensors[index];

	return list->live[index] && !tensor->data && tensor->bytes &&
	       list->model->details[index].known_type &&
	       list->model->details[index].stored_type != QP_STORED_RESOURCE;
}

static void add(struct tensor_list *list, int index, struct qplug_model_tensor item)
{
	const struct qp_tensor tensor =
		qp_stored_tensor(&list->graph->tensors[index], &list->model->details[index]);
	const int holder = list->indices[tensor.storage];

	item.tensor = qp_describe_tensor(&tensor, tensor.name);
	item.index = index;
	item.storage = holder != QP_NO_TENSOR && list->listed[holder] ? holder : -1;
	list->items[list->count++] = item;
	list->listed[index] = true;
}

/* Kernels ignore a bias's scale, so a scale that changed after conversion spoils the bias too. */
static float find_bias_misfit(const struct qp_tflite *model, const struct qp_operator *stored)
{
	const int *in = stored->inputs;
	float misfit = 0;

	if (!(qp_operator_is(stored, "CONV_2D") || qp_operator_is(stored, "DEPTHWISE_CONV_2D") ||
	      qp_operator_is(stored, "FULLY_CONNECTED")) ||
	    stored->input_count < 3 || in[0] == QP_NO_TENSOR || in[1] == QP_NO_TENSOR ||
	    in[2] == QP_NO_TENSOR)
		return 0;

	const struct qp_vector weights = model->details[in[1]].scales,
			       bias = model->details[in[2]].scales;

	for (size_t c = 0; weights.count == bias.count && c < bias.count; c++) {
		misfit = qp_vector_float(bias, c) /
		         (model->tensors[in[0]].scale * qp_vector_float(weights, c));
		if (!isnormal(misfit) || fabsf(misfit - 1) <= SCALE_TOLERANCE)
			return 0;
	}
	return misfit;
}

static void add_results(struct tensor_list *list, int operator_index)
{
	const struct qp_operator *stored = &list->model->operators[operator_index];
	int32_t *reads = qp_allocate(list->memory, (size_t)stored->input_count, sizeof(*reads));
	struct qplug_model_tensor item = { .operator_index = operator_index,
		                           .kind = qp_format(list->memory, "%s", stored->name),
		                           .reads = reads,
		                           .bias_misfit = find_bias_misfit(list->model, stored) };

	for (int i = 0; i < stored->input_count; i++)
		if (stored->inputs[i] != QP_NO_TENSOR && list->listed[stored->inputs[i]])
			reads[item.read_count++] = stored->inputs[i];
	for (int i = 0; i < stored->output_count; i++)
		if (is_computed(list, stored->outputs[i]) && !list->listed[stored->outputs[i]])
			add(list, stored->outputs[i], item);
}

void qp_staged_list_tensors(const struct qp_graph *graph, struct qplug_model_info *info,
                            struct qp_arena *memory)
{
	struct qp_problems problems = { 0 };
	struct tensor_list list = {
		.graph = graph,
		.model = qp_tflite_read(graph->file, graph->file_bytes, graph->packing,
		                        &problems.memory, &problems),
		.live = qp_allocate(memory, (size_t)graph->tensor_count, sizeof(bool)),
		.listed = qp_allocate(memory, (size_t)graph->tensor_count, sizeof(bool)),
		.items = qp_allocate(memory, (size_t)graph->tensor_count, sizeof(*list.items)),
		.indices = qp_staged_indices(graph, memory),
		.memory = memory,
	};

	/* A graph that was not read from a file has no tensors of the model's. */
	if (list.model) {
		find_live(&list);
		for (int i = 0; i < list.model->input_count; i++)
			add(&list, list.model->inputs[i].tensor,
			    (struct qplug_model_tensor){ .operator_index = -1, .kind = "INPUT" });
		for (int i = 0; i < list.model->operator_count; i++)
			add_results(&list, i);
		info->tensors = list.items;
		info->tensor_count = list.count;
	}
	qp_problems_release(&problems);
}
