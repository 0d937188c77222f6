/* Folds layers into the ones that read them. */
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/passes.h"
#include "plugin/pack/passes/window.h"

enum {
	BATCH = QP_MAX_RANK - 4,
	HEIGHT,
	WIDTH,
	CHANNELS
};

static bool pads_only_pixels(const struct qp_pad *pad, const struct qp_window *w)
{
	for (int axis = 0; axis < QP_MAX_RANK; axis++)
		if (axis != HEIGHT && axis != WIDTH && (pad->before[axis] || pad->after[axis]))
			return false;
	return pad->shape[CHANNELS] == w->in.channels &&
	       pad->before[WIDTH] + pad->shape[WIDTH] + pad->after[WIDTH] == w->in.width &&
	       pad->before[HEIGHT] + pad->shape[HEIGHT] + pad->after[HEIGHT] == w->in.height;
}

static void fold_pad(struct qp_layer *layer, const struct qp_layer *source)
{
	const struct qp_pad *pad = &source->pad;
	struct qp_window *w = &layer->conv.window;

	if ((int8_t)pad->value != layer->conv.in_zero || !pads_only_pixels(pad, w))
		return;
	w->in.height = pad->shape[HEIGHT];
	w->in.width = pad->shape[WIDTH];
	w->y.pad += pad->before[HEIGHT];
	w->x.pad += pad->before[WIDTH];
	layer->inputs[0] = source->inputs[0];
}

static void fold_lookup(struct qp_graph *graph, struct qp_layer *layer,
                        const struct qp_layer *source)
{
	uint8_t *table = qp_allocate(&graph->memory, QP_BYTE_VALUES, 1);

	for (int i = 0; i < QP_BYTE_VALUES; i++)
		table[i] = layer->lookup.table[source->lookup.table[i]];
	layer->lookup.table = table;
	layer->inputs[0] = source->inputs[0];
}

/* From here on, every convolution may have a zero point for its weights. */
static void fold_kernel(struct qp_layer *layer)
{
	if (layer->kernel == QP_OFFSET_CONV)
		layer->kernel = QP_CONV;
	else if (layer->kernel == QP_OFFSET_DEPTHWISE)
		layer->kernel = QP_DEPTHWISE;
	else if (layer->kernel == QP_OFFSET_TRANSPOSE_CONV)
		layer->kernel = QP_TRANSPOSE_CONV;
}

void qp_fold_layers(struct qp_graph *graph)
{
	const struct qp_use *uses = qp_graph_uses(graph);

	for (int i = 0; i < graph->layer_count; i++) {
		struct qp_layer *layer = &graph->layers[i];
		int writer = uses[layer->inputs[0]].writer;

		fold_kernel(layer);
		if (writer < 0 || graph->tensors[layer->inputs[0]].is_state)
			continue;
		const struct qp_layer *source = &graph->layers[writer];

		/* State may change between the two layers. */
		if (graph->tensors[source->inputs[0]].is_state)
			continue;
		if (source->kernel == QP_PAD && qp_is_convolution(layer) &&
		    qp_layer_has_type(graph, layer, QPLUG_INT8))
			fold_pad(layer, source);
		else if (source->kernel == QP_LOOKUP && layer->kernel == QP_LOOKUP)
			fold_lookup(graph, layer, source);
	}
	qp_graph_drop_dead_layers(graph);
}
