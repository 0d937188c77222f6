/* Expresses the rarer layers through the few that have tuned kernels. */
#include <string.h>

#include "plugin/pack/fused/rewrite.h"
#include "plugin/pack/model_limits.h"

/* With fewer values side by side, moving them one by one costs less than a nearly empty vector. */
#define MIN_MEAN_RUN 4

/* Kernels run along the width, so a picture one pixel wide is better seen as one row. */
static void lay_flat(struct qp_window *w)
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
static void change_kind(struct qp_graph *graph, struct qp_layer *layer, enum qp_kernel kernel)
{
	const struct qp_window *w = &layer->conv.window;
	int32_t taps = w->y.kernel * w->x.kernel, channels = w->out.channels;
	int8_t *weights = qp_allocate(&graph->memory, taps, channels);

	for (int32_t c = 0; c < channels; c++)
		for (int32_t tap = 0; tap < taps; tap++)
			weights[kernel == QP_CONV ? c * taps + tap : tap * channels + c] =
				qp_conv_weight(layer, c, tap, 0);
	layer->conv.weights = weights;
	layer->kernel = kernel;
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
	struct qp_layer copy = qp_graph_copy(layer, layer->inputs[0],
	                                     qp_graph_add_tensor(graph, w->batch, w->in), shape);

	copy.copy.from = qp_dense_box(source);
	copy.copy.from.strides[QP_MAX_RANK - 1] = 0;
	qp_graph_append(graph, &copy);
	layer->inputs[0] = copy.output;
}

/* Fills the whole result, and then copies the input into it. */
static void append_pad(struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_pad *pad = &layer->pad;
	const int value = qp_graph_add_tensor(graph, 1, (struct qp_extent){ 1, 1, 1 });
	int32_t shape[QP_MAX_RANK];

	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		shape[axis] = pad->before[axis] + pad->shape[axis] + pad->after[axis];
	graph->tensors[value].data =
		qp_duplicate(&graph->memory, &(uint8_t){ (uint8_t)pad->value }, 1);
	struct qp_layer fill = qp_graph_copy(layer, value, layer->output, shape);
	struct qp_layer copy = qp_graph_copy(layer, layer->inputs[0], layer->output, pad->shape);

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
		.inputs = { layer->inputs[0], QP_NO_TENSOR },
		.pad = { .shape = { 1, 1, w->batch, w->in.height, w->in.width, w->in.channels },
		         .before = { 0, 0, 0, qp_pad_before(w->y), qp_pad_before(w->x) },
		         .after = { 0, 0, 0, qp_pad_after(w->y, w->in.height, w->out.height),
		                    qp_pad_after(w->x, w->in.width, w->out.width) },
		         .value = layer->conv.in_zero },
	};

	w->in.height += pad.pad.before[3] + pad.pad.after[3];
	w->in.width += pad.pad.before[4] + pad.pad.after[4];
	w->y.pad -= pad.pad.before[3];
	w->x.pad -= pad.pad.before[4];
	layer->inputs[0] = pad.output = qp_graph_add_tensor(graph, w->batch, w->in);
	append_pad(graph, &pad);
}

void qp_append_convolution(struct qp_graph *graph, struct qp_layer layer)
{
	struct qp_window *w = &layer.conv.window;
	double repeated = (double)w->batch * w->in.height * w->in.width * w->out.channels;
	bool depthwise = layer.conv.groups > 1 && layer.conv.groups == w->in.channels &&
	                 repeated <= QP_MAX_TENSOR_BYTES;
	enum qp_kernel kernel = depthwise ? QP_DEPTHWISE : QP_CONV;

	lay_flat(w);
	if (layer.kernel != kernel)
		change_kind(graph, &layer, kernel);
	if (depthwise && w->out.channels > w->in.channels)
		repeat_channels(graph, &layer);
	if (w->batch > 1 && qp_window_pads(w) && qp_window_suits_border(w))
		pad_batch(graph, &layer);
	qp_graph_append(graph, &layer);
}

static bool repeats_evenly(const struct qp_sample *samples, int32_t in, int32_t out)
{
	for (int32_t i = 0; i < out; i++)
		if (out % in || samples[i].low != i / (out / in))
			return false;
	return true;
}

/* Enlarging by whole factors is a copy that repeats. */
static struct qp_layer enlarge_by_copy(const struct qp_layer *layer)
{
	const struct qp_resize *p = &layer->resize;

	if (!repeats_evenly(p->rows, p->in.height, p->out.height) ||
	    !repeats_evenly(p->columns, p->in.width, p->out.width))
		return *layer;
	const int32_t shape[QP_MAX_RANK] = { p->batch,
		                             p->in.height,
		                             p->out.height / p->in.height,
		                             p->in.width,
		                             p->out.width / p->in.width,
		                             p->in.channels };
	struct qp_layer copy = qp_graph_copy(layer, layer->inputs[0], layer->output, shape);

	copy.operator_name = layer->operator_name;
	copy.copy.from = qp_dense_box(
		(const int32_t[]){ p->batch, p->in.height, 1, p->in.width, 1, p->in.channels });
	copy.copy.from.strides[2] = copy.copy.from.strides[4] = 0;
	return copy;
}

/*
 * Leaves a mean of shape [outer][summed][inner]. Unless its axes are in that order, with enough
 * inner ones to fill a vector, a copy first moves the summed axes to the front.
 */
static void append_mean(struct qp_graph *graph, struct qp_layer layer)
{
	const struct qp_mean mean = layer.mean;
	const struct qp_view from = qp_dense_box(mean.shape);
	int32_t outer = 1, summed = 1, inner = 1, shape[QP_MAX_RANK], strides[QP_MAX_RANK];
	bool in_order = true;

	for (int axis = 0; axis < QP_MAX_RANK; axis++) {
		const bool reduced = mean.reduced >> axis & 1;

		in_order &= !reduced || inner == 1 || mean.shape[axis] == 1;
		*(reduced ? &summed : summed > 1 ? &inner : &outer) *= mean.shape[axis];
	}
	if (!in_order || (summed > 1 && outer > 1 && inner < MIN_MEAN_RUN)) {
		for (int i = 0, next = 0; i < 2 * QP_MAX_RANK; i++) {
			const int axis = i % QP_MAX_RANK;

			if ((mean.reduced >> axis & 1) == (i < QP_MAX_RANK)) {
				shape[next] = mean.shape[axis];
				strides[next++] = from.strides[axis];
			}
		}
		struct qp_layer copy = qp_graph_copy(
			&layer, layer.inputs[0],
			qp_graph_add_tensor(graph, 1,
		                            (struct qp_extent){ 1, summed, outer * inner }),
			shape);

		memcpy(copy.copy.from.strides, strides, sizeof(strides));
		qp_graph_append(graph, &copy);
		layer.inputs[0] = copy.output;
		inner *= outer;
		outer = 1;
	}
	layer.mean = (struct qp_mean){
		{ 1, 1, 1, outer, summed, inner }, 1 << 4, mean.in_zero, mean.out_zero, mean.rescale
	};
	qp_graph_append(graph, &layer);
}

void qp_reduce_layer_kinds(struct qp_graph *graph)
{
	int count;
	struct qp_layer *layers = qp_graph_take_layers(graph, &count);

	for (struct qp_layer *layer = layers; layer < layers + count; layer++) {
		if (layer->kernel == QP_FULLY_CONNECTED)
			layer->kernel = QP_CONV;
		if (layer->kernel == QP_AVERAGE_POOL || layer->kernel == QP_MAX_POOL)
			lay_flat(&layer->pool.window);
		if (layer->kernel == QP_RESIZE_NEAREST)
			*layer = enlarge_by_copy(layer);

		if (qp_is_convolution(layer))
			qp_append_convolution(graph, *layer);
		else if (layer->kernel == QP_TRANSPOSE_CONV)
			qp_append_transposed(graph, layer);
		else if (layer->kernel == QP_PAD)
			append_pad(graph, layer);
		else if (layer->kernel == QP_MEAN)
			append_mean(graph, *layer);
		else
			qp_graph_append(graph, layer);
	}
}
