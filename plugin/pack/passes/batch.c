/* Makes a graph that runs several samples at once, with the samples as its layers' pixels. */
#include <string.h>

#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/passes/window.h"

/* With fewer pixels, a layer waits for its weights. */
#define FEW_PIXELS 4
/* Batches of larger tensors would leave the cache, and take much scratch. */
#define MAX_BATCHED_BYTES (8 << 10)
/* A batch's steps are compiled apart, which a deep model would be slow to repay. */
#define MAX_BATCHED_LAYERS 256

/* A constant serves all samples. */
static int32_t sample_stride(const struct qp_graph *graph, int tensor)
{
	return graph->tensors[tensor].data ? 0 : qp_tensor_elements(&graph->tensors[tensor]);
}

static bool batch_box(int32_t shape[QP_MAX_RANK], int32_t samples)
{
	const bool has_room = shape[0] == 1;

	shape[0] = samples;
	return has_room;
}

/* The graph's tensors still have the size of one sample. False if it cannot be done. */
static bool batch_layer(const struct qp_graph *graph, struct qp_layer *layer, int32_t samples)
{
	const int32_t stride = sample_stride(graph, layer->inputs[0]);

	if (qp_is_binary(layer) || layer->kernel == QP_COMBINE) {
		layer->binary.a.strides[0] = stride;
		layer->binary.b.strides[0] = sample_stride(graph, layer->inputs[1]);
		return batch_box(layer->binary.shape, samples);
	}
	switch (layer->kernel) {
	case QP_COPY:
		layer->copy.from.strides[0] = stride;
		layer->copy.to.strides[0] = sample_stride(graph, layer->outputs[0]);
		return batch_box(layer->copy.shape, samples);
	case QP_CONV:
	case QP_FULLY_CONNECTED:
	case QP_REAL_CONV:
		layer->conv.window.batch *= samples;
		return stride && !qp_window_pads(&layer->conv.window);
	case QP_LOOKUP:
		layer->lookup.count *= samples;
		return stride;
	case QP_QUANTIZE:
	case QP_DEQUANTIZE:
		layer->convert.count *= samples;
		return stride;
	case QP_RAMP:
		layer->ramp.count *= samples;
		return stride;
	case QP_SOFTMAX:
		layer->softmax.rows *= samples;
		return stride;
	case QP_REAL:
		layer->real.count *= samples;
		return stride;
	case QP_REAL_SOFTMAX:
		layer->real_rows.rows *= samples;
		return stride;
	case QP_REDUCE:
		layer->reduce.reduced &= ~1U;
		return batch_box(layer->reduce.shape, samples) && stride;
	case QP_ARG_MAX:
		layer->arg_max.lanes.outer *= samples;
		return stride;
	default:
		return false;
	}
}

static bool batch_tensor(struct qp_tensor *tensor, int32_t samples)
{
	if (tensor->data)
		return true;
	if (tensor->is_state || tensor->rank == QP_MAX_RANK || tensor->bytes > MAX_BATCHED_BYTES)
		return false;
	memmove(tensor->shape + 1, tensor->shape, tensor->rank++ * sizeof(*tensor->shape));
	tensor->shape[0] = samples;
	tensor->bytes *= samples;
	return true;
}

bool qp_gains_from_batches(const struct qp_graph *graph)
{
	uint64_t all = 0, starved = 0;

	for (const struct qp_layer *layer = graph->layers;
	     layer < graph->layers + graph->layer_count; layer++) {
		const uint64_t macs = qp_layer_macs(layer);

		all += macs;
		starved += macs < FEW_PIXELS * qp_layer_weight_count(layer) ? macs : 0;
	}
	return starved > all / 4 && graph->layer_count <= MAX_BATCHED_LAYERS;
}

struct qp_graph *qp_graph_batch(const struct qp_graph *model, int32_t samples)
{
	struct qp_graph *graph = qp_graph_clone(model);
	const struct qp_use *uses = qp_graph_uses(graph);
	bool ok = true;

	for (int i = 0; ok && i < graph->tensor_count; i++) {
		const struct qp_use *use = &uses[graph->tensors[i].storage];

		if (use->writer >= 0 || use->reader >= 0 || use->binding >= 0)
			ok = batch_tensor(&graph->tensors[i], samples);
	}
	for (int i = 0; ok && i < graph->layer_count; i++)
		ok = batch_layer(model, &graph->layers[i], samples);
	if (ok)
		return graph;
	qp_graph_close(graph);
	return NULL;
}
