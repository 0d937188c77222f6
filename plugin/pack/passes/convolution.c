/* Brings a convolution of any kind to one of the two that have tuned kernels. */
#include "plugin/pack/passes/convolution.h"

#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/window.h"
#include "plugin/pack/support/model_limits.h"

void qp_lay_flat(struct qp_window *w)
{
	struct qp_axis x = w->x;

	if (w->in.width > 1 || w->out.width > 1 || x.kernel > 1 || x.pad)
		return;
	w->x = w->y;
	w->y = x;
	w->in = (struct qp_extent){ 1, w->in.height, w->in.channels };
	w->out = (struct qp_extent){ 1, w->out.height, w->out.channels };
}

/* The two kinds differ only in the order of their weights, when a group has one input channel. */
static void change_kind(struct qp_graph *graph, struct qp_layer *layer, enum qp_kernel_id kernel)
{
	const struct qp_layer old = *layer;
	const struct qp_window *w = &old.conv.window;
	const int32_t taps = w->y.kernel * w->x.kernel, channels = w->out.channels;
	const bool real = qp_is_real_convolution(layer);
	const size_t bytes = real ? sizeof(float) : 1;
	const uint8_t *from = real ? (const void *)old.real_conv.weights : old.conv.weights;
	void *weights = qp_allocate(&graph->memory, qp_layer_weight_count(layer), bytes);

	layer->kernel = kernel;
	for (int32_t c = 0; c < channels; c++)
		for (int32_t tap = 0; tap < taps; tap++)
			memcpy((uint8_t *)weights + qp_weight_index(layer, c, tap, 0) * bytes,
			       from + qp_weight_index(&old, c, tap, 0) * bytes, bytes);
	if (real)
		layer->real_conv.weights = weights;
	else
		layer->conv.weights = weights;
}

static int add_input_like(struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;

	return qp_graph_add_tensor(graph, graph->tensors[layer->inputs[0]].type, w->batch, w->in);
}

/* With each input channel repeated, a depthwise multiplier is 1. */
static void repeat_channels(struct qp_graph *graph, struct qp_layer *layer)
{
	struct qp_window *w = &layer->conv.window;
	const int32_t shape[QP_MAX_RANK] = {
		1,           w->batch,       w->in.height,
		w->in.width, w->in.channels, w->out.channels / w->in.channels
	};
	const int32_t source[QP_MAX_RANK] = { 1,           w->batch,       w->in.height,
		                              w->in.width, w->in.channels, 1 };

	w->in.channels = layer->conv.groups = w->out.channels;
	struct qp_layer copy =
		qp_graph_copy(graph, layer, layer->inputs[0], add_input_like(graph, layer), shape);

	copy.copy.from = qp_dense_box(source);
	copy.copy.from.strides[QP_MAX_RANK - 1] = 0;
	qp_graph_append(graph, &copy);
	layer->inputs[0] = copy.outputs[0];
}

/* Fills the whole result, and then copies the input into it. */
void qp_append_pad(struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_pad *pad = &layer->pad;
	const int value = qp_graph_add_tensor(graph, graph->tensors[layer->inputs[0]].type, 1,
	                                      (struct qp_extent){ 1, 1, 1 });
	int32_t shape[QP_MAX_RANK];

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		shape[axis] = pad->before[axis] + pad->shape[axis] + pad->after[axis];
	graph->tensors[value].data =
		memset(qp_allocate(&graph->memory, graph->tensors[value].bytes, 1), pad->value,
	               graph->tensors[value].bytes);
	struct qp_layer fill = qp_graph_copy(graph, layer, value, layer->outputs[0], shape);
	struct qp_layer copy =
		qp_graph_copy(graph, layer, layer->inputs[0], layer->outputs[0], pad->shape);

	fill.operator_name = copy.operator_name = "PAD";
	fill.copy.from = (struct qp_view){ 0 };
	copy.copy.to = fill.copy.to;
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		copy.copy.to.offset += pad->before[axis] * copy.copy.to.strides[axis];
	qp_graph_append(graph, &fill);
	qp_graph_append(graph, &copy);
}

/* A border surrounds one picture, so a batch gets its padding as a tensor. */
static void pad_batch(struct qp_graph *graph, struct qp_layer *layer)
{
	struct qp_window *w = &layer->conv.window;
	struct qp_layer pad = {
		.kernel = QP_PAD,
		.operator_index = layer->operator_index,
		.pad = { .shape = { 1, 1, w->batch, w->in.height, w->in.width, w->in.channels },
		         .before = { 0, 0, 0, qp_pad_before(w->y), qp_pad_before(w->x) },
		         .after = { 0, 0, 0, qp_pad_after(w->y, w->in.height, w->out.height),
		                    qp_pad_after(w->x, w->in.width, w->out.width) },
		         .value = qp_padding_byte(layer) },
	};

	w->in.height += pad.pad.before[3] + pad.pad.after[3];
	w->in.width += pad.pad.before[4] + pad.pad.after[4];
	w->y.pad -= pad.pad.before[3];
	w->x.pad -= pad.pad.before[4];
	qp_layer_connect(&pad, layer->inputs[0], add_input_like(graph, layer));
	layer->inputs[0] = pad.outputs[0];
	qp_append_pad(graph, &pad);
}

void qp_append_convolution(struct qp_graph *graph, struct qp_layer layer)
{
	struct qp_window *w = &layer.conv.window;
	const bool real = qp_is_real_convolution(&layer);
	double repeated =
		(double)graph->tensors[layer.inputs[0]].bytes / w->in.channels * w->out.channels;
	bool depthwise = layer.conv.groups > 1 && layer.conv.groups == w->in.channels &&
	                 repeated <= QP_MAX_MODEL_TENSOR_BYTES;
	enum qp_kernel_id kernel = depthwise ? QP_DEPTHWISE : QP_CONV;

	if (real)
		kernel = depthwise ? QP_REAL_DEPTHWISE : QP_REAL_CONV;
	qp_lay_flat(w);
	if (layer.kernel != kernel)
		change_kind(graph, &layer, kernel);
	if (depthwise && w->out.channels > w->in.channels)
		repeat_channels(graph, &layer);
	if (w->batch > 1 && qp_window_pads(w) && qp_suits_border(&layer) &&
	    qp_padding_adds_nothing(&layer))
		pad_batch(graph, &layer);
	qp_graph_append(graph, &layer);
}
