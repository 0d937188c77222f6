/* Expresses the rarer layers through the few that have tuned kernels. */
#include <string.h>

#include "plugin/pack/fused/rewrite.h"
#include "plugin/pack/model_limits.h"

/* With fewer values side by side, moving them one by one costs less than a nearly empty vector. */
#define MIN_MEAN_RUN 4

static bool fits(double bytes)
{
	return bytes <= QP_MAX_TENSOR_BYTES;
}

static double extent_bytes(int32_t batch, struct qp_extent extent)
{
	return (double)batch * extent.height * extent.width * extent.channels;
}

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

static void append_convolution(struct qp_graph *graph, struct qp_layer layer)
{
	struct qp_window *w = &layer.conv.window;
	double repeated = extent_bytes(w->batch, w->in) / w->in.channels * w->out.channels;
	bool depthwise =
		layer.conv.groups > 1 && layer.conv.groups == w->in.channels && fits(repeated);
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

/*
 * Along one axis, a transposed convolution is `stride` ordinary ones whose outputs alternate.
 * Returns their window, and in `count` how many outputs each needs to cover `size`.
 */
static struct qp_axis phase_axis(struct qp_axis axis, int32_t size, int32_t *count)
{
	int32_t taps = (axis.kernel + axis.stride - 1) / axis.stride,
		first = axis.pad / axis.stride;

	*count = (size - 1 + axis.pad) / axis.stride - first + 1;
	return (struct qp_axis){
		.kernel = taps, .stride = 1, .dilation = 1, .pad = taps - 1 - first
	};
}

/* Output channel (phase_y, phase_x, c) of the result is channel c of that phase. */
static void split_into_phases(struct qp_graph *graph, const struct qp_layer *layer,
                              struct qp_conv *phases)
{
	const struct qp_window *w = &layer->conv.window, *to = &phases->window;
	int32_t depth = w->in.channels, taps = to->y.kernel * to->x.kernel;
	int8_t *weights = qp_allocate(&graph->memory, to->out.channels, (size_t)taps * depth);
	int32_t *bias = qp_allocate(&graph->memory, to->out.channels, sizeof(*bias));
	struct qp_rescale *rescales =
		qp_allocate(&graph->memory, to->out.channels, sizeof(*rescales));

	for (int32_t i = 0; i < to->out.channels; i++) {
		int32_t c = i % w->out.channels, phase = i / w->out.channels;

		bias[i] = layer->conv.bias[c];
		rescales[i] = layer->conv.rescales[c];
		for (int32_t tap = 0; tap < taps; tap++) {
			int32_t ky = phase / w->x.stride +
			             (to->y.kernel - 1 - tap / to->x.kernel) * w->y.stride;
			int32_t kx = phase % w->x.stride +
			             (to->x.kernel - 1 - tap % to->x.kernel) * w->x.stride;

			for (int32_t k = 0; ky < w->y.kernel && kx < w->x.kernel && k < depth; k++)
				weights[(i * taps + tap) * depth + k] =
					qp_conv_weight(layer, c, ky * w->x.kernel + kx, k);
		}
	}
	phases->weights = weights;
	phases->bias = bias;
	phases->rescales = rescales;
}

/* Moves each phase's pixels to their places, and then cuts off what lies outside the output. */
static void interleave_phases(struct qp_graph *graph, const struct qp_layer *layer,
                              const struct qp_layer *phases)
{
	const struct qp_window *w = &layer->conv.window;
	const struct qp_extent *cells = &phases->conv.window.out;
	const struct qp_extent whole = { cells->height * w->y.stride, cells->width * w->x.stride,
		                         w->out.channels };
	const int32_t run = w->x.stride * w->out.channels, row = whole.width * whole.channels;
	const int32_t shape[QP_MAX_RANK] = { 1,           w->batch,     cells->height,
		                             w->y.stride, cells->width, run };
	const int32_t cut_shape[QP_MAX_RANK] = {
		1, 1, w->batch, w->out.height, w->out.width, w->out.channels
	};
	bool cut = whole.height != w->out.height || whole.width != w->out.width;
	struct qp_layer copy = qp_graph_copy(
		layer, phases->output,
		cut ? qp_graph_add_tensor(graph, w->batch, whole) : layer->output, shape);

	copy.copy.from.strides[3] = run;
	copy.copy.from.strides[4] = cells->channels;
	qp_graph_append(graph, &copy);
	if (!cut)
		return;
	copy = qp_graph_copy(layer, copy.output, layer->output, cut_shape);
	copy.copy.from = qp_dense_box(
		(const int32_t[]){ 1, 1, w->batch, whole.height, whole.width, whole.channels });
	copy.copy.from.offset =
		w->y.pad % w->y.stride * row + w->x.pad % w->x.stride * whole.channels;
	qp_graph_append(graph, &copy);
}

static void append_transposed(struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;
	struct qp_layer phases = *layer;
	struct qp_window *to = &phases.conv.window;
	double channels = (double)w->y.stride * w->x.stride * w->out.channels;

	to->y = phase_axis(w->y, w->out.height, &to->out.height);
	to->x = phase_axis(w->x, w->out.width, &to->out.width);
	double weights = channels * to->y.kernel * to->x.kernel * w->in.channels;

	/* A stride far longer than the kernel would be nearly all zero weights. */
	if (weights > 64.0 * qp_layer_weight_count(layer) || !fits(weights) ||
	    !fits(channels * w->batch * to->out.height * to->out.width)) {
		qp_graph_append(graph, layer);
		return;
	}
	to->out.channels = (int32_t)channels;
	phases.kernel = QP_CONV;
	phases.output = qp_graph_add_tensor(graph, w->batch, to->out);
	split_into_phases(graph, layer, &phases.conv);
	append_convolution(graph, phases);
	interleave_phases(graph, layer, &phases);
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
			append_convolution(graph, *layer);
		else if (layer->kernel == QP_TRANSPOSE_CONV)
			append_transposed(graph, layer);
		else if (layer->kernel == QP_PAD)
			append_pad(graph, layer);
		else if (layer->kernel == QP_MEAN)
			append_mean(graph, *layer);
		else
			qp_graph_append(graph, layer);
	}
}
