#include "plugin/pack/graph/graph.h"

#include <math.h>

#include "plugin/pack/support/model_limits.h"

#define SAME_NUMBER(name) ((int)QP_##name == (int)QPLUG_##name)

enum qp_type qp_tensor_type(const struct qp_tensor *tensor)
{
	_Static_assert(SAME_NUMBER(INT8) && SAME_NUMBER(UINT8) && SAME_NUMBER(INT16) &&
	                       SAME_NUMBER(INT32) && SAME_NUMBER(INT64) && SAME_NUMBER(FLOAT32) &&
	                       SAME_NUMBER(BOOL),
	               "enum qp_type must follow enum qplug_type");
	return (enum qp_type)tensor->type;
}

int32_t qp_tensor_elements(const struct qp_tensor *tensor)
{
	return (int32_t)(tensor->bytes / qplug_type_bytes(tensor->type));
}

bool qp_tensor_resize(struct qp_tensor *tensor, int rank, const int64_t *sizes)
{
	int64_t bytes = (int64_t)qplug_type_bytes(tensor->type);
	bool empty = false;

	/* An empty tensor's other sizes obey the limit too, so no product of them overflows. */
	for (int axis = 0; axis < rank; axis++) {
		if (sizes[axis] < 0 || sizes[axis] > QP_MAX_MODEL_TENSOR_BYTES ||
		    bytes * sizes[axis] > QP_MAX_MODEL_TENSOR_BYTES)
			return false;
		empty |= !sizes[axis];
		bytes *= sizes[axis] ? sizes[axis] : 1;
	}
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		tensor->shape[axis] = axis < rank ? (int32_t)sizes[axis] : 0;
	tensor->rank = rank;
	tensor->bytes = empty ? 0 : (size_t)bytes;
	return true;
}

const char *qp_shape_text(struct qp_arena *memory, const struct qp_tensor *tensor)
{
	const char *sizes = "";

	for (int axis = 0; axis < tensor->rank; axis++)
		sizes = qp_format(memory, "%s%s%d", sizes, axis ? ", " : "", tensor->shape[axis]);
	return qp_format(memory, "[%s]", sizes);
}

static size_t ports_bytes(const struct qp_graph *graph, const struct qp_port *ports, int count)
{
	size_t bytes = 0;

	for (int i = 0; i < count; i++)
		bytes += graph->tensors[ports[i].tensor].bytes;
	return bytes;
}

size_t qp_graph_input_bytes(const struct qp_graph *graph)
{
	return ports_bytes(graph, graph->inputs, graph->input_count);
}

size_t qp_graph_output_bytes(const struct qp_graph *graph)
{
	return ports_bytes(graph, graph->outputs, graph->output_count);
}

struct qp_view qp_dense_box(const int32_t shape[QP_MAX_RANK])
{
	struct qp_view view = { 0 };

	for (int32_t axis = QP_MAX_RANK - 1, stride = 1; axis >= 0; stride *= shape[axis--])
		view.strides[axis] = stride;
	return view;
}

double qp_layer_work(const struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_cost cost = qp_layer_kernel(layer)->cost(layer);
	double in = 0, out = 0;

	for (int i = 0; i < layer->input_count; i++)
		in = fmax(in, qp_tensor_elements(&graph->tensors[layer->inputs[i]]));
	for (int i = 0; i < layer->output_count; i++)
		out += qp_tensor_elements(&graph->tensors[layer->outputs[i]]);
	return cost.operations_per_output ? out * cost.operations_per_output
	                                  : in + out + (double)cost.macs;
}

double qp_graph_work(const struct qp_graph *graph)
{
	double work = 0;

	for (int i = 0; i < graph->layer_count; i++)
		work += qp_layer_work(graph, &graph->layers[i]);
	return work;
}

bool qp_layer_writes_state(const struct qp_graph *graph, const struct qp_layer *layer)
{
	for (int i = 0; i < layer->output_count; i++)
		if (graph->tensors[layer->outputs[i]].is_state)
			return true;
	return false;
}

bool qp_layer_has_type(const struct qp_graph *graph, const struct qp_layer *layer,
                       enum qplug_type type)
{
	bool all = true;

	for (int i = 0; i < layer->input_count; i++)
		all &= graph->tensors[layer->inputs[i]].type == type;
	for (int i = 0; i < layer->output_count; i++)
		all &= graph->tensors[layer->outputs[i]].type == type;
	return all;
}

const char *qp_graph_signature_note(const struct qp_graph *graph)
{
	return graph->signature_note;
}

void qp_graph_close(struct qp_graph *graph)
{
	struct qp_arena memory = graph ? graph->memory : (struct qp_arena){ 0 };

	qp_arena_free(&memory);
}
