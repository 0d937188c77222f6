/*
 * Training often leaves channels dead. Interval arithmetic finds those whose value cannot change;
 * the convolution that reads one takes it into its bias, and the layers before stop computing it.
 */
#include "plugin/kernels/plain/fixed_point.h"
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/passes/window.h"

/* Dead channels stay if that keeps the count a multiple of this: vectors are no narrower. */
#define CHANNEL_GRAIN 16

struct interval {
	int32_t low, high;
};

struct pruner {
	struct qp_graph *graph;
	const struct qp_use *uses;
	/* For each layer, the values of each output channel, or NULL if they could be any. */
	struct interval **values;
};

static struct qp_window *window_of(struct qp_layer *layer)
{
	return qp_is_convolution(layer) ? &layer->conv.window
	       : qp_is_pool(layer)      ? &layer->pool.window
	                                : NULL;
}

static bool is_prunable(const struct qp_graph *graph, struct qp_layer *layer)
{
	return window_of(layer) && qp_layer_has_type(graph, layer, QPLUG_INT8) &&
	       !qp_layer_writes_state(graph, layer);
}

/* The layer that writes this one's input with the same channels, or -1. */
static int source_of(const struct pruner *pruner, struct qp_layer *layer)
{
	int writer = pruner->uses[layer->inputs[0]].writer;

	if (writer < 0 || !is_prunable(pruner->graph, &pruner->graph->layers[writer]))
		return -1;
	return window_of(&pruner->graph->layers[writer])->out.channels ==
	                       window_of(layer)->in.channels
	               ? writer
	               : -1;
}

static struct interval *source_values(const struct pruner *pruner, struct qp_layer *layer)
{
	int source = source_of(pruner, layer);

	return source < 0 ? NULL : pruner->values[source];
}

/* What a convolution may see in each input channel, padding included. */
static struct interval *input_values(const struct pruner *pruner, struct qp_layer *layer)
{
	const struct qp_window *w = window_of(layer);
	struct interval *values =
		qp_allocate(&pruner->graph->memory, w->in.channels, sizeof(*values));
	const struct interval *known = source_values(pruner, layer);

	for (int32_t c = 0; c < w->in.channels; c++) {
		values[c] = known ? known[c] : (struct interval){ INT8_MIN, INT8_MAX };
		if (qp_window_pads(w)) {
			values[c].low = qp_clamp(layer->conv.in_zero, INT8_MIN, values[c].low);
			values[c].high = qp_clamp(layer->conv.in_zero, values[c].high, INT8_MAX);
		}
	}
	return values;
}

static struct interval convolved_values(const struct qp_layer *layer, const struct interval *in,
                                        int32_t c)
{
	const struct qp_conv *p = &layer->conv;
	const struct qp_window *w = &p->window;
	int32_t depth = w->in.channels / p->groups;
	int64_t low = p->bias[c], high = low;

	in += c / (w->out.channels / p->groups) * depth;
	for (int32_t tap = 0; tap < w->y.kernel * w->x.kernel; tap++) {
		for (int32_t k = 0; k < depth; k++) {
			int32_t weight = qp_conv_weight(layer, c, tap, k) - p->weight_zero;

			low += weight * ((weight < 0 ? in[k].high : in[k].low) - p->in_zero);
			high += weight * ((weight < 0 ? in[k].low : in[k].high) - p->in_zero);
		}
	}
	if (low < INT32_MIN || high > INT32_MAX)
		return (struct interval){ p->out.min, p->out.max };
	return (struct interval){ qp_requantize(low, p->rescales[c], p->out),
		                  qp_requantize(high, p->rescales[c], p->out) };
}

/* A pool stays within its input's values, unless an activation moves them. */
static struct interval *output_values(const struct pruner *pruner, struct qp_layer *layer)
{
	if (qp_is_pool(layer))
		return layer->pool.out.min == INT8_MIN && layer->pool.out.max == INT8_MAX
		               ? source_values(pruner, layer)
		               : NULL;
	const struct interval *in = input_values(pruner, layer);
	const int32_t channels = layer->conv.window.out.channels;
	struct interval *out = qp_allocate(&pruner->graph->memory, channels, sizeof(*out));

	for (int32_t c = 0; c < channels; c++)
		out[c] = convolved_values(layer, in, c);
	return out;
}

/* The kept entries of an array [outer][channels][inner bytes]. */
static void *keep_entries(struct qp_graph *graph, const void *entries, size_t outer,
                          int32_t channels, size_t inner, const bool *keep)
{
	uint8_t *kept = qp_allocate(&graph->memory, outer * channels, inner), *to = kept;

	for (size_t i = 0; i < outer * channels * inner; i++)
		if (keep[i / inner % channels])
			*to++ = ((const uint8_t *)entries)[i];
	return kept;
}

static void keep_outputs(struct qp_graph *graph, struct qp_layer *layer, const bool *keep,
                         int32_t count)
{
	struct qp_window *w = window_of(layer);
	struct qp_tensor *tensor = &graph->tensors[layer->outputs[0]];
	struct qp_conv *p = &layer->conv;
	int32_t channels = w->out.channels;

	if (qp_is_convolution(layer)) {
		size_t each = qp_layer_weight_count(layer) / channels;
		bool depthwise = layer->kernel == QP_DEPTHWISE;

		p->weights = keep_entries(graph, p->weights, depthwise ? each : 1, channels,
		                          depthwise ? 1 : each, keep);
		p->bias = keep_entries(graph, p->bias, 1, channels, sizeof(*p->bias), keep);
		p->rescales =
			keep_entries(graph, p->rescales, 1, channels, sizeof(*p->rescales), keep);
		p->groups = depthwise ? count : 1;
	}
	if (layer->kernel != QP_CONV)
		w->in.channels = count;
	w->out.channels = count;
	*tensor = (struct qp_tensor){ .name = tensor->name,
		                      .type = tensor->type,
		                      .rank = 4,
		                      .shape = { w->batch, w->out.height, w->out.width, count },
		                      .bytes = tensor->bytes / channels * count,
		                      .storage = tensor->storage };
}

/* A dropped channel is constant or has only zero weights, so its lowest value stands for it. */
static void keep_inputs(struct qp_graph *graph, struct qp_layer *layer,
                        const struct interval *values, const bool *keep, int32_t count)
{
	struct qp_conv *p = &layer->conv;
	struct qp_window *w = &p->window;
	size_t weights = qp_layer_weight_count(layer), each = weights / w->out.channels;
	int32_t *bias = qp_duplicate(&graph->memory, p->bias, w->out.channels * sizeof(*bias));

	for (size_t i = 0; i < weights; i++) {
		size_t k = i % w->in.channels;

		if (!keep[k])
			bias[i / each] = qp_wrapping_add(bias[i / each],
			                                 (p->weights[i] - p->weight_zero) *
			                                         (values[k].low - p->in_zero));
	}
	p->bias = bias;
	p->weights =
		keep_entries(graph, p->weights, weights / w->in.channels, w->in.channels, 1, keep);
	w->in.channels = count;
}

static bool mixes_channels(const struct qp_layer *layer)
{
	return layer->kernel == QP_CONV && layer->conv.groups == 1;
}

/* The convolution whose channels reach this one through layers that keep them apart, or -1. */
static int origin_of(const struct pruner *pruner, struct qp_layer *layer)
{
	for (;;) {
		const struct qp_use *use = &pruner->uses[layer->inputs[0]];
		int source = source_of(pruner, layer);

		if (source < 0 || use->reader_count > 1 || use->binding >= 0)
			return -1;
		layer = &pruner->graph->layers[source];
		if (layer->kernel == QP_CONV)
			return mixes_channels(layer) ? source : -1;
	}
}

static int32_t choose_kept(const struct qp_layer *layer, const struct interval *values, bool *keep)
{
	int32_t channels = layer->conv.window.in.channels, count = 0;

	for (size_t i = 0, weights = qp_layer_weight_count(layer); i < weights; i++)
		keep[i % channels] |= layer->conv.weights[i] != layer->conv.weight_zero;
	for (int32_t k = 0; k < channels; k++) {
		keep[k] &= values[k].low < values[k].high;
		count += keep[k];
	}
	for (int32_t k = 0; k < channels && (!count || count % CHANNEL_GRAIN); k++) {
		count += !keep[k];
		keep[k] = true;
	}
	return count;
}

static void prune_inputs(const struct pruner *pruner, struct qp_layer *layer)
{
	struct qp_graph *graph = pruner->graph;
	int32_t channels = layer->conv.window.in.channels;
	int origin = origin_of(pruner, layer);

	if (origin < 0)
		return;
	const struct interval *values = input_values(pruner, layer);
	bool *keep = qp_allocate(&graph->memory, channels, sizeof(*keep));
	int32_t count = choose_kept(layer, values, keep);

	if (count == channels)
		return;
	keep_inputs(graph, layer, values, keep, count);
	while (layer != &graph->layers[origin]) {
		layer = &graph->layers[pruner->uses[layer->inputs[0]].writer];
		keep_outputs(graph, layer, keep, count);
	}
}

void qp_prune_channels(struct qp_graph *graph)
{
	struct pruner pruner = { graph, qp_graph_uses(graph),
		                 qp_allocate(&graph->memory, graph->layer_count,
		                             sizeof(*pruner.values)) };

	for (int i = 0; i < graph->layer_count; i++)
		if (is_prunable(graph, &graph->layers[i]))
			pruner.values[i] = output_values(&pruner, &graph->layers[i]);
	/* Backwards, since a channel may be read only by channels that have gone. */
	for (int i = graph->layer_count - 1; i >= 0; i--)
		if (mixes_channels(&graph->layers[i]) && is_prunable(graph, &graph->layers[i]))
			prune_inputs(&pruner, &graph->layers[i]);
}
