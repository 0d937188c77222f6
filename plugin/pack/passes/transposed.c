/* A transposed convolution as ordinary ones, and copies that interleave their results. */
#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/convolution.h"
#include "plugin/pack/passes/window.h"
#include "plugin/pack/support/model_limits.h"

#define MAX_REAL_STRIDE 4

/*
 * Along one axis, a transposed convolution is `stride` ordinary ones whose outputs alternate.
 * Returns their window, and in `count` how many outputs each needs to cover `size`.
 */
static struct qp_axis phase_axis(struct qp_axis axis, int32_t size, int32_t *count)
{
	int32_t taps = (axis.kernel + axis.stride - 1) / axis.stride;
	int32_t first = axis.pad / axis.stride;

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

	memset(weights, layer->conv.weight_zero, (size_t)to->out.channels * taps * depth);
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
		graph, layer, phases->outputs[0],
		cut ? qp_graph_add_tensor(graph, QPLUG_INT8, w->batch, whole) : layer->outputs[0],
		shape);

	copy.copy.from.strides[3] = run;
	copy.copy.from.strides[4] = cells->channels;
	qp_graph_append(graph, &copy);
	if (!cut)
		return;
	copy = qp_graph_copy(graph, layer, copy.outputs[0], layer->outputs[0], cut_shape);
	copy.copy.from = qp_dense_box(
		(const int32_t[]){ 1, 1, w->batch, whole.height, whole.width, whole.channels });
	copy.copy.from.offset =
		w->y.pad % w->y.stride * row + w->x.pad % w->x.stride * whole.channels;
	qp_graph_append(graph, &copy);
}

void qp_append_transposed(struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->conv.window;
	struct qp_layer phases = *layer;
	struct qp_window *to = &phases.conv.window;
	double channels = (double)w->y.stride * w->x.stride * w->out.channels;

	to->y = phase_axis(w->y, w->out.height, &to->out.height);
	to->x = phase_axis(w->x, w->out.width, &to->out.width);
	double weights = channels * to->y.kernel * to->x.kernel * w->in.channels;

	/* A stride far longer than the kernel would be nearly all zero weights. */
	if (weights > 64.0 * qp_layer_weight_count(layer) || weights > QP_MAX_MODEL_TENSOR_BYTES ||
	    channels * w->batch * to->out.height * to->out.width > QP_MAX_MODEL_TENSOR_BYTES) {
		qp_graph_append(graph, layer);
		return;
	}
	to->out.channels = (int32_t)channels;
	phases.kernel = QP_CONV;
	phases.outputs[0] = qp_graph_add_tensor(graph, QPLUG_INT8, w->batch, to->out);
	split_into_phases(graph, layer, &phases.conv);
	qp_append_convolution(graph, phases);
	interleave_phases(graph, layer, &phases);
}

/* The outputs along one axis that lie `phase` past a multiple of the stride. */
struct phase {
	struct qp_axis axis;
	/* Its first tap is this one of the transposed kernel, and the others go back from there. */
	int32_t first_tap, count;
};

static struct phase one_phase(struct qp_axis axis, int32_t size, int32_t phase)
{
	const int32_t least = (phase + axis.pad) % axis.stride;
	const int32_t last = (axis.kernel - 1 - least) / axis.stride;

	return (struct phase){ { last + 1, 1, 1, last - (phase + axis.pad) / axis.stride },
		               least + last * axis.stride,
		               (size - 1 - phase) / axis.stride + 1 };
}

static void append_real_phase(struct qp_graph *graph, const struct qp_layer *layer, int32_t top,
                              int32_t left)
{
	const struct qp_window *w = &layer->real_conv.window;
	const struct phase y = one_phase(w->y, w->out.height, top);
	const struct phase x = one_phase(w->x, w->out.width, left);
	const int32_t depth = w->in.channels, channels = w->out.channels;
	const int32_t taps = y.axis.kernel * x.axis.kernel;
	float *weights =
		qp_allocate(&graph->memory, (size_t)channels * taps * depth, sizeof(float));
	struct qp_layer conv = *layer;

	for (int32_t i = 0; i < channels * taps; i++) {
		const int32_t ky = y.first_tap - i % taps / x.axis.kernel * w->y.stride;
		const int32_t kx = x.first_tap - i % x.axis.kernel * w->x.stride;

		memcpy(weights + i * depth,
		       layer->real_conv.weights +
		               qp_weight_index(layer, i / taps, ky * w->x.kernel + kx, 0),
		       depth * sizeof(*weights));
	}
	conv.kernel = QP_REAL_CONV;
	conv.real_conv.weights = weights;
	conv.real_conv.window = (struct qp_window){
		w->batch, w->in, { y.count, x.count, channels }, y.axis, x.axis
	};
	conv.outputs[0] =
		qp_graph_add_tensor(graph, QPLUG_FLOAT32, w->batch, conv.real_conv.window.out);
	qp_append_convolution(graph, conv);

	struct qp_layer copy =
		qp_graph_copy(graph, layer, conv.outputs[0], layer->outputs[0],
	                      (const int32_t[]){ 1, 1, w->batch, y.count, x.count, channels });

	copy.copy.to = qp_dense_box(
		(const int32_t[]){ 1, 1, w->batch, w->out.height, w->out.width, channels });
	copy.copy.to.offset = (top * w->out.width + left) * channels;
	copy.copy.to.strides[3] *= w->y.stride;
	copy.copy.to.strides[4] *= w->x.stride;
	qp_graph_append(graph, &copy);
}

static bool has_few_phases(struct qp_axis axis, int32_t size)
{
	return axis.stride <= MAX_REAL_STRIDE && axis.stride <= axis.kernel && axis.stride <= size;
}

/* A weight of zero would not hide a NaN, so each phase is a layer that has only its own taps. */
void qp_append_real_transposed(struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_window *w = &layer->real_conv.window;

	if (!has_few_phases(w->y, w->out.height) || !has_few_phases(w->x, w->out.width)) {
		qp_graph_append(graph, layer);
		return;
	}
	for (int32_t top = 0; top < w->y.stride; top++)
		for (int32_t left = 0; left < w->x.stride; left++)
			append_real_phase(graph, layer, top, left);
}
