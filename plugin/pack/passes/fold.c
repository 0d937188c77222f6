/* Folds layers into the ones that read them. */
#include "plugin/pack/graph/edit.h"
#include "plugin/pack/passes/copies.h"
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

static void fold_pad(struct qp_layer *layer, const struct qp_pad *pad, int input)
{
	struct qp_window *w = &layer->conv.window;

	if ((int8_t)pad->value != qp_padding_byte(layer) || !pads_only_pixels(pad, w) ||
	    !qp_padding_adds_nothing(layer))
		return;
	w->in.height = pad->shape[HEIGHT];
	w->in.width = pad->shape[WIDTH];
	w->y.pad += pad->before[HEIGHT];
	w->x.pad += pad->before[WIDTH];
	layer->inputs[0] = input;
}

/* The source takes on the bounds of a clamp, and its result. The clamp is then dead. */
static void fold_clamp(struct qp_layer *clamp, struct qp_layer *source, struct qp_use *uses)
{
	const int between = source->outputs[0], result = clamp->outputs[0];
	struct qp_real_bounds bounds;

	if (uses[between].reader_count > 1 || uses[between].binding >= 0 ||
	    !qp_layer_bounds(source, &bounds) ||
	    !(clamp->real.min < bounds.max && clamp->real.max > bounds.min))
		return;
	bounds.min = clamp->real.min > bounds.min ? clamp->real.min : bounds.min;
	bounds.max = clamp->real.max < bounds.max ? clamp->real.max : bounds.max;
	if (qp_is_real_convolution(source)) {
		source->real_conv.min = bounds.min;
		source->real_conv.max = bounds.max;
	} else if (source->kernel == QP_COMBINE) {
		source->combine.min = bounds.min;
		source->combine.max = bounds.max;
	} else {
		return;
	}
	source->outputs[0] = result;
	clamp->outputs[0] = between;
	uses[result].writer = uses[between].writer;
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

void qp_fold_layers(struct qp_graph *graph)
{
	struct qp_use *uses = qp_graph_uses(graph);

	for (int i = 0; i < graph->layer_count; i++) {
		struct qp_layer *layer = &graph->layers[i];
		int writer = uses[layer->inputs[0]].writer;

		if (writer < 0 || graph->tensors[layer->inputs[0]].is_state)
			continue;
		struct qp_layer *source = &graph->layers[writer];
		const int writers = uses[layer->inputs[0]].writer_count;
		struct qp_pad pad;

		/* State may change between the two layers. */
		if (graph->tensors[source->inputs[0]].is_state)
			continue;
		if (source->kernel == QP_PAD && qp_is_convolution(layer) &&
		    qp_layer_has_type(graph, layer, QPLUG_INT8))
			fold_pad(layer, &source->pad, source->inputs[0]);
		else if (qp_is_real_convolution(layer) &&
		         qp_layers_pad(graph, source + 1 - writers, writers, &pad))
			fold_pad(layer, &pad, source->inputs[0]);
		else if (layer->kernel == QP_REAL && layer->real.function == QP_CLAMP)
			fold_clamp(layer, source, uses);
		else if (source->kernel == QP_LOOKUP && layer->kernel == QP_LOOKUP)
			fold_lookup(graph, layer, source);
	}
	qp_graph_drop_dead_layers(graph);
}
