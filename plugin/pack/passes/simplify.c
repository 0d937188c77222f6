/* Expresses the rarer layers through the few that have tuned kernels. */
#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/convolution.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/passes/window.h"

/* With fewer values side by side, moving them one by one costs less than a nearly empty vector. */
#define MIN_MEAN_RUN 4
/* A run of this many bytes fills any vector, and a constant may grow to this size to make one. */
#define FULL_RUN 64
#define MAX_REPEATED_BYTES 16384

static bool repeats_evenly(const struct qp_resize_tap *samples, int32_t in, int32_t out)
{
	for (int32_t i = 0; i < out; i++)
		if (out % in || samples[i].low != i / (out / in))
			return false;
	return true;
}

/* Enlarging by whole factors is a copy that repeats. */
static struct qp_layer enlarge_by_copy(const struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_resizing *p = &layer->resizing;

	if (!repeats_evenly(p->rows, p->in.height, p->out.height) ||
	    !repeats_evenly(p->columns, p->in.width, p->out.width))
		return *layer;
	const int32_t shape[QP_MAX_RANK] = { p->batch,
		                             p->in.height,
		                             p->out.height / p->in.height,
		                             p->in.width,
		                             p->out.width / p->in.width,
		                             p->in.channels };
	struct qp_layer copy =
		qp_graph_copy(graph, layer, layer->inputs[0], layer->outputs[0], shape);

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
	struct qp_lanes lanes;
	const bool in_order = qp_reduction_lanes(mean.shape, mean.reduced, &lanes);
	const int32_t summed = lanes.depth;
	int32_t outer = lanes.outer, inner = lanes.inner, shape[QP_MAX_RANK], strides[QP_MAX_RANK];

	if (!in_order || (summed > 1 && outer > 1 && inner < MIN_MEAN_RUN &&
	                  !qp_mean_is_narrow(summed, inner))) {
		for (int i = 0, next = 0; i < 2 * QP_MAX_RANK; i++) {
			const int axis = i % QP_MAX_RANK;

			if ((mean.reduced >> axis & 1) == (i < QP_MAX_RANK)) {
				shape[next] = mean.shape[axis];
				strides[next++] = from.strides[axis];
			}
		}
		struct qp_layer copy = qp_graph_copy(
			graph, &layer, layer.inputs[0],
			qp_graph_add_tensor(graph, QPLUG_INT8, 1,
		                            (struct qp_extent){ 1, summed, outer * inner }),
			shape);

		memcpy(copy.copy.from.strides, strides, sizeof(strides));
		qp_graph_append(graph, &copy);
		layer.inputs[0] = copy.outputs[0];
		inner *= outer;
		outer = 1;
	}
	layer.mean = (struct qp_mean){
		{ 1, 1, 1, outer, summed, inner }, 1 << 4, mean.in_zero, mean.out_zero, mean.rescale
	};
	qp_graph_append(graph, &layer);
}

/* A constant for each of a few channels is repeated along the row, which is then one run. */
static void repeat_constant(struct qp_graph *graph, struct qp_layer *layer, int side)
{
	struct qp_operand *operand = side ? &layer->binary.b : &layer->binary.a;
	const void *values = graph->tensors[layer->inputs[side]].data;
	const enum qplug_type type = graph->tensors[layer->inputs[side]].type;
	const int32_t bytes = (int32_t)qplug_type_bytes(type), full_run = FULL_RUN / bytes;
	struct qp_copy copy = { .element_bytes = bytes };
	int32_t count = 1;

	if (!values || !operand->strides[QP_LAST_AXIS] ||
	    layer->binary.shape[QP_LAST_AXIS] >= full_run)
		return;
	for (int axis = QP_LAST_AXIS; axis >= 0; count *= copy.shape[axis--]) {
		const bool varies = operand->strides[axis] || count < full_run;

		copy.shape[axis] = varies ? layer->binary.shape[axis] : 1;
		copy.from.strides[axis] = operand->strides[axis];
		copy.to.strides[axis] = varies ? count : 0;
	}
	if (count > MAX_REPEATED_BYTES / bytes)
		return;
	void *repeated = qp_allocate(&graph->memory, count, bytes);

	qp_plain_copy(&copy, values, repeated);
	memcpy(operand->strides, copy.to.strides, sizeof(operand->strides));
	layer->inputs[side] =
		qp_graph_add_tensor(graph, type, 1, (struct qp_extent){ 1, 1, count });
	graph->tensors[layer->inputs[side]].data = repeated;
}

/* A gather that takes each run a few times in a row, as enlarging floats does, is a copy. */
static struct qp_layer gather_by_copy(const struct qp_graph *graph, const struct qp_layer *layer)
{
	const struct qp_gather *p = &layer->gather;
	const void *indices = graph->tensors[layer->inputs[1]].data;
	const int32_t size = p->sizes[0], times = p->count / size;

	if (!indices || p->batch > 1 || p->index_rank != 1 || p->count % size)
		return *layer;
	for (int32_t i = 0; i < p->count; i++)
		if (qp_load(p->index_type, indices, i) != i / times)
			return *layer;
	const int32_t run =
		p->run_bytes / (int32_t)qplug_type_bytes(graph->tensors[layer->inputs[0]].type);
	struct qp_layer copy = qp_graph_copy(graph, layer, layer->inputs[0], layer->outputs[0],
	                                     (const int32_t[]){ 1, 1, p->outer, size, times, run });

	copy.operator_name = layer->operator_name;
	copy.copy.from = qp_dense_box((const int32_t[]){ 1, 1, p->outer, size, 1, run });
	copy.copy.from.strides[4] = 0;
	return copy;
}

static void append_real(struct qp_graph *graph, struct qp_layer *layer)
{
	if (qp_is_real_pool(layer))
		qp_lay_flat(&layer->real_pool.window);
	for (int side = 0; side < 2 && layer->kernel == QP_COMBINE; side++)
		repeat_constant(graph, layer, side);

	if (qp_is_real_convolution(layer))
		qp_append_convolution(graph, *layer);
	else if (layer->kernel == QP_REAL_TRANSPOSE_CONV)
		qp_append_real_transposed(graph, layer);
	else
		qp_graph_append(graph, layer);
}

void qp_simplify_layers(struct qp_graph *graph)
{
	int count;
	struct qp_layer *layers = qp_graph_take_layers(graph, &count);

	for (struct qp_layer *layer = layers; layer < layers + count; layer++) {
		if (layer->kernel == QP_GATHER)
			*layer = gather_by_copy(graph, layer);
		if (qp_layer_has_type(graph, layer, QPLUG_FLOAT32)) {
			append_real(graph, layer);
			continue;
		}
		if (!qp_layer_has_type(graph, layer, QPLUG_INT8)) {
			qp_graph_append(graph, layer);
			continue;
		}
		if (layer->kernel == QP_FULLY_CONNECTED)
			layer->kernel = QP_CONV;
		if (qp_is_pool(layer))
			qp_lay_flat(&layer->pool.window);
		for (int side = 0; side < 2 && qp_is_binary(layer); side++)
			repeat_constant(graph, layer, side);
		if (layer->kernel == QP_RESIZE_NEAREST)
			*layer = enlarge_by_copy(graph, layer);

		if (qp_is_convolution(layer))
			qp_append_convolution(graph, *layer);
		else if (layer->kernel == QP_TRANSPOSE_CONV)
			qp_append_transposed(graph, layer);
		else if (layer->kernel == QP_PAD)
			qp_append_pad(graph, layer);
		else if (layer->kernel == QP_MEAN)
			append_mean(graph, *layer);
		else
			qp_graph_append(graph, layer);
	}
}
