#include "plugin/pack/graph/edit.h"

struct qp_graph *qp_graph_clone(const struct qp_graph *graph)
{
	struct qp_arena memory = { 0 };
	struct qp_graph *clone = qp_duplicate(&memory, graph, sizeof(*graph));

	clone->memory = memory;
	clone->tensors = NULL;
	for (int i = 0; i < graph->tensor_count; i++) {
		clone->tensors =
			qp_grow(&clone->memory, clone->tensors, i, sizeof(*clone->tensors));
		clone->tensors[i] = graph->tensors[i];
	}
	clone->layers = NULL;
	clone->layer_count = 0;
	for (int i = 0; i < graph->layer_count; i++)
		qp_graph_append(clone, &graph->layers[i]);
	return clone;
}

int qp_graph_add_tensor(struct qp_graph *graph, enum qplug_type type, int32_t batch,
                        struct qp_extent extent)
{
	int index = graph->tensor_count++;

	graph->tensors = qp_grow(&graph->memory, graph->tensors, index, sizeof(*graph->tensors));
	graph->tensors[index] = (struct qp_tensor){
		.name = "",
		.type = type,
		.rank = 4,
		.shape = { batch, extent.height, extent.width, extent.channels },
		.bytes = qplug_type_bytes(type) * batch * extent.height * extent.width *
		         extent.channels,
		.storage = index,
	};
	return index;
}

struct qp_layer *qp_graph_take_layers(struct qp_graph *graph, int *count)
{
	struct qp_layer *layers = graph->layers;

	*count = graph->layer_count;
	graph->layers = NULL;
	graph->layer_count = 0;
	return layers;
}

void qp_graph_append(struct qp_graph *graph, const struct qp_layer *layer)
{
	graph->layers = qp_grow(&graph->memory, graph->layers, graph->layer_count, sizeof(*layer));
	graph->layers[graph->layer_count++] = *layer;
}

struct qp_layer qp_graph_copy(const struct qp_graph *graph, const struct qp_layer *owner, int input,
                              int output, const int32_t shape[QP_MAX_RANK])
{
	struct qp_layer layer = {
		.kernel = QP_COPY,
		.operator_index = owner->operator_index,
		.operator_name = "COPY",
		.copy = { .element_bytes = (int32_t)qplug_type_bytes(graph->tensors[input].type),
		          .from = qp_dense_box(shape),
		          .to = qp_dense_box(shape) },
	};

	qp_layer_connect(&layer, input, output);
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		layer.copy.shape[axis] = shape[axis];
	return layer;
}

struct qp_use *qp_graph_uses(struct qp_graph *graph)
{
	struct qp_use *uses = qp_allocate(&graph->memory, graph->tensor_count, sizeof(*uses));

	for (int i = 0; i < graph->tensor_count; i++)
		uses[i] = (struct qp_use){ .writer = -1, .reader = -1, .binding = -1 };
	for (int i = 0; i < graph->input_count; i++)
		uses[graph->tensors[graph->inputs[i].tensor].storage].binding = i;
	for (int i = 0; i < graph->output_count; i++)
		uses[graph->tensors[graph->outputs[i].tensor].storage].binding =
			graph->input_count + i;
	for (int i = 0; i < graph->layer_count; i++) {
		const struct qp_layer *layer = &graph->layers[i];

		for (int j = 0; j < layer->output_count; j++) {
			uses[layer->outputs[j]].writer = i;
			uses[layer->outputs[j]].writer_count++;
		}
		for (int j = 0; j < layer->input_count; j++) {
			uses[layer->inputs[j]].reader = i;
			uses[layer->inputs[j]].reader_count++;
		}
	}
	return uses;
}

void qp_graph_drop_dead_layers(struct qp_graph *graph)
{
	bool *read = qp_allocate(&graph->memory, graph->tensor_count, sizeof(*read));
	bool *live = qp_allocate(&graph->memory, graph->layer_count, sizeof(*live));
	int count;
	const struct qp_layer *layers = qp_graph_take_layers(graph, &count);

	for (int i = 0; i < graph->output_count; i++)
		read[graph->tensors[graph->outputs[i].tensor].storage] = true;
	for (int i = count - 1; i >= 0; i--) {
		live[i] = qp_layer_writes_state(graph, &layers[i]);
		for (int j = 0; j < layers[i].output_count; j++)
			live[i] |= read[layers[i].outputs[j]];
		for (int j = 0; j < layers[i].input_count; j++)
			read[layers[i].inputs[j]] |= live[i];
	}
	for (int i = 0; i < count; i++)
		if (live[i])
			qp_graph_append(graph, &layers[i]);
}
