#include "plugin/pack/graph.h"

#include "plugin/pack/model_limits.h"

static const struct {
	const char *name;
	size_t bytes;
} types[] = {
	[QP_INT8] = { "int8", 1 },   [QP_UINT8] = { "uint8", 1 },     [QP_INT32] = { "int32", 4 },
	[QP_INT64] = { "int64", 8 }, [QP_FLOAT32] = { "float32", 4 },
};

const char *qp_type_name(enum qp_type type)
{
	return types[type].name;
}

size_t qp_type_bytes(enum qp_type type)
{
	return types[type].bytes;
}

int32_t qp_tensor_elements(const struct qp_tensor *tensor)
{
	return (int32_t)(tensor->bytes / qp_type_bytes(tensor->type));
}

bool qp_tensor_resize(struct qp_tensor *tensor, int rank, const int64_t *sizes)
{
	int64_t bytes = (int64_t)qp_type_bytes(tensor->type);
	bool empty = false;

	/* The other sizes of an empty tensor obey the limit too, so that no product of them
	 * overflows. */
	for (int axis = 0; axis < rank; axis++) {
		if (sizes[axis] < 0 || sizes[axis] > QP_MAX_TENSOR_BYTES ||
		    bytes * sizes[axis] > QP_MAX_TENSOR_BYTES)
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

const char *qp_shape_text(struct qp_memory *memory, const struct qp_tensor *tensor)
{
	const char *sizes = "";

	for (int axis = 0; axis < tensor->rank; axis++)
		sizes = qp_format(memory, "%s%s%d", sizes, axis ? ", " : "", tensor->shape[axis]);
	return qp_format(memory, "[%s]", sizes);
}

size_t qp_ports_bytes(const struct qp_graph *graph, const struct qp_port *ports, int count)
{
	size_t bytes = 0;

	for (int i = 0; i < count; i++)
		bytes += graph->tensors[ports[i].tensor].bytes;
	return bytes;
}

int qp_layer_input_count(const struct qp_layer *layer)
{
	return layer->inputs[1] == QP_NO_TENSOR ? 1 : 2;
}

struct qp_view qp_dense_box(const int32_t shape[QP_MAX_RANK])
{
	struct qp_view view = { 0 };

	for (int32_t axis = QP_MAX_RANK - 1, stride = 1; axis >= 0; stride *= shape[axis--])
		view.strides[axis] = stride;
	return view;
}

size_t qp_layer_weight_count(const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;

	if (layer->kernel != QP_CONV && layer->kernel != QP_DEPTHWISE &&
	    layer->kernel != QP_FULLY_CONNECTED && layer->kernel != QP_TRANSPOSE_CONV)
		return 0;
	return (size_t)w->out.channels * (size_t)w->y.kernel * (size_t)w->x.kernel *
	       (size_t)(w->in.channels / layer->conv.groups);
}

uint64_t qp_layer_macs(const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;
	const struct qp_extent *places = layer->kernel == QP_TRANSPOSE_CONV ? &w->in : &w->out;
	uint64_t weights = qp_layer_weight_count(layer);

	return weights ? weights * (uint64_t)(w->batch * places->height * places->width) : 0;
}

static double smaller(double a, double b)
{
	return a < b ? a : b;
}

double qp_layer_work(const struct qp_graph *graph, const struct qp_layer *layer)
{
	double in = (double)graph->tensors[layer->inputs[0]].bytes;
	double out = (double)graph->tensors[layer->output].bytes;
	const struct qp_window *w = &layer->conv.window;

	switch (layer->kernel) {
	case QP_AVERAGE_POOL:
	case QP_MAX_POOL:
		w = &layer->pool.window;
		return out * smaller(w->y.kernel, w->in.height) * smaller(w->x.kernel, w->in.width);
	case QP_TRANSPOSE_CONV:
		return out * (1 + (double)w->y.kernel / w->y.stride) *
		       (1 + (double)w->x.kernel / w->x.stride) * w->in.channels;
	default:
		return in + out + (double)qp_layer_macs(layer);
	}
}

void qp_graph_close(struct qp_graph *graph)
{
	struct qp_memory memory = graph ? graph->memory : (struct qp_memory){ 0 };

	qp_memory_release(&memory);
}
